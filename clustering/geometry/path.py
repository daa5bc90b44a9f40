"""From a track's sightings to its path: scene units, with the jitter averaged out."""

import numpy as np

from clustering.arrays import Array, Record
from clustering.geometry.lines import X, Y
from clustering.jit import kernel

PATH_STEP = 0.014  # Tuned.
MIN_TRACK_LENGTH = 0.03  # Tuned: a shorter path has no direction to speak of
FAR_AWAY = 1000.0  # Derived: keeps a wild position within single precision

# A path's columns after X and Y, in seconds since the track's start.
PATH_COLUMNS = 5
TIME, ARRIVED, DEPARTED = range(2, PATH_COLUMNS)


@kernel
def path_of(scale: Record, t: Array, x: Array, y: Array, step: float) -> Array:
    return smoothed(t, x, y, scale.origin_x, scale.origin_y, scale.breadth, step)


@kernel
def smoothed(t: Array, x: Array, y: Array, origin_x: float, origin_y: float, breadth: float, step: float) -> Array:
    """A row for each run of sightings that stay within a step: their mean x, y and time, then their first and last.

    An object that stands and wobbles adds no length.
    """
    path = np.empty((len(t), PATH_COLUMNS), np.float32)
    per_unit = 1.0 / breadth if breadth > 0 else 0.0
    rows, count = 0, 0
    sum_x = sum_y = sum_t = 0.0
    for i in range(len(t) + 1):
        last = min(i, len(t) - 1)
        px = min(max((x[last] - origin_x) * per_unit, -FAR_AWAY), FAR_AWAY)
        py = min(max((y[last] - origin_y) * per_unit, -FAR_AWAY), FAR_AWAY)
        if i == len(t) or (px * count - sum_x) ** 2 + (py * count - sum_y) ** 2 > (step * count) ** 2:
            path[rows, X], path[rows, Y], path[rows, TIME] = sum_x / count, sum_y / count, sum_t / count
            path[rows, ARRIVED], path[rows, DEPARTED] = t[i - count] - t[0], t[i - 1] - t[0]
            rows, count = rows + 1, 0
            sum_x = sum_y = sum_t = 0.0
        sum_x, sum_y, sum_t, count = sum_x + px, sum_y + py, sum_t + t[last] - t[0], count + 1
    return path[:rows]
