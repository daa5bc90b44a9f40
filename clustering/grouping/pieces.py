"""Cuts tracks at their turning points, and gives every piece the same number of points."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clustering.arrays import Array
from clustering.geometry.lines import norm, resampled
from clustering.jit import kernel
from clustering.track import Track

# Chosen.
POINTS = 17  # in each piece
TOLERANCE = 0.04  # how far a piece may stray from a straight line, as a share of the scene's size


class Pieces(NamedTuple):
    """One entry for each piece, in order of track and then of time."""

    track: Array  # its track's place in the input
    start: Array  # seconds
    end: Array
    points: Array  # (pieces, POINTS, 2), at even steps along each


def cut(tracks: Sequence[Track], whole: bool = False) -> Pieces:
    """Neighbouring pieces share the point where they were cut. A track that never moves is one piece."""
    if not tracks:
        return Pieces(np.empty(0, int), np.empty(0), np.empty(0), np.empty((0, POINTS, 2)))
    t, x, y = (np.concatenate([getattr(track, column) for track in tracks]) for column in "txy")
    bounds = np.cumsum([0, *map(len, tracks)])
    line = np.column_stack([x, y])
    centre = np.median(line, axis=0)
    line -= centre
    size = scene_size(line)
    line /= size
    first, last = _spans(line, bounds, np.inf if whole else TOLERANCE)
    points = _shapes(line, first, last) * size + centre
    return Pieces(np.searchsorted(bounds, first, side="right") - 1, t[first], t[last], points)


def scene_size(points: Array) -> float:
    """The width of the circle that holds nearly all points, which does not depend on how the scene is turned."""
    middle = points.mean(axis=0)
    for _ in range(2):  # a few wild points must not drag the circle away
        reach = np.hypot(*(points - middle).T)
        radius = np.quantile(reach, 0.98, method="higher")
        middle = points[reach <= radius].mean(axis=0)
    return 2 * float(radius or reach.max()) or 1.0


@kernel
def _spans(line: Array, bounds: Array, tolerance: float) -> tuple[Array, Array]:
    """Douglas and Peucker's cuts: split at the point farthest from the chord, while it is too far."""
    firsts, lasts, pending = np.empty(len(line), np.int64), np.empty(len(line), np.int64), np.empty(len(line), np.int64)
    count = 0
    for track in range(len(bounds) - 1):
        first, pending[0], depth = bounds[track], bounds[track + 1] - 1, 1
        while depth:
            last = pending[depth - 1]
            corner = _corner(line, first, last, tolerance)
            if corner >= 0:
                pending[depth] = corner
                depth += 1
            else:
                firsts[count], lasts[count] = first, last
                first, count, depth = last, count + 1, depth - 1
    return firsts[:count], lasts[:count]


@kernel
def _corner(line: Array, first: int, last: int, tolerance: float) -> int:
    dx, dy = line[last, 0] - line[first, 0], line[last, 1] - line[first, 1]
    corner, farthest = -1, tolerance
    for i in range(first + 1, last):
        px, py = line[i, 0] - line[first, 0], line[i, 1] - line[first, 1]
        # Measured to the chord and not to its endless line, so that turning back is a corner too.
        share = min(max((px * dx + py * dy) / (dx * dx + dy * dy + 1e-30), 0.0), 1.0)
        gap = norm(px - share * dx, py - share * dy)
        if gap > farthest:
            corner, farthest = i, gap
    return corner


@kernel
def _shapes(line: Array, firsts: Array, lasts: Array) -> Array:
    shapes = np.empty((len(firsts), POINTS, 2))
    for piece in range(len(firsts)):
        points = line[firsts[piece] : lasts[piece] + 1]
        even = resampled(points, POINTS) if len(points) > 1 else np.empty((0, 2), np.float32)
        for i in range(POINTS):
            for axis in range(2):
                shapes[piece, i, axis] = even[i, axis] if len(even) else points[0, axis]
    return shapes
