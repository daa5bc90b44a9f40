"""How well one piece's motion carries on into another's.

The errors to expect are measured on the camera's own unbroken tracks, by hiding a stretch of each.
"""

import math

import numpy as np

from clustering.arrays import Array, Record
from clustering.geometry.lines import TINY, norm
from clustering.jit import kernel
from streams.pipeline.stitch.state import COURSE_X, COURSE_Y, SPAN, VX, VY, T, X, Y

# Tuned.
VELOCITY_SECONDS = 1.2  # over which the velocity at an end is measured
COURSE_LENGTH = 0.1  # of the scene
JITTER = 0.002  # of the scene
IDLE_PACE = 0.5  # of the usual speed: an object that stands may set off
POSITION_ERROR = 0.12  # of the way gone in the gap
VELOCITY_ERROR = 0.15  # of the speed, for each root second
ONE_SIDED_ERROR = 1.6  # with a velocity at only one end
TAIL = 2.0  # degrees of freedom: objects swerve and stop far more often than a Gaussian allows
STOPPED_SHARE, STOP_CHANCE = 0.2, 0.5  # of its speed on the other side of a gap; the weight of that explanation
TRIAL_GAP = 2.0  # seconds
LEAST_RATE = 0.02  # at which the errors and the usual speed follow the tracks

MEDIAN_ERROR = 0.82  # Derived: of Student's t with TAIL degrees of freedom

MISS_ALONG, MISS_ACROSS, TURN_ALONG, TURN_ACROSS = range(4)


@kernel
def describe_end(end: Array, points: Array, index: int, step: int) -> None:
    """A track's position at one of its points, and its velocity on the side that `step` goes to."""
    other = index
    while 0 <= other + step < points.shape[1] and abs(points[T, other] - points[T, index]) < VELOCITY_SECONDS:
        other += step
    seconds = points[T, other] - points[T, index]
    end[T], end[X], end[Y], end[SPAN] = points[T, index], points[X, index], points[Y, index], abs(seconds)
    end[VX] = (points[X, other] - points[X, index]) / seconds if seconds else 0.0
    end[VY] = (points[Y, other] - points[Y, index]) / seconds if seconds else 0.0


@kernel
def describe_course(end: Array, points: Array, index: int, step: int, size: float) -> None:
    end[COURSE_X] = end[COURSE_Y] = 0.0
    for other in range(index, points.shape[1] if step > 0 else -1, step):
        dx, dy = step * (points[X, other] - end[X]), step * (points[Y, other] - end[Y])
        if norm(dx, dy) > COURSE_LENGTH * size:
            end[COURSE_X], end[COURSE_Y] = dx / norm(dx, dy), dy / norm(dx, dy)
            return


@kernel
def learn_motion(motion: Record, points: Array, size: float) -> None:
    """Hide the middle of a track, and see how far off the guess across it is. Running medians follow the answers."""
    before = after = points.shape[1] // 2
    while after < points.shape[1] - 1 and before > 0 and points[T, after] - points[T, before] < TRIAL_GAP:
        before, after = (before - 1, after) if (before + after) % 2 else (before, after + 1)
    ends = np.empty((2, SPAN + 1))
    describe_end(ends[0], points, before, -1)
    describe_end(ends[1], points, after, 1)
    speed = norm(ends[1, X] - ends[0, X], ends[1, Y] - ends[0, Y]) / size / (ends[1, T] - ends[0, T] + TINY)
    if min(ends[0, SPAN], ends[1, SPAN]) == 0 or speed * TRIAL_GAP < 4 * JITTER:
        return
    motion.samples += 1
    rate = max(1 / math.sqrt(4 * motion.samples), LEAST_RATE)
    motion.speed = motion.speed * math.exp(rate if speed > motion.speed else -rate) if motion.speed else speed
    errors, expected = _errors(motion, ends[0], ends[1], size)
    for k in range(len(errors)):
        motion.log_errors[k] += rate / 2 if abs(errors[k]) > MEDIAN_ERROR * expected[k] else -rate / 2


