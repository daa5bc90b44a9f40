"""What passes from stage to stage once tracks are assembled. Each stage reads what it needs, and adds its part."""

import dataclasses
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from clustering.arrays import Array
from clustering.model import UNKNOWN, RouteModel
from clustering.results import RouteChange, Verdict
from clustering.state.tables import f8, i8, record_type
from clustering.track_columns import TrackColumns
from streams.events import Assignment, Event, Notice, event_id, instant

log = logging.getLogger(__name__)

# The kinds of entry.
(
    TRACK,  # one that has ended or, as a preview, an open one that has moved on or stood for longer
    MOMENT,  # time has passed: one for each second in which the camera reports, and one for each tick
    NOTICE,
) = range(3)

ENTRY = record_type(
    kind=i8(),
    # When it became known.
    now=f8(),  # on the camera's own clock, like every time below
    time_offset=f8(),  # added to the camera's time, gives UTC
    elapsed=f8(),  # seconds since the camera's first message; it never goes back
    record_time=f8(),  # Kafka's; minus infinity in a file
    quiet=f8(),  # for a tick's moment, the seconds since then; infinity at the end of a file
    # A track. For a notice, `name` is its place in NOTICES and `end` is its time.
    name=i8(),
    object_class=i8(),
    ended=i8(),
    sightings=i8(),
    clock_steps=i8(),  # before this track; after a step back, a time no longer names one instant
    start=f8(),
    start_x=f8(),
    start_y=f8(),
    end=f8(),
    first=i8(),  # its points
    stop=i8(),
)


class Moment(NamedTuple):
    time: float  # in UTC. The rest are as in ENTRY.
    elapsed: float
    record_time: float
    quiet: float = 0.0


class SeenTrack(msgspec.Struct, gc=False):
    """A track's entry as Python values. Most previews are only ever read by kernels, and never become one."""

    entry: int
    id: str  # of its assignment
    track_id: str
    object_class: str
    ended: bool
    sightings: int
    start: float  # this and the next are in UTC
    end: float
    time_offset: float
    known_at: Moment
    points: Array  # rows of t, x and y, thinned, on the camera's own clock
    # Stages add the rest.
    verdict: Verdict = UNKNOWN
    warm: bool = False  # the model could have flagged it
    assignment: Assignment | None = None


@dataclass(slots=True)
class Block(TrackColumns):
    """Its entries are in the order in which they happened. Routes change only between blocks."""

    camera: str
    zone: tzinfo
    events: list[tuple[int, Event]]  # each with the entry that caused it
    # From the judge stage: each track that has ended, and each preview that is flagged, by entry.
    tracks: dict[int, SeenTrack]
    model: RouteModel | None = None  # it has already learned the whole block, so read only what merges change
    route_changes: Sequence[RouteChange] = ()  # these come in a block with no entries
    route_changes_at: float = 0.0
    # From the label stage.
    route_names: Mapping[str, str] = dataclasses.field(default_factory=dict)
    forbidden_routes: Sequence[str] = ()

    def entries_of(self, kind: int) -> list[int]:
        kinds = self.entries["kind"].tolist()  # a live camera's block is so short that NumPy would be slower
        return [entry for entry, found in enumerate(kinds) if found == kind] if kind in kinds else []

    def part(self, start: int, stop: int) -> "Block":
        """Some of the entries, with what stages have added to them."""
        events = [(entry - start, event) for entry, event in self.events if start <= entry < stop]
        tracks = [replace(track, entry=entry - start) for entry, track in self.tracks.items() if start <= entry < stop]
        by_entry = {track.entry: track for track in tracks}
        return dataclasses.replace(self, entries=self.entries[start:stop], events=events, tracks=by_entry)

    def of_route_changes(self, changes: Sequence[RouteChange], time: float) -> "Block":
        block = self.part(0, 0)
        block.route_changes, block.route_changes_at = changes, time
        return block

    def ended_routes(self) -> set[str]:
        return {route.id for change, route, _ in self.route_changes if change in ("merged", "retired")}

    def track_at(self, entry: int) -> SeenTrack:
        _, now, offset, elapsed, record_time, _, name, kind, ended, sightings, steps, t, x, y, end, first, stop = (
            self.entries.item(entry)
        )
        track_id = self.names[name]
        return SeenTrack(
            entry,
            event_id(self.camera, track_id, steps, t, x, y),
            track_id,
            self.names[kind],
            ended > 0,
            sightings,
            t + offset,
            end + offset,
            offset,
            Moment(now + offset, elapsed, record_time),
            self.points[:, first:stop],
        )

    def local_time(self, time: float) -> datetime:
        """The time of day at the camera."""
        return instant(time).astimezone(self.zone)

    def walk(
        self,
        on_track: Callable[["Block", SeenTrack], Iterable[Event]],
        on_moment: Callable[["Block", Moment], Iterable[Event]] | None = None,
    ) -> None:
        """Call `on_track` for each of `tracks` in order, and keep the events that it gives.

        Likewise `on_moment`, for each moment and for the moment at which each of those tracks became known.
        """
        entries = sorted([*self.tracks, *self.entries_of(MOMENT)]) if on_moment else list(self.tracks)
        for entry in entries:
            track = self.tracks.get(entry)
            if on_moment:
                for event in on_moment(self, track.known_at if track else self._moment_at(entry)):
                    self.events.append((entry, event))
            try:
                for event in on_track(self, track) if track else ():
                    self.events.append((entry, event))
            except Exception as error:
                self.leave_out(self.tracks[entry], error)

    def leave_out(self, track: SeenTrack, error: Exception) -> None:
        """A bug that one track meets costs only that track: no later stage sees it."""
        if isinstance(error, MemoryError):
            raise error  # the machine's fault, so a replay may do better
        self.tracks.pop(track.entry, None)
        log.error("Camera %r failed on track %r", self.camera, track.track_id, exc_info=error)
        if track.ended:
            message = (
                f"Wayfield failed on track {track.track_id}, so some of its events are missing. The log has the cause."
            )
            notice = Notice(event_id(track.id, "failed"), self.camera, instant(track.end), "track_failed", message)
            self.events.append((track.entry, notice))

    def _moment_at(self, entry: int) -> Moment:
        _, now, offset, elapsed, record_time, quiet = self.entries.item(entry)[:6]
        return Moment(now + offset, elapsed, record_time, quiet)
