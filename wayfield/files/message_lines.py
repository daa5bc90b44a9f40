"""Reads JSON Lines of trackers' messages. Each camera's wait on disk, in the file's order, for its turn."""

import codecs
import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import msgspec

from streams.formats import decode
from streams.messages import MAX_MESSAGE_BYTES, Message, TrackEnd, UnreadableMessage
from streams.records import Batch, BatchBuilder, encode_record
from wayfield.files.recording import LISTED_BAD_ROWS, Recording, require_few_cameras
from wayfield.files.settings import FileSettings
from wayfield.files.sources import open_bytes

HELD_BYTES = 4 * 2**20  # of batches, between one write to disk and the next

_decode_batch = msgspec.msgpack.Decoder(Batch).decode


class _ByCamera:
    def __init__(self, disk: IO[bytes]) -> None:
        self.sightings = Counter[str]()
        self._disk = disk
        self._builders: dict[str, BatchBuilder] = {}
        self._held = 0
        self._spans: dict[str, array[int]] = defaultdict(lambda: array("q"))  # offset, size, offset, size...

    def add(self, camera: str, message: Message, line: int) -> None:
        if not (builder := self._builders.get(camera)):
            builder = self._builders[camera] = BatchBuilder(camera)
        self._held -= builder.size
        builder.add([message], "", 0, line, math.nan)
        self._held += builder.size
        self.sightings[camera] += 0 if isinstance(message, TrackEnd) else len(message.x)
        require_few_cameras(len(self.sightings))
        if self._held > HELD_BYTES:
            self.write()

    def write(self) -> None:
        for camera, builder in self._builders.items():
            self._spans[camera].extend((self._disk.tell(), self._disk.write(encode_record(builder.build()))))
        self._builders, self._held = {}, 0

    def batches(self) -> Iterator[Batch]:
        for _, spans in sorted(self._spans.items()):
            for offset, size in zip(spans[::2], spans[1::2], strict=True):
                self._disk.seek(offset)
                yield _decode_batch(self._disk.read(size))


@contextmanager
def open_message_lines(path: Path, camera: str, settings: FileSettings) -> Iterator[Recording]:
    with TemporaryFile() as disk:
        by_camera, bad_rows, problems, count = _ByCamera(disk), 0, list[str](), 0
        for number, line in _lines(path):
            try:
                messages = decode(line)
                fault = next((message.fault for message in messages if message.fault), "")
            except UnreadableMessage as error:
                messages, fault = [], str(error)
            for message in messages:
                count += 1
                by_camera.add(message.camera or camera, message, count)
            if fault and (bad_rows := bad_rows + 1) <= LISTED_BAD_ROWS:
                problems.append(f"Line {number}: {fault.rstrip('.')}.")
        by_camera.write()
        cameras = dict(sorted(by_camera.sightings.items()))
        yield Recording("JSON Lines", cameras, by_camera.batches, bad_rows, problems, [])


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """Those that are not blank. One that is too long is cut just past the limit, for the decoder to refuse."""
    with open_bytes(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_MESSAGE_BYTES + 2), b""), 1):
            rest = line
            while rest and not rest.endswith(b"\n"):
                rest = file.readline(MAX_MESSAGE_BYTES)
            if message := line.removeprefix(codecs.BOM_UTF8).strip():
                yield number, message
