"""The publish stage."""

import math
from collections.abc import Iterable

import msgspec

from clustering.results import RouteChange
from streams.events import Assignment, Event, Notice, RouteEvent, event_id, instant
from streams.pipeline.block import NOTICE, Block, SeenTrack
from streams.pipeline.notices import CAUSES, NOTICES
from streams.pipeline.stage import Stage


class PublishState(msgspec.Struct):
    serial: int = 0  # of the events that belong to no track
    last_track_time: float = -math.inf


class Publish(Stage[PublishState]):
    name = "publish"

    def __init__(self) -> None:
        self.state = PublishState()

    def process(self, block: Block) -> Iterable[Block]:
        block.walk(self._assign)
        for entry in block.entries_of(NOTICE):
            block.events.append((entry, self._notice(block, entry)))
        for change in block.route_changes:
            block.events.append((0, self._route_event(block, change)))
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
            block.route_names.get(verdict.route or ""),
        )
        return (track.assignment,)

    def _notice(self, block: Block, entry: int) -> Notice:
        number, t, offset = block.entries[["name", "end", "time_offset"]].item(entry)
        cause, time = CAUSES[number], t + offset
        return Notice(self._next_id(block, "notice", time), block.camera, instant(time), cause, NOTICES[cause])

    def _route_event(self, block: Block, change: RouteChange) -> RouteEvent:
        route, time = change.route, block.route_changes_at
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
            block.route_names.get(route.id),
            route.id in block.forbidden_routes,
        )

    def _next_id(self, block: Block, kind: str, time: float) -> str:
        self.state.serial += 1
        return event_id(block.camera, kind, self.state.serial, time)
