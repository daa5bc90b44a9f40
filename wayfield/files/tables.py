"""Reads a table of sightings, and puts it in order. DuckDB keeps what memory cannot hold on disk."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np

from streams.assembly.clock import FAR
from streams.assembly.ordering import LONE_GAP
from streams.records import Batch, batch_of_sightings
from wayfield.files.access import Database, first_bytes, scratch_database
from wayfield.files.cells import IGNORED, Cells
from wayfield.files.layout import find_layout
from wayfield.files.recording import LISTED_BAD_ROWS, MAX_CAMERAS, Recording, UnreadableFile, require_few_cameras
from wayfield.files.settings import FileSettings
from wayfield.files.sources import ParquetSource, Source, TextSource

BATCH_ROWS = 50_000
SPREADSHEET_DAYS = (36_526, 73_051)  # the years 2000 to 2100

# A camera's rows are sorted by time, unless they are a tracker's own log whose clock now and then steps back.
# Such a log mixes its ids, whereas a file grouped by track has about one run of rows for each id.
OUT_OF_ORDER = f"""
    SELECT camera FROM (
        SELECT camera, track_id, t - lag(t) OVER () AS step, track_id != lag(track_id) OVER () AS new_run,
            camera = lag(camera) OVER () AS same_camera
        FROM sightings
    )
    WHERE same_camera GROUP BY camera
    HAVING count_if(step < 0) > 0 AND NOT (
        count_if(step < -{FAR}) > 0
        AND 20 * count_if(step < 0) <= least(count_if(step > 0), count_if(new_run))
        AND count_if(new_run) >= 3 * count(DISTINCT track_id)
    )
"""

# A spreadsheet's totals row has such a label for its id or its camera. So may a real track, but that has more rows.
_LABEL = r"(?i)(^|\s)((sub-?)?tota(ls?|le|al)|sum(me|ma)?|gesamt(ergebnis)?|ergebnis|result|average):?$"
MARK_TOTALS = f"""
    UPDATE sightings SET fault = 'it is a row of totals' WHERE rowid IN (
        SELECT min(rowid) FROM sightings WHERE fault IS NULL
        GROUP BY camera, track_id HAVING count(*) = 1 AND regexp_matches(first(track_id), '{_LABEL}')
        UNION SELECT min(rowid) FROM sightings WHERE fault IS NULL
        GROUP BY camera HAVING count(*) = 1 AND regexp_matches(first(camera), '{_LABEL}')
    )
"""

# Such as a 0 for a missing time. Sorted to the front, it would have no earlier neighbour to expose it in the pipeline.
MARK_LONE_START = f"""
    WITH earliest AS (SELECT camera, min(t) AS start FROM sightings WHERE fault IS NULL GROUP BY camera),
    lone AS (
        SELECT camera, start FROM sightings JOIN earliest USING (camera) WHERE fault IS NULL AND t > start
        GROUP BY ALL HAVING min(t) - start > {LONE_GAP} AND max(t) > min(t)
    )
    UPDATE sightings SET fault = 'its time is over {LONE_GAP / 86_400:g} days before all the others'
    FROM lone WHERE sightings.camera = lone.camera AND t = start AND fault IS NULL
