"""The doors stage."""

import math
from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import replace

from clustering.doors.doors import Doors, DoorsState
from clustering.results import Move, Point, Route
from streams.pipeline.block import Block, Changes, SeenJourney
from streams.pipeline.stage import Stage

SAME_MOVE = 0.4  # Chosen: the share by which two classes' measures of one nudge may differ


class RouteEnds(msgspec.Struct):
    points: list[Point]  # two at each end of its line, as it was last announced
    entry: str | None = None
    exit: str | None = None


class DoorStageState(msgspec.Struct):
    doors: DoorsState = msgspec.field(default_factory=DoorsState)  # only as it is saved or loaded
    routes: dict[str, RouteEnds] = {}
    last_move: Move | None = None
    moved_classes: list[str] = []  # those that have noticed it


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

    def save(self) -> DoorStageState:
        return replace(self.state, doors=self.doors.state())

    def load(self, state: DoorStageState) -> None:
        self.doors, self.state = Doors(state.doors), replace(state, doors=DoorsState())

    def _place(self, journey: SeenJourney, block: Block) -> None:
        t, x, y = journey.points
        move = self.state.last_move
        if move and t[-1] < move.time <= block.entries["now"][journey.entry]:  # it was waiting as the view moved
            x, y = x + move.dx, y + move.dy
        size = block.entries["scene_size"][journey.entry]
        journey.entry_door, journey.exit_door = self.doors.learn(x, y, size) if block.learning else self.doors.of(x, y)

    def _follow(self, block: Block, changes: Changes) -> None:
        state = self.state
        if changes.move and self._is_news(changes.move):
            changes.doors = self.doors.shift(changes.move.dx, changes.move.dy)
        else:
            changes.move = None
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

    def _is_news(self, move: Move) -> bool:
        """Each class notices a nudge by itself."""
        state, last = self.state, self.state.last_move
        alike = last and math.hypot(move.dx - last.dx, move.dy - last.dy) < SAME_MOVE * math.hypot(last.dx, last.dy)
        if alike and move.object_class not in state.moved_classes:
            state.moved_classes.append(move.object_class)
            return False
        state.last_move, state.moved_classes = move, [move.object_class]
        return True
