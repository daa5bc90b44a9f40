"""The reorder buffer.

`rows[head:tail]` wait in time order. The `held` rows after them have a time that is still in doubt.
"""

import numpy as np

from clustering.jit import allocating_kernel, kernel
from streams.assembly.rows import NO_NAME, NOTICE, Struct, layout, notice_is_due

MAX_WAITING = 50_000  # rows; a camera whose clock is stuck would otherwise fill the memory
REMEMBERED_MESSAGES = 1024

CLOCK = layout(
    "window newest newest_record_time released anchor untracked_since width height held_time held_record_time "
    "held_since landmark_time replay_from configured_width configured_height overflow overflow_x overflow_y",
    "newest_partition held held_times head tail emitted remembered landmarked paused",
    ("fingerprints", "<i8", REMEMBERED_MESSAGES),
    ("landmarks", "<i8", REMEMBERED_MESSAGES),
)


@kernel
def put(row: Struct, kind: int, t: float, x: float, y: float, name: int, label: int) -> None:
    row.kind, row.t, row.x, row.y, row.name, row.label = kind, t, x, y, name, label


@kernel
def emit(clock: Struct, out: np.ndarray, kind: int, t: float, x: float, name: int) -> None:
    put(out[clock.emitted], kind, t, x, 0.0, name, NO_NAME)
    clock.emitted += 1


@kernel
def notify(clock: Struct, tally: Struct, out: np.ndarray, notice: int, t: float) -> None:
    if notice_is_due(tally, notice, t):
        emit(clock, out, NOTICE, t, 0.0, notice)


@allocating_kernel
def accept(clock: Struct, rows: np.ndarray, count: int) -> None:
    """Sort the `count` rows after the tail into the queue. Rows with one time keep their order."""
    while count:
        first, t = clock.tail, rows[clock.tail].t
        run = 1
        while run < count and rows[first + run].t == t:
            run += 1
        place = first
        while place > clock.head and rows[place - 1].t > t:
            place -= 1
        if place < first:
            frame = rows[first : first + run].copy()
            for index in range(first - 1, place - 1, -1):
                rows[index + run] = rows[index]
            for index in range(run):
                rows[place + index] = frame[index]
        clock.newest = max(clock.newest, t)
        clock.tail += run
        count -= run


@kernel
def release(clock: Struct, rows: np.ndarray, out: np.ndarray, before: float) -> None:
    while clock.head < clock.tail:
        t = rows[clock.head].t
        if t >= before and t != clock.released and clock.tail - clock.head <= MAX_WAITING:
            return
        out[clock.emitted] = rows[clock.head]
        clock.released = t
        clock.emitted += 1
        clock.head += 1
