"""A camera's first two stages alone, for commands that need tracks but no model."""

import math
from collections.abc import Iterator

from streams.pipeline.assemble.stage import Assemble
from streams.pipeline.block import NOTICE, Block
from streams.pipeline.counts import COUNTS, DISCARDS, totals
from streams.pipeline.notices import CAUSES
from streams.pipeline.order.stage import Order, Silence
from streams.pipeline.stage import run_stages
from streams.records import Batch
from streams.settings import CameraSettings


class Assembly:
    def __init__(self, camera: str, settings: CameraSettings) -> None:
        self.notices: set[str] = set()  # the causes so far
        self.order = Order(camera, settings)
        self._stages = (self.order, Assemble(camera, settings, previews=False))

    def take(self, batch: Batch) -> list[Block]:
        return list(self._run(batch))

    def finish(self) -> list[Block]:
        return list(self._run(Silence(math.inf)))

    def counts(self) -> dict[str, int]:
        return totals(self._stages, COUNTS)

    def discards(self) -> dict[str, int]:
        return totals(self._stages, DISCARDS)

    def _run(self, given: Batch | Silence) -> Iterator[Block]:
        for block in run_stages(self._stages, given):
            self.notices.update(CAUSES[notice] for notice in block.entries["name"][block.entries_of(NOTICE)])
            yield block
