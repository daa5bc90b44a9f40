"""The checks on objects that stand: how long, how many together, and how many are in view."""

import math

from clustering.arrays import Array, Record
from clustering.jit import kernel
from clustering.rhythm.ground import (
    STANDING_SECONDS,
    beside,
    learn_stay,
)
from clustering.rhythm.signalling import raise_signal
from clustering.rhythm.state import (
    CROWD,
    CURRENT,
    GRID,
    IN_VIEW,
    STAY,
    USUAL,
    Watching,
)

# Tuned on simulated weeks of real tracks. Lengths are shares of the scene.
LEAST_STAY, STAY_FACTOR = 90.0, 2.0  # seconds; times the longest that is usual
LEAST_CROWD, CROWD_FACTOR, CROWD_MARGIN = 8.0, 1.5, 3.0
QUEUE, QUEUE_CELLS = 3.0, 4  # objects that stand within this many cells

# Chosen.
CROWD_SECONDS = 60.0  # over which those who stand, and all in view, are averaged


@kernel
def check_standing(state: Watching, entry: Record, strides: Array, moved_at: float) -> None:
    header, level, since = state.header, state.levels[IN_VIEW], max(entry.previewed_at, entry.start)
    header.in_view *= math.exp((header.in_view_at - entry.elapsed) / CROWD_SECONDS)
    header.in_view, header.in_view_at = header.in_view + min(entry.end - since, CROWD_SECONDS), entry.elapsed
    level.peaks[CURRENT] = max(level.peaks[CURRENT], header.in_view / CROWD_SECONDS)
    raise_signal(state, IN_VIEW, header.in_view / CROWD_SECONDS, level.limit, level.usual, strides[-1], entry.end)
    for i in range(len(strides)):
        stride = strides[i]
        seconds = stride.end - stride.start + entry.stood_before * (i == 0)
        if seconds < STANDING_SECONDS or stride.end <= since:
            continue
        _count_standing(state, stride, min(stride.end - max(stride.start, since), CROWD_SECONDS), entry.elapsed)
        here = state.cells[stride.cell].stays[USUAL]
        if (entry.has_arrived or moved_at <= stride.start) and seconds > STAY_FACTOR * here:
            header.new_stays[CURRENT], usual = max(header.new_stays[CURRENT], seconds), max(here, header.usual_stay)
            # One who stands in a queue or a crowd has not stalled.
            if header.usual_stay and _standing_near(state.cells, stride.cell, entry.elapsed) < QUEUE:
                raise_signal(
                    state, STAY, seconds, max(LEAST_STAY, STAY_FACTOR * usual), usual, stride, stride.end - seconds
                )
        learn_stay(state.cells, stride.cell, seconds)


@kernel
def _count_standing(state: Watching, stride: Record, seconds: float, elapsed: float) -> None:
    """Count those who stand round the place, whatever their ids."""
    level, crowd, most = state.levels[CROWD], 0.0, 0.0
    for k in range(9):
        cell = state.cells[beside(stride.cell, k)]
        cell.standing = cell.standing * math.exp(min(cell.standing_at - elapsed, 0.0) / CROWD_SECONDS) + seconds * (
            k == 4
        )
        cell.standing_at = elapsed * (cell.standing > 0)
        crowd, most = crowd + cell.standing / CROWD_SECONDS, max(most, cell.crowds[USUAL])
    crowds = state.cells[stride.cell].crowds
    crowds[CURRENT], level.peaks[CURRENT] = max(crowds[CURRENT], crowd), max(level.peaks[CURRENT], crowd)
    # A crowd that is usual on the platform is not usual on the stairs.
    here = max(LEAST_CROWD, CROWD_FACTOR * most + CROWD_MARGIN, level.limit / 2)
    raise_signal(
        state,
        CROWD,
        crowd,
        min(level.limit, here),
        min(level.usual, most),
        stride,
        min(stride.start, stride.end - CROWD_SECONDS),
    )


@kernel
def _standing_near(cells: Array, cell: int, elapsed: float) -> float:
    seconds = 0.0
    for row in range(-QUEUE_CELLS, QUEUE_CELLS + 1):
        for column in range(-QUEUE_CELLS, QUEUE_CELLS + 1):
            near = cells[(cell // GRID + row) % GRID * GRID + (cell + column) % GRID]
            seconds += near.standing * math.exp(min(near.standing_at - elapsed, 0.0) / CROWD_SECONDS)
    return seconds / CROWD_SECONDS
