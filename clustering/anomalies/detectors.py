"""The detectors: one for each way in which a track can be odd. Each gives an amount, measured against the baseline.

An amount of 1 is barely worth a mention. Only its rank among other tracks' decides a flag (rarity.py).
"""

import math
from typing import NamedTuple

import numpy as np

from clustering.anomalies.baseline import SHORTEST_STAY, STEP_LENGTH, cell_at, look_up, neighbour, steps_of
from clustering.anomalies.state import STAY_BINS, Baseline
from clustering.arrays import Array, Record
from clustering.geometry.lines import TINY, X, Y, norm
from clustering.geometry.path import ARRIVED, DEPARTED, PATH_STEP, path_of
from clustering.jit import kernel
from clustering.state.tables import f8, i4, record_type

# Each is a row of the stored ranks, so a new one goes last.
DETECTORS = 7
WRONG_WAY, OFF_ROUTE, U_TURN, WEAVING, TOO_FAST, LOITERING, KINK = range(DETECTORS)

# Tuned. Each UNIT is what makes an amount of 1.
ONE_WAY_RATIO = 35.0  # tracks going the other way for each going this way, from which a place counts as one-way
WRONG_WAY_UNIT = 0.05
UNUSUAL_SHARE = 0.003  # of all tracks; a way that fewer take is off route
UNUSUAL_TRACKS = 2.0
OFF_ROUTE_UNIT = 0.2
FAST_RATIO = 1.25
FAST_SPREADS = 0.5
FAST_UNIT = 0.05
FOLDED = 0.55  # the share by which going out and back must be longer than the straight way
U_TURN_UNIT = 0.1
U_TURN_SHARE = 0.018  # of the tracks at a place; where more turn back, it is usual
SWING_SLACK = 0.6  # radians that the heading must come back by for a swing to be over
SWING_CAP = 1.3  # radians; one swing of this size is an ordinary corner
USUAL_TURNS = 0.5  # the share of the usual bend at a place that is forgiven
WEAVING_UNIT = 0.6
WEAVING_PACE = 0.5  # of the usual speed; slower turns are the shuffling of someone who waits
WEAVING_RECOVERY = 0.01  # radians forgiven at each step, so that a long track does not add up to weaving
STAY_RADIUS = 0.035
BRIEF_STAY = 5.0  # seconds; usual everywhere
STAY_SHARE = 0.02  # of the tracks at a place; as long as more stay, it is usual
STAY_TRACKS = 3.0
LOITERING_UNIT = 2.0

SHORTEST_LOITERING = BRIEF_STAY * LOITERING_UNIT  # Derived: seconds, at a place where nobody stays

DETECTION = record_type(
    # A detector sets these.
    amount=f8(),
    observed=f8(),  # this and the next are for its sentence
    usual=f8(),
    x=f8(),  # where and when it was oddest
    y=f8(),
    seconds=f8(),
    first=i4(),  # the steps concerned
    last=i4(),
    # Scoring sets these.
    score=f8(),
    route=i4(),
    flagged=i4(),
)


class Movement(NamedTuple):
    """A track in each of the forms that detectors read."""

    t: Array  # of its sightings
    path: Array
    steps: Array  # even ones, each with what is usual there; none if it hardly moved
    stays: Array  # a coarser path, whose rows are the spots that it stayed in


@kernel
def movement_of(scale: Record, baseline: Baseline, t: Array, x: Array, y: Array) -> Movement:
    path = path_of(scale, t, x, y, PATH_STEP)
    steps = steps_of(path)
    look_up(baseline.cells, steps)
    return Movement(t, path, steps, path_of(scale, t, x, y, STAY_RADIUS))


@kernel
def detect(baseline: Baseline, movement: Movement) -> Array:
    detections, steps = np.zeros(DETECTORS, DETECTION), movement.steps
    _wrong_way(steps, detections[WRONG_WAY])
    _off_route(steps, baseline.header.tracks, detections[OFF_ROUTE])
    _u_turn(steps, detections[U_TURN])
    _weaving(steps, detections[WEAVING])
    _too_fast(steps, movement.t, detections[TOO_FAST])
    _loitering(movement.stays, baseline.cells, detections[LOITERING])
    _kink(movement.path, detections[KINK])
    return detections


