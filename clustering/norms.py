"""What is usual at each place: a grid of headings, speeds, turns and stays."""

import math

import numpy as np

from clustering.jit import allocating_kernel, kernel
from clustering.layout import GRID, HEADINGS, STAY_BINS, STEP, Array, Record
from clustering.lines import TINY, angle_of, length_of, resampled

CELL = 0.034
STEP_LENGTH = 0.025
MAX_STEPS = 800
SHORTEST_STAY = 2.0  # seconds; each further bin of stays doubles it
NORMS_HALF_LIFE = 10_000
FORGOTTEN = 0.02
FASTEST_LEARNED = 2.0  # times the usual speed, so that one glitch of the tracker does not raise it


@kernel
def cell_at(x: float, y: float) -> int:
    return int(min(max(y / CELL + GRID / 2, 0), GRID - 1)) * GRID + int(min(max(x / CELL + GRID / 2, 0), GRID - 1))


@allocating_kernel
def steps_of(path: Array) -> Array:
    """A path as even steps, each with its place, time, heading, speed and turn. None if it is too short for that."""
    length = length_of(path)
    count = min(round(length / STEP_LENGTH) + 1, MAX_STEPS)
    if count < 3:
        return np.zeros(0, STEP)
    points, steps, stride = resampled(path, count), np.zeros(count, STEP), length / (count - 1)
    course_x = course_y = np.float32(0)
    for i in range(count):
        step, before, after = steps[i], max(i - 1, 0), min(i + 1, count - 1)
        step.x, step.y, step.seconds = points[i, 0], points[i, 1], points[i, 2]
        step.cell = cell_at(float(step.x), float(step.y))
        step.heading = angle_of(points[after, 0] - points[before, 0], points[after, 1] - points[before, 1])
        step.speed = (after - before) * stride / max(points[after, 2] - points[before, 2], 1e-3)
        # Turns are taken over a longer reach, which irons out a tracker's zigzags.
        before, after = max(i - 2, 0), min(i + 2, count - 1)
        next_x, next_y = points[after, 0] - points[before, 0], points[after, 1] - points[before, 1]
        if i > 0:
            step.turn = angle_of(course_x * next_x + course_y * next_y, course_x * next_y - course_y * next_x)
        course_x, course_y = next_x, next_y
    return steps


@kernel
def _heading_bins(heading: float) -> tuple[int, int, float]:
    place = heading * (HEADINGS / (2 * math.pi)) + HEADINGS
    return int(place) % HEADINGS, (int(place) + 1) % HEADINGS, place - int(place)


@kernel
def look_up(norms: Array, steps: Array) -> None:
    """Fill in what is usual at each step, from the four cells round it."""
    for i in range(len(steps)):
        step = steps[i]
        low, high, share = _heading_bins(float(step.heading))
        column = min(max(step.x / CELL + GRID / 2 - 0.5, 0.0), GRID - 1.001)
        row = min(max(step.y / CELL + GRID / 2 - 0.5, 0.0), GRID - 1.001)
        visits = same = opposite = speeds = squares = bends = reversals = 0.0
        for corner in range(4):
            right, below = corner % 2, corner // 2
            cell = norms[(int(row) + below) * GRID + int(column) + right]
            weight = abs(1 - right - (column - int(column))) * abs(1 - below - (row - int(row)))
            headings, back = cell.headings, HEADINGS // 2
            same += weight * ((1 - share) * headings[low] + share * headings[high])
            opposite += weight * (
                (1 - share) * headings[(low + back) % HEADINGS] + share * headings[(high + back) % HEADINGS]
            )
            visits, reversals = visits + weight * cell.visits, reversals + weight * cell.reversals
            speeds, squares = speeds + weight * cell.speeds, squares + weight * cell.squared_speeds
            bends += weight * cell.bends
        step.visits, step.same, step.opposite, step.reversals = visits, same, opposite, reversals
        step.usual_speed, step.usual_turn = speeds / (visits + TINY), bends / (visits + 1)
        step.speed_spread = math.sqrt(max(squares / (visits + TINY) - step.usual_speed**2, 0.0))


@kernel
def learn_steps(norms: Array, steps: Array, weight: float) -> None:
    weight *= STEP_LENGTH / CELL  # so that a track adds about 1 to each cell that it crosses
    for i in range(len(steps)):
        step = steps[i]
        cell = norms[step.cell]
        low, high, share = _heading_bins(float(step.heading))
        cell.headings[low] += weight * (1 - share)
        cell.headings[high] += weight * share
        speed = min(step.speed, FASTEST_LEARNED * step.usual_speed) if step.visits > 3 else step.speed
        cell.visits += weight
        cell.speeds += weight * speed
        cell.squared_speeds += weight * speed * speed
        cell.bends += weight * abs(step.turn)


@kernel
def learn_stay(cell: Record, seconds: float, weight: float) -> None:
    for k in range(STAY_BINS):
        if seconds >= SHORTEST_STAY * 2**k:
            cell.stays[k] += weight


@kernel
def neighbour(cell: int, k: int) -> int:
    """Number k of the nine cells that are centred on one, or -1 off the grid."""
    row, column = cell // GRID + k // 3 - 1, cell % GRID + k % 3 - 1
    return row * GRID + column if 0 <= row < GRID and 0 <= column < GRID else -1


@kernel
def fade_norms(norms: Array, factor: float) -> None:
    values = norms.view(np.float32)  # every field is a sum, so all fade alike
    width = len(values) // len(norms)
    for c in range(len(norms)):
        cell = norms[c]
        if cell.visits > 0 or cell.stays[0] > 0:
            kept = factor if max(cell.visits, cell.stays[0]) > FORGOTTEN else 0.0
            for k in range(c * width, (c + 1) * width):
                values[k] *= kept


@allocating_kernel
def move_norms(norms: Array, stretch: float, dx: float, dy: float) -> None:
    """Follow a change of frame, in which a point went to stretch × point + (dx, dy)."""
    old = norms.copy()
    fade_norms(norms, 0.0)
    for c in range(len(norms)):
        x, y = ((c % GRID - GRID / 2 + 0.5) * CELL - dx) / stretch, ((c // GRID - GRID / 2 + 0.5) * CELL - dy) / stretch
        if 0.2 < stretch < 5 and max(abs(x), abs(y)) < CELL * GRID / 2:
            norms[c] = old[cell_at(x, y)]
            norms[c].speeds *= stretch
            norms[c].squared_speeds *= stretch**2
