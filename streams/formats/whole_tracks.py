"""Packing a whole track's points, in time order."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from clustering.jit import kernel
from streams.pipeline.order.clock import in_seconds

Columns = tuple[memoryview, memoryview, memoryview]  # t, x and y


def columns_of(t: Sequence[float], x: Sequence[float], y: Sequence[float]) -> Columns:
    pack = struct.Struct(f"{len(t)}d").pack
    times = pack(*t)
    if not _is_in_order(times):
        t, x, y = zip(*sorted(zip(t, x, y, strict=True), key=lambda point: in_seconds(float(point[0]))), strict=True)
        times = pack(*t)
    return _as_floats(times), _as_floats(pack(*x)), _as_floats(pack(*y))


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
