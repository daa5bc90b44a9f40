"""The second stage: from rows in time order to finished tracks.

The open tracks are `tracks[:scene.open]`. Track i's times, x and y are `points[i, :, :tracks[i].count]`.
"""

from typing import NamedTuple

import numpy as np

from clustering.jit import allocating_kernel, kernel
from streams.assembly.leaps import LEAP, NOT_HELD, SPIKE, TRAVEL, count_track, cover, doubt, judge_held, judge_last
from streams.assembly.looks import grow_older, take_look
from streams.assembly.open_track import MAX_POINTS, begin, distance, extend, majority_label
from streams.assembly.rows import (
    ANCHOR,
    CLOCK_STEP,
    CROWDED_NOTICE,
    EMPTY,
    END,
    FIRST_POINT,
    NEXT_POINT,
    NOTICE,
    SIGHTING,
    SILENCE,
    Struct,
    layout,
    notice_is_due,
)

MISSED_INTERVALS = 3.0  # of a track's own, after which it has ended
FIRST_PATIENCE = 75.0  # seconds to wait for a second sighting: some trackers report once a minute
MOST_PATIENCE = 300.0
SPIKE_INTERVAL = 1.0  # a lone first point that is left by a leap within this time was a spike
NO_NOTICE = -1
LOOKS_AT_ONCE = 2048  # each copies its track, so `follow` stops early after this many

SCENE = layout(
    "idle_timeout now lull interval anchor left top right bottom diagonal earlier_diagonal age aged_to",
    "max_open open tracks clock_steps stepped_back watched results result_points looks",
)
# An entry of a Lineup, or else a notice. An open track is there as it stood when it was worth a look.
RESULT = layout("t anchor age start_t start_x start_y", "notice name label ended sightings clock_steps first stop")


class Output(NamedTuple):
    results: np.ndarray
    points: np.ndarray


