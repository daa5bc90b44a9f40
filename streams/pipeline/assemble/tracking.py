"""The assemble stage's kernel: from rows in time order to tracks. The rows may come in any pieces that keep frames
whole.
"""

import numpy as np

from clustering.arrays import Array, Record
from clustering.geometry.lines import norm
from clustering.jit import inlined, kernel
from streams.pipeline.assemble.extent import count_track, cover
from streams.pipeline.assemble.leaps import LEAP, NOT_PENDING, SPIKE, TRAVEL, doubt, judge_last, judge_pending
from streams.pipeline.assemble.open_track import MAX_POINTS, Point, begin, extend, point_of
from streams.pipeline.assemble.output import add_moment, add_notice, add_track, pass_time
from streams.pipeline.assemble.previews import preview_is_due
from streams.pipeline.assemble.state import Assembling, Output, Tables
from streams.pipeline.assemble.timeouts import first_to_end, timeout_of
from streams.pipeline.block import AXES, ENTRY, TIME, X, Y
from streams.pipeline.notices import CROWDED_NOTICE, notice_is_due
from streams.pipeline.rows import (
    CLOCK_STEP,
    EMPTY,
    END,
    FIRST_POINT,
    NEXT_POINT,
    NOTICE,
    RECORD_TIME,
    SIGHTING,
    SILENCE,
    TIME_OFFSET,
)

SPIKE_INTERVAL = 1.0  # Chosen: a lone first point that is left by a leap within this many seconds was a spike
PREVIEWS_AT_ONCE = 2048  # Chosen: each copies its track, so `assemble` stops early after this many
# Derived: jitter alone hardly takes a track this many of its mean steps away. With enough points, that tells it from
# travel whatever the scene's size.
TRAVEL_STEPS, JITTER_POINTS = 3.5, 12
INTERVAL_SMOOTHING = 0.02  # Chosen: the camera's usual interval follows its last fifty sightings


@kernel
def assemble(
    tables: Tables, parameters: Array, tracks: Array, points: Array, rows: Array, names: int
) -> tuple[Array, Array, int]:
    """Returns a block's entries, their points, and how many rows it took.

    `tracks` needs a slot for every name, up to the cap, and one more.
    """
    state = _open(tables, parameters[0], tracks, points, len(rows), names)
    timing, out, chosen = state.timing, state.out, np.full(names, -1)
    start = 0
    while start < len(rows) and out.cursors.previews < PREVIEWS_AT_ONCE:
        row, stop = rows[start], start + 1
        if row.kind <= EMPTY:
            while stop < len(rows) and rows[stop].kind <= EMPTY and rows[stop].t == row.t:
                stop += 1
            pass_time(out, timing, row.t)
            _end_idle(state, row.t)
            _take_frame(state, rows[start:stop], chosen)
        elif row.kind == FIRST_POINT:
            while stop < len(rows) and rows[stop].kind == NEXT_POINT:
                stop += 1
            pass_time(out, timing, rows[stop - 1].t)
            _take_whole_track(state, rows[start:stop])
        else:
            _obey(state, row)
        start = stop
    entries, used = out.entries[: out.cursors.entries].copy(), out.points[:, : out.cursors.points].copy()
    out.cursors.entries = out.cursors.points = out.cursors.previews = 0
    return entries, used, start


@inlined
def _open(tables: Tables, parameters: Record, tracks: Array, points: Array, rows: int, names: int) -> Assembling:
    counters, slots = tables.counters[0], np.full(names, -1)
    most_previews = min(rows, PREVIEWS_AT_ONCE + len(tracks)) * parameters.previews
    most_entries, most_points = 3 * (counters.open_tracks + rows) + most_previews, rows + most_previews * MAX_POINTS
    for slot in range(counters.open_tracks):
        slots[tracks[slot].name] = slot
        most_points += tracks[slot].point_count + 1
    out = Output(tables.cursors[0], np.empty(most_entries, ENTRY), np.empty((AXES, most_points)))
    timing, extent = tables.timing[0], tables.extent[0]
    return Assembling(parameters, timing, extent, counters, tables.last_notices, tracks, points, slots, out)