@kernel
def log_density(motion: Record, end: Array, start: Array, size: float) -> float:
    """Of finding the object that was lost at `end` again at `start`, for each square of the scene's size.

    The velocity counts by how much likelier it is than a stranger's.
    """
    errors, expected = _errors(motion, end, start, size)
    density = _log_student(errors[MISS_ALONG], expected[MISS_ALONG], errors[MISS_ACROSS], expected[MISS_ACROSS])
    if end[SPAN] and start[SPAN]:
        density += _log_student(errors[TURN_ALONG], expected[TURN_ALONG], errors[TURN_ACROSS], expected[TURN_ACROSS])
        any_velocity = norm(usual_speed(motion), max(expected[TURN_ALONG], expected[TURN_ACROSS]))
        density += math.log(2 * math.pi * any_velocity**2)
        density = max(density, _log_density_of_stop(end, start, size))
    return density


@kernel
def _log_density_of_stop(end: Array, start: Array, size: float) -> float:
    """If it stopped or set off at some time in the gap, it lies somewhere on the way that its motion would take."""
    before, after = norm(end[VX], end[VY]), norm(start[VX], start[VY])
    if not min(before, after) < STOPPED_SHARE * max(before, after):
        return -np.inf
    moving, speed = (end, before) if before > after else (start, after)
    dx, dy, way = (start[X] - end[X]) / size, (start[Y] - end[Y]) / size, max(start[T] - end[T], 0.0) * speed / size
    along, across = (dx * moving[VX] + dy * moving[VY]) / speed, (dy * moving[VX] - dx * moving[VY]) / speed
    spread = norm(2 * JITTER, POSITION_ERROR * way)
    return math.log(STOP_CHANCE) + _log_student(along - way / 2, spread + way / 2, across, spread)


@kernel
def usual_speed(motion: Record) -> float:
    return float(motion.speed or 0.05)  # until a track has shown it, a crossing takes 20 s


@kernel
def _errors(motion: Record, end: Array, start: Array, size: float) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """By how much the position and the velocity miss, along the way and across it. Then by how much they may."""
    gap, weight = start[T] - end[T], min(end[SPAN], VELOCITY_SECONDS) ** 2
    other_weight = min(start[SPAN], VELOCITY_SECONDS) ** 2
    share = weight / (weight + other_weight + TINY)
    vx, vy = (share * end[VX] + (1 - share) * start[VX]) / size, (share * end[VY] + (1 - share) * start[VY]) / size
    speed, gap_seconds = norm(vx, vy), abs(gap)
    ux, uy = (vx / speed, vy / speed) if speed > TINY else (1.0, 0.0)
    miss_x, miss_y = (start[X] - end[X]) / size - gap * vx, (start[Y] - end[Y]) / size - gap * vy
    turn_x, turn_y = (start[VX] - end[VX]) / size, (start[VY] - end[VY]) / size
    errors = miss_x * ux + miss_y * uy, miss_y * ux - miss_x * uy, turn_x * ux + turn_y * uy, turn_y * ux - turn_x * uy

    pace = norm(speed, IDLE_PACE * usual_speed(motion))
    drift = POSITION_ERROR * pace * gap_seconds * (gap_seconds / TRIAL_GAP) ** 0.25
    drift *= 1 + (ONE_SIDED_ERROR - 1) * abs(2 * share - 1)
    turn = VELOCITY_ERROR * pace * math.sqrt(gap_seconds + VELOCITY_SECONDS)
    # Jitter spoils a velocity that was measured over a short time.
    jitter = JITTER * (1 + gap_seconds / (math.sqrt(weight + other_weight) + TINY) / 2)
    shake = JITTER * math.sqrt(1 / (weight + TINY) + 1 / (other_weight + TINY)) / 2
    if not weight + other_weight:
        jitter = JITTER + usual_speed(motion) * gap_seconds / 2
    scales = motion.log_errors
    return errors, (
        norm(jitter, drift * math.exp(scales[MISS_ALONG])),
        norm(jitter, drift * math.exp(scales[MISS_ACROSS])),
        norm(shake, turn * math.exp(scales[TURN_ALONG])),
        norm(shake, turn * math.exp(scales[TURN_ACROSS])),
    )


@kernel
def _log_student(a: float, a_spread: float, b: float, b_spread: float) -> float:
    """In two dimensions."""
    squared = (a / a_spread) ** 2 + (b / b_spread) ** 2
    return -(TAIL + 2) / 2 * math.log1p(squared / TAIL) - math.log(2 * math.pi * a_spread * b_spread)
