"""Which route a track took, by likelihood. A track may be only a piece of its route."""

import math
from typing import NamedTuple

import numpy as np

from clustering.arrays import Array, Record
from clustering.geometry.lines import LINE_POINTS, X, Y, length_of, locate_point_of, resampled, rounded, value_along
from clustering.geometry.path import MIN_TRACK_LENGTH, PATH_COLUMNS
from clustering.jit import kernel
from clustering.routes.band import may_follow

# Tuned.
MAX_DEVIATION = 3.5  # root mean square, in spreads; a track further off took no known route
MAX_ASTRAY = 0.03  # on average, beyond a route's edge; this is the tighter limit for a broad route
MIN_MEAN_FACING = 0.5
MAX_OVERSHOOT = 0.12
TAIL = 4.0  # degrees of freedom: people stray more often than a Gaussian allows
# A track's offsets move together, so they count as a few observations: one for their mean, more for the rest.
OFFSET_EVIDENCE = 1.0
SWAY_EVIDENCE = 1.5
SWAY_SHARE = 0.5
WIDTH_EVIDENCE = 1.5
FACING_EVIDENCE = 10.0
BROKEN_CHANCE = 0.2
SHARE_EVIDENCE = 1.1

POINTS_USED = 7  # Derived: every other point of a line
MIN_ALTERNATIVE_CHANCE = 0.1  # Chosen: a less likely route is not worth naming


class Match(NamedTuple):
    """Rows of the route table. -1 stands for none."""

    route: int
    confidence: float
    second: int
    third: int
    fit: float  # the log-likelihood of the first


@kernel
def match_route(routes: Array, path: Array, ended: bool) -> Match:
    if length_of(path) < MIN_TRACK_LENGTH:
        return Match(-1, 0.0, -1, -1, -np.inf)
    best, fit, chances = _route_chances(routes, resampled(path, LINE_POINTS), ended)
    second = third = -1
    for r in range(len(routes)):
        if r != best and chances[r] >= MIN_ALTERNATIVE_CHANCE:
            if second < 0 or chances[r] > chances[second]:
                second, third = r, second
            elif third < 0 or chances[r] > chances[third]:
                third = r
    return Match(best, rounded(chances[best]) if best >= 0 else 0.0, second, third, fit)


@kernel
def route_gone_against(routes: Array, steps: Array) -> int:
    """The route that some steps would take if they were walked backwards, or -1."""
    back = np.zeros((len(steps), PATH_COLUMNS), np.float32)
    for i in range(len(steps)):
        back[i, X], back[i, Y] = steps[-1 - i].x, steps[-1 - i].y
    return match_route(routes, back, True).route


@kernel
def _log_student(squared: float) -> float:
    return -0.5 * (TAIL + 1) * math.log(1 + squared / TAIL)


@kernel
def _log_end_chance(inside: float, spread: float, length: float) -> float:
    """How likely a track is to begin or end this far inside a route's end: there, or anywhere on it if it broke."""
    at_end = 0.375 * math.exp(_log_student((inside / spread) ** 2)) / spread
    return math.log((1 - BROKEN_CHANCE) * at_end + (BROKEN_CHANCE / length if inside > 0 else 0.0))


@kernel
def log_likelihood(route: Record, line: Array) -> float:
    """Minus infinity if the line does not fit the route at all."""
    return _log_likelihood(route, line, True)


@kernel
def _log_likelihood(route: Record, line: Array, ended: bool) -> float:
    """Where a track that has not ended has got to says nothing of which route it is on."""
    if not may_follow(route, line, 1, LINE_POINTS - 2):
        return -np.inf
    total = squares = astray = facing = start = end = 0.0
    widths, length = 1.0, float(route.length)
    for k in range(POINTS_USED):
        i = (k + POINTS_USED // 2) % POINTS_USED * 2  # from the middle, which rules most routes out
        side, along, cosine = locate_point_of(line, i, route.line, length)
        spread = value_along(route.spread, along)
        total, squares = total + side / spread, squares + (side / spread) ** 2
        widths, facing = widths * spread, facing + cosine
        astray += abs(side) - 2 * spread
        overshoot = max(-along * length - 2 * route.end_spread[0], (along - 1) * length - 2 * route.end_spread[1])
        if (
            squares > POINTS_USED * MAX_DEVIATION**2
            or facing + POINTS_USED - 1 - k < POINTS_USED * MIN_MEAN_FACING
            or overshoot > MAX_OVERSHOOT
        ):
            return -np.inf
        if i == 0:
            start = along
        elif i == LINE_POINTS - 1:
            end = along
    if astray > POINTS_USED * MAX_ASTRAY:
        return -np.inf
    offset = total / POINTS_USED
    sway = max(squares / POINTS_USED - offset**2, 0.0)
    return (
        SHARE_EVIDENCE * math.log(route.weight)
        + OFFSET_EVIDENCE * _log_student(offset**2)
        + SWAY_EVIDENCE * _log_student(sway / SWAY_SHARE**2)
        - WIDTH_EVIDENCE * math.log(widths) / POINTS_USED
        - FACING_EVIDENCE * (1 - facing / POINTS_USED)
        + _log_end_chance(start * length, float(route.end_spread[0]), length)
        + (_log_end_chance((1 - end) * length, float(route.end_spread[1]), length) if ended else 0.0)
    )


@kernel
def _route_chances(routes: Array, line: Array, ended: bool) -> tuple[int, float, Array]:
    """The likeliest route, or -1 if none fits, its log-likelihood, and each route's chance."""
    chances, best = np.zeros(len(routes)), -1
    highest = -np.inf
    for r in range(len(routes)):
        chances[r] = _log_likelihood(routes[r], line, ended)
        if chances[r] > (chances[best] if best >= 0 else -np.inf):
            best = r
    if best >= 0:
        highest, total = chances[best], 0.0
        for r in range(len(routes)):
            chances[r] = math.exp(chances[r] - highest) if chances[r] > -np.inf else 0.0
            total += chances[r]
        for r in range(len(routes)):
            chances[r] /= total
    return best, highest, chances
