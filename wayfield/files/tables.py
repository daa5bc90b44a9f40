"""Reads a table of sightings in one scan, and gives each camera's rows in order."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np
from arro3 import compute
from arro3.core import RecordBatch

from streams.assembly.ordering import LONE_GAP
from streams.records import Batch, batch_of_sightings
from wayfield.files import checks
from wayfield.files.access import first_bytes, scratch_database
from wayfield.files.cells import IGNORED, Cells
from wayfield.files.layout import find_layout
from wayfield.files.names import NameFile, names_in
from wayfield.files.recording import LISTED_BAD_ROWS, Recording, UnreadableFile, require_few_cameras
from wayfield.files.settings import FileSettings
from wayfield.files.shelves import ROW, Shelf, parted
from wayfield.files.sources import ParquetSource, TextSource

NAME_BUFFER_BYTES = 256  # names are read singly, from all over their file
TOTALS = "it is a row of totals"
LONE_START = f"its time is over {LONE_GAP / 86_400:g} days before all the others"


@contextmanager
def open_table(path: Path, camera: str, settings: FileSettings) -> Iterator[Recording]:
    with TemporaryFile() as row_disk, TemporaryFile(buffering=NAME_BUFFER_BYTES) as name_disk:
        yield _read(path, partial(_Table, camera, row_disk, name_disk), settings)


def _read(path: Path, table_of: Callable[[Iterator[RecordBatch]], "_Table"], settings: FileSettings) -> Recording:
    with scratch_database() as database:
        parquet = first_bytes(path).startswith(b"PAR1")
        source = ParquetSource(path, database) if parquet else TextSource(path, database, settings.encoding)
        layout = find_layout(source, settings)
        cells = Cells(source, layout, settings)
        table = database.stream(cells.query(), table_of)
        if isinstance(source, TextSource) and (table.runaway_quote or source.has_lost_lines(table.rows)):
            source.ignore_quotes()  # or one stray quote would cost every line after it
            table = database.stream(cells.query(), table_of)
        if table.ignored and not table.shelves:  # not flags, but a tracker that states no confidence
            cells.has_flags = False
            table = database.stream(cells.query(), table_of)
        bad_rows = table.bad_rows + source.unread_rows()
        problems = list(islice(source.locate(table.faults), LISTED_BAD_ROWS)) if bad_rows else []

    require_few_cameras(len(table.shelves))
    if "t" in layout.places and checks.has_spreadsheet_days(table.shelves.values(), table.names):
        raise UnreadableFile("its times seem to be a spreadsheet's day numbers. Save them as dates or as seconds.")
    notes = layout.notes
    if table.ignored:
        notes.append(f"Rows left out because their seventh column is 0, which means ignore: {table.ignored:,}.")
    roles = ", ".join(f"{role} from {source.header[place]!r}" for role, place in layout.places.items())
    cameras = {name: shelf.count for name, shelf in table.shelves.items()}
    return Recording(
        f"{source.kind}: {roles}", cameras, lambda: table.batches(cells.zoneless), bad_rows, problems, notes
    )


class _Table:
    """The good rows, on a shelf for each camera, and an account of the others."""

    def __init__(
        self, unnamed_camera: str, row_disk: IO[bytes], name_disk: IO[bytes], chunks: Iterator[RecordBatch]
    ) -> None:
        """Takes the result of `Cells.query`. The disks may hold an earlier attempt."""
        row_disk.truncate(0)
        self._unnamed_camera, self.names = unnamed_camera, NameFile(name_disk)
        self._shelves: dict[str, Shelf] = defaultdict(lambda: Shelf(row_disk))
        self.faults: list[tuple[int, str]] = []  # the first bad rows' places and causes
        self.rows = self.bad_rows = self.ignored = 0
        self.runaway_quote = self._has_labels = False
        for chunk in chunks:
            self._add(chunk)
        for camera in list(self._shelves):
            if self._has_labels or checks.is_label(camera):
                self._drop(camera, "place", checks.totals(camera, self._shelves[camera], self.names), TOTALS)
            self._drop(camera, "t", checks.lone_start(self._shelves[camera]), LONE_START)
        self.shelves = {camera: shelf for camera, shelf in sorted(self._shelves.items()) if shelf.count}

    def batches(self, zoneless: bool) -> Iterator[Batch]:
        for camera, shelf in self.shelves.items():
            as_it_is = shelf.in_time_order or checks.is_log_with_clock_steps(shelf, self.names)
            for rows in shelf if as_it_is else shelf.by_time():
                names, places = self.names.read(np.concatenate((rows["track_id"], rows["class"])))
                ids, classes = np.split(places, 2)
                yield batch_of_sightings(camera, names, rows["t"], rows["x"], rows["y"], ids, classes, zoneless)

    def _add(self, chunk: RecordBatch) -> None:
        self.rows += chunk.num_rows
        columns = {column: chunk[column] for column in chunk.column_names}
        if chunk["fault"].null_count < chunk.num_rows:
            bad, good = compute.is_not_null(chunk["fault"]), compute.is_null(chunk["fault"])
            self._account_for(*(list(compute.filter(chunk[column], bad).to_pylist()) for column in ("place", "fault")))
            columns = {column: compute.filter(cells, good) for column, cells in columns.items()}
        rows = np.empty(len(columns["place"]), ROW)
        for column in ("place", "t", "x", "y"):
            rows[column] = columns[column].to_numpy()
        for column in ("track_id", "class"):
            names, places = names_in(columns[column])
            rows[column] = self.names.write(names).take(places)
            self._has_labels |= column == "track_id" and any(map(checks.is_label, names))
        cameras, places = names_in(columns["camera"], self._unnamed_camera)
        for place, part in parted(rows, places):
            self._shelves[cameras[place]].add(part)
        require_few_cameras(len(self._shelves) // 2)  # half may yet prove to be rows of totals

    def _drop(self, camera: str, column: str, values: Sequence[float], cause: str) -> None:
        """The rows that have one of `values` in `column` are bad after all."""
        if not values:
            return
        shelf = self._shelves.pop(camera)
        for rows in shelf:
            bad = np.isin(rows[column], values)
            self._account_for(rows["place"][bad].tolist(), [cause] * int(bad.sum()))
            self._shelves[camera].add(rows[~bad])

    def _account_for(self, places: list[int], causes: list[str]) -> None:
        self.ignored += causes.count(IGNORED)
        self.runaway_quote |= TextSource.RUNAWAY_QUOTE in causes
        faults = [fault for fault in zip(places, causes, strict=True) if fault[1] not in (IGNORED, TextSource.BLANK)]
        self.bad_rows += len(faults)
        self.faults = sorted(self.faults + faults)[:LISTED_BAD_ROWS]
