"""The records of the internal topic. A camera's state is a pure function of its own, in order."""

import struct
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from streams.control.commands import Command, Query
from streams.messages import Frame, Message, WholeTrack

FRAMES, WHOLE_TRACK, TRACK_END = range(3)
NO_SOURCE = -1

HEADER = np.dtype(
    [
        ("t", "<f8"),  # of a frame with no objects
        ("record_time", "<f8"),  # seconds; NaN in a file
        ("width", "<f8"),
        ("height", "<f8"),
        ("offset", "<i8"),
        ("source", "<i4"),  # a place in Batch.sources, or NO_SOURCE
        ("partition", "<i4"),
        ("rows", "<i4"),
        ("kind", "<i2"),
        ("part", "i1"),  # 1 if it came in the same source message as the header before
        ("zoneless", "i1"),  # 1 if its times are the camera's local time, read as UTC
    ]
)
_pack_header = struct.Struct("<4dq3ih2b").pack


class Batch(msgspec.Struct, tag="batch/1", array_like=True, gc=False):
    """Many source messages of one camera. Each header owns the next `rows` entries of every column.

    A whole track's entries are in time order.
    """

    camera: str
    sources: list[tuple[str, int]]  # topic and partition
    names: list[str]  # track ids and classes
    headers: bytes  # HEADER
    t: bytes  # float64
    x: bytes
    y: bytes
    track_ids: bytes  # int32 places in `names`
    classes: bytes


class Tick(msgspec.Struct, tag="tick/1", array_like=True, gc=False):
    """The camera's source is caught up, and has had nothing for `quiet` seconds. Made by `Camera.tick_for`."""

    camera: str
    quiet: float
    after: int  # messages that the camera had taken by then; if more overtake the tick, it is void


Record = Batch | Tick | Command

encode_record = msgspec.msgpack.Encoder().encode
decode_record = msgspec.msgpack.Decoder(Record | Query).decode


def written_at(batch: Batch) -> float:
    """The latest time that Kafka has for the batch's messages. Minus infinity for a file's."""
    return float(np.fmax.reduce(np.frombuffer(batch.headers, HEADER)["record_time"], initial=-np.inf))


class BatchBuilder:
    """Gathers one camera's decoded messages."""

    def __init__(self, camera: str) -> None:
        self.camera = camera
        self._sources: dict[tuple[str, int], int] = {}
        self._names: dict[str, int] = {}
        self._name_bytes = 0
        self._headers: list[bytes] = []
        self._t: list[float] = []
        self._x: list[float] = []
        self._y: list[float] = []
        self._track_ids: list[int] = []
        self._classes: list[int] = []

    @property
    def size(self) -> int:
        """About how many bytes the encoded batch will have."""
        return 32 * len(self._t) + HEADER.itemsize * len(self._headers) + self._name_bytes

    def add(self, messages: Iterable[Message], topic: str, partition: int, offset: int, record_time: float) -> None:
        """Add all that one source message said about this camera. `record_time` is Kafka's, in seconds."""
        source = self._sources.setdefault((topic, partition), len(self._sources))
        for part, message in enumerate(messages):
            kind, t, rows = self._add_rows(message)
            width, height, zoneless = message.width, message.height, message.zoneless
            self._headers.append(
                _pack_header(t, record_time, width, height, offset, source, partition, rows, kind, part > 0, zoneless)
            )

    def build(self) -> Batch:
        floats, places = struct.Struct(f"<{len(self._t)}d").pack, struct.Struct(f"<{len(self._t)}i").pack
        return Batch(
            self.camera,
            list(self._sources),
            list(self._names),
            b"".join(self._headers),
            floats(*self._t),
            floats(*self._x),
            floats(*self._y),
            places(*self._track_ids),
            places(*self._classes),
        )

    def _add_rows(self, message: Message) -> tuple[int, float, int]:
        if isinstance(message, Frame):
            self._t += [message.t] * len(message.x)
            self._x += message.x
            self._y += message.y
            self._track_ids += self._places(message.track_ids)
            self._classes += self._places(message.classes)
            return FRAMES, message.t, len(message.x)
        if isinstance(message, WholeTrack):
            track_id, object_class = self._places((message.track_id, message.object_class))
            t, x, y = message.t, message.x, message.y
            if sorted(t) != list(t):
                order = sorted(range(len(t)), key=t.__getitem__)
                t, x, y = ([column[index] for index in order] for column in (t, x, y))
            self._t += t
            self._x += x
            self._y += y
            self._track_ids += [track_id] * len(message.t)
            self._classes += [object_class] * len(message.t)
            return WHOLE_TRACK, 0.0, len(message.t)
        track_id, no_class = self._places((message.track_id, ""))
        self._t.append(message.t)
        self._x.append(0.0)
        self._y.append(0.0)
        self._track_ids.append(track_id)
        self._classes.append(no_class)
        return TRACK_END, message.t, 1

    def _places(self, names: Sequence[str]) -> list[int]:
        known = self._names
        try:
            return list(map(known.__getitem__, names))
        except KeyError:
            return [known[name] if name in known else self._learn(name) for name in names]

    def _learn(self, name: str) -> int:
        self._name_bytes += len(name.encode()) + 3
        place = self._names[name] = len(self._names)
        return place


def batch_of_sightings(
    camera: str,
    names: list[str],
    t: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    ids: np.ndarray,
    classes: np.ndarray,
    zoneless: bool = False,
) -> Batch:
    """A batch from a file's columns, where neighbouring rows with one time make a frame."""
    header = _pack_header(np.nan, np.nan, 0.0, 0.0, 0, NO_SOURCE, 0, len(t), FRAMES, 0, zoneless)
    floats = [np.asarray(column, "<f8").tobytes() for column in (t, x, y)]
    places = [np.asarray(column, "<i4").tobytes() for column in (ids, classes)]
    return Batch(camera, [], names, header, *floats, *places)
