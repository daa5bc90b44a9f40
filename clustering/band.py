"""A straight band round each route, to rule it out for most tracks with a few multiplications."""

import numpy as np

from clustering.jit import kernel
from clustering.layout import LINE_POINTS, Array, Record
from clustering.lines import TINY, heading_at, length_of, norm

BAND_SPREADS = 4.5
FURTHEST_STRAY = 0.07  # beyond the edge of a route, however broad
ALONG_X, ALONG_Y, LEFT, RIGHT, STRAIGHTNESS = range(5)
STRAIGHT = 0.5  # the least cosine between a route's heading and its chord


@kernel
def measure_route(route: Record) -> None:
    """Set a route's length and band from its line and spread."""
    line, band = route.line, route.band
    route.length = length_of(line)
    dx, dy = line[-1, 0] - line[0, 0] + TINY, line[-1, 1] - line[0, 1]
    dx, dy = dx / norm(dx, dy), dy / norm(dx, dy)
    band[ALONG_X], band[ALONG_Y], band[LEFT], band[RIGHT], band[STRAIGHTNESS] = dx, dy, np.inf, -np.inf, 1.0
    for i in range(LINE_POINTS):
        across = dx * line[i, 1] - dy * line[i, 0]
        margin = min(BAND_SPREADS * route.spread[i], 2 * route.spread[i] + FURTHEST_STRAY)
        band[LEFT], band[RIGHT] = min(band[LEFT], across - margin), max(band[RIGHT], across + margin)
        heading = heading_at(line, i)
        band[STRAIGHTNESS] = min(band[STRAIGHTNESS], dx * heading[0] + dy * heading[1])


@kernel
def may_follow(route: Record, line: Array, first: int, last: int) -> bool:
    """Whether two points of a line lie in the route's band and, if the route is fairly straight, in its order."""
    band = route.band
    for i in (first, last):
        if not band[LEFT] < band[ALONG_X] * line[i, 1] - band[ALONG_Y] * line[i, 0] < band[RIGHT]:
            return False
    progress = band[ALONG_X] * (line[last, 0] - line[first, 0]) + band[ALONG_Y] * (line[last, 1] - line[first, 1])
    return bool(progress > 0 or band[STRAIGHTNESS] < STRAIGHT)
