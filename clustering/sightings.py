"""A track as kernels take it."""

from typing import NamedTuple

from clustering.arrays import Array


class Sightings(NamedTuple):
    t: Array
    x: Array  # where there is a box, this and the next are the middle of its bottom edge
    y: Array
    width: Array  # this and the next are 0 for a sighting with no box, or empty if none has one
    height: Array
    stood_before: float  # seconds for which the object had stood, under other ids, where this track begins
    lay_before: float  # likewise, with a box wider than it is high
