"""Opens a recording with the reader for its kind."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from wayfield.files.message_lines import open_message_lines
from wayfield.files.recording import Recording, UnreadableFile
from wayfield.files.settings import FileSettings
from wayfield.files.sources import open_bytes
from wayfield.files.tables import open_table


@contextmanager
def open_recording(path: Path, settings: FileSettings) -> Iterator[Recording]:
    """Raises UnreadableFile, with one line for the user, if nothing in the file can be used."""
    camera = settings.camera_name or path.name.partition(".")[0] or "camera"
    with ExitStack() as stack:
        try:
            if not path.is_file():
                raise UnreadableFile("it is not a file. A pipe cannot be read twice, so save its output first.")
            if not _start(path):
                raise UnreadableFile("it is empty.")
            if holds_messages(path):
                recording = stack.enter_context(open_message_lines(path, camera, settings))
            else:
                recording = stack.enter_context(open_table(path, camera, settings, _start(path).startswith(b"PAR1")))
            if not recording.rows:
                raise UnreadableFile(" ".join(["it has no usable rows.", *recording.problems[:1]]))
            yield recording
        except (UnreadableFile, EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise UnreadableFile(f"Cannot read {path}: {error}") from error


def holds_messages(path: Path) -> bool:
    """Whether it is JSON Lines, and not a table."""
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    return _start(path).startswith(b"{") or bool(suffixes & {".jsonl", ".ndjson", ".json"} and ".csv" not in suffixes)


def _start(path: Path) -> bytes:
    with open_bytes(path) as file:
        return file.read(4096).removeprefix(codecs.BOM_UTF8).lstrip()
