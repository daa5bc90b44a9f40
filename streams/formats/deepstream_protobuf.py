"""NVIDIA DeepStream's protobuf schema: one `nv.Frame` in each message."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from streams.formats.parsing import Sighting, frame_of, ground, text
from streams.messages import Message, UnreadableMessage

# Derived: NVIDIA's schema. Only the fields that we read, as name, number and type. A list is a repeated field.
_SCHEMA: dict[str, list[tuple[str, int, str | list[str]]]] = {
    "Timestamp": [("seconds", 1, "int64"), ("nanos", 2, "int32")],
    "Bbox": [("leftX", 1, "float"), ("topY", 2, "float"), ("rightX", 3, "float"), ("bottomY", 4, "float")],
    "Bbox3d": [("coordinates", 1, ["double"])],
    "Object": [("id", 1, "string"), ("bbox", 2, "Bbox"), ("type", 3, "string"), ("bbox3d", 14, "Bbox3d")],
    "Frame": [("timestamp", 3, "Timestamp"), ("sensorId", 4, "string"), ("objects", 5, ["Object"])],
}


def _message_classes(*names: str) -> list[Any]:
    file = descriptor_pb2.FileDescriptorProto(name="nv.proto", package="nv", syntax="proto3")
    for message_name, fields in _SCHEMA.items():
        message = file.message_type.add(name=message_name)
        for name, number, kind in fields:
            field = message.field.add(name=name, number=number, label="LABEL_OPTIONAL")
            if isinstance(kind, list):
                field.label, kind = field.LABEL_REPEATED, kind[0]
            if kind in _SCHEMA:
                field.type, field.type_name = field.TYPE_MESSAGE, f".nv.{kind}"
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return [message_factory.GetMessageClass(pool.FindMessageTypeByName(f"nv.{name}")) for name in names]


NvFrame, _NvObject = _message_classes("Frame", "Object")


def decode(data: bytes) -> list[Message]:
    try:
        body = NvFrame.FromString(data)
    except DecodeError:
        raise UnreadableMessage("malformed", "not a protobuf nv.Frame") from None
    if not body.HasField("timestamp"):
        raise ValueError("the nv.Frame has no `timestamp`")
    frame = frame_of(body.timestamp.seconds + body.timestamp.nanos / 1e9, body.objects, _NvObject, _sighting)
    frame.camera = body.sensorId
    return [frame]


def _sighting(seen: Any) -> Sighting:
    box = seen.bbox
    corners = box.leftX, box.topY, box.rightX, box.bottomY
    if not any(corners):  # a 3D model gives a place in the world instead, which has no box
        if len(seen.bbox3d.coordinates) < 2:
            raise ValueError("it has neither `bbox` nor `bbox3d`")
        x, y = seen.bbox3d.coordinates[:2]
        corners = x, y, x, y
    return text(seen.id), text(seen.type), *ground(*corners)
