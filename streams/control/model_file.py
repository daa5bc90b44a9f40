"""A camera's model as a file, with its route names and forbidden routes."""

import zlib
from pathlib import Path

import msgspec

from clustering.model import RouteModel
from streams.control.commands import Refused, check_name
from streams.control.marks import Marks

FORMAT, VERSION = "wayfield-model", 1
MAX_FILE_BYTES = 8 << 20  # far above the largest model, and within the limit on a Kafka record


class ModelFile(msgspec.Struct):
    camera: str
    frame_size: tuple[float, float] | None
    model: bytes
    marks: Marks


class _Heading(msgspec.Struct):
    format: str
    version: int


class _Envelope(_Heading):
    crc32: int
    body: bytes


def encode_model(file: ModelFile) -> bytes:
    body = msgspec.msgpack.encode(file)
    return msgspec.msgpack.encode(_Envelope(FORMAT, VERSION, zlib.crc32(body), body))


def decode_model(data: bytes) -> ModelFile:
    """Checks all of it."""
    try:
        heading = msgspec.msgpack.decode(data, type=_Heading)
        if heading.format != FORMAT:
            raise Refused("It is not a wayfield model file.")
        if heading.version != VERSION:
            raise Refused(f"It has format version {heading.version}, and this wayfield reads version {VERSION}.")
        envelope = msgspec.msgpack.decode(data, type=_Envelope)
        if zlib.crc32(envelope.body) != envelope.crc32:
            raise Refused("Its checksum is wrong, so it is damaged.")
        file = msgspec.msgpack.decode(envelope.body, type=ModelFile)
        RouteModel.from_bytes(file.model)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise Refused("It is not a wayfield model file, or it is cut short.") from None
    except ValueError as error:
        raise Refused(str(error)) from None
    for name in file.marks.names.values():
        check_name(name)
    return file


def read_model(path: Path) -> bytes:
    """The file's bytes, once they have been checked."""
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    try:
        if len(data) > MAX_FILE_BYTES:
            raise Refused(f"It is over {MAX_FILE_BYTES >> 20} MB, which no model is.")
        decode_model(data)
    except Refused as error:
        raise Refused(f"Cannot use {path}. {error}") from None
    return data


def write_model(path: Path, data: bytes) -> None:
    """A write that fails leaves an earlier file as it was."""
    unfinished = path.with_name(f"{path.name}.partial")
    try:
        unfinished.write_bytes(data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    unfinished.replace(path)
