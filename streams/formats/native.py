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
from streams.formats.whole_tracks import Columns, columns_in_json, columns_of
from streams.messages import EARLIEST_TIME, LATEST_TIME, MAX_TRACK_POINTS, Frame, Message, WholeTrack

Epoch = Annotated[float, msgspec.Meta(gt=EARLIEST_TIME, lt=LATEST_TIME)]
Time = TypeVar("Time")
Position = TypeVar("Position")
Labelled = TypeVar("Labelled", Frame, WholeTrack)
_ABSENT = msgspec.Raw(b"null")


class _Object(msgspec.Struct, gc=False):
    x: Coordinate
    y: Coordinate
    track_id: Name = None
    object_class: Name = msgspec.field(name="class", default=None)


class _Point(msgspec.Struct, array_like=True, gc=False):
    t: Epoch | datetime
    x: Coordinate
    y: Coordinate


class _Labels(msgspec.Struct, kw_only=True, gc=False):
    track_id: Name = None
    object_class: Name = msgspec.field(name="class", default=None)
    camera: Name = None
    width: Size = None
    height: Size = None


class _Body(_Labels, Generic[Item, Time, Position], gc=False):
    t: Epoch | datetime | list[Time]
    objects: list[Item] | None = None
    x: list[Position] | None = None
    y: list[Position] | None = None


class _Outline(_Labels, gc=False):
    """A JSON message whose columns are not parsed yet."""

    t: msgspec.Raw
    objects: list[_Object] | None = None
    x: msgspec.Raw = _ABSENT
    y: msgspec.Raw = _ABSENT


_outline_of = msgspec.json.Decoder(_Outline).decode
_time_in = msgspec.json.Decoder(Epoch | datetime).decode
_from_json = msgspec.json.Decoder(_Body[_Object, Epoch, Coordinate]).decode
_from_msgpack = msgspec.msgpack.Decoder(_Body[_Object, Epoch, Coordinate]).decode


def decode(data: bytes) -> list[Message]:
    packed = data[0] in MSGPACK_MAPS
    if not packed:
        try:
            outline = _outline_of(data)
            if outline.objects is None and (columns := columns_in_json(outline.t, outline.x, outline.y)):
                return [_whole_track(outline, columns)]
            if outline.objects is not None and outline.x is outline.y is _ABSENT:
                return [_frame(outline, _time_in(outline.t), outline.objects)]
        except ValueError:
            pass  # the slower readings save what they can, or name the cause
    try:
        body, checked = (_from_msgpack if packed else _from_json)(data), True
    except ValueError:
        body, checked = msgspec.convert(parse_loosely(data), _Body[Any, Any, Any]), False
    if body.objects is None:
        return [_track_of_lists(body, checked)]
    if isinstance(body.t, list):
        raise ValueError("a frame's `t` must be one time")
    return [_frame(body, body.t, body.objects)]


def _frame(labels: _Labels, t: float | datetime, objects: list[Any]) -> Frame:
    return _labelled(frame_of(t, objects, _Object, _sighting), labels)


def _sighting(seen: _Object) -> Sighting:
    return text(seen.track_id), text(seen.object_class), seen.x, seen.y


def _whole_track(labels: _Labels, columns: Columns) -> WholeTrack:
    if labels.track_id is None:
        raise ValueError("a whole track needs a `track_id`")
    require_at_most(columns[0], MAX_TRACK_POINTS, "points")
    return _labelled(WholeTrack(text(labels.track_id), text(labels.object_class), *columns), labels)


def _track_of_lists(body: _Body, checked: bool) -> WholeTrack:
    if not isinstance(body.t, list) or body.x is None or body.y is None:
        raise ValueError("a frame needs `objects`, and a whole track needs lists `t`, `x` and `y`")
    if not len(body.t) == len(body.x) == len(body.y) > 0:
        raise ValueError(
            f"`t`, `x` and `y` need one length above 0, but have {len(body.t)}, {len(body.x)} and {len(body.y)}"
        )
    require_at_most(body.t, MAX_TRACK_POINTS, "points")
    if checked:
        return _whole_track(body, columns_of(body.t, body.x, body.y))
    points, fault = usable(list(zip(body.t, body.x, body.y, strict=True)), _Point, lambda p: p, "point")
    if not points:
        raise ValueError(fault)
    t, x, y = zip(*((seconds(point.t), point.x, point.y) for point in points), strict=True)
    track = _whole_track(body, columns_of(t, x, y))
    track.fault, track.zoneless = fault, is_zoneless(points[0].t)
    return track


def _labelled(message: Labelled, labels: _Labels) -> Labelled:
    message.camera = None if labels.camera is None else str(labels.camera)
    message.width, message.height = labels.width or 0.0, labels.height or 0.0
    return message
