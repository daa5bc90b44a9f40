"""NVIDIA DeepStream's minimal schema: a frame whose objects are `id|left|top|right|bottom|label|...`."""

from datetime import datetime
from operator import sub
from typing import Any, Generic

import msgspec

from streams.formats.parsing import Coordinate, Item, Name, Sighting, frame_of, ground, parser, seconds, text
from streams.messages import MAX_FRAME_OBJECTS, MAX_NAME_LENGTH, Frame, Message

# Derived: the id, four edges and the label. What follows them can be a plate, an age or a gender, and is never read.
FIELDS = 6


class _Body(msgspec.Struct, Generic[Item], gc=False):
    time: datetime = msgspec.field(name="@timestamp")
    objects: list[Item]
    sensor: Name = msgspec.field(name="sensorId", default=None)


_parse = parser(_Body[str], _Body[Any])
_parse_numbers = msgspec.json.Decoder(list[Coordinate]).decode


def decode(data: bytes) -> list[Message]:
    body = _parse(data)
    try:
        frame = _all_at_once(body.time, body.objects)
    except (ValueError, TypeError):
        frame = frame_of(body.time, body.objects, str, _sighting)
    frame.camera = None if body.sensor is None else str(body.sensor)
    return [frame]


def _all_at_once(time: datetime, objects: list[str]) -> Frame:
    """The usual case, column by column. It raises at anything odd."""
    count, joined = len(objects), "|".join(objects)
    if count > MAX_FRAME_OBJECTS or not joined.isascii():
        raise ValueError
    if "#" in joined:
        fields = [field for entry in objects for field in entry.split("|", FIELDS)[:FIELDS]]
    else:
        fields = joined.split("|")
    track_ids, classes = fields[::FIELDS], fields[5::FIELDS]
    if len(fields) != FIELDS * count or max(map(len, track_ids + classes)) > MAX_NAME_LENGTH:
        raise ValueError
    corners = fields[1::FIELDS] + fields[2::FIELDS] + fields[3::FIELDS] + fields[4::FIELDS]
    numbers = _parse_numbers(f"[{','.join(corners)}]")  # several times as fast as float()
    near, far = numbers[: 2 * count], numbers[2 * count :]
    sizes = list(map(sub, far, near))
    if len(numbers) != 4 * count or min(sizes) < 0:
        raise ValueError
    x = [(left + right) / 2 for left, right in zip(near, far[:count], strict=False)]
    y, widths, heights = far[count:], sizes[:count], sizes[count:]
    return Frame(seconds(time), track_ids, classes, x, y, widths, heights, zoneless=not time.tzinfo)


def _sighting(entry: str) -> Sighting | None:
    if not entry:
        return None  # a frame with no objects may hold one empty entry
    try:
        track_id, left, top, right, bottom, label = entry.split("|", FIELDS)[:FIELDS]
        box = float(left), float(top), float(right), float(bottom)
    except ValueError:
        raise ValueError("it must start id|left|top|right|bottom|label") from None
    return text(track_id), text(label), *ground(*box)
