"""What assembly hands on, in the order in which it happened."""

from typing import NamedTuple

import msgspec
import numpy as np

from clustering.lineup import Lineup


class Seen(msgspec.Struct, gc=False):
    """A track that has ended, or an open one as it stood. Its times are on the camera's own clock."""

    track_id: str
    object_class: str
    ended: bool
    sightings: int
    start: tuple[float, float, float]  # t, x and y
    end: float
    anchor: float  # added to the camera's time, gives UTC
    clock_steps: int  # before this track; after a step back, a time no longer names one instant
    age: float  # the camera's, when this became known
    all_points: np.ndarray
    first: int
    stop: int

    @property
    def points(self) -> np.ndarray:
        """Rows of t, x and y, thinned."""
        return self.all_points[:, self.first : self.stop]


class Fault(NamedTuple):
    cause: str
    time: float
    age: float


Outcome = Lineup | Fault


def seen_in(lineup: Lineup, place: int) -> Seen:
    """Most looks at open tracks find nothing, and never become objects."""
    end, anchor, age, t, x, y, _, name, label, ended, sightings, steps, first, stop = lineup.entries.item(place)
    names, points = lineup.names, lineup.points
    return Seen(names[name], names[label], ended, sightings, (t, x, y), end, anchor, steps, age, points, first, stop)
