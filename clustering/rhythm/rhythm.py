"""One camera's rhythm: its tables, and what is done with them at the turn of each quarter of an hour."""

from collections.abc import Sequence
from datetime import datetime

import msgspec
import numpy as np

from clustering.arrays import Array
from clustering.classes import UNCLASSIFIED as NO_CLASS
from clustering.classes import family_of, merged_class
from clustering.rhythm import timetable
from clustering.rhythm.flows import expect_shares, learn_shares
from clustering.rhythm.ground import fade_ground
from clustering.rhythm.signalling import ENOUGH_OBJECTS, is_enough
from clustering.rhythm.standing import CROWD_FACTOR, CROWD_MARGIN, LEAST_CROWD
from clustering.rhythm.state import (
    CLOSED,
    CROWD,
    CURRENT,
    DOOR_UNUSED,
    IN_VIEW,
    MAX_CLASSES,
    MEASURES,
    NEW_CLASS,
    NEW_GROUND,
    PREVIOUS,
    SIGNAL,
    SIGNALS,
    SLOT_SECONDS,
    SLOTS,
    SLOTS_IN_BIT,
    STAY,
    UNCLASSIFIED,
    USUAL,
    WRONG_WAY,
    Tables,
)
from clustering.rhythm.watching import MISFITS, learn_entry, watch
from clustering.settings import ModelSettings
from clustering.state.tables import StoredTables, load_tables, new_table, store_tables
from clustering.track_columns import TrackColumns

# Tuned on simulated weeks of real tracks. A measure's limit is a factor of its usual peak, plus a margin.
#                   a crowd, in view, running, the share of slow tracks
FACTORS = np.array([CROWD_FACTOR, 1.8, 1.25, 1.0])
MARGINS = np.array([CROWD_MARGIN, 15.0, 1.5, 0.15])
LEAST_LIMITS = np.array([LEAST_CROWD, 30.0, 6.0, 0.5])
DOUBT = 0.5  # the factors are this much higher with no day like today to go by, and less so with each

# Chosen.
FIRST_SECONDS = 1800.0  # before which no measure is known
STAY_SECONDS = 3600.0  # likewise for stays, of which the longest end last
HALF_LIFE_DAYS = 14.0
FORTNIGHT = 14 * 86_400.0
WAYS = 1 << WRONG_WAY | 1 << NEW_GROUND | 1 << NEW_CLASS  # the signals that concern one track's way
MAX_NAMES = 64  # of classes, that kernels can look up


class RhythmState(msgspec.Struct):
    tables: StoredTables = {}
    classes: list[str] = []  # the first name seen for each row


