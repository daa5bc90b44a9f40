"""The checks on an object that moves: its way, its ground, its class and its pace."""

import math

from clustering.arrays import Array, Record
from clustering.geometry.lines import TINY
from clustering.jit import kernel
from clustering.rhythm.ground import (
    longest_stretch,
    mark_new_ground,
    mark_wrong_way,
    pace_of,
)
from clustering.rhythm.signalling import is_enough, raise_signal
from clustering.rhythm.state import (
    CURRENT,
    NEW_CLASS,
    NEW_GROUND,
    RUNNING,
    SLOW,
    UNCLASSIFIED,
    WRONG_WAY,
    Watching,
)
from clustering.rhythm.trails import follow_trail

# Tuned on simulated weeks of real tracks. Lengths are shares of the scene.
WRONG_WAY_LENGTH = 0.16
NEW_GROUND_LENGTH, SOME_NEW_GROUND = 0.15, 0.06
RUNNING_PACE, PACED_LENGTH = 1.7, 0.1
SLOW_PACE, SLOW_TRACKS, SLOW_PRIOR = 0.6, 16.0, 3.0

# Chosen.
SLOW_SECONDS = 600.0  # in which the share of slow tracks fades, if no others come
RARE_CLASS = 0.0005  # of all objects


@kernel
def check_way(state: Watching, entry: Record, strides: Array, row: int) -> None:
    header, objects, settled = state.header, 0.0, 0.0
    mark_wrong_way(header, state.cells, strides)
    _check_stretch(state, WRONG_WAY, WRONG_WAY_LENGTH, entry, strides)
    for k in range(len(state.classes)):
        objects, settled = objects + state.classes[k].objects, max(settled, state.classes[k].on_known_ground)
    own = state.classes[row]  # the last row is that of the unclassified
    if row != UNCLASSIFIED and is_enough(header, objects / 2) and own.objects < 0.5 + RARE_CLASS * objects:
        raise_signal(state, NEW_CLASS, (len(strides) - 1) / 3, 1.0, objects, strides[-1], entry.start)
        state.signals[NEW_CLASS].is_stale = strides[-1].start <= entry.previewed_at
    elif is_enough(header, settled):
        # A class that is still finding its ground is held only against the ground of all.
        knows_own = row != UNCLASSIFIED and is_enough(header, own.on_known_ground)
        mark_new_ground(state.cells, strides, 1 << row if knows_own else -1)
        _check_stretch(state, NEW_GROUND, NEW_GROUND_LENGTH, entry, strides)


@kernel
def _check_stretch(state: Watching, kind: int, limit: float, entry: Record, strides: Array) -> None:
    length, first, last = longest_stretch(strides)
    if length > 0:
        length, since = follow_trail(state, kind, entry, strides, (length, first, last))
        raise_signal(state, kind, length, limit, 0.0, strides[last], since)
        state.signals[kind].is_stale = strides[last].end <= entry.previewed_at


@kernel
def check_pace(state: Watching, entry: Record, strides: Array) -> None:
    header, level = state.header, state.levels[SLOW]
    pace, length = pace_of(state.cells, strides)
    if length < PACED_LENGTH:
        return
    if pace >= RUNNING_PACE:  # the caller counts these
        raise_signal(state, RUNNING, 1.0, TINY, 0.0, strides[-1], entry.start)
    if entry.ended:
        kept = math.exp(-1 / SLOW_TRACKS - (entry.elapsed - header.paced_at) / SLOW_SECONDS)
        header.slow, header.paced = header.slow * kept + (pace < SLOW_PACE), header.paced * kept + 1
        header.paced_at, share = entry.elapsed, header.slow / (header.paced + SLOW_PRIOR)
        level.peaks[CURRENT] = max(level.peaks[CURRENT], share)
        if pace < SLOW_PACE:
            raise_signal(state, SLOW, share, level.limit, level.usual, strides[len(strides) // 2], entry.start)
