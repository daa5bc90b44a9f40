"""The one pipeline. Files and topics, frames and whole tracks, are cleaned, judged and learned here."""

from collections.abc import Callable

import msgspec
import numpy as np

from clustering.lineup import Lineup
from clustering.model import RouteModel
from clustering.results import Route, RouteChange, Verdict
from clustering.settings import ModelSettings
from streams.alerts.desk import Desk, DeskState
from streams.assembly.assembler import Assembler, AssemblyState
from streams.assembly.outcomes import Outcome, Seen, seen_in
from streams.assembly.rows import NOTICES
from streams.control import commands
from streams.control.commands import Command, MuteKind, Refused
from streams.control.marks import Marks
from streams.control.model_file import ModelFile, decode_model, encode_model
from streams.events import AlertKind, Assignment, Event, Notice, RouteEvent, event_id, instant
from streams.records import Batch, Record, Tick, written_at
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
    marks: Marks = msgspec.field(default_factory=Marks)
    frozen: bool = False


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
        self.frozen = False  # tracks are judged, but not learned
        # Sees each track once it is learned. The model may have learned more by then, up to its next merge.
        self.on_track: Callable[[Assignment, Seen, Verdict], None] | None = None
        self._assembler = Assembler(settings or CameraSettings(), watched=True, camera=name)
        self._desk = Desk(name, alert_settings or AlertSettings())
        self._marks = Marks()
        self._serial = 0  # of the events that belong to no track
        self._last_track_time = -np.inf

    def apply(self, record: Record) -> list[Event]:
        """Raises Refused for a command that cannot be carried out."""
        if isinstance(record, Batch):
            if self.mutes:  # an operator means the time of day, which Kafka knows better than a camera's clock
                self._desk.state.mutes.expire(written_at(record))
            return self._events(self._assembler.take(record))
        if isinstance(record, Command):
            return self._obey(record)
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
        if not self.frozen:
            self.model.regroup()
        return events + self._route_events(self.model.take_changes(), self._last_track_time)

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
        """The first size that the camera stated, or an imported model's. All positions are scaled to it."""
        return self._assembler.frame_size

    @property
    def route_names(self) -> dict[str, str]:
        return self._marks.names

    @property
    def forbidden_routes(self) -> list[str]:
        return self._marks.forbidden

    @property
    def mutes(self) -> dict[MuteKind, float]:
        """Until when, in Unix time. One that has run out stays here until the next data."""
        return self._desk.state.mutes.until

    @property
    def muted(self) -> dict[AlertKind, int]:
        """How many alerts mutes have kept back."""
        return self._desk.state.mutes.counts

    def export(self) -> bytes:
        """The model as a file for `commands.Import`."""
        return encode_model(ModelFile(self.name, self.frame_size, self.model.to_bytes(), self._marks))

    def to_bytes(self) -> bytes:
        parts = (self._assembler.state(), self.model.to_bytes(), self._desk.state, self._marks, self.frozen)
        return msgspec.msgpack.encode(_State(STATE_VERSION, self.name, self._serial, self._last_track_time, *parts))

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
        camera._marks, camera.frozen = state.marks, state.frozen
        return camera

    def _obey(self, command: Command) -> list[Event]:
        changes: list[RouteChange] = []
        match command.action:
            case commands.NameRoute(route, name):
                changes = [RouteChange("updated", self._route(route))]
                self._marks.name(route, name)
            case commands.Forbid(route, forbidden):
                changed = self._marks.forbid(self._route(route).id, forbidden, self.model)
                changes = [RouteChange("updated", other) for other in self.model.routes() if other.id in changed]
            case commands.Mute(kinds, until):
                self.mutes.update(dict.fromkeys(kinds, until))
            case commands.Unmute(kinds):
                self._desk.state.mutes.lift(kinds, command.time)
            case commands.Freeze(frozen):
                self.frozen = frozen
            case commands.Reset():
                self.model.reset()
                changes, self.frozen = self.model.take_changes(), False
            case commands.Import(file):
                self._import(decode_model(file))
                changes = self.model.take_changes()
        return self._route_events(changes, command.time)

    def _route(self, route_id: str) -> Route:
        routes = {route.id: route for route in self.model.routes()}
        if route_id not in routes:
            known = f"Its routes are {', '.join(routes)}." if routes else "It has none yet."
            raise Refused(f"Camera {self.name!r} has no route {route_id!r}. {known}")
        return routes[route_id]

    def _import(self, file: ModelFile) -> None:
        if file.frame_size and self.frame_size and file.frame_size != self.frame_size:
            sizes = ("{:g}x{:g}".format(*size) for size in (file.frame_size, self.frame_size))
            raise Refused("The model was learned on frames of {}, but this camera's are {}.".format(*sizes))
        ids = self.model.replace_with(file.model)
        self._marks.replace_with(file.marks, ids)
        if file.frame_size:
            self._assembler.scale_to(*file.frame_size)

    def _events(self, outcomes: list[Outcome], quiet: float = 0.0) -> list[Event]:
        # A summary comes before whatever follows its due time, so it has one place wherever a batch ends.
        events: list[Event] = []
        for outcome in outcomes:
            if isinstance(outcome, Lineup):
                self._judge(outcome, events)
            else:
                events += self._desk.summaries(outcome.age)
                identity = self._next_id("notice", outcome.time)
                events.append(Notice(identity, self.name, instant(outcome.time), outcome.cause, NOTICES[outcome.cause]))
        events += self._desk.summaries(self._assembler.age, quiet)
        return events

    def _judge(self, lineup: Lineup, events: list[Event]) -> None:
        desk, marks = self._desk, self._marks
        # The model stays on the camera's own clock, so that a file and a topic teach it the very same numbers.
        for place, verdict in self.model.take_in_turn(lineup, not self.frozen):
            track = seen_in(lineup, place)
            events += desk.summaries(track.age)
            identity = event_id(self.name, track.track_id, track.clock_steps, *track.start)
            if not track.ended:
                events += desk.consider(identity, track, verdict, marks.names)
                continue
            verdict = marks.judge(verdict, track.points)
            assignment = self._assignment(identity, track, verdict)
            self._last_track_time = assignment.end
            events.append(assignment)
            events += desk.consider(identity, track, verdict, marks.names)
            if changes := self.model.take_changes():
                events += self._route_events(changes, assignment.end)
            if self.on_track:
                self.on_track(assignment, track, verdict)

    def _assignment(self, identity: str, track: Seen, verdict: Verdict) -> Assignment:
        end = track.end + track.anchor
        return Assignment(
            identity,
            self.name,
            track.track_id,
            track.object_class,
            instant(end),
            track.start[0] + track.anchor,
            end,
            track.sightings,
            verdict.route,
            verdict.confidence,
            verdict.alternatives,
            verdict.score,
            verdict.anomaly,
            self._marks.names.get(verdict.route or ""),
        )

    def _route_events(self, changes: list[RouteChange], time: float) -> list[Event]:
        marks = self._marks
        changes = changes + marks.inherit(changes, self.model)
        events: list[Event] = [
            RouteEvent(
                self._next_id("route", time),
                self.name,
                route.id,
                route.object_class,
                instant(time),
                change,
                other,
                route.line,
                route.widths,
                route.volume,
                route.travel_time,
                marks.names.get(route.id),
                route.id in marks.forbidden,
            )
            for change, route, other in changes
        ]
        ended = {route.id for change, route, _ in changes if change in ("merged", "retired")}
        marks.drop(ended)
        for route_id in ended:
            self._desk.state.forbidden.pop(route_id, None)
        return events

    def _next_id(self, kind: str, time: float) -> str:
        self._serial += 1
        return event_id(self.name, kind, self._serial, time)
