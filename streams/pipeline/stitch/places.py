"""Where this camera loses tracks and for how long, and where objects really come and go.

The grid wraps round, so it needs no origin.
"""

import math

import numpy as np

from clustering.arrays import Array, Record
from clustering.jit import kernel
from streams.pipeline.stitch.state import GRID, X, Y

# Tuned.
CELL_SHARE = 0.018  # of the scene
PRIOR_LOST = 1.5  # pieces that each place is taken to have lost, on a camera that loses as many as leave
PRIOR_LEFT = 0.5
LEAST_LOST, FIRST_LEFT = 0.05, 5.0  # a camera is taken to lose few tracks until it shows otherwise
PRIOR_GAP, PRIOR_GAPS = 2.5, 3.0  # seconds, and the pieces that this counts as
PRIOR_ARRIVALS = 20.0  # spread evenly over the scene
ANYWHERE_SHARE = 0.03  # of the arrivals, such as ghosts, which come anywhere

RESIZE = 1.5  # Chosen: the grid starts afresh if the scene's size changes by this factor
MEMORY = 10_000.0  # Chosen: pieces; the counts are halved when there are twice as many


@kernel
def fit_grid(header: Record, places: Array) -> None:
    width = CELL_SHARE * header.scene_size
    if not header.cell_width / RESIZE <= width <= header.cell_width * RESIZE:
        header.cell_width = width
        _fade(header, places, 0.0)
    elif header.starts > 2 * MEMORY:
        _fade(header, places, 0.5)


@kernel
def learn_start(header: Record, places: Array, start: Array, arrived: bool) -> None:
    header.starts += 1
    places[_cell(header, start, 0, 0)].arrived += arrived


@kernel
def learn_end(header: Record, places: Array, end: Array, lost: bool, gap: float) -> None:
    place = places[_cell(header, end, 0, 0)]
    place.lost += lost
    place.lost_seconds += lost * max(gap, 0.0)
    place.left += not lost
    header.lost, header.left = header.lost + lost, header.left + (not lost)


@kernel
def chances_at_end(header: Record, places: Array, end: Array) -> tuple[float, float]:
    """The log of the odds that a piece which ends here was only lost, and the mean time for which it is."""
    lost, seconds, left, _ = _around(header, places, end)
    prior = PRIOR_LOST * max(header.lost / (header.left + FIRST_LEFT), LEAST_LOST)
    return math.log((lost + prior) / (left + PRIOR_LEFT)), (seconds + PRIOR_GAP * PRIOR_GAPS) / (lost + PRIOR_GAPS)


@kernel
def arrival_density(header: Record, places: Array, start: Array) -> float:
    """The share of all pieces that are new objects here, for each square of the scene's size."""
    area = 4 * (header.cell_width / header.scene_size) ** 2  # what `_around` weighs
    arrivals = _around(header, places, start)[3] / area + PRIOR_ARRIVALS
    return float(arrivals / (header.starts + PRIOR_ARRIVALS) + ANYWHERE_SHARE)


@kernel
def _around(header: Record, places: Array, end: Array) -> tuple[float, float, float, float]:
    lost = seconds = left = arrived = 0.0
    for row in range(-1, 2):
        for column in range(-1, 2):
            place, weight = places[_cell(header, end, row, column)], 0.5 ** (abs(row) + abs(column))
            lost, seconds = lost + weight * place.lost, seconds + weight * place.lost_seconds
            left, arrived = left + weight * place.left, arrived + weight * place.arrived
    return lost, seconds, left, arrived


@kernel
def _cell(header: Record, end: Array, row: int, column: int) -> int:
    across, down = end[X] / header.cell_width + column, end[Y] / header.cell_width + row
    return int(down % GRID) % GRID * GRID + int(across % GRID) % GRID


@kernel
def _fade(header: Record, places: Array, factor: float) -> None:
    header.starts, header.lost, header.left = header.starts * factor, header.lost * factor, header.left * factor
    values = places.view(np.float32)
    for k in range(len(values)):
        values[k] = values[k] * factor if values[k] * factor > 0.1 else 0.0
