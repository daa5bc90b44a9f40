"""What is usual on each patch of ground: who comes, which way and at what hours, how fast, and how long they stay."""

import math

import numpy as np

from clustering.arrays import Array, Record
from clustering.geometry.lines import angle_of, norm
from clustering.jit import kernel
from clustering.rhythm.state import CURRENT, GRID, HEADINGS
from clustering.state.tables import f8, i8, record_type

# Tuned on simulated weeks of real tracks. Lengths are shares of the scene.
CELL_WIDTH = 0.045
STRIDE_LENGTH = 0.035
ONE_WAY_RATIO = 100.0
HOURLY_TRACKS = 20.0  # that each way would have had in an hour, for its absence then to count
STANDING_SECONDS = 8.0  # for one stride
PACED_TRACKS = 5.0  # that a cell needs for its speed to be known

MAX_STRIDES = 400  # Chosen: fourteen times across the scene

STRIDE = record_type(
    cell=i8(),
    heading=i8(),
    x=f8(),
    y=f8(),
    start=f8(),
    end=f8(),
    length=f8(),  # 0 for the last, which is the time since the object last got anywhere
    evidence=f8(),  # for each test to use in its turn
)


@kernel
def cell_at(header: Record, x: float, y: float) -> int:
    width = CELL_WIDTH * header.scene_size
    return int((y - header.origin_y) // width % GRID) * GRID + int((x - header.origin_x) // width % GRID)


@kernel
def beside(cell: int, k: int) -> int:
    """Number k of the nine cells that are centred on one."""
    return (cell // GRID + k // 3 - 1) % GRID * GRID + (cell + k % 3 - 1) % GRID


@kernel
def strides_of(header: Record, t: Array, x: Array, y: Array, strides: Array) -> Array:
    """Cuts a track each time that it has got a stride further, so jitter adds none. `strides` is room for them."""
    count, last, least = 0, 0, (STRIDE_LENGTH * header.scene_size) ** 2
    for i in range(1, len(t)):
        dx, dy = x[i] - x[last], y[i] - y[last]
        if dx * dx + dy * dy >= least:
            length = norm(dx, dy) / header.scene_size
            parts = min(math.ceil(min(length, 2.0) / CELL_WIDTH), MAX_STRIDES - 1 - count)
            heading, seconds = round(angle_of(dx, dy) * HEADINGS / (2 * math.pi)) % HEADINGS, t[i] - t[last]
            for part in range(parts):
                stride, share = strides[count], (part + 0.5) / parts
                stride.x, stride.y, stride.heading = x[last] + share * dx, y[last] + share * dy, heading
                stride.start, stride.end = t[last] + seconds * part / parts, t[last] + seconds * (part + 1) / parts
                stride.cell, stride.length, count = cell_at(header, stride.x, stride.y), length / parts, count + 1
            last = i
    rest = strides[count]
    rest.x, rest.y, rest.start, rest.end, rest.length = x[-1], y[-1], t[last], t[-1], 0.0
    rest.cell = cell_at(header, x[-1], y[-1])
    return strides[: count + 1]


@kernel
def longest_stretch(strides: Array) -> tuple[float, int, int]:
    """The run of strides whose lengths, times their `evidence`, add up to most: that sum, its first and its last."""
    best, first, last, total, start = 0.0, 0, 0, 0.0, 0
    for i in range(len(strides) - 1):
        total += strides[i].evidence * strides[i].length
        if total <= 0:
            total, start = 0.0, i + 1
        elif total > best:
            best, first, last = total, start, i
    return best, first, last


@kernel
def mark_wrong_way(header: Record, cells: Array, strides: Array) -> None:
    """A way is wrong if next to nobody takes it, or nobody at this hour, while many take the opposite one."""
    for i in range(len(strides) - 1):
        cell, heading = cells[strides[i].cell], strides[i].heading
        same = opposite = 0.0
        same_hours = opposite_hours = 0
        for turn in range(-1, 2):
            ahead, back = (heading + turn) % HEADINGS, (heading + turn + HEADINGS // 2) % HEADINGS
            same, opposite = same + cell.headings[ahead], opposite + cell.headings[back]
            same_hours |= cell.hours[0, ahead] | cell.hours[1, ahead]
            opposite_hours |= cell.hours[0, back] | cell.hours[1, back]
        always = opposite >= ONE_WAY_RATIO * (same + 0.5)
        turns_round = not same_hours & header.near_hours and opposite_hours & header.hour_bit
        by_hour = turns_round and min(same, opposite) * header.hour_share >= HOURLY_TRACKS
        strides[i].evidence = 1.0 if always or by_hour else -1.0 if same >= 2 + opposite / 10 else 0.0


@kernel
def mark_new_ground(cells: Array, strides: Array, class_bits: int) -> None:
    """Ground is new if none of these classes has been on it or beside it."""
    for i in range(len(strides) - 1):
        strides[i].evidence = 1.0
        for k in range(9):
            classes = cells[beside(strides[i].cell, (k + 4) % 9)].classes  # its own first
            if (classes[0] | classes[1]) & class_bits:
                strides[i].evidence = -1.0
                break


@kernel
def pace_of(cells: Array, strides: Array) -> tuple[float, float]:
    """Its speed over what is usual on its way, and the length over which that is known. Stops are left out."""
    length = seconds = usual_seconds = 0.0
    for i in range(len(strides) - 1):
        stride, cell = strides[i], cells[strides[i].cell]
        if cell.moves >= PACED_TRACKS and stride.end - stride.start < STANDING_SECONDS:
            length, seconds = length + stride.length, seconds + stride.end - stride.start
            usual_seconds += stride.length / math.exp(cell.log_speeds / cell.moves)
    return usual_seconds / max(seconds, 1e-3), length


@kernel
def learn_way(header: Record, cells: Array, strides: Array, class_bit: int, with_speeds: bool) -> None:
    for i in range(len(strides) - 1):
        stride, cell = strides[i], cells[strides[i].cell]
        weight, seconds = stride.length / CELL_WIDTH, stride.end - stride.start
        cell.headings[stride.heading] += weight
        cell.hours[0, stride.heading] |= header.hour_bit
        cell.classes[0] |= class_bit
        if with_speeds and 0 < seconds < STANDING_SECONDS:
            cell.moves += weight
            cell.log_speeds += weight * math.log(stride.length / seconds)


@kernel
def learn_stay(cells: Array, cell: int, seconds: float) -> None:
    """It holds for the cells round it too."""
    for k in range(9):
        stays = cells[beside(cell, k)].stays
        stays[CURRENT] = max(stays[CURRENT], seconds)


def fade_ground(cells: Array, factor: float) -> None:
    for name in ("headings", "moves", "log_speeds"):
        cells[name] *= factor
    cells["headings"][cells["headings"] < 0.05] = 0  # which keeps stored state small
    cells["standing"] = cells["standing_at"] = 0
    for name in ("stays", "crowds"):
        cells[name] *= np.float32(math.sqrt(factor))
