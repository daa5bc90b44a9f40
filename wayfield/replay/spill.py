"""Keeps a camera's finished tracks on disk until its model is final."""

from collections.abc import Iterator
from typing import IO

import msgspec
import numpy as np

from clustering.state.tables import i8, record_type
from clustering.track_columns import TrackColumns
from streams.events import Assignment

BLOCK_TRACKS = 256  # Chosen: tracks held in memory before they are written
_ENTRY = record_type(first=i8(), stop=i8(), object_class=i8())
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(tuple[list[Assignment], list[int], bytearray]).decode


class Spill:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._sizes: list[int] = []  # of the blocks in the file
        self._assignments: list[Assignment] = []
        self._points: list[np.ndarray] = []

    def add(self, assignment: Assignment, points: np.ndarray) -> None:
        self._assignments.append(assignment)
        self._points.append(points.copy())  # a view would keep its whole block in memory
        if len(self._points) == BLOCK_TRACKS:
            self._write()

    def read_back(self) -> Iterator[tuple[list[Assignment], TrackColumns]]:
        if self._points:
            self._write()
        self._file.seek(0)
        for size in self._sizes:
            assignments, lengths, points = _decode(self._file.read(size))
            classes: dict[str, int] = {}
            entries = np.empty(len(lengths), _ENTRY)
            entries["stop"] = np.cumsum(lengths)
            entries["first"] = entries["stop"] - lengths
            entries["object_class"] = [classes.setdefault(track.object_class, len(classes)) for track in assignments]
            yield assignments, TrackColumns(entries, np.frombuffer(points).reshape(3, -1), list(classes))

    def _write(self) -> None:
        lengths = [points.shape[1] for points in self._points]
        block = _encode((self._assignments, lengths, np.concatenate(self._points, axis=1).reshape(-1).data))
        self._sizes.append(self._file.write(block))
        self._assignments, self._points = [], []
