"""Gets at a file's bytes, directly or through DuckDB."""

import codecs
import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from wayfield.files.recording import UnreadableFile

MEMORY_LIMIT = "64MB"  # the rest waits on disk


def compression(path: Path) -> str:
    return "gzip" if path.suffix.lower() == ".gz" else "uncompressed"


def first_bytes(path: Path) -> bytes:
    with _open(path) as file:
        return file.read(4096).removeprefix(codecs.BOM_UTF8).lstrip()


def open_text(path: Path, encoding: str) -> io.TextIOWrapper:
    """A byte that does not fit the encoding becomes half a surrogate pair, and so spoils only its own line."""
    return io.TextIOWrapper(_open(path), "utf-8-sig" if encoding == "utf-8" else encoding, "surrogateescape")


def _open(path: Path) -> gzip.GzipFile | io.BufferedReader:
    return gzip.open(path) if compression(path) == "gzip" else path.open("rb")


@contextmanager
def scratch_database() -> Iterator[duckdb.DuckDBPyConnection]:
    with TemporaryDirectory(prefix="wayfield-") as scratch:
        # One thread needs the least memory and CPU, and keeps the rows in the file's order.
        config = {"memory_limit": MEMORY_LIMIT, "threads": "1", "autoinstall_known_extensions": "false"}
        with duckdb.connect(config={**config, "temp_directory": scratch}) as database:
            database.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
            try:
                yield database
            except duckdb.Error as error:
                raise UnreadableFile(str(error).splitlines()[0]) from error


def literal(text: str) -> str:
    return str(duckdb.ConstantExpression(text))


def path_literal(path: Path) -> str:
    """DuckDB takes a path as a pattern."""
    return literal("".join(f"[{letter}]" if letter in "*?[" else letter for letter in str(path.absolute())))
