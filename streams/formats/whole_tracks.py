"""Packing a whole track's points, in time order."""

import struct
from collections.abc import Sequence
from typing import Any

import msgspec
import simdjson

from streams.assembly.clock import in_seconds
from streams.assembly.plain_tracks import is_in_order, is_plain

Columns = tuple[memoryview, memoryview, memoryview]  # t, x and y

_parser: Any = simdjson.Parser()


def columns_of(t: Sequence[float], x: Sequence[float], y: Sequence[float]) -> Columns:
    pack = struct.Struct(f"{len(t)}d").pack
    times = pack(*t)
    if not is_in_order(times):
        t, x, y = zip(*sorted(zip(t, x, y, strict=True), key=lambda point: in_seconds(float(point[0]))), strict=True)
        times = pack(*t)
    return _split(times + pack(*x) + pack(*y))


def columns_in_json(t: msgspec.Raw, x: msgspec.Raw, y: msgspec.Raw) -> Columns | None:
    """Makes no Python floats, which would cost more than the parsing. None if anything needs a closer look."""
    try:
        text = b"[%b,%b,%b]" % (t, x, y)
        lists = _parser.parse(text)
        count, numbers = len(lists[0]), bytes(lists.as_buffer(of_type="d"))  # which flattens lists within them
        if len(lists[1]) == len(lists[2]) == count > 0 and is_plain(text, numbers):
            return _split(numbers)
    except (ValueError, TypeError, RuntimeError):
        pass
    return None


def _split(numbers: bytes) -> Columns:
    view: Any = memoryview(numbers).cast("d")
    count = len(view) // 3
    return view[:count], view[count : 2 * count], view[2 * count :]
