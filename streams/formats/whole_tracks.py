"""Packing a whole track's points, in time order."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from clustering.jit import kernel
from streams.pipeline.order.clock import in_seconds


def columns_of(t: Sequence[float], *others: Sequence[float]) -> list[memoryview]:
    """`others` are x and y, and then the boxes' widths and heights if there are any."""
    pack = struct.Struct(f"{len(t)}d").pack
    times = pack(*t)
    if not _is_in_order(times):
        points = sorted(zip(t, *others, strict=True), key=lambda point: in_seconds(float(point[0])))
        return [_as_floats(pack(*column)) for column in zip(*points, strict=True)]
    columns = [_as_floats(times)]
    for column in others:
        columns.append(_as_floats(pack(*column)))
    return columns


@kernel
def _is_in_order(times: bytes) -> bool:
    """A kernel, because every time of every track is tested, and each may have its own unit."""
    latest = -np.inf
    for t in np.frombuffer(times):
        earlier, latest = latest, in_seconds(t)
        if latest < earlier:
            return False
    return True


def _as_floats(packed: bytes) -> "memoryview[Any]":
    return memoryview(packed).cast("d")
