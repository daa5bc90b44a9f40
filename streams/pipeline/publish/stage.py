"""The publish stage."""

import math
from collections.abc import Iterable

import msgspec

from clustering.results import DoorChange, RouteChange
from streams.events import Assignment, DoorEvent, Event, Journey, Notice, RouteEvent, event_id, instant
from streams.pipeline.block import NOTICE, Block, Changes, SeenJourney, SeenTrack
from streams.pipeline.notices import CAUSES, MOVED_NOTICE, NOTICES
from streams.pipeline.stage import Stage


class PublishState(msgspec.Struct):
    serial: int = 0  # of the events that belong to no track
    last_track_time: float = -math.inf


class Publish(Stage[PublishState]):
    name = "publish"

    def __init__(self) -> None:
        self.state = PublishState()

    def process(self, block: Block) -> Iterable[Block]:
        block.walk(self._assign, on_journey=self._journey)
        for entry in block.entries_of(NOTICE):
            number, t, offset = block.entries[["name", "end", "time_offset"]].item(entry)
            block.events.append((entry, self._notice(block, CAUSES[number], t + offset)))
        if changes := block.changes:
            events: list[Event] = [self._notice(block, CAUSES[MOVED_NOTICE], changes.time)] if changes.move else []
            events += [self._route_event(block, changes, change) for change in changes.routes]
            events += [self._door_event(block, changes, change) for change in changes.doors]
            block.events += [(0, event) for event in events]
        return (block,)

    def _assign(self, block: Block, track: SeenTrack) -> Iterable[Event]:
        if not track.ended:
            return ()
        verdict, self.state.last_track_time = track.verdict, track.end
        track.assignment = Assignment(
            track.id,
            block.camera,
            track.track_id,
            track.object_class,
            instant(track.end),
            track.start,
            track.end,
            track.sightings,
            verdict.route,
            verdict.confidence,
            verdict.alternatives,
            verdict.score,
            verdict.anomaly,
            block.names_of.get(verdict.route or ""),
            verdict.watched,
        )
        return (track.assignment,)

    def _journey(self, block: Block, journey: SeenJourney) -> Iterable[Event]:
        names = block.names_of
        yield Journey(
            event_id(journey.object_id, "journey"),
            block.camera,
            journey.object_id,
            journey.track_ids,
            journey.tracks,
            journey.object_class,
            instant(journey.end),
            journey.start,
            journey.end,
            journey.route,
            journey.entry_door,
            journey.exit_door,
            names.get(journey.route or ""),
            names.get(journey.entry_door or ""),
            names.get(journey.exit_door or ""),
        )

    def _door_event(self, block: Block, changes: Changes, change: DoorChange) -> DoorEvent:
        identity, door = self._next_id(block, "door", changes.time), change.door
        heading = identity, block.camera, door.id, instant(changes.time), change.change, change.other
        return DoorEvent(*heading, door.x, door.y, door.outline, door.entries, door.exits, block.names_of.get(door.id))

    def _notice(self, block: Block, cause: str, time: float) -> Notice:
        return Notice(self._next_id(block, "notice", time), block.camera, instant(time), cause, NOTICES[cause])

    def _route_event(self, block: Block, changes: Changes, change: RouteChange) -> RouteEvent:
        route, time = change.route, changes.time
        return RouteEvent(
            self._next_id(block, "route", time),
            block.camera,
            route.id,
            route.object_class,
            instant(time),
            change.change,
            change.other,
            route.line,
            route.widths,
            route.volume,
            route.travel_time,
            block.names_of.get(route.id),
            route.id in block.forbidden_routes,
            *changes.route_doors.get(route.id, (None, None)),
        )

    def _next_id(self, block: Block, kind: str, time: float) -> str:
        self.state.serial += 1
        return event_id(block.camera, kind, self.state.serial, time)