@kernel
def _strongest_stretch(steps: Array, unit: float, detection: Record) -> None:
    """Find the run of steps whose `evidence` adds up to most. One odd step proves little; a run of them does."""
    total, start = 0.0, 0
    for i in range(len(steps)):
        total += steps[i].evidence * STEP_LENGTH / unit
        if total <= 0:
            total, start = 0.0, i + 1
        elif total > detection.amount:
            detection.amount, detection.first, detection.last = total, start, i


@kernel
def _place(detection: Record, step: Record) -> None:
    detection.x, detection.y, detection.seconds = step.x, step.y, step.seconds


@kernel
def _wrong_way(steps: Array, detection: Record) -> None:
    for i in range(len(steps)):
        step = steps[i]
        ratio = (step.opposite + 0.25) / (step.same + 0.25) / ONE_WAY_RATIO
        # Where people cross in all directions, going against the most common one says little.
        step.evidence = min(math.log(ratio), 3.0) * min(2 * step.opposite / step.visits, 1.0) if ratio > 1 else -0.5
    _strongest_stretch(steps, WRONG_WAY_UNIT, detection)
    if detection.amount > 0:
        same = opposite = 0.0
        for i in range(detection.first, detection.last + 1):
            same, opposite = same + steps[i].same, opposite + steps[i].opposite
        detection.observed, detection.usual = (
            (detection.last - detection.first + 1) * STEP_LENGTH,
            opposite / (same + opposite),
        )
        _place(detection, steps[detection.last])


@kernel
def _off_route(steps: Array, tracks: float, detection: Record) -> None:
    unusual = UNUSUAL_SHARE * tracks + UNUSUAL_TRACKS
    for i in range(len(steps)):
        step = steps[i]
        step.evidence = math.log(unusual / (step.same + 0.05 * unusual)) if step.same < 2.5 * unusual else -1.0
    _strongest_stretch(steps, OFF_ROUTE_UNIT, detection)
    if detection.amount > 0:
        count, same = detection.last - detection.first + 1, 0.0
        for i in range(detection.first, detection.last + 1):
            same += steps[i].same / count
        detection.observed, detection.usual = count * STEP_LENGTH, same / max(tracks, 1.0)
        _place(detection, steps[detection.last])


@kernel
def _too_fast(steps: Array, t: Array, detection: Record) -> None:
    for i in range(len(steps)):
        step = steps[i]
        ratio = step.speed / (FAST_RATIO * step.usual_speed + FAST_SPREADS * step.speed_spread + TINY)
        # Nearly log(ratio). The cap makes a long run count for more than a short, wild one.
        step.evidence = min(max(2 * (ratio - 1) / (ratio + 1), -0.5), 0.7) * step.visits / (step.visits + 3)
    _strongest_stretch(steps, FAST_UNIT, detection)
    if detection.amount > 0:
        for i in range(detection.first, detection.last + 1):
            if steps[i].visits > 0:
                detection.observed += steps[i].speed
                detection.usual += steps[i].usual_speed + TINY
        sightings = 0
        for time in t:
            sightings += steps[detection.first].seconds - 1e-3 <= time - t[0] <= steps[detection.last].seconds + 1e-3
        if sightings < 3:  # one leap, which a swap of ids explains better
            detection.amount = min(detection.amount, 0.5)
        _place(detection, steps[detection.last])


