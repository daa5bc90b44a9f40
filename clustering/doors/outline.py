"""A door's outline, for drawing."""

import numpy as np

from clustering.arrays import Array
from clustering.results import Point

# Chosen.
SIDES = 16
LEFT_OUT = 0.03  # the share of a door's traffic that may lie beyond each side

_ANGLES = np.arange(SIDES) * 2 * np.pi / SIDES
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def outline_of(centres: Array, weights: Array, radius: float) -> tuple[Point, ...]:
    """A convex polygon round the busier of some circles."""
    order = np.argsort(weights, kind="stable")
    busier = centres[order[np.cumsum(weights[order]) > LEFT_OUT * weights.sum()]]
    reaches = (busier[:, None] * _DIRECTIONS).sum(axis=2)
    corners = busier[reaches.argmax(axis=0)] + radius * _DIRECTIONS
    return tuple((float(f"{x:.7g}"), float(f"{y:.7g}")) for x, y in corners.tolist())
