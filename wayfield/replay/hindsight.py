"""A camera's journeys, kept until its routes and doors are final, and then counted by those."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, NamedTuple

import msgspec
import numpy as np

from clustering.results import Move
from clustering.track_columns import TrackColumns
from streams.camera import Camera
from streams.pipeline.block import Block
from streams.pipeline.count.stage import Flow, Sums, interval_start, stays
from wayfield.replay.spill import Spill

ID_BYTES = 16  # Derived: of an event's id


class _Journey(msgspec.Struct, array_like=True, gc=False):
    object_class: str
    number: int
    start: float
    end: float


class Owner(NamedTuple):
    """A track's object. All is empty for a ghost."""

    object_id: str = ""
    entry: str = ""
    exit: str = ""


class Hindsight:
    """It keeps about 30 bytes of memory for each track. The rest is in the file."""

    def __init__(self, file: IO[bytes], interval: float) -> None:
        self.moves: list[Move] = []
        self.counts: dict[tuple[float, Flow], Sums] = defaultdict(Sums)  # by the interval's start
        self.seconds_in_view: dict[float, float] = defaultdict(float)
        self._interval = interval
        self._spill = Spill(file, _Journey)
        self._first_piece = array("q")  # by a piece's serial number, that of its object's first
        self._firsts: dict[str, int] = {}  # of the objects whose journeys have not ended
        self._ids = bytearray()  # this and the next are by the number of an object's first piece
        self._doors = array("H")
        self._pairs: dict[tuple[str, str], int] = {}  # from 1; 0 stands for no journey

    def watch(self, block: Block) -> None:
        if block.changes and block.changes.move:
            self.moves.append(block.changes.move)
        for entry, piece, object_id, is_last in block.objects:
            if piece >= len(self._first_piece):
                more = piece + 1024 - len(self._first_piece)
                self._first_piece.frombytes(bytes(8 * more))
                self._doors.frombytes(bytes(2 * more))
                self._ids += bytes(ID_BYTES * more)
            first = self._first_piece[piece] = self._firsts.setdefault(object_id, piece)
            if is_last:
                del self._firsts[object_id]
                journey = block.journeys.get(entry)
                if journey and journey.object_id == object_id:
                    self._ids[first * ID_BYTES : (first + 1) * ID_BYTES] = bytes.fromhex(object_id)
                    self._spill.add(_Journey(journey.object_class, first, journey.start, journey.end), journey.points)

    def count(self, camera: Camera) -> Iterator[tuple[np.ndarray, Flow]]:
        """Fills `counts`, and gives each journey's points and flow on the way."""
        for journeys, columns in self._spill.read_back():
            self.bring_into_view(columns)
            for index, (journey, route) in enumerate(zip(journeys, camera.model.routes_of(columns), strict=True)):
                _, x, y = points = columns.points_of(index)
                entry, exit = (door or "" for door in camera.doors.of(x, y))
                self._doors[journey.number] = self._pairs.setdefault((entry, exit), len(self._pairs) + 1)
                flow = journey.object_class, route or "", entry, exit
                sums = self.counts[interval_start(journey.end, self._interval), flow]
                sums.journeys, sums.seconds = sums.journeys + 1, sums.seconds + journey.end - journey.start
                for start, seconds in stays(journey.start, journey.end, self._interval):
                    self.seconds_in_view[start] += seconds
                yield points, flow

    def owners(self, pieces: list[int]) -> list[Owner]:
        """Only after `count`."""
        pairs, owners = list(self._pairs), []
        for piece in pieces:
            first = self._first_piece[piece]
            object_id, pair = self._ids[first * ID_BYTES : (first + 1) * ID_BYTES].hex(), self._doors[first]
            owners.append(Owner(object_id, *pairs[pair - 1]) if pair else Owner())
        return owners

    def bring_into_view(self, columns: TrackColumns) -> None:
        """Shift what was seen before a nudge to where the camera would see it now."""
        t, x, y = columns.points
        for move in self.moves:
            earlier = np.repeat(
                t[columns.entries["stop"] - 1] < move.time, columns.entries["stop"] - columns.entries["first"]
            )
            x[earlier] += move.dx
            y[earlier] += move.dy