@kernel
def _u_turn(steps: Array, detection: Record) -> None:
    """Going out and coming back the same way, at a place where few do."""
    longest = 0.0
    for i in range(len(steps)):
        reach, legs, retraced = min(i, len(steps) - 1 - i), 3, 0.0
        while legs <= min(reach, 24):
            out, back = steps[i - legs], steps[i + legs]
            fold = 1 - norm(out.x - back.x, out.y - back.y) / (2 * legs * STEP_LENGTH)
            if fold > FOLDED:
                retraced = max(retraced, legs * STEP_LENGTH * fold)
            elif fold < FOLDED / 8:
                break
            legs += 1 + legs // 3
        if retraced > longest:
            longest, detection.last = retraced, i
    if longest > 0:
        step = steps[detection.last]
        detection.observed, detection.usual = longest, min(step.reversals / (step.visits + 1), 1.0)
        detection.amount = longest / U_TURN_UNIT / (1 + step.reversals / (U_TURN_SHARE * step.visits + 1))
        _place(detection, step)


@kernel
def _kink(path: Array, detection: Record) -> None:
    """The sharpest bend. It may be the tracker's doing, so it adds to a middling score but is never flagged."""
    for i in range(1, len(path) - 1):
        ax, ay = path[i, X] - path[i - 1, X], path[i, Y] - path[i - 1, Y]
        bx, by = path[i + 1, X] - path[i, X], path[i + 1, Y] - path[i, Y]
        cosine = (ax * bx + ay * by) / (math.sqrt((ax * ax + ay * ay) * (bx * bx + by * by)) + TINY)
        detection.amount = max(detection.amount, 0.7 * math.sqrt(max(1 - cosine, 0.0)))  # below 1 even for a reversal


@kernel
def _weaving(steps: Array, detection: Record) -> None:
    """Swings of the heading to one side and the other, beyond the bends that are usual on the way."""
    heading = turned_at = extreme = total = 0.0
    side = swings = 0
    for i in range(len(steps)):
        step = steps[i]
        if step.speed > WEAVING_PACE * step.usual_speed:
            heading += step.turn * max(1 - USUAL_TURNS * step.usual_turn / (abs(step.turn) + TINY), 0.0)
        if (heading - extreme) * side > 0:
            extreme = heading
        elif abs(heading - extreme) > SWING_SLACK:
            total += min(abs(extreme - turned_at), SWING_CAP)
            side, swings = 1 if heading > extreme else -1, swings + 1
            turned_at, extreme = extreme, heading
        total = max(total - WEAVING_RECOVERY, 0.0)
        amount = (total + min(abs(extreme - turned_at), SWING_CAP) - SWING_CAP) / WEAVING_UNIT
        if amount > detection.amount:
            detection.amount, detection.observed = amount, swings
            _place(detection, step)


@kernel
def _usual_stay(cells: Array, cell: int) -> float:
    """The longest stay that is usual around a cell, in seconds."""
    visits = 0.0
    for k in range(9):
        if neighbour(cell, k) >= 0:
            visits += cells[neighbour(cell, k)].visits / 3
    enough, before = max(STAY_TRACKS, STAY_SHARE * visits), 0.0
    for b in range(STAY_BINS):
        stays = 0.0
        for k in range(9):
            if neighbour(cell, k) >= 0:
                stays += cells[neighbour(cell, k)].stays[b]
        if stays < enough:
            return SHORTEST_STAY * 2 ** (b - 1 + (before - enough) / (before - stays)) if b else 0.0
        before = stays
    return math.inf


@kernel
def _loitering(stays: Array, cells: Array, detection: Record) -> None:
    for i in range(len(stays)):
        x, y, seconds = float(stays[i, X]), float(stays[i, Y]), stays[i, DEPARTED] - stays[i, ARRIVED]
        if seconds / BRIEF_STAY / LOITERING_UNIT <= detection.amount:
            continue  # whatever is usual there
        usual = BRIEF_STAY + (_usual_stay(cells, cell_at(x, y)) if seconds > SHORTEST_STAY else 0.0)
        amount = seconds / usual / LOITERING_UNIT
        if amount > detection.amount:
            detection.amount, detection.observed, detection.usual = amount, seconds, usual
            detection.x, detection.y, detection.seconds = x, y, stays[i, DEPARTED]
