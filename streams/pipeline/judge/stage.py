"""The judge stage."""

from collections.abc import Iterator

import msgspec
import numpy as np
from msgspec.structs import replace

from clustering.model import ModelState, RouteModel
from clustering.settings import ModelSettings
from streams.pipeline.block import TRACK, Block
from streams.pipeline.stage import Stage


class JudgeState(msgspec.Struct):
    model: ModelState = msgspec.field(default_factory=ModelState)  # only as it is saved or loaded
    frozen: bool = False  # tracks are judged, but not learned


class Judge(Stage[JudgeState]):
    """The model stays on the camera's own clock, so that a file and a topic teach it the very same numbers."""

    name = "judge"

    def __init__(self, settings: ModelSettings) -> None:
        self.state = JudgeState()
        self.model = RouteModel(settings)

    def process(self, block: Block) -> Iterator[Block]:
        """A merge that changes the routes cuts the block, and its changes go between the parts."""
        block.model, start = self.model, 0
        tracks = np.array(block.entries_of(TRACK), np.int64)
        for entry, verdict, warm, merged in self.model.take_many(block, tracks, not self.state.frozen):
            track = block.track_at(entry)
            if isinstance(verdict, Exception):
                block.leave_out(track, verdict)
            else:
                track.verdict, track.warm, block.tracks[entry] = verdict, warm, track
            if merged and (changes := self.model.take_changes()):
                yield block.part(start, entry + 1)
                yield block.of_route_changes(changes, track.end)
                start = entry + 1
                block.tracks.clear()
        yield block.part(start, len(block.entries)) if start else block

    def save(self) -> JudgeState:
        return replace(self.state, model=self.model.state())

    def load(self, state: JudgeState) -> None:
        self.model, self.state = (
            RouteModel.from_state(state.model, self.model.settings),
            replace(state, model=ModelState()),
        )
