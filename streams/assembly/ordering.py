"""The first stage: from batches to one stream of usable rows in time order."""

import numpy as np

from clustering.jit import allocating_kernel, kernel
from streams.assembly.clock import (
    FAR,
    MAX_SECONDS,
    anchor,
    drop_held,
    has_stepped_back,
    held_is_step,
    in_seconds,
    place_frame,
    trust_held,
)
from streams.assembly.framing import is_out_of_frame, scales
from streams.assembly.queue import emit, notify, put, release
from streams.assembly.replays import fingerprint, is_replayed, remember
from streams.assembly.rows import (
    EMPTY,
    END,
    FIRST_POINT,
    NEXT_POINT,
    NO_NAME,
    OUTLIER_NOTICE,
    ROW,
    SIGHTING,
    SILENCE,
    UNTRACKED_NOTICE,
    ZONE_NOTICE,
    Struct,
)
from streams.messages import MAX_COORDINATE
from streams.records import HEADER, NO_SOURCE, TRACK_END, WHOLE_TRACK

UNTRACKED_FOR = 60.0
TRUST_STEP_AFTER = 60.0  # seconds of silence in which nothing has contradicted a forward step
LONE_GAP = 30 * 86_400.0  # with no later frame to judge by, a point this far from all others is an outlier
CONTROL_ROWS = 10  # the most that one frame adds to the stream besides its own rows

# A batch's name arrives as one integer: a hash of its text above, its number in the camera's table below.
HASH_SHIFT = 31
NUMBER_MASK = 2**HASH_SHIFT - 1


