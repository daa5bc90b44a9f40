"""Many tracks at once, for the pipeline. A call for each would cost more than the judging does."""

from collections.abc import Sequence
from dataclasses import dataclass

from clustering.arrays import Array


@dataclass(slots=True)
class TrackColumns:
    """Nothing in it is checked."""

    # A record for each track. Its points run from `first` to `stop`, its class is `names[object_class]`, and
    # `ended` is 0 while it is open. It is an object's whole journey if `is_journey` is set. It had stood for
    # `stood_before` seconds where it begins.
    entries: Array
    points: Array  # rows of t, x, y, width and height
    names: Sequence[str]

    def class_of(self, index: int) -> str:
        return self.names[self.entries["object_class"][index]]

    def points_of(self, index: int) -> Array:
        return self.points[:, self.entries["first"][index] : self.entries["stop"][index]]
