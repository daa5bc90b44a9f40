"""The kernels that hold each track, and each preview of one, against the rhythm."""

import math
from collections.abc import Sequence

import numpy as np

from clustering.arrays import Array, Record
from clustering.geometry.lines import TINY, norm
from clustering.jit import inlined, kernel
from clustering.rhythm.flows import count_at_doors
from clustering.rhythm.ground import (
    MAX_STRIDES,
    STRIDE,
    learn_way,
    longest_stretch,
    mark_new_ground,
    strides_of,
)
from clustering.rhythm.moving import SOME_NEW_GROUND, check_pace, check_way
from clustering.rhythm.signalling import raise_signal
from clustering.rhythm.standing import check_standing
from clustering.rhythm.state import (
    CLOSED,
    RUNNING,
    SLOT_SECONDS,
    SLOW,
    UNCLASSIFIED,
    Tables,
    Watching,
)

# Tuned on simulated weeks of real tracks. Lengths are shares of the scene.
MOVED = 0.08  # only what has got this far from its start is an object

# Chosen.
LEAST_SIGHTINGS = 4
SIZING_OBJECTS = 10  # that show the scene's size before anything is learned of places
# The ground is learned afresh if this many tracks in a row see it this much larger or smaller.
MISFITS, RESIZE = 100, 2.0

# Why `watch` stopped.
DONE, DUE, NEW_SLOT, NEW_NAME, SIGNALLED = range(5)


@inlined
def _open(tables: Tables, sensitivities: Array, signals: Array) -> Watching:
    return Watching(
        tables.header[0],
        tables.cells,
        tables.classes,
        tables.levels,
        tables.flows,
        tables.trails,
        sensitivities,
        signals,
    )


@kernel
def watch(
    tables: Tables,
    sensitivities: Array,
    signals: Array,
    class_rows: Array,
    entries: Array,
    points: Array,
    hashes: Sequence[int],
    start: int,
    stop: int,
    due: float,
    learn: bool,
) -> tuple[int, int]:
    """Take entries until one needs the caller, and return its index and the reason. Only a SIGNALLED one was taken.

    `class_rows` has pairs of a name's hash and its row. An entry that signals is not learned, since it may be about to
    be withheld: pass it to `learn_entry`.
    """
    state, room = _open(tables, sensitivities, signals), np.empty(MAX_STRIDES, STRIDE)
    for index in range(start, stop):
        entry = entries[index]
        if entry.elapsed + entry.quiet > due:
            return index, DUE
        if not entry.is_track or entry.fixed:
            continue
        if not 0 <= entry.now + entry.time_offset - state.header.slot_start < SLOT_SECONDS:
            return index, NEW_SLOT
        t, x, y = _points_of(entry, points)
        size = state.header.scene_size if state.header.objects >= SIZING_OBJECTS else entry.scene_size
        moved_at = _moved_at(t, x, y, MOVED * size) if size > 0 else math.inf
        row = _class_row(class_rows, hashes[entry.object_class]) if len(t) >= LEAST_SIGHTINGS else UNCLASSIFIED
        if row < UNCLASSIFIED:
            return index, NEW_NAME
        if size > 0:
            state.header.scene_size = size
            strides = strides_of(state.header, t, x, y, room)
            if _check(state, entry, strides, x[-1], y[-1], moved_at, row):
                return index, SIGNALLED
            _learn(state, entry, strides, moved_at, row, learn)
    return stop, DONE


@kernel
def learn_entry(
    tables: Tables,
    sensitivities: Array,
    signals: Array,
    class_rows: Array,
    entries: Array,
    points: Array,
    hashes: Sequence[int],
    index: int,
    learn: bool,
) -> None:
    state, entry = _open(tables, sensitivities, signals), entries[index]
    t, x, y = _points_of(entry, points)
    strides = strides_of(state.header, t, x, y, np.empty(MAX_STRIDES, STRIDE))
    row = _class_row(class_rows, hashes[entry.object_class])
    _learn(state, entry, strides, _moved_at(t, x, y, MOVED * state.header.scene_size), row, learn)


@kernel
def _points_of(entry: Record, points: Array) -> tuple[Array, Array, Array]:
    span = slice(entry.first, entry.stop)
    return points[0, span], points[1, span], points[2, span]


@kernel
def _class_row(class_rows: Array, name_hash: int) -> int:
    for k in range(len(class_rows)):
        if class_rows[k, 0] == name_hash:
            return int(class_rows[k, 1])
    return UNCLASSIFIED - 1


@kernel
def _moved_at(t: Array, x: Array, y: Array, distance: float) -> float:
    """When it had shown that it is no ghost, or infinity."""
    for i in range(LEAST_SIGHTINGS - 1, len(t)):
        if norm(x[i] - x[0], y[i] - y[0]) >= distance:
            return float(t[i])
    return math.inf


@kernel
def _check(state: Watching, entry: Record, strides: Array, x: float, y: float, moved_at: float, row: int) -> bool:
    header, signals = state.header, state.signals
    for k in range(len(signals)):
        signals[k].excess = 0.0
    if entry.previewed_at < moved_at < math.inf:
        header.arrivals += 1
        count_at_doors(state, 0, entry.start_x, entry.start_y, entry.end)
    if moved_at < math.inf and entry.ended:
        header.arrivals += entry.end - moved_at > SLOT_SECONDS  # one that was parked shows when it is usual to leave
        count_at_doors(state, 1, x, y, entry.end)
    news_since = max(entry.start, entry.previewed_at, entry.end - SLOT_SECONDS)
    if header.is_closed and moved_at < math.inf and strides[-1].start > news_since:  # not one that is parked
        raise_signal(state, CLOSED, 1.0, TINY, 0.0, strides[-1], entry.start if moved_at > news_since else news_since)
    if header.objects >= SIZING_OBJECTS:
        check_standing(state, entry, strides, moved_at)
        if len(strides) > 1 and entry.sightings >= LEAST_SIGHTINGS:
            check_way(state, entry, strides, row)
        if moved_at < math.inf:
            check_pace(state, entry, strides)
    signalled = False
    for k in range(len(signals)):
        signalled |= signals[k].excess > 0
    return signalled


@kernel
def _learn(state: Watching, entry: Record, strides: Array, moved_at: float, row: int, learn: bool) -> None:
    header = state.header
    is_withheld = 0 <= header.withheld_until - (entry.end + entry.time_offset) < SLOT_SECONDS
    if not entry.ended or moved_at == math.inf or is_withheld or not learn:
        return
    header.objects += 1
    header.misfits = 0 if 1 / RESIZE < entry.scene_size / header.scene_size < RESIZE else header.misfits + 1
    own, class_bit = state.classes[row], 1 << row % len(state.classes)
    own.objects += 1
    if header.objects > SIZING_OBJECTS:
        mark_new_ground(state.cells, strides, class_bit)
        own.on_known_ground = (
            own.on_known_ground / 2 if longest_stretch(strides)[0] >= SOME_NEW_GROUND else own.on_known_ground + 1
        )
        learn_way(header, state.cells, strides, class_bit, not header.tainted & (1 << SLOW | 1 << RUNNING))