@kernel
def _obey(state: Assembling, row: Record) -> None:
    timing = state.timing
    if row.kind == RECORD_TIME:
        timing.record_time = row.t
    elif row.kind == SILENCE:
        _end_idle(state, row.t)
        add_moment(state.out, timing, row.x)
    elif row.kind == CLOCK_STEP:
        _end_idle(state, np.inf)
        timing.frame_time = -np.inf
        timing.clock_steps += 1
    elif row.kind == TIME_OFFSET:
        timing.time_offset = row.x
    elif row.kind == NOTICE:
        add_notice(state.out, timing, row.name, row.t)


@kernel
def _end_idle(state: Assembling, t: float) -> None:
    while True:
        count, idle_timeout = state.counters.open_tracks, state.parameters.idle_timeout
        slot, deadline = first_to_end(state.tracks, count, idle_timeout)
        if deadline >= t:
            return
        _end(state, slot)


@kernel
def _take_frame(state: Assembling, frame: Array, chosen: Array) -> None:
    """`chosen` is -1 for every name, before and after."""
    parameters, timing, extent, _, _, tracks, points, slots, out = state
    timing.frame_time = frame[0].t
    _choose_sightings(state, frame, chosen)
    for index in range(len(frame)):
        row = frame[index]
        if chosen[row.name] != index:
            continue
        chosen[row.name], slot = -1, slots[row.name]
        if slot < 0:
            slot = slots[row.name] = _free_slot(state)
            begin(tracks[slot], points[slot], row.name, point_of(row), row.object_class)
        elif _is_plain_step(parameters, timing, extent, tracks[slot], row):
            _travel(timing, extent, tracks[slot], points[slot], point_of(row), row.object_class)
        else:
            _take_doubtful_step(state, slot, row)
    for row in frame:
        slot = slots[row.name]
        if slot >= 0 and row.kind == END:
            _end(state, slot)
        elif slot >= 0 and parameters.previews and preview_is_due(extent, tracks[slot]):
            add_track(out, timing, extent, tracks[slot], points[slot], False)
            out.cursors.previews += 1


@kernel
def _choose_sightings(state: Assembling, frame: Array, chosen: Array) -> None:
    """Of an id that is twice in a frame, the sighting nearest to where its track was."""
    for index in range(len(frame)):
        row = frame[index]
        if row.kind != SIGHTING:
            continue
        rival, slot = chosen[row.name], state.slots[row.name]
        if rival >= 0:
            _count_second(state.counters, row, frame[rival])
        if rival < 0 or (slot >= 0 and _is_nearer(state.tracks[slot], row, frame[rival])):
            chosen[row.name] = index


@kernel
def _take_whole_track(state: Assembling, rows: Array) -> None:
    parameters, timing, extent, slot = state.parameters, state.timing, state.extent, state.counters.open_tracks
    track, points, index = state.tracks[slot], state.points[slot], 0
    while index < len(rows):
        # Local times that were sorted can go back once they are in UTC, in the night that the clocks do.
        in_time = track.last_seen < rows[index].t <= track.last_seen + timeout_of(track, parameters.idle_timeout)
        best, opening = index, index == 0 or not in_time
        index += 1
        while index < len(rows) and rows[index].t == rows[best].t:
            _count_second(state.counters, rows[index], rows[best])
            if not opening and _is_nearer(track, rows[index], rows[best]):
                best = index
            index += 1
        row = rows[best]
        if opening:
            if best:
                _finish(state, slot)
            begin(track, points, row.name, point_of(row), row.object_class)
        elif _is_plain_step(parameters, timing, extent, track, row):
            _travel(timing, extent, track, points, point_of(row), row.object_class)
        else:
            _take_doubtful_step(state, slot, row)
    _finish(state, slot)


@kernel
def _count_second(counters: Record, row: Record, rival: Record) -> None:
    if row.x == rival.x and row.y == rival.y:
        counters.duplicate += 1
    else:
        counters.id_twice += 1


@kernel
def _is_nearer(track: Record, row: Record, rival: Record) -> bool:
    return norm(row.x - track.x, row.y - track.y) < norm(rival.x - track.x, rival.y - track.y)


