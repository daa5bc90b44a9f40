"""Flows of broken tracks: dissolving those that lie on a route, and chaining those that overlap into one."""

import math

import numpy as np

from clustering.arrays import Array, Record
from clustering.geometry.lines import LINE_POINTS, X, Y, heading_at, locate_point_of, norm, resampled, value_along
from clustering.jit import kernel
from clustering.routes.band import may_follow, measure_route

SPREAD = 2  # a column after X and Y

# Tuned.
MAX_OFFSET = 1.6  # root mean square, in the two flows' joint spread
MAX_STRAY = 3.0  # at any one point, so that a turn-off at the very end counts
MIN_FACING = 0.8
MAX_COVER = 0.9  # of the host's length; a flow that covers more is a rival, not a piece
OVERHANG = 0.05
MIN_HOST_SHARE = 0.15  # of the piece's weight, so that a few wanderers do not swallow a busy route
DOOR_RADIUS = 0.04
DOOR_SPREAD = 0.04
BREAK_RADIUS = 0.2
MIN_OVERLAP = 0.03
CHAIN_OFFSET = 1.0
MIN_CHAIN_SHARE = 0.15


@kernel
def _overlap(piece: Record, host: Record, limit: float) -> tuple[float, float, float]:
    """Where a piece starts and ends along a host, and how far off it runs: infinity if it goes another way."""
    squares = facing = start = end = 0.0
    beside = 0
    for i in range(LINE_POINTS):
        side, end, cosine = locate_point_of(piece.line, i, host.line, float(host.length))
        if i == 0:
            start = end
        if i == 0 or end <= 1:
            squared = (side / norm(value_along(host.spread, end), float(piece.spread[i]))) ** 2
            squares += squared
            facing += cosine
            beside += 1
            if squares > LINE_POINTS * limit**2 or squared > MAX_STRAY**2:
                return start, end, np.inf
    return start, end, math.sqrt(squares / beside) if facing > MIN_FACING * beside else np.inf


@kernel
def _lies_on(piece: Record, host: Record) -> bool:
    if piece.length > MAX_COVER * host.length or host.weight < MIN_HOST_SHARE * piece.weight:
        return False
    if not may_follow(host, piece.line, 1, LINE_POINTS - 2):
        return False
    start, end, offset = _overlap(piece, host, MAX_OFFSET)
    return bool(
        offset < MAX_OFFSET
        and -start * host.length < OVERHANG + host.end_spread[0]
        and (end - 1) * host.length < OVERHANG + host.end_spread[1]
    )


@kernel
def _at_door(routes: Array, host_weights: Array, f: int, end: int) -> bool:
    """Whether a flow's start (0) or end (1) is a way in or out, not a place where the tracker loses objects.

    It must be a definite place. Then a trusted route that starts or ends there vouches for it. So does the flow
    itself, if it is the busier one and nothing takes up its tracks from there.
    """
    flow = routes[f]
    if flow.end_spread[end] > DOOR_SPREAD:
        return False
    x, y = flow.line[-end, X], flow.line[-end, Y]
    dx, dy = heading_at(flow.line, end * (LINE_POINTS - 1))
    taken_up = False
    for i in range(len(host_weights)):
        other = routes[i]
        if other.weight > 0 and i != f:
            for k in range(2):
                distance = norm(other.line[-k, X] - x, other.line[-k, Y] - y)
                if host_weights[i] == 0 and distance < DOOR_RADIUS + other.spread[-k]:
                    return True
                other_dx, other_dy = heading_at(other.line, k * (LINE_POINTS - 1))
                taken_up |= k != end and distance < BREAK_RADIUS and dx * other_dx + dy * other_dy > MIN_FACING
    return bool(flow.weight > host_weights[f] and not taken_up)


@kernel
def dissolve_fragments(routes: Array, count: int) -> None:
    """Set to 0 the weight of each flow that lies on a longer one, unless it runs from door to door itself."""
    host_weights, dissolved = np.zeros(count), np.zeros(count, np.bool_)
    for i in range(count):
        for j in range(count):
            if routes[i].weight > 0 and _lies_on(routes[i], routes[j]):
                host_weights[i] += routes[j].weight
    for i in range(count):
        for end in range(2):
            dissolved[i] |= host_weights[i] > 0 and not _at_door(routes, host_weights, i, end)
    for i in range(count):
        if dissolved[i]:
            routes[i].weight = 0.0


@kernel
def chain_fragments(routes: Array, count: int) -> bool:
    """Extend each flow by the busiest one that starts on it and carries on past its end. Says whether any was."""
    chained = False
    for i in range(count):
        while routes[i].weight > 0:
            head, best = routes[i], -1
            for j in range(count):
                if j != i and _continues(head, routes[j]) and (best < 0 or routes[j].weight > routes[best].weight):
                    best = j
            if best < 0:
                break
            _extend(head, routes[best])
            chained = True
    return chained


@kernel
def _continues(head: Record, tail: Record) -> bool:
    if min(head.weight, tail.weight) <= MIN_CHAIN_SHARE * max(head.weight, tail.weight):
        return False
    if not (may_follow(head, tail.line, 0, 1) and may_follow(tail, head.line, LINE_POINTS - 2, LINE_POINTS - 1)):
        return False
    # Two routes that share a stretch and then fork are not one route: the head must end on the tail.
    side, along, _ = locate_point_of(head.line, LINE_POINTS - 1, tail.line, float(tail.length))
    # Ends that are smeared out overlap even if their means fall short of each other.
    smear = max(head.end_spread[1] - DOOR_SPREAD, 0.0) + max(tail.end_spread[0] - DOOR_SPREAD, 0.0)
    spread = norm(float(head.spread[-1]), value_along(tail.spread, along))
    if not (-smear / tail.length < along < 1 and abs(side) < CHAIN_OFFSET * spread):
        return False
    start, end, offset = _overlap(tail, head, CHAIN_OFFSET)
    return bool(
        offset < CHAIN_OFFSET
        and start * head.length > OVERHANG
        and (1 - start) * head.length > MIN_OVERLAP - smear
        and (end - 1) * head.length > OVERHANG
    )


@kernel
def _extend(head: Record, tail: Record) -> None:
    joint = locate_point_of(head.line, LINE_POINTS - 1, tail.line, float(tail.length))[1]
    skipped = int(joint * (LINE_POINTS - 1)) + 1 if joint >= 0 else 0
    points = np.empty((2 * LINE_POINTS - skipped, 3), np.float32)
    for k in range(len(points)):
        part, i = (head, k) if k < LINE_POINTS else (tail, k - LINE_POINTS + skipped)
        points[k, X], points[k, Y], points[k, SPREAD] = part.line[i, X], part.line[i, Y], part.spread[i]
    points = resampled(points, LINE_POINTS)
    for i in range(LINE_POINTS):
        head.line[i, X], head.line[i, Y], head.spread[i] = points[i, X], points[i, Y], points[i, SPREAD]
    measure_route(head)
    head.log_seconds = math.log(math.exp(head.log_seconds) + (1 - joint) * math.exp(tail.log_seconds))
    head.end_spread[1] = tail.end_spread[1]
    head.weight = max(head.weight, tail.weight)
    tail.weight = 0.0
