"""Intel DL Streamer's `gvametaconvert`: one frame in each message."""

from datetime import datetime
from typing import Annotated, Any, Generic

import msgspec

from streams.formats.parsing import Item, Name, Sighting, Size, frame_of, ground, parser, text
from streams.messages import Message

# Derived: just above the largest unsigned 64-bit number, in which GStreamer counts nanoseconds.
Nanoseconds = Annotated[float, msgspec.Meta(ge=0, lt=2e19)]
_CAMERA_TAGS = ("camera", "camera_id", "camera_name")


class _Detection(msgspec.Struct, gc=False):
    label: Name = None


class _Object(msgspec.Struct, gc=False):
    x: float
    y: float
    w: float
    h: float
    id: Name = None
    roi_type: Name = None
    detection: _Detection | None = None


class _Resolution(msgspec.Struct, gc=False):
    width: Size
    height: Size


class _Rtp(msgspec.Struct, gc=False):
    sender_ntp_unix_timestamp_ns: Nanoseconds | None = None


class _Body(msgspec.Struct, Generic[Item]):
    timestamp: Nanoseconds  # since the stream began
    resolution: _Resolution
    objects: list[Item] | None = None
    source: str | None = None
    tags: Any = None
    rtp: _Rtp | None = None
    system_timestamp: str | None = None


_parse = parser(_Body[_Object], _Body[Any])


def decode(data: bytes) -> list[Message]:
    body = _parse(data)
    frame = frame_of(_time(body), body.objects or [], _Object, _sighting)
    frame.width, frame.height = body.resolution.width or 0.0, body.resolution.height or 0.0
    tags = body.tags if isinstance(body.tags, dict) else {}
    frame.camera = next((str(tags[tag]) for tag in _CAMERA_TAGS if isinstance(tags.get(tag), str | int)), body.source)
    return [frame]


def _time(body: _Body) -> float | datetime:
    if body.rtp and body.rtp.sender_ntp_unix_timestamp_ns:
        return body.rtp.sender_ntp_unix_timestamp_ns / 1e9
    if body.system_timestamp:
        try:
            return msgspec.convert(body.system_timestamp.replace(":+", "+").replace(":-", "-"), datetime)
        except ValueError:
            raise ValueError("`system_timestamp` is not a date and time") from None
    return body.timestamp / 1e9


def _sighting(seen: _Object) -> Sighting:
    label = text(seen.detection.label if seen.detection else None) or text(seen.roi_type)
    return text(seen.id), label, *ground(seen.x, seen.y, seen.x + seen.w, seen.y + seen.h)
