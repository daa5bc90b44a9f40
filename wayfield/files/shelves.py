"""Keeps a table's rows on disk, and sorts them there, so that memory does not grow with the file."""

import math
import os
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import IO

import numpy as np

# `place` counts the file's rows. The id and the class are addresses in a NameFile.
ROW = np.dtype([("place", "i8"), ("track_id", "i8"), ("class", "i8"), ("t", "f8"), ("x", "f8"), ("y", "f8")])
_OPAQUE_ROW = np.dtype((np.void, ROW.itemsize))  # is copied whole, and not field by field
BLOCK_ROWS = 8_000  # few enough for each to reuse the memory of the one before
SORTED_ROWS = 500_000  # in memory at once
SPANS = 64  # of time, that more rows than that are dealt into


class Shelf:
    """Rows in the order that they were added. Many shelves share one file."""

    def __init__(self, disk: IO[bytes]) -> None:
        self.count, self.earliest, self.latest, self.in_time_order = 0, math.inf, -math.inf, True
        self._disk = disk
        self._pieces = array("q")  # offset, size, offset, size...

    def add(self, rows: np.ndarray) -> None:
        if not len(rows):
            return
        t = rows["t"].copy()
        self.in_time_order &= bool(t[0] >= self.latest and (t[1:] >= t[:-1]).all())
        self.earliest, self.latest = min(self.earliest, t.min()), max(self.latest, t.max())
        self.count += len(rows)
        self._pieces.extend((self._disk.seek(0, os.SEEK_END), self._disk.write(rows.data)))

    def __iter__(self) -> Iterator[np.ndarray]:
        return _in_blocks(self._as_added())

    def by_time(self) -> Iterator[np.ndarray]:
        """Rows with the same time keep their order."""
        return iter(self) if self.in_time_order else self._sorted()

    def _sorted(self) -> Iterator[np.ndarray]:
        if self.count <= SORTED_ROWS:
            (rows,) = _in_blocks(self._as_added(), self.count)
            order = rows["t"].argsort(kind="stable")
            yield from (rows.take(order[start : start + BLOCK_ROWS]) for start in range(0, self.count, BLOCK_ROWS))
            return
        sample = np.sort(np.concatenate([rows["t"][:: self.count // SPANS**2 + 1].copy() for rows in self]))
        edges = sample[:: len(sample) // SPANS + 1]
        with TemporaryFile() as disk:
            spans = defaultdict[int, Shelf](lambda: Shelf(disk))
            for rows in _in_blocks(self._as_added(), SORTED_ROWS // 8):
                # An edge is a span of its own, so even a time that most rows share comes apart from the others.
                for span, part in parted(rows, edges.searchsorted(rows["t"]) + edges.searchsorted(rows["t"], "right")):
                    spans[span].add(part)
            for span in sorted(spans):
                yield from spans[span].by_time()

    def _as_added(self) -> Iterator[np.ndarray]:
        most = BLOCK_ROWS * ROW.itemsize
        for offset, size in zip(self._pieces[::2], self._pieces[1::2], strict=True):
            for start in range(0, size, most):
                self._disk.seek(offset + start)
                yield np.frombuffer(self._disk.read(min(most, size - start)), ROW)


def parted(rows: np.ndarray, keys: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each key, with its rows in their order. The keys count from 0."""
    if keys.any():
        rows = rows.take(keys.astype(np.min_scalar_type(keys.max())).argsort(kind="stable"))  # narrow is quicker
    parts = np.split(rows, np.bincount(keys).cumsum()[:-1])
    return ((key, part) for key, part in enumerate(parts) if len(part))


def _in_blocks(pieces: Iterable[np.ndarray], size: int = 0) -> Iterator[np.ndarray]:
    size = size or BLOCK_ROWS
    block, filled = np.empty(size, ROW), 0
    for piece in pieces:
        while len(piece):
            taken = min(len(piece), size - filled)
            block.view(_OPAQUE_ROW)[filled : filled + taken] = piece.view(_OPAQUE_ROW)[:taken]
            piece, filled = piece[taken:], filled + taken
            if filled == size:
                yield block
                block, filled = np.empty(size, ROW), 0
    if filled:
        yield block[:filled]