@kernel
def _is_plain_step(parameters: Record, timing: Record, extent: Record, track: Record, row: Record) -> bool:
    return not track.pending and doubt(parameters, timing, extent, track, row) == NOT_PENDING


@kernel
def _take_doubtful_step(state: Assembling, slot: int, row: Record) -> None:
    track = state.tracks[slot]
    if track.pending:
        _settle(state, slot, judge_pending(state.extent, track, row))
    track.pending = doubt(state.parameters, state.timing, state.extent, track, row)
    if track.pending:
        track.last_seen, track.pending_x, track.pending_y, track.pending_class = row.t, row.x, row.y, row.object_class
        track.pending_width, track.pending_height = row.width, row.height
    else:
        _travel(state.timing, state.extent, track, state.points[slot], point_of(row), row.object_class)


@kernel
def _travel(timing: Record, extent: Record, track: Record, points: Array, point: Point, object_class: int) -> None:
    timing.interval += (point[TIME] - track.t - timing.interval) * (INTERVAL_SMOOTHING if timing.interval else 1.0)
    cover(extent, point[X], point[Y])
    extend(track, points, point, object_class)


@kernel
def _settle(state: Assembling, slot: int, found_to_be: int) -> None:
    track, points = state.tracks[slot], state.points[slot]
    t, object_class = track.last_seen, track.pending_class
    point = t, track.pending_x, track.pending_y, track.pending_width, track.pending_height
    track.pending = NOT_PENDING
    if found_to_be == TRAVEL:
        _travel(state.timing, state.extent, track, points, point, object_class)
    elif found_to_be == SPIKE or (track.point_count == 1 and t - track.t <= SPIKE_INTERVAL):
        state.counters.spike += 1
    else:
        state.counters.splits += 1
        _hand_on(state, slot)
    if found_to_be == LEAP:
        begin(track, points, track.name, point, object_class)


@kernel
def _free_slot(state: Assembling) -> int:
    """At the cap, the track that has gone unseen for longest is ended early."""
    counters, tracks, now = state.counters, state.tracks, state.timing.frame_time
    while counters.open_tracks >= state.parameters.max_open:
        oldest = 0
        for slot in range(counters.open_tracks):
            if tracks[slot].last_seen < tracks[oldest].last_seen:
                oldest = slot
        counters.evictions += 1
        if notice_is_due(state.last_notices, CROWDED_NOTICE, now):
            add_notice(state.out, state.timing, CROWDED_NOTICE, now)
        _end(state, oldest)
    counters.open_tracks += 1
    return int(counters.open_tracks - 1)


@kernel
def _end(state: Assembling, slot: int) -> None:
    """The last open track moves into the freed slot."""
    tracks, points, name = state.tracks, state.points, state.tracks[slot].name
    _finish(state, slot)
    state.counters.open_tracks -= 1
    last = state.counters.open_tracks
    tracks[slot] = tracks[last]
    for axis in range(AXES):
        for index in range(tracks[slot].point_count):
            points[slot, axis, index] = points[last, axis, index]
    state.slots[tracks[slot].name] = slot
    state.slots[name] = -1


@kernel
def _finish(state: Assembling, slot: int) -> None:
    if state.tracks[slot].pending:
        _settle(state, slot, judge_last(state.extent, state.tracks[slot]))
    _hand_on(state, slot)


@kernel
def _hand_on(state: Assembling, slot: int) -> None:
    track, points, reach, length = state.tracks[slot], state.points[slot], 0.0, 0.0
    for index in range(track.point_count - 1):
        reach = max(reach, norm(points[X, index] - track.x, points[Y, index] - track.y))
        length += norm(points[X, index + 1] - points[X, index], points[Y, index + 1] - points[Y, index])
    travels = reach * (track.point_count - 1) > TRAVEL_STEPS * length
    entry = add_track(state.out, state.timing, state.extent, track, points, True)
    entry.only_jitters = not travels and track.point_count >= JITTER_POINTS
    state.counters.tracks += 1
    state.counters.short_tracks += reach == 0
    count_track(state.extent, track, reach, travels)
