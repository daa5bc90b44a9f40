"""Telling which proposal is which known route."""

import math

import numpy as np

from clustering.arrays import Array, Record
from clustering.geometry.lines import LINE_POINTS, X, Y, anchor_distance, heading_at, norm
from clustering.jit import kernel

# Tuned.
MAX_GAP = 2.0  # root mean square, in spreads
MIN_SPREAD_ALONG = 0.03
MAX_DRIFT = 0.12  # of any point of a route's line, from where it was born
WEIGHT_COST = 1.0  # so that an id follows the larger part of a split or a merge


@kernel
def pair_up(known: Array, proposals: Array) -> Array:
    """For each known route, the row of its proposal, or -1. The most alike are paired first."""
    costs = np.full((len(known), len(proposals)), np.inf)
    choices = np.full(len(known), -1)
    for k in range(len(known)):
        for p in range(len(proposals)):
            costs[k, p] = _cost(known[k], proposals[p])
    while True:
        row, choice, least = -1, -1, np.inf
        for k in range(len(known)):
            for p in range(len(proposals) if choices[k] < 0 else 0):
                if costs[k, p] < least:
                    row, choice, least = k, p, costs[k, p]
        if row < 0:
            return choices
        choices[row] = choice
        for k in range(len(known)):
            costs[k, choice] = np.inf


@kernel
def _cost(route: Record, proposal: Record) -> float:
    """Infinity if the proposal is another route."""
    if anchor_distance(route.line, proposal.line) > (2 * MAX_DRIFT) ** 2:
        return np.inf
    squares = 0.0
    for i in range(LINE_POINTS):
        x, y = proposal.line[i, X] - route.line[i, X], proposal.line[i, Y] - route.line[i, Y]
        if norm(x + route.drift[i, X], y + route.drift[i, Y]) > MAX_DRIFT:
            return np.inf
        dx, dy = heading_at(route.line, i)
        end = 2 * i // LINE_POINTS
        across = max(route.spread[i], proposal.spread[i])
        along = max(route.end_spread[end], proposal.end_spread[end], MIN_SPREAD_ALONG)
        squares += ((dx * y - dy * x) / across) ** 2 + ((dx * x + dy * y) / along) ** 2
    gap = math.sqrt(squares / LINE_POINTS)
    return gap + WEIGHT_COST * abs(math.log(proposal.weight / route.weight)) if gap < MAX_GAP else np.inf
