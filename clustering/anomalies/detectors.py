"""The detectors: one for each way in which a track can be odd. Those here read its path against the baseline.

Each gives an amount, of which 1 is barely worth a mention. Its rank among other tracks' decides a flag (rarity.py).
"""

import math

import numpy as np

from clustering.anomalies.baseline import STEP_LENGTH, UNTRODDEN, ending_share
from clustering.anomalies.box_detectors import detect_in_boxes
from clustering.anomalies.detection import (
    DETECTION,
    DETECTORS,
    KINK,
    LOITERING,
    NEW_GROUND,
    OFF_ROUTE,
    RECORD_STAY,
    TOO_FAST,
    U_TURN,
    WEAVING,
    WRONG_WAY,
)
from clustering.anomalies.movement import Movement
from clustering.anomalies.state import Baseline
from clustering.anomalies.stay_detectors import detect_loitering, detect_record_stay
from clustering.arrays import Array, Record
from clustering.geometry.lines import TINY, X, Y, norm
from clustering.jit import kernel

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
DOOR_SHARE = 0.3  # of the tracks at a place
SWING_SLACK = 0.6  # radians that the heading must come back by for a swing to be over
SWING_CAP = 1.3  # radians; one swing of this size is an ordinary corner
USUAL_TURNS = 0.5  # the share of the usual bend at a place that is forgiven
WEAVING_UNIT = 0.6
WEAVING_PACE = 0.5  # of the usual speed; slower turns are the shuffling of someone who waits
WEAVING_RECOVERY = 0.01  # radians forgiven at each step, so that a long track does not add up to weaving
SETTLED_SHARE = 0.05
NEW_GROUND_UNIT = 0.12


@kernel
def detect(scale: Record, age: Record, baseline: Baseline, movement: Movement) -> Array:
    detections, steps = np.zeros(DETECTORS, DETECTION), movement.steps
    _wrong_way(steps, detections[WRONG_WAY])
    _off_route(steps, baseline.header.tracks, detections[OFF_ROUTE])
    _new_ground(steps, baseline.header, detections[NEW_GROUND])
    _u_turn(steps, baseline.cells, detections[U_TURN])
    _weaving(steps, detections[WEAVING])
    _too_fast(steps, movement.track.t, detections[TOO_FAST])
    _kink(movement.path, detections[KINK])
    detect_loitering(movement.stays, baseline.cells, detections[LOITERING])
    detect_record_stay(movement.stays, baseline.header.longest_stay, age.seconds, detections[RECORD_STAY])
    detect_in_boxes(baseline.bodies, scale, movement.track, movement.bodies, detections)
    return detections


@kernel
def _strongest_stretch(steps: Array, unit: float, detection: Record) -> None:
    """Find the run of steps whose `evidence` adds up to most. One odd step proves little; a run of them does."""
    total, start = 0.0, 0
    for i in range(len(steps)):
        total += (min(steps[i].evidence, 0.0) if steps[i].is_doubted else steps[i].evidence) * STEP_LENGTH / unit
        if total <= 0:
            total, start = 0.0, i + 1
        elif total > detection.amount:
            detection.amount, detection.first, detection.last = total, start, i
    if detection.amount > 0:
        detection.duration = steps[detection.last].seconds - steps[detection.first].seconds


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
def _new_ground(steps: Array, scene: Record, detection: Record) -> None:
    """It counts for less while other tracks are still finding new ground too."""
    for i in range(len(steps)):
        steps[i].evidence = 1.0 if steps[i].visits < UNTRODDEN else -1.0
    _strongest_stretch(steps, NEW_GROUND_UNIT * (1 + scene.untrodden_share / SETTLED_SHARE), detection)
    if detection.amount > 0:
        detection.observed, detection.usual = (detection.last - detection.first + 1) * STEP_LENGTH, scene.tracks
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
        for i in range(detection.first, detection.last + 1):  # by the time taken, so that wild steps count for little
            if steps[i].visits > 0:
                weight = steps[i].visits / (steps[i].visits + 3)
                detection.observed += weight / (steps[i].usual_speed + TINY)
                detection.usual += weight / (steps[i].speed + TINY)
        sightings = 0
        for time in t:
            sightings += steps[detection.first].seconds - 1e-3 <= time - t[0] <= steps[detection.last].seconds + 1e-3
        if sightings < 3:  # one leap, which a swap of ids explains better
            detection.amount = min(detection.amount, 0.5)
        _place(detection, steps[detection.last])


@kernel
def _u_turn(steps: Array, cells: Array, detection: Record) -> None:
    """Going out and coming back the same way, at a place where few do.

    Where tracks begin and end, it is more likely that one who arrives has taken the id of one who left.
    """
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
        detection.duration = (
            steps[min(detection.last + round(longest / STEP_LENGTH), len(steps) - 1)].seconds - step.seconds
        )
        detection.observed, detection.usual = longest, min(step.reversals / (step.visits + 1), 1.0)
        detection.amount = longest / U_TURN_UNIT / (1 + step.reversals / (U_TURN_SHARE * step.visits + 1))
        if step.is_doubted or ending_share(cells, step.cell) >= DOOR_SHARE:
            detection.amount = min(detection.amount / 2, 0.9)  # too little to be flagged
        _place(detection, step)


@kernel
def _kink(path: Array, detection: Record) -> None:
    """The sharpest bend."""
    for i in range(1, len(path) - 1):
        ax, ay = path[i, X] - path[i - 1, X], path[i, Y] - path[i - 1, Y]
        bx, by = path[i + 1, X] - path[i, X], path[i + 1, Y] - path[i, Y]
        cosine = (ax * bx + ay * by) / (math.sqrt((ax * ax + ay * ay) * (bx * bx + by * by)) + TINY)
        detection.amount = max(detection.amount, 0.7 * math.sqrt(max(1 - cosine, 0.0)))


@kernel
def _weaving(steps: Array, detection: Record) -> None:
    """Swings of the heading to one side and the other, beyond the bends that are usual on the way."""
    heading = turned_at = extreme = total = 0.0
    side = swings = 0
    for i in range(len(steps)):
        step = steps[i]
        if step.speed > WEAVING_PACE * step.usual_speed and not step.is_doubted:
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
