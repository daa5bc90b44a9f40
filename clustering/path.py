"""From a track's sightings to its path: scene units, with the jitter averaged out."""

import numpy as np

from clustering.jit import allocating_kernel
from clustering.layout import Array, Record

PATH_STEP = 0.014
FAR_AWAY = 1000.0  # keeps a wild position within single precision


@allocating_kernel
def path_of(header: Record, t: Array, x: Array, y: Array, step: float) -> Array:
    """A row for each run of sightings that stay within a step: their mean x, y and time, then their first and last.

    Times are seconds since the track's start. An object that stands and wobbles adds no length.
    """
    path = np.empty((len(t), 5), np.float32)
    per_unit = 1.0 / header.scale if header.scale > 0 else 0.0
    rows, count = 0, 0
    sum_x = sum_y = sum_t = 0.0
    for i in range(len(t) + 1):
        last = min(i, len(t) - 1)
        px = min(max((x[last] - header.origin_x) * per_unit, -FAR_AWAY), FAR_AWAY)
        py = min(max((y[last] - header.origin_y) * per_unit, -FAR_AWAY), FAR_AWAY)
        if i == len(t) or (px * count - sum_x) ** 2 + (py * count - sum_y) ** 2 > (step * count) ** 2:
            path[rows, 0], path[rows, 1], path[rows, 2] = sum_x / count, sum_y / count, sum_t / count
            path[rows, 3], path[rows, 4] = t[i - count] - t[0], t[i - 1] - t[0]
            rows, count = rows + 1, 0
            sum_x = sum_y = sum_t = 0.0
        sum_x, sum_y, sum_t, count = sum_x + px, sum_y + py, sum_t + t[last] - t[0], count + 1
    return path[:rows]
