"""Follows a camera's clock: which frames are on time, which are late, and when the clock itself has stepped.

A frame far from the clock is held. The frames after it show whether it was a lone outlier, the start of a
replay or the new time.
"""

import numpy as np

from clustering.jit import kernel
from streams.assembly.queue import MAX_WAITING, accept, emit, notify, release
from streams.assembly.replays import LANDMARK_GAP, is_replayed, remember
from streams.assembly.rows import (
    AHEAD_NOTICE,
    ANCHOR,
    CLOCK_STEP,
    OUTLIER_NOTICE,
    SIGHTING,
    STEP_NOTICE,
    UNKEYED_NOTICE,
    Struct,
)

YEAR_2000, YEAR_2100 = 946_684_800.0, 4_102_444_800.0
MAX_SECONDS = 1e12

FAR = 30.0  # seconds from the clock at which a frame is in doubt
STEP = 600.0  # a forward gap that Kafka's record time falls short of by this much is a step, not silence
AHEAD = 1500.0  # just under the least difference between time zones
FRAMES_TO_STEP_BACK = 3


@kernel
def in_seconds(t: float) -> float:
    """Only one of seconds, ms, µs and ns puts an epoch time in this century. Anything else is relative seconds."""
    if t >= YEAR_2000 * 1e3:
        for unit in (1e3, 1e6, 1e9):
            if YEAR_2000 * unit <= t < YEAR_2100 * unit:
                return t / unit
    return t


@kernel
def anchor(clock: Struct, tally: Struct, out: np.ndarray, t: float, record_time: float, again: bool) -> None:
    """Tie relative time to Kafka's record time, once, so that intervals are kept."""
    relative = not YEAR_2000 <= t < YEAR_2100
    if not relative and t - record_time > AHEAD and record_time > 0:
        notify(clock, tally, out, AHEAD_NOTICE, t)
    if again or relative == (clock.anchor == 0):
        offset = record_time - t if relative and record_time > 0 else 0.0
        if offset != clock.anchor:
            clock.anchor = offset
            emit(clock, out, ANCHOR, t, offset, 0)


@kernel
def held_is_step(clock: Struct) -> bool:
    gap = clock.held_time - clock.newest
    return gap < 0 or gap - (clock.held_record_time - clock.newest_record_time) > STEP


@kernel
def has_stepped_back(clock: Struct) -> bool:
    """Enough old frames are held for a step back, unless they turn out to be a replay."""
    enough = clock.held_times >= FRAMES_TO_STEP_BACK and clock.held_time - clock.held_since >= clock.window
    return clock.held > 0 and clock.held_time < clock.newest and enough


@kernel
def trust_held(clock: Struct, tally: Struct, rows: np.ndarray, out: np.ndarray) -> None:
    if held_is_step(clock):
        release(clock, rows, out, np.inf)
        emit(clock, out, CLOCK_STEP, clock.newest, 0.0, 0)
        anchor(clock, tally, out, clock.held_time, clock.held_record_time, True)
        notify(clock, tally, out, STEP_NOTICE, clock.held_time)
        clock.newest = clock.released = clock.landmark_time = -np.inf
        clock.untracked_since = clock.replay_from = np.inf
    accept(clock, rows, clock.held)
    clock.held, clock.newest_record_time = 0, clock.held_record_time
    release(clock, rows, out, clock.newest - clock.window)


@kernel
def drop_held(clock: Struct, tally: Struct, rows: np.ndarray, out: np.ndarray, following: int) -> None:
    """The `following` rows move up into their place."""
    tally.clock_outlier += _sightings(rows, clock.tail, clock.held)
    notify(clock, tally, out, OUTLIER_NOTICE, clock.newest)
    for index in range(clock.tail, clock.tail + following):
        rows[index] = rows[index + clock.held]
    clock.held = 0


@kernel
def place_frame(
    clock: Struct, tally: Struct, rows: np.ndarray, out: np.ndarray, count: int, mark: int, header: Struct
) -> None:
    """Queue, hold or discard the frame whose `count` rows were written after the held ones."""
    t, sighted = rows[clock.tail + clock.held].t, rows[clock.tail + clock.held].kind == SIGHTING
    if sighted and t <= clock.released and is_replayed(clock, mark, t):
        tally.duplicate += _sightings(rows, clock.tail + clock.held, count)
        if clock.held and clock.held_time < clock.newest and clock.held_time <= t:
            tally.duplicate += _sightings(rows, clock.tail, clock.held)  # they led up to this one
            clock.held = 0
        return
    if has_stepped_back(clock):
        # A replay would meet a landmark within LANDMARK_GAP.
        undecided = not sighted or t - clock.held_since < LANDMARK_GAP
        if undecided and clock.held_time - FAR <= t <= clock.released and clock.held <= MAX_WAITING:
            clock.held_time, clock.held_record_time = t, header["record_time"]
            clock.held += count
            return
        trust_held(clock, tally, rows, out)
    if clock.held and clock.held_time > clock.newest and t != clock.held_time and t >= clock.held_time - FAR:
        trust_held(clock, tally, rows, out)
    behind = t < clock.newest - FAR
    if (behind or t <= clock.released) and _discard_old(clock, tally, rows, out, count, header):
        return
    in_doubt = behind or (t > clock.newest + FAR and clock.newest > -np.inf)
    if clock.held:
        like_held = t == clock.held_time or (
            behind and clock.held_time < clock.newest and abs(t - clock.held_time) < STEP
        )
        if not like_held or clock.held > MAX_WAITING:
            drop_held(clock, tally, rows, out, count)
    if in_doubt:
        clock.held_times = clock.held_times + (t != clock.held_time) if clock.held else 1
        clock.held_since = min(clock.held_since if clock.held else np.inf, t if sighted else np.inf)
        clock.held_time, clock.held_record_time = t, header["record_time"]
        clock.held += count
    if sighted and not behind:
        remember(clock, mark, t)
    if in_doubt:
        return
    if t > clock.newest:
        clock.newest_record_time, clock.newest_partition = header["record_time"], header["partition"]
        anchor(clock, tally, out, t, header["record_time"], False)
    accept(clock, rows, count)
    release(clock, rows, out, clock.newest - clock.window)


@kernel
def _discard_old(clock: Struct, tally: Struct, rows: np.ndarray, out: np.ndarray, count: int, header: Struct) -> bool:
    """False if the frame may be the first of a clock that has stepped back."""
    first = clock.tail + clock.held
    overtaken = header["partition"] != clock.newest_partition and header["record_time"] <= clock.newest_record_time
    if overtaken:
        notify(clock, tally, out, UNKEYED_NOTICE, clock.newest)
    elif rows[first].t < clock.newest - FAR:
        return False
    tally.late += _sightings(rows, first, count)
    return True


@kernel
def _sightings(rows: np.ndarray, first: int, count: int) -> int:
    total = 0
    for index in range(first, first + count):
        total += rows[index].kind == SIGHTING
    return total
