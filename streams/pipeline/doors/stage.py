"""The doors stage."""

import math
from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import replace

from clustering.doors.doors import Doors, DoorsState
from clustering.results import DoorChange, Move, Point, Route
from streams.pipeline.block import Block, Changes, SeenJourney
from streams.pipeline.stage import Stage

SAME_MOVE = 0.4  # Chosen: the share by which two classes' measures of one nudge may differ
MAX_CLASSES = 32  # Chosen: more than the model tells apart


class RouteEnds(msgspec.Struct):
    points: list[Point]  # two at each end of its line, as it was last announced
    entry: str | None = None
    exit: str | None = None


class DoorStageState(msgspec.Struct):
    doors: DoorsState = msgspec.field(default_factory=DoorsState)  # only as it is saved or loaded
    routes: dict[str, RouteEnds] = {}
    last_move: Move | None = None
    lags: dict[str, Point] = {}  # by class: how far the doors have moved without its having noticed


class FindDoors(Stage[DoorStageState]):
    name = "doors"

    def __init__(self) -> None:
        self.load(DoorStageState())

    def process(self, block: Block) -> Iterator[Block]:
        """A review that changes the doors cuts the block, and its changes go between the parts."""
        if block.changes:
            self._follow(block, block.changes)
        start = 0
        for entry in sorted([*block.journeys, *block.tracks]):
            if track := block.tracks.get(entry):
                ends = self.state.routes.get(track.verdict.route or "")
                track.likely_exit = ends.exit if ends else None
                if track.verdict.findings:
                    track.doors_at = {one.kind: self.doors.at(one.x, one.y) for one in track.verdict.findings}
                continue
            journey = block.journeys[entry]
            self._place(journey, block)
            if self.doors.review_is_due() and (doors := self.doors.review()):
                yield block.part(start, entry + 1)
                changes = Changes(journey.end, doors=doors)
                self._follow(block, changes)
                yield block.of_changes(changes)
                start = entry + 1
        yield block.part(start, len(block.entries)) if start else block

    def replace_with(self, doors: DoorsState) -> tuple[dict[str, str], list[DoorChange]]:
        self.state.lags, self.state.last_move = {}, None
        return self.doors.replace_with(doors)

    def save(self) -> DoorStageState:
        return replace(self.state, doors=self.doors.state())

    def load(self, state: DoorStageState) -> None:
        self.doors, self.state = Doors(state.doors), replace(state, doors=DoorsState())

    def _place(self, journey: SeenJourney, block: Block) -> None:
        t, x, y = journey.points[:3]
        move, lags = self.state.last_move, self.state.lags
        if len(lags) < MAX_CLASSES:
            lags.setdefault(journey.object_class, (0.0, 0.0))
        if move and t[-1] < move.time <= block.entries["now"][journey.entry]:  # it was waiting as the view moved
            x, y = x + move.dx, y + move.dy
        size = block.entries["scene_size"][journey.entry]
        journey.entry_door, journey.exit_door = self.doors.learn(x, y, size) if block.learning else self.doors.of(x, y)

    def _follow(self, block: Block, changes: Changes) -> None:
        state = self.state
        changes.move = self._news_in(changes.move) if changes.move else None
        if changes.move:
            changes.doors = self.doors.shift(changes.move.dx, changes.move.dy)
        announced: Sequence[Route] = [change.route for change in changes.routes]
        if announced and not state.routes and block.model:  # routes from before there were doors
            announced = [*block.model.routes(), *announced]
        for route in announced:
            state.routes[route.id] = RouteEnds([route.line[k] for k in (0, 2, -3, -1)])
        for route_id in state.routes if changes.doors else [route.id for route in announced]:
            ends = state.routes[route_id]
            ends.entry, ends.exit = self.doors.of(*zip(*ends.points, strict=True))
        changes.route_doors = {route_id: (ends.entry, ends.exit) for route_id, ends in state.routes.items()}
        for route_id in changes.ended_routes():
            del state.routes[route_id]

    def _news_in(self, move: Move) -> Move | None:
        """Each class notices a nudge by itself. This is the part of it that the doors have yet to follow."""
        state = self.state
        lag_x, lag_y = state.lags.get(move.object_class, (0.0, 0.0))
        news = move._replace(dx=move.dx - lag_x, dy=move.dy - lag_y)
        is_news = math.hypot(news.dx, news.dy) > SAME_MOVE * math.hypot(move.dx, move.dy)
        if is_news:
            state.last_move, state.lags = (
                news,
                {name: (x + news.dx, y + news.dy) for name, (x, y) in state.lags.items()},
            )
        state.lags[move.object_class] = 0.0, 0.0
        return news if is_news else None
