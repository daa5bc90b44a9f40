"""Reads a table of sightings into DuckDB, which sorts it and keeps on disk what memory cannot hold."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

from wayfield.files import checks
from wayfield.files.access import Database, first_bytes, scratch_database
from wayfield.files.batches import batches_of
from wayfield.files.cells import IGNORED, Cells
from wayfield.files.column_roles import find_column_roles
from wayfield.files.recording import LISTED_BAD_ROWS, MAX_CAMERAS, Recording, UnreadableFile, require_few_cameras
from wayfield.files.settings import FileSettings
from wayfield.files.sources import ParquetSource, Source, TextSource


@contextmanager
def open_table(path: Path, camera: str, settings: FileSettings) -> Iterator[Recording]:
    with scratch_database() as database:
        parquet = first_bytes(path).startswith(b"PAR1")
        source = ParquetSource(path, database) if parquet else TextSource(path, database, settings.encoding)
        roles = find_column_roles(source, settings)
        cells = Cells(source, roles, settings, camera)
        _load(database, source, cells)

        cameras = _count_by_camera(database)
        if "t" in roles.places and checks.has_spreadsheet_days(database):
            raise UnreadableFile("its times seem to be a spreadsheet's day numbers. Save them as dates or as seconds.")
        bad_rows, problems = _bad_rows(database, source)
        notes = roles.notes
        if ignored := _count(database, f"fault = '{IGNORED}'"):
            notes.append(f"Rows left out because their seventh column is 0, which means ignore: {ignored:,}.")

        _put_in_order(database, list(cells.sizes), several_cameras=len(cameras) > 1)
        used = ", ".join(f"{role} from {source.header[place]!r}" for role, place in roles.places.items())
        batches = partial(batches_of, database, list(cameras), cells.zoneless)
        yield Recording(f"{source.kind}: {used}", cameras, batches, bad_rows, problems, notes)


def _load(database: Database, source: Source, cells: Cells) -> None:
    """Make the table `sightings`, with all the file's rows. A bad one has a `fault`."""

    def scan() -> None:
        database.run(f"CREATE OR REPLACE TABLE sightings AS {cells.query()}")
        checks.mark_totals(database)
        checks.mark_lone_starts(database)

    scan()
    if isinstance(source, TextSource) and (
        _count(database, f"fault = '{source.RUNAWAY_QUOTE}'") or source.has_lost_lines(_count(database, "true"))
    ):
        source.ignore_quotes()  # or one stray quote would cost every line after it
        scan()
    if _count(database, f"fault = '{IGNORED}'") and not _count(database, "fault IS NULL"):
        cells.has_flags = False  # not flags, but a tracker that states no confidence
        scan()


def _count_by_camera(database: Database) -> dict[str, int]:
    counts = "SELECT camera, count(*) FROM sightings WHERE fault IS NULL GROUP BY camera"
    cameras = database.run(f"{counts} LIMIT {MAX_CAMERAS + 1}")
    require_few_cameras(len(cameras))
    return dict(sorted(cameras))


def _bad_rows(database: Database, source: Source) -> tuple[int, list[str]]:
    """How many there are, and a sentence for each of the first."""
    bad = f"fault NOT IN ('{IGNORED}', '{TextSource.BLANK}')"
    count = _count(database, bad) + source.unread_rows()
    if not count:
        return 0, []
    faults = database.run(f"SELECT place, fault FROM sightings WHERE {bad} ORDER BY place LIMIT {LISTED_BAD_ROWS}")
    return count, list(islice(source.locate(faults), LISTED_BAD_ROWS))


def _put_in_order(database: Database, sizes: list[str], several_cameras: bool) -> None:
    """Leave only the good rows: by camera, then by time, then in the file's order, which `rowid` follows.

    A camera becomes its place among the sorted names, because numbers sort much more quickly. The result is stored
    and not streamed, because only a whole query can be tried again with more memory.
    """
    database.run("CREATE TYPE cameras AS ENUM (SELECT DISTINCT camera FROM sightings WHERE fault IS NULL ORDER BY 1)")
    database.run(f"""
        CREATE OR REPLACE TABLE sightings AS
        SELECT enum_code(camera::cameras) AS camera, track_id, class, {", ".join(["t", "x", "y", *sizes])}
        FROM sightings WHERE fault IS NULL {"ORDER BY 1, rowid" if several_cameras else ""}
    """)
    if unsorted := checks.cameras_to_sort(database):
        database.run(f"""
            CREATE OR REPLACE TABLE sightings AS
            FROM sightings ORDER BY camera, if(camera IN (SELECT unnest({unsorted})), t, 0), rowid
        """)


def _count(database: Database, condition: str) -> int:
    return int(database.value(f"SELECT count(*) FROM sightings WHERE {condition}"))
