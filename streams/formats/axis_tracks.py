"""Axis Scene Metadata's whole tracks: the stable format with `path`, and the beta with `observations`."""

from datetime import datetime
from typing import Any, Generic

import msgspec

from streams.formats.axis import PARTS, Box, Class, from_channel
from streams.formats.parsing import Item, Name, is_zoneless, parser, require_at_most, seconds, text, usable
from streams.formats.whole_tracks import columns_of
from streams.messages import MAX_TRACK_POINTS, Message, WholeTrack


class _Point(msgspec.Struct, gc=False):
    timestamp: datetime
    bounding_box: Box


class _Body(msgspec.Struct, Generic[Item]):
    id: str | int
    channel_id: Name = None
    classes: list[Class] | None = None
    path: list[Item] | None = None
    observations: list[Item] | None = None


_parse = parser(_Body[_Point], _Body[Any])


def decode(data: bytes) -> list[Message]:
    body = _parse(data)
    label = text(max(body.classes, key=lambda guess: guess.score or 0).type) if body.classes else ""
    if label in PARTS:
        return []
    path = body.path or body.observations or []
    require_at_most(path, MAX_TRACK_POINTS, "points")
    points, fault = usable(path, _Point, lambda point: (point.timestamp, *point.bounding_box.ground()), "point")
    if not points:
        raise ValueError(fault or "a track needs points in `path` or `observations`")
    times, *places = zip(*points, strict=True)
    track = WholeTrack(text(body.id), label, *columns_of(list(map(seconds, times)), *places), fault=fault)
    track.zoneless = is_zoneless(times[0])
    return from_channel([track], body.channel_id)
