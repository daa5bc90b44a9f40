"""The one pipeline. Files and topics, frames and whole tracks, are cleaned, judged and learned here."""

from collections.abc import Callable

import msgspec
import numpy as np

from clustering.model import RouteModel
from clustering.results import Verdict
from clustering.settings import ModelSettings
from clustering.track import Track
from streams.alerts.desk import Desk, DeskState
from streams.assembly.assembler import Assembler, AssemblyState
from streams.assembly.outcomes import Outcome, Seen, Turn
from streams.assembly.rows import NOTICES
from streams.events import Assignment, Event, Notice, RouteEvent, event_id, instant
from streams.messages import Frame, WholeTrack
from streams.records import BatchBuilder, Record, Tick
from streams.settings import AlertSettings, CameraSettings

STATE_VERSION = 1


class UnreadableState(ValueError):
    """A camera's stored state is damaged, or from a newer version."""


class _Versioned(msgspec.Struct):
    version: int


class _State(_Versioned):
    name: str
    serial: int
    last_track_time: float
    assembly: AssemblyState
    model: bytes
    alerts: DeskState


class Camera:
    """A camera's state and events depend only on its records: not on batch sizes, restarts or the wall clock."""

    def __init__(
        self,
        name: str,
        settings: CameraSettings | None = None,
        model_settings: ModelSettings | None = None,
        alert_settings: AlertSettings | None = None,
    ) -> None:
        self.name = name
        self.model = RouteModel(model_settings)
        self.on_track: Callable[[Assignment, Track, Verdict], None] | None = None  # sees each track once it is learned
        self._assembler = Assembler(settings or CameraSettings(), watched=True, camera=name)
        self._desk = Desk(name, alert_settings or AlertSettings())
        self._serial = 0  # of the events that belong to no track
        self._last_track_time = -np.inf

    def apply(self, record: Record) -> list[Event]:
        if not isinstance(record, Tick):
            return self._events(self._assembler.take(record))
        if record.after != self.counts()["messages"]:
            return []
        return self._events(self._assembler.fall_silent(record.quiet), record.quiet)

    def tick_for(self, quiet: float) -> Tick | None:
        """The record that says that nothing has come for `quiet` seconds, or None if it would change nothing."""
        if self._assembler.silence_matters(quiet) or self._desk.summary_is_due(self._assembler.age, quiet):
            return Tick(self.name, quiet, self.counts()["messages"])
        return None

    def finish(self) -> list[Event]:
        """At the end of a file: end every track, and bring the routes up to date."""
        events = self._events(self._assembler.fall_silent(np.inf), np.inf)
        self.model.regroup()
        return events + self._route_events()

    def counts(self) -> dict[str, int]:
        return self._assembler.counts()

    def discards(self) -> dict[str, int]:
        """Sightings left out, by cause. Every other sighting ends up in a track."""
        return self._assembler.discards()

    @property
    def open_tracks(self) -> int:
        return self._assembler.open_tracks

    @property
    def last_time(self) -> float | None:
        """The event time of the newest frame or, for a camera that sends whole tracks, of the last one's end."""
        times = (self._assembler.last_frame_time, self._last_track_time)
        return next((time for time in times if time > -np.inf), None)

    @property
    def frame_size(self) -> tuple[float, float] | None:
        """The first size that the camera stated. All positions are scaled to it."""
        return self._assembler.frame_size

    def to_bytes(self) -> bytes:
        assembly, model = self._assembler.state(), self.model.to_bytes()
        state = _State(STATE_VERSION, self.name, self._serial, self._last_track_time, assembly, model, self._desk.state)
        return msgspec.msgpack.encode(state)

    @classmethod
    def from_bytes(
        cls,
        data: bytes,
        settings: CameraSettings | None = None,
        model_settings: ModelSettings | None = None,
        alert_settings: AlertSettings | None = None,
    ) -> "Camera":
        try:
            version = msgspec.msgpack.decode(data, type=_Versioned).version
            if version != STATE_VERSION:
                raise ValueError(f"it has format version {version}, and this wayfield reads version {STATE_VERSION}")
            state = msgspec.msgpack.decode(data, type=_State)
            camera = cls(state.name, settings, model_settings, alert_settings)
            camera._assembler = Assembler(settings or CameraSettings(), state.assembly, watched=True, camera=state.name)
            camera._desk.state = state.alerts
            camera.model = RouteModel.from_bytes(state.model, model_settings)
        except ValueError as error:
            raise UnreadableState(f"A camera's stored state cannot be read: {error}") from error
        camera._serial, camera._last_track_time = state.serial, state.last_track_time
        return camera

    def _events(self, outcomes: list[Outcome], quiet: float = 0.0) -> list[Event]:
        # A summary comes before whatever follows its due time, so it has one place wherever a batch ends.
        events: list[Event] = []
        for outcome in outcomes:
            if isinstance(outcome, Turn):
                for track in outcome.looks.screen(outcome.start, outcome.stop, self.model.screen):
                    events += self._desk.summaries(track.age)
                    t, x, y = track.points
                    verdict = self.model.assign(Track(t, x, y, track.object_class))
                    events += self._desk.consider(self._assignment_id(track), track, verdict, live=True)
                continue
            events += self._desk.summaries(outcome.age)
            if isinstance(outcome, Seen):
                self._learn(outcome, events)
            else:
                identity = self._next_id("notice", outcome.time)
                events.append(Notice(identity, self.name, instant(outcome.time), outcome.cause, NOTICES[outcome.cause]))
        events += self._desk.summaries(self._assembler.age, quiet)
        return events

    def _learn(self, finished: Seen, events: list[Event]) -> None:
        track_id, object_class, points, sightings, anchor, _, _ = finished
        # The model stays on the camera's own clock, so that a file and a topic teach it the very same numbers.
        track = Track(points[0], points[1], points[2], object_class)
        verdict = self.model.update(track)
        end = self._last_track_time = points.item(0, -1) + anchor
        assignment = Assignment(
            self._assignment_id(finished),
            self.name,
            track_id,
            object_class,
            instant(end),
            points.item(0, 0) + anchor,
            end,
            sightings,
            verdict.route,
            verdict.confidence,
            verdict.alternatives,
            verdict.score,
            verdict.anomaly,
        )
        events.append(assignment)
        events += self._desk.consider(assignment.id, finished, verdict, live=False)
        events += self._route_events()
        if self.on_track:
            self.on_track(assignment, track, verdict)

    def _route_events(self) -> list[Event]:
        return [
            RouteEvent(
                self._next_id("route", self._last_track_time),
                self.name,
                route.id,
                route.object_class,
                instant(self._last_track_time),
                change,
                other,
                route.line,
                route.widths,
                route.volume,
                route.travel_time,
            )
            for change, route, other in self.model.take_changes()
        ]

    def _assignment_id(self, track: Seen) -> str:
        return event_id(self.name, track.track_id, track.clock_steps, *track.points[:, 0].tolist())

    def _next_id(self, kind: str, time: float) -> str:
        self._serial += 1
        return event_id(self.name, kind, self._serial, time)


def warm_up() -> None:
    """Compile or load the kernels now, so that the first real record does not wait for them."""
    camera, batch = Camera(""), BatchBuilder("")
    steps = [float(step) for step in range(12)]
    tracks = [WholeTrack(str(n), "", [n + t for t in steps], steps, [n % 2 * 9 + n / 1e3] * 12) for n in range(250)]
    batch.add([*tracks, Frame(0.0, ["1"], [""], [0.0], [0.0])], "", 0, 0, 0.0)
    camera.apply(batch.build())
    camera.tick_for(60.0)
    camera.finish()
    camera.model.screen("", np.zeros((3, 1)), np.array([[0, 1]]))
    camera.tick_for(60.0)