@allocating_kernel
def follow(
    scenes: np.ndarray, tallies: np.ndarray, tracks: np.ndarray, points: np.ndarray, rows: np.ndarray, names: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """Returns the results, a buffer that holds their points and is otherwise unset, and how many rows it took.

    `tracks` needs room for every name, up to the cap, and one more.
    """
    scene, tally = scenes[0], tallies[0]
    slots, chosen = np.empty(names, np.int64), np.empty(names, np.int64)
    for name in range(names):
        slots[name] = chosen[name] = -1
    most_points = len(rows)
    for slot in range(scene.open):
        slots[tracks[slot].name] = slot
        most_points += tracks[slot].count + 1
    most_looks = min(len(rows), LOOKS_AT_ONCE + len(tracks)) * scene.watched
    most_points += most_looks * MAX_POINTS
    out = Output(np.empty(2 * (scene.open + len(rows)) + most_looks, RESULT), np.empty((3, most_points)))
    start = 0
    while start < len(rows) and scene.looks < LOOKS_AT_ONCE:
        row, stop = rows[start], start + 1
        if row.kind <= EMPTY:
            while stop < len(rows) and rows[stop].kind <= EMPTY and rows[stop].t == row.t:
                stop += 1
            grow_older(scene, row.t)
            _end_idle(scene, tally, tracks, points, slots, out, row.t)
            _take_frame(scene, tally, tracks, points, slots, chosen, out, rows[start:stop])
        elif row.kind == FIRST_POINT:
            while stop < len(rows) and rows[stop].kind == NEXT_POINT:
                stop += 1
            grow_older(scene, rows[stop - 1].t)
            _take_whole_track(scene, tally, tracks[scene.open], points[scene.open], out, rows[start:stop])
        elif row.kind == SILENCE:
            _end_idle(scene, tally, tracks, points, slots, out, row.t)
        elif row.kind == CLOCK_STEP:
            _end_idle(scene, tally, tracks, points, slots, out, np.inf)
            scene.now = -np.inf
            scene.clock_steps += 1
        elif row.kind == ANCHOR:
            scene.anchor = row.x
        elif row.kind == NOTICE:
            _add_result(scene, out, row.t, row.name)
        start = stop
    results = out.results[: scene.results].copy()
    scene.results = scene.result_points = scene.looks = 0
    return results, out.points, start


@kernel
def first_to_end(scene: Struct, tracks: np.ndarray) -> tuple[int, float]:
    """The open track that would end first if no more frames came, and when."""
    first, soonest = -1, np.inf
    for slot in range(scene.open):
        track = tracks[slot]
        deadline = track.seen + _patience(scene, track)
        if not track.interval and scene.interval:
            # When a camera that reports often falls silent, nothing suggests that this one track reports seldom.
            deadline = min(
                deadline, scene.now + max(scene.idle_timeout, MISSED_INTERVALS * max(scene.interval, track.lull))
            )
        if deadline < soonest:
            first, soonest = slot, deadline
    return first, soonest


@kernel
def _patience(scene: Struct, track: Struct) -> float:
    stretched = min(MISSED_INTERVALS * track.interval, MOST_PATIENCE) if track.interval else FIRST_PATIENCE
    return max(scene.idle_timeout, stretched)


@kernel
def _end_idle(
    scene: Struct, tally: Struct, tracks: np.ndarray, points: np.ndarray, slots: np.ndarray, out: Output, t: float
) -> None:
    while True:
        slot, deadline = first_to_end(scene, tracks)
        if deadline >= t:
            return
        _end(scene, tally, tracks, points, slots, out, slot)


@kernel
def _take_frame(
    scene: Struct,
    tally: Struct,
    tracks: np.ndarray,
    points: np.ndarray,
    slots: np.ndarray,
    chosen: np.ndarray,
    out: Output,
    frame: np.ndarray,
) -> None:
    t = frame[0].t
    lull, scene.now = min(t - scene.now, FIRST_PATIENCE / MISSED_INTERVALS), t
    for index in range(len(frame)):
        row = frame[index]
        if row.kind != SIGHTING:
            continue
        rival, slot = chosen[row.name], slots[row.name]
        if rival >= 0:
            _count_second(tally, row, frame[rival])
        if rival < 0 or (slot >= 0 and _is_nearer(tracks[slot], row, frame[rival])):
            chosen[row.name] = index
    for index in range(len(frame)):
        row = frame[index]
        if chosen[row.name] != index:
            continue
        chosen[row.name], slot = -1, slots[row.name]
        if slot >= 0 and not tracks[slot].held and doubt(scene, tracks[slot], t, row.x, row.y) == NOT_HELD:
            _travel(scene, tracks[slot], points[slot], t, row.x, row.y, row.label)  # the usual case, kept short
        elif slot >= 0:
            _step(scene, tally, tracks[slot], points[slot], out, row)
        else:
            while scene.open >= scene.max_open:
                _evict(scene, tally, tracks, points, slots, out)
            slot = slots[row.name] = scene.open
            scene.open += 1
            begin(tracks[slot], points[slot], row.name, t, row.x, row.y, row.label)
            tracks[slot].lull = lull
    for row in frame:
        slot = slots[row.name]
        if slot >= 0 and row.kind == END:
            _end(scene, tally, tracks, points, slots, out, slot)
        elif slot >= 0 and scene.watched and take_look(scene, tracks[slot]):
            _copy_track(scene, tracks[slot], points[slot], out, False)
            scene.looks += 1


@kernel
def _take_whole_track(
    scene: Struct, tally: Struct, track: Struct, points: np.ndarray, out: Output, rows: np.ndarray
) -> None:
    index = 0
    while index < len(rows):
        # Local times that were sorted can go back once they are in UTC, in the night that the clocks do.
        best, opening = index, index == 0 or not track.seen < rows[index].t <= track.seen + _patience(scene, track)
        index += 1
        while index < len(rows) and rows[index].t == rows[best].t:
            _count_second(tally, rows[index], rows[best])
            if not opening and _is_nearer(track, rows[index], rows[best]):
                best = index
            index += 1
        row = rows[best]
        if opening:
            if best:
                _finish(scene, tally, track, points, out)
            begin(track, points, row.name, row.t, row.x, row.y, row.label)
        elif not track.held and doubt(scene, track, row.t, row.x, row.y) == NOT_HELD:
            _travel(scene, track, points, row.t, row.x, row.y, row.label)  # the usual case, kept short
        else:
            _step(scene, tally, track, points, out, row)
    _finish(scene, tally, track, points, out)


@kernel
def _count_second(tally: Struct, row: Struct, rival: Struct) -> None:
    if row.x == rival.x and row.y == rival.y:
        tally.duplicate += 1
    else:
        tally.id_twice += 1


@kernel
def _is_nearer(track: Struct, row: Struct, rival: Struct) -> bool:
    return distance(row.x - track.x, row.y - track.y) < distance(rival.x - track.x, rival.y - track.y)


@kernel
def _step(scene: Struct, tally: Struct, track: Struct, points: np.ndarray, out: Output, row: Struct) -> None:
    if track.held:
        _settle(scene, tally, track, points, out, judge_held(scene, track, row.t, row.x, row.y))
    track.held = doubt(scene, track, row.t, row.x, row.y)
    if track.held:
        track.seen, track.held_x, track.held_y, track.held_label = row.t, row.x, row.y, row.label
    else:
        _travel(scene, track, points, row.t, row.x, row.y, row.label)


@kernel
def _travel(scene: Struct, track: Struct, points: np.ndarray, t: float, x: float, y: float, label: int) -> None:
    scene.interval += (t - track.t - scene.interval) * (0.02 if scene.interval else 1.0)
    cover(scene, x, y)
    extend(track, points, t, x, y, label)


@kernel
def _settle(scene: Struct, tally: Struct, track: Struct, points: np.ndarray, out: Output, verdict: int) -> None:
    t, x, y, label = track.seen, track.held_x, track.held_y, track.held_label
    track.held = NOT_HELD
    if verdict == TRAVEL:
        _travel(scene, track, points, t, x, y, label)
    elif verdict == SPIKE or (track.count == 1 and t - track.t <= SPIKE_INTERVAL):
        tally.spike += 1
    else:
        tally.splits += 1
        _publish(scene, tally, track, points, out)
    if verdict == LEAP:
        begin(track, points, track.name, t, x, y, label)


@kernel
def _evict(
    scene: Struct, tally: Struct, tracks: np.ndarray, points: np.ndarray, slots: np.ndarray, out: Output
) -> None:
    oldest = 0
    for slot in range(scene.open):
        if tracks[slot].seen < tracks[oldest].seen:
            oldest = slot
    tally.evictions += 1
    if notice_is_due(tally, CROWDED_NOTICE, scene.now):
        _add_result(scene, out, scene.now, CROWDED_NOTICE)
    _end(scene, tally, tracks, points, slots, out, oldest)


@kernel
def _end(
    scene: Struct, tally: Struct, tracks: np.ndarray, points: np.ndarray, slots: np.ndarray, out: Output, slot: int
) -> None:
    """The last open track moves into the freed slot."""
    name = tracks[slot].name
    _finish(scene, tally, tracks[slot], points[slot], out)
    scene.open -= 1
    tracks[slot] = tracks[scene.open]
    for axis in range(3):
        for index in range(tracks[slot].count):
            points[slot, axis, index] = points[scene.open, axis, index]
    slots[tracks[slot].name] = slot
    slots[name] = -1


@kernel
def _finish(scene: Struct, tally: Struct, track: Struct, points: np.ndarray, out: Output) -> None:
    if track.held:
        _settle(scene, tally, track, points, out, judge_last(scene, track))
    _publish(scene, tally, track, points, out)


@kernel
def _publish(scene: Struct, tally: Struct, track: Struct, points: np.ndarray, out: Output) -> None:
    moved = False
    for index in range(track.count):
        moved |= points[1, index] != track.x or points[2, index] != track.y
    _copy_track(scene, track, points, out, True)
    tally.tracks += 1
    tally.short_tracks += not moved
    count_track(scene)


@kernel
def _copy_track(scene: Struct, track: Struct, points: np.ndarray, out: Output, ended: bool) -> None:
    result = _add_result(scene, out, track.t, NO_NOTICE)
    result.ended, result.clock_steps = ended, scene.clock_steps
    result.start_t, result.start_x, result.start_y = points[0, 0], points[1, 0], points[2, 0]
    result.name, result.label, result.sightings = track.name, majority_label(track), track.sightings
    result.first, result.stop = scene.result_points, scene.result_points + track.count
    for axis in range(3):
        into, kept = out.points[axis, result.first : result.stop], points[axis]
        for index in range(len(into)):
            into[index] = kept[index]
    scene.result_points = result.stop


@kernel
def _add_result(scene: Struct, out: Output, t: float, notice: int) -> Struct:
    result = out.results[scene.results]
    result.t, result.anchor, result.age, result.notice = t, scene.anchor, scene.age, notice
    scene.results += 1
    return result
