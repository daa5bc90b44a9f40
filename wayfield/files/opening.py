"""Opens a recording with the reader for its kind."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from wayfield.files.access import first_bytes
from wayfield.files.message_lines import open_message_lines
from wayfield.files.recording import Recording, UnreadableFile
from wayfield.files.settings import FileSettings
from wayfield.files.tables import open_table


@contextmanager
def open_recording(path: Path, settings: FileSettings) -> Iterator[Recording]:
    """Raises UnreadableFile, with one line for the user, if nothing in the file can be used."""
    camera = settings.camera_name or path.name.partition(".")[0] or "camera"
    with ExitStack() as stack:
        try:
            if not path.exists():
                raise UnreadableFile("there is no such file.")
            if not path.is_file():
                raise UnreadableFile("it is not a file. A pipe cannot be read twice, so save its output first.")
            if not first_bytes(path):
                raise UnreadableFile("it is empty.")
            reader = open_message_lines if holds_messages(path) else open_table
            recording = stack.enter_context(reader(path, camera, settings))
            if not recording.rows:
                raise UnreadableFile(" ".join(["it has no usable rows.", *recording.problems[:1]]))
            yield recording
        except (UnreadableFile, UnicodeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise UnreadableFile(f"Cannot read {path}: {error}") from error


def holds_messages(path: Path) -> bool:
    """Whether it is JSON Lines, and not a table."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return suffix in (".jsonl", ".ndjson", ".json") or first_bytes(path).startswith(b"{")
