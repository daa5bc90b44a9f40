"""A CSV or Parquet file as a DuckDB query, whose columns are `place` and the cells c0, c1 and so on."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from wayfield.files.access import Database, blocks_of, compression, literal, open_text, path_literal
from wayfield.files.recording import UnreadableFile

# Chosen: enough rows to show what the columns hold, and quick to read.
SAMPLE_ROWS = 200
# Chosen: far beyond any tracker's table. They bound the memory and time that a file of another kind can take.
MAX_LINE_BYTES = 2**21
MAX_COLUMNS = 2_500
MAX_HEADER_LENGTH = 50_000
# Derived: the largest limit that Python's csv module takes on every platform, which is a 32-bit C long.
ANY_CELL_LENGTH = 2**31 - 1
_UNDECODED = re.compile("[\udc80-\udcff]")


class ParquetSource:
    kind = "Parquet"
    decimal_comma = False

    def __init__(self, path: Path, database: Database) -> None:
        self._scan = f"read_parquet({path_literal(path)}, hive_partitioning=false)"
        self.header: list[str] = [name for name, *_ in database.run(f"DESCRIBE FROM {self._scan}")]
        rows = database.run(f"SELECT COLUMNS(*)::VARCHAR FROM {self._scan} LIMIT {SAMPLE_ROWS}")
        self.sample = [[cell or "" for cell in row] for row in rows]

    def rows(self) -> str:
        cells = ", ".join(f"c{place}" for place in range(len(self.header)))
        return f"SELECT row_number() OVER () AS place, *, NULL AS damage FROM {self._scan} AS file({cells})"

    def locate(self, faults: Sequence[tuple[int, str]]) -> Iterator[str]:
        return (f"Row {place}: {cause}." for place, cause in faults)

    def unread_rows(self) -> int:
        return 0


class TextSource:
    """Every cell is read as text, so that no type is guessed from the first rows."""

    kind = "CSV"
    BLANK, RUNAWAY_QUOTE = "blank", "a quote is not closed"

    def __init__(self, path: Path, database: Database, encoding: str) -> None:
        self._path, self._database, self._encoding = path, database, encoding
        self._quote, self._header_rows = '"', 1
        self._options = (
            f"{path_literal(path)}, header=false, null_padding=true, strict_mode=false, comment='', parallel=false,"
            f" encoding='{encoding}', compression='{compression(path)}', hive_partitioning=false,"
            f" max_line_size={MAX_LINE_BYTES}, buffer_size={2 * MAX_LINE_BYTES}"
        )
        with open_text(path, encoding) as text:
            first_line = next(filter(str.strip, iter(lambda: text.readline(MAX_HEADER_LENGTH), "")), "")
        try:  # on the first line alone, so that a damaged row cannot mislead it
            self._separator = csv.Sniffer().sniff(first_line, ",;\t ").delimiter
        except csv.Error:
            self._separator = ","
        cells = first_line.count(self._separator) + 1
        if cells > MAX_COLUMNS or len(first_line) == MAX_HEADER_LENGTH:
            raise UnreadableFile(f"its first line has over {MAX_COLUMNS:,} columns, or is too long.")
        self.decimal_comma = self._separator == ";"
        rows = database.run(f"FROM {self._scan(cells, 'ignore_errors')} LIMIT {SAMPLE_ROWS}")
        self.header, *self.sample = [[(cell or "").strip() for cell in row] for row in rows] or [[]]
        while self.header and not self.header[-1]:
            self.header.pop()

    def name_columns(self, kind: str, names: Sequence[str]) -> None:
        """For a file whose first line is data."""
        self.sample.insert(0, self.header)
        self.kind, self.header, self._header_rows = kind, list(names), 0

    def has_lost_lines(self, rows: int) -> bool:
        """Whether a stray quote may have hidden lines from the last scan, which gave so many rows."""
        if self._database.run("FROM reject_errors WHERE error_type = 'LINE SIZE OVER MAXIMUM' LIMIT 1"):
            return True
        # DuckDB stops without a word at a quote that is still open at the end of its buffer, so count the rows again.
        if not any(b'"' in block for block in blocks_of(self._path)):
            return False
        scanned = self._header_rows + rows + self.unread_rows()
        lines, ended = 0, True
        for block in blocks_of(self._path):
            lines, ended = lines + (block.count(b"\n") or block.count(b"\r")), block.endswith((b"\n", b"\r"))
        if lines + (not ended) <= scanned:
            return False
        try:
            return sum(bool(row) for _, row in self._lines(MAX_LINE_BYTES)) > scanned
        except csv.Error:  # a cell that is too long
            return True

    def ignore_quotes(self) -> None:
        self._quote = ""
        self._database.run("DROP TABLE reject_errors; DROP TABLE reject_scans")

    def rows(self) -> str:
        count = len(self.header)
        cells = [f"c{place}" for place in range(count)]
        swallowed_line = " OR ".join(
            f"strlen({cell}) >= {count} AND contains({cell}, chr(10))"  # these two only save time
            f" AND len(split({cell}, {literal(self._separator)})) >= {count}"
            for cell in cells
        )
        damage = f"""CASE
            WHEN {swallowed_line} THEN '{self.RUNAWAY_QUOTE}'
            WHEN {" AND ".join(f"coalesce({cell} < '!', true)" for cell in cells)}
                AND trim(concat({", ".join(cells)}), ' ' || chr(9)) = '' THEN '{self.BLANK}'
            WHEN {cells[-1]} IS NULL THEN 'it has too few cells'
            WHEN trim(c{count}) != '' THEN 'it has too many cells' END"""
        unquoted = "COLUMNS(*)" if self._quote else "trim(COLUMNS(*), '\"')"
        scan = f"SELECT row_number() OVER () AS place, {unquoted} FROM {self._scan(count + 1, 'store_rejects')}"
        return f"SELECT *, {damage} AS damage FROM ({scan}) WHERE place > {self._header_rows}"

    def unread_rows(self) -> int:
        """Those that are no text, or too long. They have no `place`."""
        return int(self._database.value("SELECT count(DISTINCT line) FROM reject_errors"))

    def locate(self, faults: Sequence[tuple[int, str]]) -> Iterator[str]:
        """DuckDB counts rows, but an editor counts lines: blank ones too, and those inside a cell."""
        causes, unread, place = dict(faults), self.unread_rows(), 0
        for line, row in self._lines(ANY_CELL_LENGTH):
            if not (causes or unread):
                return
            if unread and _UNDECODED.search("".join(row)):
                unread -= 1
                yield f"Line {line}: it is not {self._encoding.upper()}. Pass --encoding latin-1."
            elif unread and sum(map(len, row)) + len(row) > MAX_LINE_BYTES:
                unread -= 1
                yield f"Line {line}: it is longer than {MAX_LINE_BYTES:,} bytes."
            elif row and (place := place + 1) in causes:
                yield f"Line {line}: {causes.pop(place)}."

    def _lines(self, longest_cell: int) -> Iterator[tuple[int, list[str]]]:
        """Each row as Python's slower reader has it, after the number of its last line."""
        csv.field_size_limit(longest_cell)
        with open_text(self._path, self._encoding) as text:
            quoting = csv.QUOTE_MINIMAL if self._quote else csv.QUOTE_NONE
            reader = csv.reader(text, delimiter=self._separator, quoting=quoting)  # type: ignore[arg-type]
            yield from ((reader.line_num, row) for row in reader)

    def _scan(self, cells: int, on_error: str) -> str:
        columns = {f"c{place}": "VARCHAR" for place in range(cells)}
        quote = literal(self._quote)
        # With a `nullstr` that no cell has, only a cell that is absent is NULL.
        return (
            f"read_csv({self._options}, auto_detect=false, delim={literal(self._separator)}, quote={quote},"
            f" escape={quote}, columns={columns}, nullstr=chr(1), {on_error}=true)"
        )


Source = ParquetSource | TextSource
