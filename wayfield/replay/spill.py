"""Keeps a camera's tracks or journeys on disk until its model is final."""

from collections.abc import Iterator
from types import GenericAlias
from typing import IO, Any, Generic, TypeVar

import msgspec
import numpy as np

from clustering.state.tables import i8, record_type
from clustering.track_columns import TrackColumns

BLOCK_TRACKS = 256  # Chosen: enough to share out the cost of a call, and little memory
_ENTRY = record_type(first=i8(), stop=i8(), object_class=i8())

Item = TypeVar("Item", bound=msgspec.Struct)  # with an `object_class`


class Spill(Generic[Item]):
    def __init__(self, file: IO[bytes], kind: type[Item]) -> None:
        self._file = file
        block: Any = GenericAlias(tuple, (GenericAlias(list, kind), list[int], bytearray))
        self._decode = msgspec.msgpack.Decoder(block).decode
        self._sizes: list[int] = []  # of the blocks in the file
        self._items: list[Item] = []
        self._points: list[np.ndarray] = []

    def add(self, item: Item, points: np.ndarray) -> None:
        """Only t, x and y are kept, since routes and doors need no sizes."""
        self._items.append(item)
        self._points.append(points[:3].copy())  # a view would keep its whole block in memory
        if len(self._points) == BLOCK_TRACKS:
            self._write()

    def read_back(self) -> Iterator[tuple[list[Item], TrackColumns]]:
        if self._points:
            self._write()
        self._file.seek(0)
        for size in self._sizes:
            items: list[Any]
            items, lengths, points = self._decode(self._file.read(size))
            classes: dict[str, int] = {}
            entries = np.empty(len(lengths), _ENTRY)
            entries["stop"] = np.cumsum(lengths)
            entries["first"] = entries["stop"] - lengths
            entries["object_class"] = [classes.setdefault(item.object_class, len(classes)) for item in items]
            yield items, TrackColumns(entries, np.frombuffer(points).reshape(3, -1), list(classes))

    def _write(self) -> None:
        lengths = [points.shape[1] for points in self._points]
        block = msgspec.msgpack.encode((self._items, lengths, np.concatenate(self._points, axis=1).reshape(-1).data))
        self._sizes.append(self._file.write(block))
        self._items, self._points = [], []
