"""Reads a file of sightings into batches, one camera after another. DuckDB keeps what memory cannot hold on disk."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import numpy as np

from streams.messages import MAX_NAME_LENGTH
from streams.records import Batch, batch_of_sightings

REQUIRED = ("track_id", "t", "x", "y")
MEMORY_LIMIT = "512MB"
BATCH_ROWS = 50_000
LISTED_BAD_ROWS = 1000
IN_RANGE = "abs(t) < 1e19 AND abs(x) < 1e12 AND abs(y) < 1e12"  # false for NaN too
NUMBERS = {"t": "DOUBLE", "x": "DOUBLE", "y": "DOUBLE"}
NUMBERS_IN_RANGE = {"t": "DECIMAL(19,0)", "x": "DECIMAL(12,0)", "y": "DECIMAL(12,0)"}

# A camera's rows are sorted by time, unless they are a tracker's own log whose clock now and then steps back.
# Such a log mixes its ids, whereas a file grouped by track has about one run of rows for each id.
LOGS_WITH_STEPS = """
    SELECT camera FROM (
        SELECT camera, track_id, t - lag(t) OVER file AS step, track_id != lag(track_id) OVER file AS new_run
        FROM sightings WINDOW file AS (PARTITION BY camera ORDER BY rowid)
    )
    GROUP BY camera
    HAVING count_if(step < -30) > 0
       AND 20 * count_if(step < 0) <= least(count_if(step > 0), count_if(new_run))
       AND count_if(new_run) >= 3 * count(DISTINCT track_id)
"""


class UnreadableFile(ValueError):
    pass


class Recording:
    """A CSV file with track_id, t, x and y, and perhaps camera and class."""

    def __init__(self, path: Path, database: duckdb.DuckDBPyConnection) -> None:
        self._path, self._database = path, database
        # DuckDB takes a path as a pattern.
        self._pattern = "".join(f"[{letter}]" if letter in "*?[" else letter for letter in str(path.absolute()))
        self._header = self._read_header()
        camera = "camera" if "camera" in self._header else "''"
        object_class = "class" if "class" in self._header else "''"
        self._scan(
            f"CREATE TABLE sightings AS SELECT coalesce(nullif({camera}, ''), $name) AS camera, track_id,"
            f" {object_class} AS class, t, x, y",
            NUMBERS,
            "rejects",
            name=path.name.partition(".")[0] or "camera",
        )
        self.bad_rows, self.problems = self._find_bad_rows()
        self.rows = self._count("SELECT count(*) FROM sightings")
        if not self.rows:
            raise UnreadableFile(" ".join([f"{path} has no usable rows.", *self.problems[:1]]))
        self._database.execute(
            f"CREATE OR REPLACE TABLE sightings AS FROM sightings"
            f" ORDER BY camera, CASE WHEN camera IN ({LOGS_WITH_STEPS}) THEN 0 ELSE t END, rowid"
        )

    def batches(self) -> Iterator[Batch]:
        spans = "SELECT camera, min(rowid), max(rowid) FROM sightings GROUP BY camera ORDER BY camera"
        for camera, first, last in self._database.execute(spans).fetchall():
            for start in range(first, last + 1, BATCH_ROWS):
                yield self._batch(camera, start, min(start + BATCH_ROWS - 1, last))

    def _batch(self, camera: str, first: int, last: int) -> Batch:
        query = f"SELECT track_id, class, t, x, y FROM sightings WHERE rowid BETWEEN {first} AND {last}"
        ids, classes, t, x, y = map(np.asarray, self._database.execute(query).fetchnumpy().values())
        names = ids.tolist() + classes.tolist()
        places = {name: place for place, name in enumerate(dict.fromkeys(names))}
        numbers = np.fromiter(map(places.__getitem__, names), np.int32, len(names))
        return batch_of_sightings(camera, list(places), t, x, y, numbers[: len(t)], numbers[len(t) :])

    def _read_header(self) -> list[str]:
        first = self._database.execute(
            "FROM read_csv(?, header=false, delim=',', all_varchar=true, ignore_errors=true, null_padding=true,"
            " sample_size=1, skip=0) LIMIT 1",
            [self._pattern],
        ).fetchone()
        header = [(name or "").strip().lower() for name in first or ()]
        if missing := [name for name in REQUIRED if name not in header]:
            found = ", ".join(map(repr, header))[:200] or "nothing"
            raise UnreadableFile(
                f"{self._path} lacks the column {', '.join(missing)}. Its first line must name track_id, t, x and y,"
                f" with commas between, but has {found}."
            )
        used = (*REQUIRED, "camera", "class")
        if twice := [name for name in used if header.count(name) > 1]:
            raise UnreadableFile(f"{self._path} has more than one column named {twice[0]}.")
        return [name if name in used else f"column {place + 1}" for place, name in enumerate(header)]

    def _scan(self, select: str, numbers: dict[str, str], rejects: str, **values: str) -> None:
        self._database.execute(
            f"{select} FROM read_csv($path, auto_detect=false, header=true, delim=',', quote='\"', escape='\"',"
            f" columns=$columns, force_not_null=$header, store_rejects=true, rejects_table='{rejects}',"
            f" rejects_scan='{rejects}_scan')",
            {
                "path": self._pattern,
                "columns": {name: numbers.get(name, "VARCHAR") for name in self._header},
                "header": self._header,
                **values,
            },
        ).fetchall()

    def _find_bad_rows(self) -> tuple[int, list[str]]:
        rejects = "rejects"
        if self._count(f"DELETE FROM sightings WHERE NOT coalesce({IN_RANGE}, false)"):
            # NaN is a good DOUBLE. Reading again as DECIMAL has DuckDB name those lines as well.
            rejects = "rejects_in_range"
            self._scan("SELECT max(t), max(x), max(y), max(track_id)", NUMBERS_IN_RANGE, rejects)
        listed = self._database.execute(
            f"SELECT line, first(CASE WHEN error_type = 'CAST' THEN column_name || ' is not a usable number'"
            f" ELSE lower(error_type::VARCHAR) END ORDER BY error_type = 'CAST', column_idx)"
            f" FROM {rejects} GROUP BY line ORDER BY line LIMIT {LISTED_BAD_ROWS}"
        ).fetchall()
        problems = [f"Line {line}: {cause}." for line, cause in listed]
        longest = "greatest(length(camera), length(track_id), length(class))"
        if too_long := self._count(f"DELETE FROM sightings WHERE {longest} > {MAX_NAME_LENGTH}"):
            problems.insert(0, f"{too_long:,} rows have an id or name longer than {MAX_NAME_LENGTH} characters.")
        return self._count(f"SELECT count(DISTINCT line) FROM {rejects}") + too_long, problems

    def _count(self, query: str) -> int:
        return int(self._database.execute(query).fetchall()[0][0])


@contextmanager
def open_recording(path: Path) -> Iterator[Recording]:
    with tempfile.TemporaryDirectory(prefix="wayfield-") as scratch:
        config = {"memory_limit": MEMORY_LIMIT, "temp_directory": scratch, "autoinstall_known_extensions": "false"}
        with duckdb.connect(config={**config}) as database:
            database.execute("SET enable_progress_bar = false")
            try:
                yield Recording(path, database)
            except duckdb.Error as error:
                raise UnreadableFile(f"Cannot read {path}: {str(error).splitlines()[0]}") from error
