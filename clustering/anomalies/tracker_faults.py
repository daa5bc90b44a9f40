"""Telling the tracker's faults from the object's behaviour: jitter, an id that hops, and a box that is cut."""

import math

from clustering.arrays import Array
from clustering.geometry.lines import norm
from clustering.jit import kernel
from clustering.sightings import Sightings

# Tuned.
HOP_RATIO = 2.0  # the change of velocity, over the speed just before and after
GAP_RATIO = 3.0  # times as long unseen as just before and after
HEIGHT_JUMP = 0.15  # of a box's height, from one sighting to the next
DOUBTED_STEPS = 2  # on each side of a fault; turns are measured over this many

LEAST_SIGHTINGS = 8  # Chosen: with fewer, jitter cannot be told from turns


@kernel
def jitter_of(x: Array, y: Array) -> float:
    """About how far sightings lie from the true path.

    Jitter makes one acceleration the opposite of the last, by four times its variance. Real turns last longer.
    """
    total = ax = ay = 0.0
    for i in range(2, len(x)):
        bx, by = x[i] - 2 * x[i - 1] + x[i - 2], y[i] - 2 * y[i - 1] + y[i - 2]
        total, ax, ay = total - (ax * bx + ay * by), bx, by
    return math.sqrt(max(total, 0.0) / (4 * len(x))) if len(x) >= LEAST_SIGHTINGS else 0.0


@kernel
def doubt_steps(steps: Array, track: Sightings, bodies: Array, least_hop: float) -> None:
    """Mark the steps at which the track hopped to another object, or its box was cut."""
    t, x, y, k = track.t, track.x, track.y, 0
    for i in range(1, len(t) if len(steps) else 0):
        is_long = (x[i] - x[i - 1]) ** 2 + (y[i] - y[i - 1]) ** 2 > least_hop**2
        if (is_long and (_is_hop(t, x, y, i) or _is_gap(t, i))) or (len(bodies) and _has_false_foot(track, bodies, i)):
            while k < len(steps) - 1 and steps[k].seconds < t[i - 1] - t[0]:
                k += 1
            last = k
            while last < len(steps) - 1 and steps[last].seconds < t[i] - t[0]:
                last += 1
            for n in range(max(k - DOUBTED_STEPS - 1, 0), min(last + DOUBTED_STEPS + 1, len(steps))):
                steps[n].is_doubted = True


@kernel
def _has_false_foot(track: Sightings, bodies: Array, i: int) -> bool:
    height, before = track.height[i], track.height[i - 1]
    return bool(bodies[i].is_cut or abs(height - before) > HEIGHT_JUMP * min(height, before) > 0)


@kernel
def _is_gap(t: Array, i: int) -> bool:
    """The tracker lost the object, and may have found another."""
    around = max(t[i - 1] - t[max(i - 2, 0)], t[min(i + 1, len(t) - 1)] - t[i])
    return bool(t[i] - t[i - 1] > GAP_RATIO * around > 0)


@kernel
def _is_hop(t: Array, x: Array, y: Array, i: int) -> bool:
    """Its velocity is far from most of those round it. One of them may be the hop back."""
    (vx, vy), nearby, unlike = _velocity(t, x, y, i), 0, 0
    for j in range(max(i - 2, 1), min(i + 3, len(t))):
        if j != i:
            ux, uy = _velocity(t, x, y, j)
            nearby, unlike = nearby + 1, unlike + (norm(vx - ux, vy - uy) > HOP_RATIO * norm(ux, uy))
    return unlike > nearby / 2


@kernel
def _velocity(t: Array, x: Array, y: Array, i: int) -> tuple[float, float]:
    seconds = max(t[i] - t[i - 1], 1e-3)
    return (x[i] - x[i - 1]) / seconds, (y[i] - y[i - 1]) / seconds
