"""Many tracks at once, for the pipeline. A call for each would cost more than the judging does."""

from collections.abc import Sequence
from dataclasses import dataclass

from clustering.layout import Array


@dataclass(slots=True)
class Lineup:
    """Tracks in the order in which they are to be judged. Nothing in it is checked."""

    # A record for each: its columns run from `first` to `stop`, its class is `names[label]`, and it may have `ended`.
    entries: Array
    points: Array  # rows of t, x and y
    names: Sequence[str]

    def class_of(self, place: int) -> str:
        return self.names[self.entries["label"][place]]

    def points_of(self, place: int) -> Array:
        return self.points[:, self.entries["first"][place] : self.entries["stop"][place]]