@allocating_kernel
def order_batch(
    clocks: np.ndarray,
    tallies: np.ndarray,
    waiting: np.ndarray,
    marks: np.ndarray,
    names: np.ndarray,
    columns: tuple[bytes, bytes, bytes, bytes, bytes, bytes],
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the rows that are ready, and those that still wait. `marks` has each source's offset and record time."""
    clock, tally = clocks[0], tallies[0]
    headers = np.frombuffer(columns[0], HEADER)
    t, x, y = np.frombuffer(columns[1]), np.frombuffer(columns[2]), np.frombuffer(columns[3])
    ids, classes = np.frombuffer(columns[4], np.int32), np.frombuffer(columns[5], np.int32)
    rows, out = _open(clock, waiting, len(t) + len(headers))
    stop, repeat = 0, False
    for header in headers:
        start, stop = stop, stop + header["rows"]
        if header["part"] == 0:
            repeat = _is_repeat(header, marks)
            tally.repeats += repeat
            tally.messages += not repeat
        if repeat:
            continue
        x_scale, y_scale = scales(clock, header)
        framed = clock.width > 0
        whole, kind = header["kind"] == WHOLE_TRACK, END if header["kind"] == TRACK_END else SIGHTING
        while True:  # once for a whole track, else once for each frame
            first, frame_start, untracked = clock.tail + clock.held, start, 0
            frame_time = t[start] if start < stop else header["t"]
            count = 0
            while start < stop and (whole or start == frame_start or t[start] == frame_time):
                row, name = rows[first + count], names[ids[start]] & NUMBER_MASK
                label = names[classes[start]] & NUMBER_MASK
                put(row, kind, in_seconds(t[start]), x[start] * x_scale, y[start] * y_scale, name, label)
                if name == NO_NAME:
                    untracked += kind == SIGHTING
                elif not (abs(row.t) < MAX_SECONDS and abs(row.x) < MAX_COORDINATE and abs(row.y) < MAX_COORDINATE):
                    tally.invalid += kind == SIGHTING
                elif framed and kind == SIGHTING and is_out_of_frame(clock, tally, out, header, row):
                    tally.out_of_frame += 1
                else:
                    count += 1
                tally.sightings += kind == SIGHTING
                start += 1
            tally.untracked += untracked
            if header["zoneless"] and count:
                notify(clock, tally, out, ZONE_NOTICE, rows[first].t)
            name_hash = names[ids[frame_start]] >> HASH_SHIFT if count else 0
            if whole:
                _pass_track(clock, tally, rows[first : first + count], out, name_hash, header["record_time"])
            elif abs(in_seconds(frame_time)) < MAX_SECONDS:
                _watch_untracked(clock, tally, out, in_seconds(frame_time), count, untracked)
                if not count:
                    put(rows[first], EMPTY, in_seconds(frame_time), 0.0, 0.0, NO_NAME, NO_NAME)
                    count = 1
                place_frame(clock, tally, rows, out, count, fingerprint(rows[first : first + count], name_hash), header)
            if start == stop:
                break
    return _close(clock, rows, out)


@allocating_kernel
def order_silence(
    clocks: np.ndarray, tallies: np.ndarray, waiting: np.ndarray, quiet: float
) -> tuple[np.ndarray, np.ndarray]:
    """As `order_batch`, once nothing has come for `quiet` seconds. Infinity is the end of the input."""
    clock, tally = clocks[0], tallies[0]
    rows, out = _open(clock, waiting, 1)
    if silence_trusts_held(clocks, quiet):
        trust_held(clock, tally, rows, out)
    elif clock.held and quiet == np.inf:
        drop_held(clock, tally, rows, out, 0)
    release(clock, rows, out, np.inf)
    if clock.newest > -np.inf:
        emit(clock, out, SILENCE, clock.newest + quiet - clock.window, 0.0, 0)
    return _close(clock, rows, out)


@kernel
def silence_trusts_held(clocks: np.ndarray, quiet: float) -> bool:
    clock = clocks[0]
    if has_stepped_back(clock):
        return True
    if not clock.held or not 0 < clock.held_time - clock.newest < LONE_GAP:
        return False
    return quiet >= TRUST_STEP_AFTER or not held_is_step(clock)


@allocating_kernel
def _open(clock: Struct, waiting: np.ndarray, more: int) -> tuple[np.ndarray, np.ndarray]:
    rows = np.empty(len(waiting) + more, ROW)
    for index in range(len(waiting)):
        rows[index] = waiting[index]
    clock.tail = len(waiting) - clock.held
    return rows, np.empty(len(rows) + CONTROL_ROWS * more, ROW)


@allocating_kernel
def _close(clock: Struct, rows: np.ndarray, out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ready, waiting = out[: clock.emitted], rows[clock.head : clock.tail + clock.held].copy()
    clock.head = clock.tail = clock.emitted = 0
    return ready, waiting


@kernel
def _is_repeat(header: Struct, marks: np.ndarray) -> bool:
    """Re-keying may write a source message twice. A low offset with a new record time is a topic made anew."""
    source = header["source"]
    if source == NO_SOURCE:
        return False
    if header["offset"] <= marks[source, 0] and not header["record_time"] > marks[source, 1]:
        return True
    marks[source, 0], marks[source, 1] = header["offset"], max(marks[source, 1], header["record_time"])
    return False


@kernel
def _watch_untracked(clock: Struct, tally: Struct, out: np.ndarray, t: float, tracked: int, untracked: int) -> None:
    if tracked:
        clock.untracked_since = np.inf
    elif untracked and abs(t - clock.newest) <= FAR:
        clock.untracked_since = min(clock.untracked_since, t)
        if t - clock.untracked_since >= UNTRACKED_FOR:
            notify(clock, tally, out, UNTRACKED_NOTICE, t)


@kernel
def _pass_track(
    clock: Struct, tally: Struct, points: np.ndarray, out: np.ndarray, name_hash: int, record_time: float
) -> None:
    """A whole track is over when it arrives, so it waits for nothing and leaves the frames' clock alone."""
    if not len(points):
        return
    mark = fingerprint(points, name_hash)
    if is_replayed(clock, mark, points[-1].t):
        tally.duplicate += len(points)
        return
    remember(clock, mark, points[-1].t)
    first, stop = 0, len(points)
    if stop > 2:
        first += points[1].t - points[0].t > LONE_GAP
        stop -= points[-1].t - points[-2].t > LONE_GAP
    t = points[stop - 1].t
    anchor(clock, tally, out, t, record_time, abs(t + clock.anchor - record_time) > FAR)
    if stop - first < len(points):
        tally.clock_outlier += len(points) - (stop - first)
        notify(clock, tally, out, OUTLIER_NOTICE, t)
    for index in range(first, stop):
        out[clock.emitted] = points[index]
        out[clock.emitted].kind = FIRST_POINT if index == first else NEXT_POINT
        clock.emitted += 1
