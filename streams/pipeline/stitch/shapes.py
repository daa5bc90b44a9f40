"""An object's way as a few points at even steps, which is all that is kept of it until its journey ends."""

import numpy as np

from clustering.arrays import Array, Record
from clustering.geometry.lines import X, Y, norm, resampled
from clustering.geometry.path import smoothed
from clustering.jit import kernel
from streams.pipeline.stitch.state import SHAPE_POINTS

SMOOTHING = 0.004  # Tuned: of the scene. It is finer than the model's own, which comes on top.
LEAST_MOVE = 0.03  # Tuned: of the scene. An object that never gets this far from its start makes no journey.


@kernel
def begin_way(way: Record, t: Array, x: Array, y: Array, size: float) -> None:
    way.start, way.origin[X], way.origin[Y] = t[0], x[0], y[0]
    path = smoothed(t, x, y, x[0], y[0], size, SMOOTHING)
    line = np.empty((len(path) + 1, 2), np.float32)  # a line needs two points
    for i in range(len(line)):
        for axis in range(2):
            line[i, axis] = path[max(i - 1, 0), axis] * size
    _keep(way, line)


@kernel
def prepend(way: Record, earlier: Record) -> None:
    line = np.empty((2 * SHAPE_POINTS, 2), np.float32)
    for axis in range(2):
        for i in range(SHAPE_POINTS):
            line[i, axis] = earlier.shape_points[i, axis]
            line[SHAPE_POINTS + i, axis] = way.shape_points[i, axis] + (way.origin[axis] - earlier.origin[axis])
        way.origin[axis] = earlier.origin[axis]
    way.start, way.evidence = earlier.start, way.evidence + earlier.evidence
    _keep(way, line)


@kernel
def reach_of(way: Record) -> float:
    """How far it ever was from its start."""
    points, reach = way.shape_points, 0.0
    for i in range(SHAPE_POINTS):
        reach = max(reach, norm(points[i, X] - points[0, X], points[i, Y] - points[0, Y]))
    return reach


@kernel
def _keep(way: Record, line: Array) -> None:
    even = resampled(line, SHAPE_POINTS)
    for i in range(SHAPE_POINTS):
        way.shape_points[i, X], way.shape_points[i, Y] = even[i, X], even[i, Y]
