"""The judge stage."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from clustering.model import ModelState, RouteModel
from clustering.settings import ModelSettings
from streams.pipeline.block import JOURNEY, TRACK, Block, Changes
from streams.pipeline.stage import Stage


class JudgeState(msgspec.Struct):
    model: ModelState = msgspec.field(default_factory=ModelState)  # only as it is saved or loaded
    frozen: bool = False  # tracks are judged, but nothing is learned


class Judge(Stage[JudgeState]):
    """What is usual is learned from the tracks, and the routes from the journeys.

    The model stays on the camera's own clock, so that a file and a topic teach it the very same numbers.
    """

    name = "judge"

    def __init__(self, settings: ModelSettings) -> None:
        self.state = JudgeState()
        self.model = RouteModel(settings)

    def process(self, block: Block) -> Iterator[Block]:
        """A merge or a nudge that changes the routes cuts the block, and its changes go between the parts."""
        block.model, block.learning, start = self.model, not self.state.frozen, 0
        kinds, fixed = block.entries["kind"], block.entries["fixed"]
        wanted = (((kinds == TRACK) & (fixed == 0)) | (kinds == JOURNEY)).nonzero()[0]
        for entry, verdict, merged, move, _ in self.model.take_many(block, wanted, block.learning):
            if journey := block.journeys.get(entry):
                if isinstance(verdict, Exception):
                    raise verdict
                journey.route, time = verdict.route, journey.end
            else:
                track = block.tracks[entry] = block.tracks.get(entry) or block.track_at(entry)
                time = track.end
                if isinstance(verdict, Exception):
                    block.leave_out(track, verdict)
                else:
                    track.verdict = verdict
            if (merged or move) and (routes := self.model.take_changes()):
                yield block.part(start, entry + 1)
                yield block.of_changes(Changes(time, routes, move=move))
                start = entry + 1
        yield block.part(start, len(block.entries)) if start else block

    def save(self) -> JudgeState:
        return replace(self.state, model=self.model.state())

    def load(self, state: JudgeState) -> None:
        self.model = RouteModel.from_state(state.model, self.model.settings)
        self.state = replace(state, model=ModelState())
