"""The label stage."""

from collections.abc import Iterable

from streams.events import Event
from streams.pipeline.block import Block, SeenTrack
from streams.pipeline.label.labels import RouteLabels
from streams.pipeline.stage import Stage


class Label(Stage[RouteLabels]):
    name = "label"

    def __init__(self) -> None:
        self.state = RouteLabels()

    def process(self, block: Block) -> Iterable[Block]:
        labels = self.state
        if block.route_changes and block.model:
            labels.inherit(block.route_changes, block.model)
        block.route_names, block.forbidden_routes = labels.names, labels.forbidden
        if block.route_changes:
            labels.drop(block.ended_routes())  # the block keeps the labels that they had, for their last events
        if labels.forbidden:
            block.walk(self._check_route)
        return (block,)

    def _check_route(self, block: Block, track: SeenTrack) -> Iterable[Event]:
        if track.ended:
            track.verdict = self.state.judge(track.verdict, track.points)
        return ()
