"""Wayfield's own format: a frame or a whole track, in JSON or msgpack."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec

from streams.messages import (
    MAX_COORDINATE,
    MAX_FRAME_OBJECTS,
    MAX_NAME_LENGTH,
    MAX_TRACK_POINTS,
    Frame,
    Message,
    UnreadableMessage,
    WholeTrack,
)

Name = Annotated[str, msgspec.Meta(max_length=MAX_NAME_LENGTH)] | int | None
Coordinate = Annotated[float, msgspec.Meta(gt=-MAX_COORDINATE, lt=MAX_COORDINATE)]
Time = Annotated[float, msgspec.Meta(gt=-1e10, lt=1e19)]
Size = Annotated[float, msgspec.Meta(ge=0, lt=MAX_COORDINATE)] | None


class _Object(msgspec.Struct, gc=False):
    x: Coordinate
    y: Coordinate
    track_id: Name = None
    object_class: Name = msgspec.field(name="class", default=None)


class _Body(msgspec.Struct, gc=False):
    t: Time | list[Time]
    objects: list[_Object] | None = None
    x: list[Coordinate] | None = None
    y: list[Coordinate] | None = None
    track_id: Name = None
    object_class: Name = msgspec.field(name="class", default=None)
    camera: Name = None
    width: Size = None
    height: Size = None


_from_json = msgspec.json.Decoder(_Body).decode
_from_msgpack = msgspec.msgpack.Decoder(_Body).decode
_MSGPACK_MAPS = frozenset([*range(0x80, 0x90), 0xDE, 0xDF])


def decode(data: bytes) -> list[Message]:
    packed = data[0] in _MSGPACK_MAPS
    try:
        body, fault = (_from_msgpack if packed else _from_json)(data), ""
    except (ValueError, RecursionError):
        body, fault = _salvage(data, packed)
    message = _whole_track(body) if body.objects is None else _frame(body.t, body.objects)
    message.camera = _text(body.camera) or None
    message.width, message.height, message.fault = body.width or 0.0, body.height or 0.0, fault
    return [message]


def _frame(t: float | list[float], objects: list[_Object]) -> Frame:
    if isinstance(t, list):
        raise UnreadableMessage("invalid", "a frame's `t` must be one number")
    _require_at_most(objects, MAX_FRAME_OBJECTS, "objects")
    return Frame(
        t,
        [name if type(name := seen.track_id) is str else _text(name) for seen in objects],
        [name if type(name := seen.object_class) is str else _text(name) for seen in objects],
        [seen.x for seen in objects],
        [seen.y for seen in objects],
    )


def _whole_track(body: _Body) -> WholeTrack:
    if not isinstance(body.t, list) or body.x is None or body.y is None:
        raise UnreadableMessage("invalid", "a frame needs `objects`, and a whole track needs lists `t`, `x` and `y`")
    if not len(body.t) == len(body.x) == len(body.y) > 0:
        lengths = f"{len(body.t)}, {len(body.x)} and {len(body.y)}"
        raise UnreadableMessage(
            "invalid", f"`t`, `x` and `y` need one length above 0, but have {lengths} usable values"
        )
    if body.track_id is None:
        raise UnreadableMessage("invalid", "a whole track needs a `track_id`")
    _require_at_most(body.t, MAX_TRACK_POINTS, "points")
    return WholeTrack(_text(body.track_id), _text(body.object_class), body.t, body.x, body.y)


def _text(name: str | int | None) -> str:
    text = "" if name is None else str(name)
    if len(text) > MAX_NAME_LENGTH:
        raise UnreadableMessage("invalid", f"an id or name is longer than {MAX_NAME_LENGTH} characters")
    return text


def _require_at_most(items: Sequence[object], limit: int, what: str) -> None:
    if len(items) > limit:
        raise UnreadableMessage("too_large", f"the message has {len(items):,} {what}; the limit is {limit:,}")


def _salvage(data: bytes, packed: bool) -> tuple[_Body, str]:
    """The slow way, which leaves out bad objects and points, and names the first of them."""
    try:
        # Unlike msgspec, json reads the NaN and Infinity that Python trackers write.
        loose = msgspec.msgpack.decode(data) if packed else json.loads(data)
    except (ValueError, TypeError, RecursionError) as error:
        raise UnreadableMessage("malformed", f"not {'msgpack' if packed else 'JSON'}: {error}") from None
    faults: list[str] = []
    if isinstance(loose, dict):
        if isinstance(objects := loose.get("objects"), list):
            _require_at_most(objects, MAX_FRAME_OBJECTS, "objects")
            loose["objects"] = [seen for n, seen in enumerate(objects) if _fits(seen, _Object, f"object {n}", faults)]
        elif all(isinstance(loose.get(key), list) for key in "txy") and len({len(loose[key]) for key in "txy"}) == 1:
            _require_at_most(loose["t"], MAX_TRACK_POINTS, "points")
            points = enumerate(zip(loose["t"], loose["x"], loose["y"], strict=True))
            kept = [point for n, point in points if _fits(point, _Point, f"point {n}", faults)]
            loose |= {key: [point[axis] for point in kept] for axis, key in enumerate("txy")}
    try:
        body = _convert(loose, _Body)
    except ValueError as error:
        raise UnreadableMessage("invalid", str(error)) from None
    return body, f"{len(faults)} left out; {faults[0]}" if faults else ""


_Point = tuple[Time, Coordinate, Coordinate]


def _convert(value: object, shape: Any) -> Any:
    converted = msgspec.convert(value, shape)
    msgspec.json.encode(converted)  # refuses half a surrogate pair, which json lets through
    return converted


def _fits(value: object, shape: Any, place: str, faults: list[str]) -> bool:
    try:
        _convert(value, shape)
    except ValueError as error:
        faults.append(f"{place}: {error}")
        return False
    return True
