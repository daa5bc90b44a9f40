"""Wayfield's own format: a frame or a whole track, in JSON or msgpack."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Generic, TypeVar

import msgspec

from streams.formats.parsing import (
    MSGPACK_MAPS,
    Coordinate,
    Item,
    Name,
    Sighting,
    Size,
    frame_of,
    is_zoneless,
    parse_loosely,
    require_at_most,
    seconds,
    text,
    usable,
)
from streams.formats.whole_tracks import columns_of
from streams.messages import EARLIEST_TIME, LATEST_TIME, MAX_COORDINATE, MAX_TRACK_POINTS, Frame, Message, WholeTrack

Epoch = Annotated[float, msgspec.Meta(gt=EARLIEST_TIME, lt=LATEST_TIME)]
Time = TypeVar("Time")
Position = TypeVar("Position")
Sizes = TypeVar("Sizes")


class _Object(msgspec.Struct, gc=False):
    x: Coordinate
    y: Coordinate
    track_id: Name = None
    object_class: Name = msgspec.field(name="class", default=None)
    box_width: float | None = None
    box_height: float | None = None


class _LooseObject(_Object, gc=False):
    """A bad size costs only the box."""

    box_width: Any = None
    box_height: Any = None


class _Point(msgspec.Struct, array_like=True, gc=False):
    t: Epoch | datetime
    x: Coordinate
    y: Coordinate
    box_width: float = 0.0
    box_height: float = 0.0


class _Body(msgspec.Struct, Generic[Item, Time, Position, Sizes], gc=False):
    t: Epoch | datetime | list[Time]
    objects: list[Item] | None = None
    x: list[Position] | None = None
    y: list[Position] | None = None
    track_id: Name = None
    object_class: Name = msgspec.field(name="class", default=None)
    camera: Name = None
    width: Size = None
    height: Size = None
    box_width: Sizes | None = None
    box_height: Sizes | None = None


_CheckedBody = _Body[_Object, Epoch, Coordinate, list[float | None]]
_from_json = msgspec.json.Decoder(_CheckedBody).decode
_from_msgpack = msgspec.msgpack.Decoder(_CheckedBody).decode


def decode(data: bytes) -> list[Message]:
    try:
        body, checked = (_from_msgpack if data[0] in MSGPACK_MAPS else _from_json)(data), True
    except ValueError:  # the slower reading saves what it can, or names the cause
        body, checked = msgspec.convert(parse_loosely(data), _Body[Any, Any, Any, Any]), False
    message = _whole_track(body, checked) if body.objects is None else _frame(body.t, body.objects, checked)
    message.camera = None if body.camera is None else str(body.camera)
    message.width, message.height = body.width or 0.0, body.height or 0.0
    return [message]


def _frame(t: float | datetime | list[Any], objects: list[Any], checked: bool) -> Frame:
    if isinstance(t, list):
        raise ValueError("a frame's `t` must be one time")
    frame = frame_of(t, objects, _Object if checked else _LooseObject, _sighting)
    widths, heights = frame.box_widths, frame.box_heights
    frame.box_widths, frame.box_heights = (_numbers(widths), _numbers(heights)) if any(widths) else ((), ())
    return frame


def _sighting(seen: Any) -> Sighting:
    return text(seen.track_id), text(seen.object_class), seen.x, seen.y, seen.box_width, seen.box_height


def _numbers(sizes: Sequence[Any]) -> list[float]:
    """With 0 for each that a float cannot hold."""
    return [size if type(size) is float or (type(size) is int and 0 < size < MAX_COORDINATE) else 0.0 for size in sizes]


def _track_sizes(widths: Any, heights: Any, points: int) -> tuple[list[float], ...]:
    """Nothing, unless both are lists with an entry for each point."""
    if isinstance(widths, list) and isinstance(heights, list) and len(widths) == len(heights) == points:
        return _numbers(widths), _numbers(heights)
    return ()


def _whole_track(body: _Body, checked: bool) -> WholeTrack:
    """Unless the points were `checked` as they were parsed, each is checked here, and a bad one is left out."""
    if not isinstance(body.t, list) or body.x is None or body.y is None:
        raise ValueError("a frame needs `objects`, and a whole track needs lists `t`, `x` and `y`")
    if not len(body.t) == len(body.x) == len(body.y) > 0:
        raise ValueError(
            f"`t`, `x` and `y` need one length above 0, but have {len(body.t)}, {len(body.x)} and {len(body.y)}"
        )
    require_at_most(body.t, MAX_TRACK_POINTS, "points")
    sizes = _track_sizes(body.box_width, body.box_height, len(body.t))
    if checked:
        columns, fault, zoneless = columns_of(body.t, body.x, body.y, *sizes), "", False
    else:
        points, fault = usable(list(zip(body.t, body.x, body.y, *sizes, strict=True)), _Point, lambda p: p, "point")
        if not points:
            raise ValueError(fault)
        rows = ((seconds(point.t), point.x, point.y, point.box_width, point.box_height) for point in points)
        columns = columns_of(*zip(*rows, strict=True))
        zoneless = is_zoneless(points[0].t)
    if body.track_id is None:
        raise ValueError("a whole track needs a `track_id`")
    return WholeTrack(text(body.track_id), text(body.object_class), *columns, fault=fault, zoneless=zoneless)
