"""The baseline, which is what is usual at each place: a grid of headings, speeds, turns and stays."""

import math

import numpy as np

from clustering.anomalies.bodies import forget_perspective
from clustering.anomalies.state import GRID, HEADINGS, STAY_BINS, Baseline
from clustering.arrays import Array
from clustering.geometry.lines import TINY, X, Y, angle_of, length_of, resampled
from clustering.geometry.path import ARRIVED, DEPARTED, TIME
from clustering.geometry.scale import Rescaling
from clustering.jit import kernel
from clustering.state.tables import f4, i4, record_type

# Tuned.
CELL_WIDTH = 0.034
STEP_LENGTH = 0.025
UNTRODDEN = 0.25  # ground that fewer tracks have crossed is new
UNTRODDEN_MEMORY = 0.25  # of the tracks so far
FASTEST_LEARNED = 2.0  # times the usual speed, so that one glitch of the tracker does not raise it

MAX_STEPS = 800  # Chosen: twenty times across the scene
SHORTEST_STAY = 2.0  # Chosen: seconds; each further bin of stays doubles it
LONG_STAY = 16.0  # Chosen: seconds; someone who only walks slowly is out of a spot sooner
RECORD_GROWTH = 1.5  # Chosen: the most that a flagged stay raises the camera's longest by
RECORD_DELAY = (
    600.0  # Chosen: seconds before a stay under several ids counts, or it would keep pace with its own record
)
HALF_LIFE_TRACKS = 10_000  # Chosen: the same as the clusters'
FORGOTTEN = 0.02  # Chosen: a cell with less weight is emptied, which keeps stored state small

STEP = record_type(
    cell=i4(),
    x=f4(),
    y=f4(),
    seconds=f4(),
    heading=f4(),
    speed=f4(),
    turn=f4(),
    is_doubted=i4(),  # see tracker_faults.py
    evidence=f4(),  # for each detector to use in its turn
    # The rest say what is usual there.
    visits=f4(),
    same=f4(),  # tracks that went this way
    opposite=f4(),
    reversals=f4(),
    usual_speed=f4(),
    speed_spread=f4(),
    usual_turn=f4(),
)


@kernel
def cell_at(x: float, y: float) -> int:
    return int(min(max(y / CELL_WIDTH + GRID / 2, 0), GRID - 1)) * GRID + int(
        min(max(x / CELL_WIDTH + GRID / 2, 0), GRID - 1)
    )


@kernel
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
        step.x, step.y, step.seconds = points[i, X], points[i, Y], points[i, TIME]
        step.cell = cell_at(float(step.x), float(step.y))
        step.heading = angle_of(points[after, X] - points[before, X], points[after, Y] - points[before, Y])
        step.speed = (after - before) * stride / max(points[after, TIME] - points[before, TIME], 1e-3)
        # Turns are taken over a longer reach, which irons out a tracker's zigzags.
        before, after = max(i - 2, 0), min(i + 2, count - 1)
        next_x, next_y = points[after, X] - points[before, X], points[after, Y] - points[before, Y]
        if i > 0:
            step.turn = angle_of(course_x * next_x + course_y * next_y, course_x * next_y - course_y * next_x)
        course_x, course_y = next_x, next_y
    return steps


@kernel
def _heading_bins(heading: float) -> tuple[int, int, float]:
    place = heading * (HEADINGS / (2 * math.pi)) + HEADINGS
    return int(place) % HEADINGS, (int(place) + 1) % HEADINGS, place - int(place)


@kernel
def look_up(cells: Array, steps: Array) -> None:
    """Fill in what is usual at each step, from the four cells round it."""
    for i in range(len(steps)):
        step = steps[i]
        low, high, share = _heading_bins(float(step.heading))
        column = min(max(step.x / CELL_WIDTH + GRID / 2 - 0.5, 0.0), GRID - 1.001)
        row = min(max(step.y / CELL_WIDTH + GRID / 2 - 0.5, 0.0), GRID - 1.001)
        visits = same = opposite = speeds = squares = bends = reversals = 0.0
        for corner in range(4):
            right, below = corner % 2, corner // 2
            cell = cells[(int(row) + below) * GRID + int(column) + right]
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
def learn_steps(baseline: Baseline, steps: Array, weight: float) -> None:
    scene = baseline.header
    scene.tracks += weight * (len(steps) > 0)
    if len(steps):
        baseline.cells[steps[0].cell].ends += weight
        baseline.cells[steps[-1].cell].ends += weight
        untrodden = 0
        for i in range(len(steps)):
            untrodden += steps[i].visits < UNTRODDEN
        scene.untrodden_share += (
            (untrodden / len(steps) - scene.untrodden_share) * weight / (1 + UNTRODDEN_MEMORY * scene.tracks)
        )
    weight *= STEP_LENGTH / CELL_WIDTH  # so that a track adds about 1 to each cell that it crosses
    for i in range(len(steps)):
        step = steps[i]
        cell = baseline.cells[step.cell]
        low, high, share = _heading_bins(float(step.heading))
        cell.headings[low] += weight * (1 - share)
        cell.headings[high] += weight * share
        speed = min(step.speed, FASTEST_LEARNED * step.usual_speed) if step.visits > 3 else step.speed
        cell.visits += weight
        cell.speeds += weight * speed
        cell.squared_speeds += weight * speed * speed
        cell.bends += weight * abs(step.turn)


