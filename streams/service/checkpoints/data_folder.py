"""The worker's folder. It holds only a copy of the changelog, so whatever is in doubt is thrown away."""

import fcntl
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rocksdict import Options, Rdict

from streams.kafka.errors import ServiceError
from streams.kafka.partitioning import Partitioning
from streams.settings import ServiceSettings

log = logging.getLogger(__name__)


@contextmanager
def locked(data_dir: Path) -> Iterator[None]:
    try:
        data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
        lock = (data_dir / "lock").open("w")
    except OSError as error:
        raise ServiceError(f"Cannot write in {data_dir}: {error.strerror}. Change --data-dir.") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ServiceError(f"Another worker is using {data_dir}. Give each its own --data-dir.") from None
        yield


def table_folder(settings: ServiceSettings, partitioning: Partitioning) -> Path:
    """A folder with nothing in it from another cluster, from an earlier changelog of the same name, or damaged."""
    folder = settings.data_dir.resolve() / f"{settings.prefix}-{partitioning.id}"
    for database in folder.glob("*.db"):
        if _is_damaged(database):
            shutil.rmtree(database)
    return folder


def _is_damaged(database: Path) -> bool:
    try:
        table = Rdict(str(database), Options(raw_mode=True))
        try:
            _read_through(table)
        finally:
            table.close()
    except Exception as error:  # rocksdict has no error class of its own
        log.warning("%s is damaged, and will be restored from Kafka: %s", database, error)
        return True
    return False


def _read_through(table: Rdict) -> None:
    cursor = table.iter()
    cursor.seek_to_first()
    while cursor.valid():
        cursor.next()
    cursor.status()
