"""A straight band round each route, to rule it out for most tracks with a few multiplications."""

import numpy as np

from clustering.arrays import Array, Record
from clustering.geometry.lines import LINE_POINTS, TINY, X, Y, heading_at, length_of, multiply, norm
from clustering.geometry.scale import Rescaling, rescale_line
from clustering.jit import kernel

ALONG_X, ALONG_Y, LEFT, RIGHT, STRAIGHTNESS = range(5)  # the values of a route's `band`

# Tuned.
BAND_SPREADS = 4.5
FURTHEST_STRAY = 0.07  # beyond the edge of a route, however broad
STRAIGHT = 0.5  # the least cosine between a route's heading and its chord


@kernel
def measure_route(route: Record) -> None:
    """Set a route's length and band from its line and spread."""
    line, band = route.line, route.band
    route.length = length_of(line)
    dx, dy = line[-1, X] - line[0, X] + TINY, line[-1, Y] - line[0, Y]
    dx, dy = dx / norm(dx, dy), dy / norm(dx, dy)
    band[ALONG_X], band[ALONG_Y], band[LEFT], band[RIGHT], band[STRAIGHTNESS] = dx, dy, np.inf, -np.inf, 1.0
    for i in range(LINE_POINTS):
        across = dx * line[i, Y] - dy * line[i, X]
        margin = min(BAND_SPREADS * route.spread[i], 2 * route.spread[i] + FURTHEST_STRAY)
        band[LEFT], band[RIGHT] = min(band[LEFT], across - margin), max(band[RIGHT], across + margin)
        heading = heading_at(line, i)
        band[STRAIGHTNESS] = min(band[STRAIGHTNESS], dx * heading[0] + dy * heading[1])


@kernel
def may_follow(route: Record, line: Array, first: int, last: int) -> bool:
    """Whether two points of a line lie in the route's band and, if the route is fairly straight, in its order."""
    band = route.band
    for i in (first, last):
        if not band[LEFT] < band[ALONG_X] * line[i, Y] - band[ALONG_Y] * line[i, X] < band[RIGHT]:
            return False
    progress = band[ALONG_X] * (line[last, X] - line[first, X]) + band[ALONG_Y] * (line[last, Y] - line[first, Y])
    return bool(progress > 0 or band[STRAIGHTNESS] < STRAIGHT)


@kernel
def rescale_route(route: Record, by: Rescaling) -> None:
    rescale_line(route.line, by)
    multiply(route.drift, by.stretch)
    multiply(route.spread, by.stretch)
    multiply(route.end_spread, by.stretch)
    measure_route(route)