class Rhythm:
    def __init__(self, settings: ModelSettings, state: RhythmState | None = None) -> None:
        """Raises ValueError for state that no rhythm could have."""
        state = state or RhythmState()
        self._settings, self._classes = settings, list(state.classes)
        self.tables = load_tables(Tables, state.tables)
        self.header = self.tables.header[0]
        self.signals, self.sensitivities = new_table(SIGNAL, SIGNALS), np.ones(SIGNALS)
        self._class_rows = np.empty((0, 2), np.int64)
        place = self.header.scene_size, self.header.origin_x, self.header.origin_y
        if len(self._classes) >= MAX_CLASSES or not np.isfinite(place).all():  # the kernels check no bounds
            raise ValueError("its rhythm does not fit together")

    @property
    def scene_size(self) -> float:
        return float(self.header.scene_size)

    def watch(
        self, tracks: TrackColumns, hashes: Sequence[int], start: int, stop: int, due: float, learn: bool
    ) -> tuple[int, int]:
        """See watching.py."""
        given = self.tables, self.sensitivities, self.signals, self._class_rows, tracks.entries, tracks.points, hashes
        return watch(*given, start, stop, due, learn)

    def learn_entry(self, tracks: TrackColumns, hashes: Sequence[int], index: int, learn: bool) -> None:
        given = self.tables, self.sensitivities, self.signals, self._class_rows, tracks.entries, tracks.points, hashes
        learn_entry(*given, index, learn)

    def name_class(self, name: str, name_hash: int) -> None:
        """Related classes have one row."""
        family, families = self.family_of(name), [self.family_of(one) for one in self._classes]
        if name.lower() not in NO_CLASS and family not in families and len(families) < MAX_CLASSES - 1:
            self._classes.append(name)
            families.append(family)
        row = families.index(family) if family in families else UNCLASSIFIED
        self._class_rows = np.vstack([[name_hash, row], self._class_rows])[:MAX_NAMES]

    def family_of(self, object_class: str) -> int | str:
        return family_of(merged_class(object_class, self._settings), self._settings)

    def begin_slot(self, local_time: datetime, learn: bool) -> None:
        """Learn the slot that has ended, and work out what is usual in the one that has this time."""
        header, offset = self.header, local_time.utcoffset()
        time, shift = local_time.timestamp(), offset.total_seconds() if offset else 0.0
        slot = int((time + shift) // SLOT_SECONDS)
        learn &= not header.doubted_slots
        if learn and header.slot_start < np.inf:
            self._learn_slot()
            header.seconds += SLOT_SECONDS * (1 + timetable.note_empty_slots(self.tables.days, header.slot + 1, slot))
            if slot // SLOTS > header.slot // SLOTS:
                self._end_day()
        if header.misfits >= MISFITS:
            self.forget_ground()
        header.slot, header.slot_start, header.arrivals, header.tainted = slot, slot * SLOT_SECONDS - shift, 0, 0
        self.tables.flows["objects"] = 0
        for records in (self.tables.levels["peaks"], *(records for records, _ in self._records())):
            records[:, PREVIOUS], records[:, CURRENT] = records[:, CURRENT] * learn, 0
        is_far_back = slot < header.trusted_slot - SLOTS and header.doubted_slots < SLOTS
        header.doubted_slots = header.doubted_slots + 1 if is_far_back else 0
        header.trusted_slot = header.trusted_slot if is_far_back else slot
        self._expect(slot)
        if is_far_back:  # as after a power cut. For a day, its time of day means nothing.
            header.is_closed = header.hour_bit = self.tables.flows["share"] = 0

    def withhold(self, signals: int, until: float) -> None:
        """Keep an incident out of what is learned: this slot and, if it concerns a way, the tracks that end by then."""
        self.header.tainted |= signals
        if signals & WAYS:
            self.header.withheld_until = until

    def accept(self, seconds: float) -> None:
        """What has come in this many seconds at a time thought closed is the timetable now."""
        header = self.header
        timetable.accept_withheld(self.tables.days, header.slot - int(seconds // SLOT_SECONDS) - 1, header.slot)
        header.tainted &= ~(1 << CLOSED)

    def restart_clock(self) -> None:
        """For a rhythm that was learned on another run of the clock, as from a recording."""
        header, flows = self.header, self.tables.flows
        header.withheld_until, header.trusted_slot, header.doubted_slots = -np.inf, 0, 0
        header.slot_start, header.in_view, header.in_view_at = np.inf, 0, 0
        header.slow = header.paced = header.paced_at = flows["cusum"] = self.tables.cells["standing"] = 0

    def shift(self, dx: float, dy: float) -> None:
        """The camera was nudged."""
        self.header.origin_x += dx
        self.header.origin_y += dy
        self.tables.flows["x"] += dx * (self.tables.flows["door"] > 0)
        self.tables.flows["y"] += dy * (self.tables.flows["door"] > 0)

    def forget_ground(self) -> None:
        """The camera sees another view. The timetable still holds."""
        header, flows = self.header, self.tables.flows
        header.objects = header.misfits = header.turned_at_objects = header.usual_stay = 0
        header.withheld_until = -np.inf
        self.tables.classes["on_known_ground"] = flows["history"] = flows["share"] = 0
        self.tables.cells[:] = new_table(self.tables.cells.dtype)

    def state(self) -> RhythmState:
        return RhythmState(store_tables(self.tables), list(self._classes))

    def _records(self) -> tuple[tuple[Array, int], ...]:
        """Those that have stages, each with the signal that it is for."""
        cells = self.tables.cells
        return (cells["stays"], STAY), (self.tables.header["new_stays"], STAY), (cells["crowds"], CROWD)

    def _learn_slot(self) -> None:
        levels, days, flows, header = self.tables.levels, self.tables.days, self.tables.flows, self.header
        day, slot = timetable.day_of(days, header.slot), header.slot % SLOTS
        is_clean = (header.tainted >> np.arange(SIGNALS)) & 1 == 0
        is_clean[[CROWD, IN_VIEW, STAY]] &= is_clean[CROWD] & is_clean[IN_VIEW]
        day["seen"][0, timetable.hour_of(slot)] += 1
        day["arrivals" if is_clean[CLOSED] else "withheld"][0, slot] += header.arrivals
        levels["peaks"][~is_clean[:MEASURES]] = 0
        before = timetable.day_of(days, header.slot - 1)["peaks"][0, timetable.hour_of(slot - 1)]
        np.maximum(before, levels["peaks"][:, PREVIOUS], out=before, casting="same_kind")
        for records, signal in self._records():
            records[:, :USUAL] *= is_clean[signal]
            records[:, USUAL] = np.maximum(records[:, USUAL], records[:, PREVIOUS])
        if is_clean[DOOR_UNUSED]:
            learn_shares(flows, header, bool(timetable.is_weekend(header.slot // SLOTS)), timetable.hour_of(slot))

    def _end_day(self) -> None:
        header, cells, factor = self.header, self.tables.cells, 0.5 ** (1 / HALF_LIFE_DAYS)
        fade_ground(cells, factor)
        self.tables.flows["history"] *= factor
        self.tables.classes["objects"] *= factor
        self.tables.header["new_stays"] *= factor
        if (
            header.seconds - header.turned_at_seconds >= FORTNIGHT
            and header.objects - header.turned_at_objects >= ENOUGH_OBJECTS
        ):
            header.turned_at_seconds, header.turned_at_objects = header.seconds, header.objects
            for bits in (cells["hours"], cells["classes"]):
                bits[:, 1], bits[:, 0] = bits[:, 0], 0

    def _expect(self, slot: int) -> None:
        levels, days, flows, header = self.tables.levels, self.tables.days, self.tables.flows, self.header
        hours = [timetable.hour_of(slot + near) for near in (0, -2, 2)]
        bits = [1 << (slot + near) % SLOTS // SLOTS_IN_BIT for near in (0, -1, 1)]
        header.is_closed = timetable.is_closed(days, slot, self.sensitivities[CLOSED])
        header.hour_share = timetable.hour_share(days, slot)
        header.hour_bit, header.near_hours = bits[0], sum(set(bits))
        expect_shares(flows, bool(timetable.is_weekend(slot // SLOTS)), hours, timetable.usual_rate(days, slot))
        peaks, days_alike = timetable.usual_peaks(days, slot)
        if not days_alike:  # a young camera cannot wait for the last slot to be confirmed
            peaks = np.maximum(peaks, levels["peaks"][:, PREVIOUS])
        limits = np.maximum(peaks * FACTORS * (1 + DOUBT / (1 + days_alike)) + MARGINS, LEAST_LIMITS)
        levels["usual"], levels["limit"] = peaks, limits if header.seconds >= FIRST_SECONDS else np.inf
        is_known = is_enough(header, float(header.objects)) and header.seconds >= STAY_SECONDS
        header.usual_stay = max(header.new_stays[USUAL], 1.0) if is_known else 0.0
