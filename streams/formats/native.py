"""Wayfield's own format: a frame or a whole track, in JSON or msgpack."""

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
from streams.messages import MAX_TRACK_POINTS, Message, WholeTrack

Epoch = Annotated[float, msgspec.Meta(gt=-1e10, lt=1e19)]
Time = TypeVar("Time")
Position = TypeVar("Position")


class _Object(msgspec.Struct, gc=False):
    x: Coordinate
    y: Coordinate
    track_id: Name = None
    object_class: Name = msgspec.field(name="class", default=None)


class _Point(msgspec.Struct, array_like=True, gc=False):
    t: Epoch | datetime
    x: Coordinate
    y: Coordinate


class _Body(msgspec.Struct, Generic[Item, Time, Position], gc=False):
    t: Epoch | datetime | list[Time]
    objects: list[Item] | None = None
    x: list[Position] | None = None
    y: list[Position] | None = None
    track_id: Name = None
    object_class: Name = msgspec.field(name="class", default=None)
    camera: Name = None
    width: Size = None
    height: Size = None


_from_json = msgspec.json.Decoder(_Body[_Object, Epoch, Coordinate]).decode
_from_msgpack = msgspec.msgpack.Decoder(_Body[_Object, Epoch, Coordinate]).decode


def decode(data: bytes) -> list[Message]:
    try:
        body, checked = (_from_msgpack if data[0] in MSGPACK_MAPS else _from_json)(data), True
    except ValueError:
        body, checked = msgspec.convert(parse_loosely(data), _Body[Any, Any, Any]), False
    message: Message
    if body.objects is None:
        message = _whole_track(body, checked)
    elif isinstance(body.t, list):
        raise ValueError("a frame's `t` must be one time")
    else:
        message = frame_of(body.t, body.objects, _Object, _sighting)
    message.camera = None if body.camera is None else str(body.camera)
    message.width, message.height = body.width or 0.0, body.height or 0.0
    return [message]


def _sighting(seen: _Object) -> Sighting:
    return text(seen.track_id), text(seen.object_class), seen.x, seen.y


def _whole_track(body: _Body, checked: bool) -> WholeTrack:
    if not isinstance(body.t, list) or body.x is None or body.y is None:
        raise ValueError("a frame needs `objects`, and a whole track needs lists `t`, `x` and `y`")
    if not len(body.t) == len(body.x) == len(body.y) > 0:
        raise ValueError(
            f"`t`, `x` and `y` need one length above 0, but have {len(body.t)}, {len(body.x)} and {len(body.y)}"
        )
    if body.track_id is None:
        raise ValueError("a whole track needs a `track_id`")
    require_at_most(body.t, MAX_TRACK_POINTS, "points")
    track = WholeTrack(text(body.track_id), text(body.object_class), body.t, body.x, body.y)
    if not checked:
        points, track.fault = usable(list(zip(body.t, body.x, body.y, strict=True)), _Point, lambda p: p, "point")
        if not points:
            raise ValueError(track.fault)
        track.t, track.zoneless = [seconds(point.t) for point in points], is_zoneless(points[0].t)
        track.x, track.y = [point.x for point in points], [point.y for point in points]
    return track
