"""Keeps a camera's finished tracks on disk until its model is final."""

from collections.abc import Iterator
from typing import IO

import msgspec
import numpy as np

from clustering.track import Track
from streams.events import Assignment

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(tuple[Assignment, bytes, bytes, bytes]).decode
_LENGTH_BYTES = 4


def spill(file: IO[bytes], assignment: Assignment, track: Track) -> None:
    entry = _encode((assignment, track.t.data, track.x.data, track.y.data))
    file.write(len(entry).to_bytes(_LENGTH_BYTES) + entry)


def read_back(file: IO[bytes]) -> Iterator[tuple[Assignment, Track]]:
    file.seek(0)
    while length := file.read(_LENGTH_BYTES):
        assignment, t, x, y = _decode(file.read(int.from_bytes(length)))
        yield assignment, Track.unchecked(np.frombuffer(bytearray(t + x + y)).reshape(3, -1), assignment.object_class)
