"""One camera's track assembly: the state that the kernels work on, and the names that they know only by number."""

import zlib

import msgspec
import numpy as np

from clustering.lineup import Lineup
from streams.assembly.local_time import in_utc
from streams.assembly.open_track import MAX_POINTS, OPEN_TRACK
from streams.assembly.ordering import HASH_SHIFT, order_batch, order_silence, silence_trusts_held
from streams.assembly.outcomes import Fault, Outcome
from streams.assembly.queue import CLOCK
from streams.assembly.rows import COUNTS, DISCARDS, NO_NAME, NOTICES, ROW, SIGHTING, TALLY
from streams.assembly.tracking import NO_NOTICE, SCENE, first_to_end, follow
from streams.records import Batch
from streams.settings import CameraSettings

# What trackers put for "no id": nothing, or -1, signed or not.
NO_NAMES = dict.fromkeys(("", "-1", str(2**64 - 1)), NO_NAME)
SPARE_NAMES = 256
_NOTICE_CAUSES = list(NOTICES)
_NEW_SOURCE = [-1.0, -np.inf]


class AssemblyState(msgspec.Struct, array_like=True):
    names: list[str]
    sources: list[tuple[str, int, float, float]]
    clock: bytes
    scene: bytes
    tally: bytes
    waiting: bytes
    tracks: bytes
    points: bytes