@kernel
def learn_stays(baseline: Baseline, stays: Array, weight: float, now: float) -> None:
    """A stay that began under another id has been learned as far as it had got."""
    scene = baseline.header
    for i in range(len(stays)):
        seconds, learned = stays[i, DEPARTED] - stays[i, ARRIVED], max(-stays[i, ARRIVED], 0.0)
        if seconds >= SHORTEST_STAY:
            cell = baseline.cells[cell_at(float(stays[i, X]), float(stays[i, Y]))]
            for k in range(STAY_BINS):
                if seconds >= SHORTEST_STAY * 2**k > learned:
                    cell.stays[k] += weight
            record = seconds if weight == 1 else min(seconds, RECORD_GROWTH * max(scene.longest_stay, LONG_STAY))
            if learned:
                scene.recent_stay = max(scene.recent_stay, record)
            else:
                scene.longest_stay = max(scene.longest_stay, record)
    if now - scene.stays_aged_at >= RECORD_DELAY:
        scene.longest_stay = max(scene.longest_stay, scene.earlier_stay)
        scene.earlier_stay, scene.recent_stay, scene.stays_aged_at = scene.recent_stay, 0.0, now


@kernel
def neighbour(cell: int, k: int) -> int:
    """Number k of the nine cells that are centred on one, or -1 off the grid."""
    row, column = cell // GRID + k // 3 - 1, cell % GRID + k % 3 - 1
    return row * GRID + column if 0 <= row < GRID and 0 <= column < GRID else -1


@kernel
def ending_share(cells: Array, cell: int) -> float:
    """About how many of the tracks round a cell begin or end there."""
    visits = ends = 0.0
    for k in range(9):
        if neighbour(cell, k) >= 0:
            visits, ends = visits + cells[neighbour(cell, k)].visits, ends + cells[neighbour(cell, k)].ends
    return ends / (ends + visits / 2 + 1)


@kernel
def fade_baseline(baseline: Baseline, tracks: int) -> None:
    factor = 0.5 ** ((tracks - baseline.header.faded_at_track) / HALF_LIFE_TRACKS)
    baseline.header.faded_at_track = tracks
    fade_cells(baseline.cells, factor)
    baseline.header.tracks *= factor
    baseline.header.longest_stay *= factor


@kernel
def fade_cells(cells: Array, factor: float) -> None:
    values = cells.view(np.float32)  # every field is a sum, so all fade alike
    width = len(values) // len(cells)
    for c in range(len(cells)):
        cell = cells[c]
        if cell.visits > 0 or cell.stays[0] > 0:
            kept = factor if max(cell.visits, cell.stays[0]) > FORGOTTEN else 0.0
            for k in range(c * width, (c + 1) * width):
                values[k] *= kept


@kernel
def rescale_baseline(baseline: Baseline, by: Rescaling) -> None:
    cells, (stretch, dx, dy) = baseline.cells, by
    old = cells.copy()
    fade_cells(cells, 0.0)
    if not 0.2 < stretch < 5:  # too little would still fit
        forget_perspective(baseline.bodies)
        return
    for c in range(len(cells)):
        x, y = (
            ((c % GRID - GRID / 2 + 0.5) * CELL_WIDTH - dx) / stretch,
            ((c // GRID - GRID / 2 + 0.5) * CELL_WIDTH - dy) / stretch,
        )
        if max(abs(x), abs(y)) < CELL_WIDTH * GRID / 2:
            cells[c] = old[cell_at(x, y)]
            cells[c].speeds *= stretch
            cells[c].squared_speeds *= stretch**2


def long_stays(cells: Array) -> tuple[Array, Array]:
    """The cells in which objects have stood for long, and for about how many seconds in all."""
    lengths = SHORTEST_STAY * 2.0 ** np.arange(STAY_BINS)
    # A stay counts in every bin up to its own, and half of each bin's length then adds up to about all of it.
    seconds = (cells["stays"] * np.where(lengths >= LONG_STAY, lengths / 2, 0)).sum(axis=1) * math.sqrt(2)
    return seconds.nonzero()[0], seconds[seconds > 0]


def cell_centres(cells: Array) -> tuple[Array, Array]:
    return (cells % GRID - GRID / 2 + 0.5) * CELL_WIDTH, (cells // GRID - GRID / 2 + 0.5) * CELL_WIDTH
