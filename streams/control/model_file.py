"""A camera's model as a file, with its doors, its rhythm and what operators have said."""

from pathlib import Path

import msgspec

from clustering.doors.doors import Doors, DoorsState
from clustering.model import ModelState, RouteModel
from clustering.rhythm.rhythm import Rhythm, RhythmState
from clustering.settings import ModelSettings
from clustering.state import documents
from streams.control.commands import Refused, check_name
from streams.pipeline.incident.register import Happening
from streams.pipeline.label.labels import RouteLabels

MAX_FILE_BYTES = 8 << 20  # Chosen: far above the largest model, and within the limit on a Kafka record


class ModelFile(msgspec.Struct):
    camera: str
    frame_size: tuple[float, float] | None
    model: ModelState
    labels: RouteLabels
    doors: DoorsState = msgspec.field(default_factory=DoorsState)
    rhythm: RhythmState = msgspec.field(default_factory=RhythmState)
    normal: list[Happening] = []  # the incidents that an operator has called normal


def encode_model(file: ModelFile) -> bytes:
    return documents.encode("model", file)


def decode_model(data: bytes) -> ModelFile:
    """Checks all of it."""
    try:
        file = documents.decode("model", data, ModelFile)
        RouteModel.from_state(file.model)
        Doors(file.doors)
        Rhythm(ModelSettings(), file.rhythm)
    except ValueError as error:
        raise Refused(f"{str(error)[:1].upper()}{str(error)[1:]}.") from None
    for name in (*file.labels.names.values(), *file.labels.door_names.values()):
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