"""


@contextmanager
def open_table(path: Path, camera: str, settings: FileSettings) -> Iterator[Recording]:
    with scratch_database() as database:
        parquet = first_bytes(path).startswith(b"PAR1")
        source = ParquetSource(path, database) if parquet else TextSource(path, database, settings.encoding)
        yield _Table(database, source).read(camera, settings)


class _Table:
    def __init__(self, database: Database, source: Source) -> None:
        self._database, self._source = database, source

    def read(self, camera: str, settings: FileSettings) -> Recording:
        source = self._source
        layout = find_layout(source, settings)
        cells = Cells(source, layout, settings)
        self._zoneless = cells.zoneless
        self._database.run(f"CREATE TABLE sightings AS {cells.query(camera)}")
        if isinstance(source, TextSource) and source.has_runaway_quote("sightings"):
            source.ignore_quotes()  # or one stray quote would cost every line after it
            self._database.run(f"CREATE OR REPLACE TABLE sightings AS {cells.query(camera)}")
        self._database.run(MARK_TOTALS)
        if self._database.run(f"SELECT max(t) - min(t) > {LONE_GAP} FROM sightings WHERE fault IS NULL")[0][0]:
            self._database.run(MARK_LONE_START)

        notes = layout.notes
        if ignored := self._count(f"fault = '{IGNORED}'"):
            if self._count("fault IS NULL"):
                notes.append(f"Rows left out because their seventh column is 0, which means ignore: {ignored:,}.")
            else:  # not flags, but a tracker that states no confidence
                self._database.run(f"UPDATE sightings SET fault = NULL WHERE fault = '{IGNORED}'")
        bad = f"fault NOT IN ('{IGNORED}', '{TextSource.BLANK}')"
        bad_rows = self._count(bad) + source.unread_rows()
        faults = self._database.run(f"SELECT place, fault FROM sightings WHERE {bad} LIMIT {LISTED_BAD_ROWS}")
        problems = list(islice(source.locate(faults), LISTED_BAD_ROWS)) if bad_rows else []

        counts = "SELECT camera, count(*) FROM sightings WHERE fault IS NULL GROUP BY 1 ORDER BY 1"
        self._cameras = dict(self._database.run(f"{counts} LIMIT {MAX_CAMERAS + 1}"))
        require_few_cameras(len(self._cameras))
        self._put_in_order()
        if "t" in layout.places:
            self._refuse_spreadsheet_days()
        roles = ", ".join(f"{role} from {source.header[place]!r}" for role, place in layout.places.items())
        return Recording(f"{source.kind}: {roles}", self._cameras, self._batches, bad_rows, problems, notes)

    def _put_in_order(self) -> None:
        """Afterwards each camera's rows stand together, with no bad one between."""
        rewrite = "CREATE OR REPLACE TABLE sightings AS SELECT camera, track_id, class, t, x, y FROM sightings"
        if len(self._cameras) > 1:
            self._database.run(f"{rewrite} WHERE fault IS NULL ORDER BY camera, rowid")
        elif self._count("fault IS NOT NULL"):
            self._database.run(f"{rewrite} WHERE fault IS NULL")
        if self._database.run(f"CREATE TABLE out_of_order AS {OUT_OF_ORDER}")[0][0]:
            order = "camera, if(camera IN (FROM out_of_order), t, 0)" if len(self._cameras) > 1 else "t"
            self._database.run(f"{rewrite} ORDER BY {order}, rowid")

    def _refuse_spreadsheet_days(self) -> None:
        """Taken as seconds, a spreadsheet's dates would put a track's points microseconds apart."""
        if self._count("t NOT BETWEEN {} AND {}".format(*SPREADSHEET_DAYS)):
            return
        paces = "SELECT (max(t) - min(t)) / (count(*) - 1) AS pace FROM sightings GROUP BY camera, track_id"
        if self._database.run(f"SELECT median(pace) < 1e-3 FROM ({paces} HAVING max(t) > min(t))")[0][0]:
            raise UnreadableFile("its times seem to be a spreadsheet's day numbers. Save them as dates or as seconds.")

    def _batches(self) -> Iterator[Batch]:
        stop = 0
        for camera, rows in self._cameras.items():
            first, stop = stop, stop + rows
            for start in range(first, stop, BATCH_ROWS):
                yield self._batch(camera, start, min(start + BATCH_ROWS, stop))

    def _batch(self, camera: str, start: int, stop: int) -> Batch:
        query = f"SELECT track_id, class, t, x, y FROM sightings WHERE rowid >= {start} AND rowid < {stop}"
        ids, classes, t, x, y = map(
            np.asarray, self._database.fetch(query, lambda result: result.fetchnumpy()).values()
        )
        names = ids.tolist() + classes.tolist()
        places = {name: place for place, name in enumerate(dict.fromkeys(names))}
        numbers = np.fromiter(map(places.__getitem__, names), np.int32, len(names))
        return batch_of_sightings(camera, list(places), t, x, y, numbers[: len(t)], numbers[len(t) :], self._zoneless)

    def _count(self, condition: str) -> int:
        return int(self._database.run(f"SELECT count(*) FROM sightings WHERE {condition}")[0][0])