class Assembler:
    def __init__(
        self, settings: CameraSettings, state: AssemblyState | None = None, watched: bool = False, camera: str = ""
    ) -> None:
        """Unless it is `watched`, it gives no looks at open tracks."""
        self._clock, self._scene, self._tally = np.zeros(1, CLOCK), np.zeros(1, SCENE), np.zeros(1, TALLY)
        self._waiting = np.zeros(0, ROW)
        self._tracks, self._points = np.zeros(0, OPEN_TRACK), np.zeros((0, 3, MAX_POINTS))
        self._sources: dict[tuple[str, int], list[float]] = {}
        self._set_names([""])
        self._clock["newest"] = self._clock["released"] = self._tally["noticed_at"] = self._scene["now"] = -np.inf
        self._clock["untracked_since"] = self._scene["left"] = self._scene["top"] = np.inf
        self._scene["right"] = self._scene["bottom"] = -np.inf
        self._scene["aged_to"] = np.inf
        self._clock["landmark_time"], self._clock["replay_from"] = -np.inf, np.inf
        if state:
            self._restore(state)
        self._settings = settings
        self._scene["watched"] = watched
        self._age = self._scene["age"]
        self._clock["window"], self._zone = settings.reorder_window, settings.zone_of(camera)
        self._clock["configured_width"], self._clock["configured_height"] = settings.frame_size_of(camera) or (0, 0)
        self._scene["idle_timeout"], self._scene["max_open"] = settings.idle_timeout, settings.max_open_tracks

    def take(self, batch: Batch) -> list[Outcome]:
        if self._zone:
            batch = in_utc(batch, self._zone)
        known = self._numbers
        names = np.array([known[name] if name in known else self._learn(name) for name in batch.names], np.int64)
        marks = np.array([self._sources.get(source, _NEW_SOURCE) for source in batch.sources] or [_NEW_SOURCE])
        columns = (batch.headers, batch.t, batch.x, batch.y, batch.track_ids, batch.classes)
        rows, self._waiting = order_batch(self._clock, self._tally, self._waiting, marks, names, columns)
        self._sources.update(zip(batch.sources, marks.tolist(), strict=False))
        return self._follow(rows)

    def fall_silent(self, quiet: float) -> list[Outcome]:
        """Nothing has come for `quiet` seconds. Infinity is the end of the input."""
        rows, self._waiting = order_silence(self._clock, self._tally, self._waiting, float(quiet))
        return self._follow(rows)

    def silence_matters(self, quiet: float) -> bool:
        clock = self._clock[0]
        if quiet < clock["window"]:
            return False
        if len(self._waiting) > clock["held"] or silence_trusts_held(self._clock, float(quiet)):
            return True
        return first_to_end(self._scene[0], self._tracks)[1] < clock["newest"] + quiet - clock["window"]

    @property
    def age(self) -> float:
        """The seconds of event time that have passed since the first message."""
        return self._age.item()

    @property
    def open_tracks(self) -> int:
        return int(self._scene["open"][0])

    @property
    def last_frame_time(self) -> float:
        """In UTC. Minus infinity before the first frame."""
        return float(self._clock["newest"][0] + self._clock["anchor"][0])

    @property
    def frame_size(self) -> tuple[float, float] | None:
        width, height = float(self._clock["width"][0]), float(self._clock["height"][0])
        return (width, height) if width else None

    def scale_to(self, width: float, height: float) -> None:
        """Only while there is no frame size yet."""
        self._clock["width"], self._clock["height"] = width, height

    def counts(self) -> dict[str, int]:
        return dict(zip(COUNTS, self._tally.item(), strict=False))

    def discards(self) -> dict[str, int]:
        return dict(zip(DISCARDS, self._tally.item()[len(COUNTS) :], strict=False))

    def state(self) -> AssemblyState:
        self._forget_names()
        tracks = self._tracks[: self.open_tracks]
        arrays = (self._clock, self._scene, self._tally, self._waiting, tracks)
        sources = [(*source, offset, time) for source, (offset, time) in self._sources.items()]
        points = self._points[: len(tracks)].transpose(0, 2, 1)[_in_use(tracks)]
        return AssemblyState(list(self._names), sources, *(array.tobytes() for array in (*arrays, points)))

    def _restore(self, state: AssemblyState) -> None:
        self._set_names(state.names)
        self._sources = {(topic, partition): [offset, time] for topic, partition, offset, time in state.sources}
        self._clock[0] = np.frombuffer(state.clock, CLOCK).reshape(1)[0]
        self._scene[0] = np.frombuffer(state.scene, SCENE).reshape(1)[0]
        self._tally[0] = np.frombuffer(state.tally, TALLY).reshape(1)[0]
        self._waiting = np.frombuffer(state.waiting, ROW).copy()
        self._tracks = np.frombuffer(state.tracks, OPEN_TRACK).reshape(self.open_tracks).copy()
        self._points = np.zeros((len(self._tracks), 3, MAX_POINTS))
        self._points.transpose(0, 2, 1)[_in_use(self._tracks)] = np.frombuffer(state.points).reshape(-1, 3)
        # The kernels check no bounds.
        if not 0 <= self._clock["held"][0] <= len(self._waiting) or any(
            ((numbers < 0) | (numbers >= len(self._names))).any() for numbers in self._name_columns()
        ):
            raise ValueError("its parts do not fit together")

    def _follow(self, rows: np.ndarray) -> list[Outcome]:
        outcomes: list[Outcome] = []
        names = self._names
        while len(rows):
            if len(self._tracks) <= len(names):
                new = int(np.count_nonzero(rows["kind"] == SIGHTING))  # whole tracks need no room of their own
                self._make_room(min(self.open_tracks + new, len(names), self._settings.max_open_tracks))
            results, points, taken = follow(self._scene, self._tally, self._tracks, self._points, rows, len(names))
            rows, done = rows[taken:], 0
            if not len(results):
                continue
            for place in (results["notice"] != NO_NOTICE).nonzero()[0].tolist():
                t, anchor, age, notice = results[["t", "anchor", "age", "notice"]].item(place)
                outcomes += Lineup(results[done:place], points, names), Fault(_NOTICE_CAUSES[notice], t + anchor, age)
                done = place + 1
            outcomes.append(Lineup(results[done:], points, names))
        if len(names) > self._names_to_forget_at:
            self._forget_names()
        return outcomes

    def _make_room(self, tracks: int) -> None:
        used = self.open_tracks
        needed = max(tracks, used) + 1  # a whole track is worked on in the slot after the open ones
        if len(self._tracks) < needed:
            self._resize(needed + needed // 2)

    def _resize(self, slots: int) -> None:
        used = self.open_tracks
        tracks, points = np.zeros(slots, OPEN_TRACK), np.empty((slots, 3, MAX_POINTS))
        tracks[:used], points[:used] = self._tracks[:used], self._points[:used]
        self._tracks, self._points = tracks, points

    def _learn(self, name: str) -> int:
        number = self._numbers[name] = zlib.crc32(name.encode()) << HASH_SHIFT | len(self._names)
        self._names.append(name)
        return number

    def _set_names(self, names: list[str]) -> None:
        self._names, self._numbers = [""], dict(NO_NAMES)
        for name in names[1:]:
            self._learn(name)
        self._names_to_forget_at = 2 * len(names) + SPARE_NAMES

    def _name_columns(self) -> list[np.ndarray]:
        tracks = self._tracks[: self.open_tracks]
        return [self._waiting["name"], self._waiting["label"], tracks["name"], tracks["held_label"], tracks["labels"]]

    def _forget_names(self) -> None:
        """Keep the names in use, numbered in sorted order, so that equal states are equal bytes."""
        columns = self._name_columns()
        used = np.zeros(len(self._names), bool)
        used[NO_NAME] = True
        for numbers in columns:
            used[numbers] = True
        kept = sorted(np.flatnonzero(used).tolist(), key=self._names.__getitem__)
        renumbered = np.zeros(len(self._names), np.int64)
        renumbered[kept] = np.arange(len(kept))
        for numbers in columns:
            numbers[...] = renumbered[numbers]
        self._set_names([self._names[number] for number in kept])
        if len(self._tracks) > 4 * len(kept) + SPARE_NAMES:
            self._resize(2 * len(kept))


def _in_use(tracks: np.ndarray) -> np.ndarray:
    return np.arange(MAX_POINTS) < tracks["count"][:, None]
