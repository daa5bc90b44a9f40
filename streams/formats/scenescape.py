"""Intel SceneScape's scene topics. A scene counts as one camera, and positions are its metres."""

from datetime import datetime
from typing import Annotated, Any, Generic

import msgspec

from streams.formats.parsing import Coordinate, Item, Name, Sighting, frame_of, parser, text
from streams.messages import Message


class _Object(msgspec.Struct):
    translation: Annotated[list[Coordinate], msgspec.Meta(min_length=2)]
    id: Name = None
    type: Name = None


class _Body(msgspec.Struct, Generic[Item]):
    id: str | int
    timestamp: datetime
    objects: list[Item]
    name: Name = None


_parse = parser(_Body[_Object], _Body[Any])


def decode(data: bytes) -> list[Message]:
    body = _parse(data)
    frame = frame_of(body.timestamp, body.objects, _Object, _sighting)
    frame.camera = text(body.name) or text(body.id)
    return [frame]


def _sighting(seen: _Object) -> Sighting:
    return text(seen.id), text(seen.type), seen.translation[0], seen.translation[1]
