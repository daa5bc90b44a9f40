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
        labels, changes = self.state, block.changes
        if changes and block.model:
            labels.inherit(changes.routes, block.model)
            labels.follow_doors(changes.doors, changes.route_doors)
        block.names_of, block.forbidden_routes = labels.all_names(), labels.forbidden
        if changes:  # the block keeps the labels that they had, for their last events
            block.names_of = dict(block.names_of)
            labels.drop({*changes.ended_routes(), *changes.ended_doors()})
        if labels.forbidden:
            block.walk(self._check_route)
        return (block,)

    def _check_route(self, block: Block, track: SeenTrack) -> Iterable[Event]:
        track.verdict = self.state.judge(track.verdict, track.points)
        return ()
