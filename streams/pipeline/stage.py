"""What every stage of a camera does, and how a block goes down a line of them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, ClassVar, Generic, TypeVar

import msgspec

State = TypeVar("State", bound=msgspec.Struct)


class Stage(ABC, Generic[State]):
    """Its output and its state depend only on its input, and not on where that was cut into blocks."""

    name: ClassVar[str]  # under which it is stored
    state: State  # every field has a default, so that state stored before the field existed still opens

    @abstractmethod
    def process(self, block: Any) -> Iterable[Any]:
        """The blocks for the next stage. Each goes to the end of the line before the one after it is asked for."""

    def wants_tick(self, quiet: float) -> bool:
        """Whether it would do anything if it were told that nothing has come for `quiet` seconds."""
        return False

    def counts(self) -> dict[str, int]:
        """Its running totals, by their names in counts.py."""
        return {}

    def save(self) -> State:
        """A stage that works on more than `state` puts the rest into it here, and takes it out in `load`."""
        return self.state

    def load(self, state: State) -> None:
        """Raises ValueError for state that it could not have saved."""
        self.state = state


def run_stages(stages: Sequence[Stage], block: Any) -> Iterator[Any]:
    """What comes out of the last stage."""
    blocks: Iterator[Any] = iter((block,))
    for stage in stages:
        blocks = chain.from_iterable(map(stage.process, blocks))
    return blocks
