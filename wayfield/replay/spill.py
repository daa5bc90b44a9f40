"""Keeps a camera's finished tracks on disk until its model is final."""

from collections.abc import Iterator
from typing import IO

import msgspec
import numpy as np

from clustering.lineup import Lineup
from streams.events import Assignment

BLOCK_TRACKS = 256
_ENTRY = np.dtype([("first", "i8"), ("stop", "i8"), ("label", "i8")])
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
        self._points.append(points.copy())  # a view would keep its whole lineup in memory
        if len(self._points) == BLOCK_TRACKS:
            self._write()

    def read_back(self) -> Iterator[tuple[list[Assignment], Lineup]]:
        if self._points:
            self._write()
        self._file.seek(0)
        for size in self._sizes:
            assignments, lengths, points = _decode(self._file.read(size))
            labels: dict[str, int] = {}
            entries = np.empty(len(lengths), _ENTRY)
            entries["stop"] = np.cumsum(lengths)
            entries["first"] = entries["stop"] - lengths
            entries["label"] = [labels.setdefault(track.object_class, len(labels)) for track in assignments]
            yield assignments, Lineup(entries, np.frombuffer(points).reshape(3, -1), list(labels))

    def _write(self) -> None:
        lengths = [points.shape[1] for points in self._points]
        block = _encode((self._assignments, lengths, np.concatenate(self._points, axis=1).reshape(-1).data))
        self._sizes.append(self._file.write(block))
        self._assignments, self._points = [], []
