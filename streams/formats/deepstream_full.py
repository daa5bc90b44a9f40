"""NVIDIA DeepStream's full schema: one object in each message."""

from datetime import datetime
from typing import Any

import msgspec

from streams.formats.parsing import Name, ground, is_zoneless, parser, seconds, text
from streams.messages import Frame, Message

# The class is the name of a key in `object`.
_USUAL_CLASSES = ("vehicle", "person", "face", "product")
_NOT_CLASSES = {"bbox", "location", "coordinate", "pose", "signature", "maskoutline", "embedding", "SV3DT"}


class _Box(msgspec.Struct, gc=False):
    topleftx: float
    toplefty: float
    bottomrightx: float
    bottomrighty: float


class _Object(msgspec.Struct, gc=False):
    bbox: _Box
    id: Name = None


class _Sensor(msgspec.Struct, gc=False):
    id: Name = None


class _Body(msgspec.Struct):
    time: datetime = msgspec.field(name="@timestamp")
    object: dict[str, Any]
    sensor: _Sensor | None = None


_parse = parser(_Body)


def decode(data: bytes) -> list[Message]:
    body = _parse(data)
    seen = msgspec.convert(body.object, _Object)
    x, y, width, height = ground(*msgspec.structs.astuple(seen.bbox))
    frame = Frame(seconds(body.time), [text(seen.id)], [text(_class_of(body.object))], [x], [y], [width], [height])
    frame.zoneless = is_zoneless(body.time)
    if body.sensor and body.sensor.id is not None:
        frame.camera = str(body.sensor.id)
    return [frame]


def _class_of(fields: dict[str, Any]) -> str:
    keys = [key for key, value in fields.items() if isinstance(value, dict) and key not in _NOT_CLASSES]
    # An upgrade may add other keys, which are not to be taken for the class.
    likely = [key for key in keys if key in _USUAL_CLASSES or "confidence" in fields[key]]
    return next(iter(likely or [key for key in keys if not fields[key]]), "")
