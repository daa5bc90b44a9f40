"""Works out which of a table's columns hold the id, the time and the position."""

from dataclasses import dataclass, field

from wayfield.files.column_names import USUAL_NAMES, plain
from wayfield.files.recording import UnreadableFile
from wayfield.files.settings import FileSettings
from wayfield.files.sources import Source, TextSource

MOT = "MOTChallenge"
TIMES = ("t", "t_ms", "frame")
# In order of preference, after any that the user has named a part of.
SHAPES = (
    ("x", "y"),
    ("left", "top", "right", "bottom"),
    ("left", "top", "width", "height"),
    ("centre_x", "centre_y", "width", "height"),
    ("centre_x", "centre_y"),
    ("x", "y", "width", "height"),  # only if named: unnamed, the size may be the frame's, or in another unit
)
_ID_NAMES = {plain(name) for name in USUAL_NAMES["track_id"].split()}
# Chosen: a frame's size holds all but a few stray points, whereas most boxes lie further out than their own size.
MOST_OUTSIDE_FRAME = 0.1  # as a share of the sampled rows
# Chosen: enough to recognise the columns, while the error stays a few lines long.
LISTED_CHARACTERS = 300


@dataclass
class ColumnRoles:
    """Which column has which role."""

    places: dict[str, int]  # of the columns in use, by role
    notes: list[str] = field(default_factory=list)


def find_column_roles(source: Source, settings: FileSettings) -> ColumnRoles:
    """Raises UnreadableFile, saying what to pass, if something is missing."""
    if isinstance(source, TextSource) and (names := _mot_header(source)):
        source.name_columns(MOT, names)
    found = _match_names(source.header, settings.column)
    if "date" in found and not found.keys() & {"t", "t_ms"} and ":" in _first(source, found["date"]):
        found["t"] = found.pop("date")
    if "track_id" not in found:
        raise _lacks(source, "the track's id", "--column track_id=NAME")
    times = [role for role in TIMES if role in found]
    if not times:
        raise _lacks(source, "the time", "--column t=NAME, or --column frame=NAME and --frame-rate")
    time = max(times, key=lambda role: role in settings.column)
    if time == "frame" and not settings.frame_rate:
        raise UnreadableFile("it has frame numbers but no times. Pass the video's frames a second, as --frame-rate 25.")

    notes = []
    if not settings.column.keys() & {"x", "y", "left", "top", "centre_x", "centre_y"} and _is_xywh(source, found):
        x, y = (source.header[found[axis]] for axis in "xy")
        found["left"], found["top"] = found.pop("x"), found.pop("y")
        notes.append(
            f"{x} and {y} were taken as a box's top left corner. If they are its centre, pass --column centre_x={x}"
            f" --column centre_y={y}; if they are on the ground, --column x={x} --column y={y}."
        )
    shapes = [shape for shape in SHAPES if found.keys() >= set(shape)]
    if not shapes:
        raise _lacks(source, "the position", "--column x=NAME --column y=NAME, or left, top, width and height likewise")
    shape = max(shapes, key=lambda shape: len(settings.column.keys() & shape))
    roles = ("track_id", time, *(("date",) if time == "t" else ()), *shape, "camera", "class")
    return ColumnRoles({role: found[role] for role in roles if role in found}, notes)


def _match_names(header: list[str], named: dict[str, str]) -> dict[str, int]:
    names, found = [plain(name) for name in header], {}
    taken = {plain(name) for name in named.values()}
    for role, usual in USUAL_NAMES.items():
        wanted = [plain(named[role])] if role in named else [n for n in map(plain, usual.split()) if n not in taken]
        name = next((name for name in wanted if name and name in names), None)
        if name and names.count(name) > 1:
            raise UnreadableFile(f"it has more than one column named {header[names.index(name)]!r}.")
        if name:
            found[role] = names.index(name)
        elif named.get(role):
            raise UnreadableFile(f"--column names {named[role]!r}, but its columns are {_listed(header)}.")
    return found


def _mot_header(source: TextSource) -> list[str] | None:
    """MOTChallenge text has no header: it is numbers from its first line on, though that line may be damaged."""
    first = source.header
    if any(plain(cell) in _ID_NAMES for cell in first) or 2 * sum(_number(cell) is not None for cell in first) < len(
        first
    ):
        return None
    rows = ([_number(cell) for cell in row[: len(first)]] for row in (first, *source.sample))
    row = next((row for row in rows if None not in row[:6]), [])
    whole = [number is not None and number.is_integer() for number in row]
    if len(row) < 6 or not all(whole[:2]):
        return None
    # Only the form with nine columns has a class; in the others the eighth is a position in the world.
    classed = len(row) == 9 and whole[7] and row[7] != -1
    names = ["frame", "id", "left", "top", "width", "height", "confidence", *(["class"] if classed else [])]
    return (names + ["unused"] * len(row))[: len(row)]


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def _is_xywh(source: Source, found: dict[str, int]) -> bool:
    """`width` and `height` may instead be the frame's, as in wayfield's messages. Then they hold every point."""
    roles = ("x", "y", "width", "height")
    if not found.keys() >= set(roles) or found.keys() & {"left", "centre_x"}:
        return False
    cells = ([_number(row[found[role]]) for role in roles] for row in source.sample)
    rows = [[n for n in row if n is not None] for row in cells if None not in row]
    return sum(x > width or y > height for x, y, width, height in rows) > MOST_OUTSIDE_FRAME * len(rows)


def _first(source: Source, place: int) -> str:
    return source.sample[0][place] if source.sample else ""


def _lacks(source: Source, what: str, options: str) -> UnreadableFile:
    if "\0" in "".join(source.header):
        return UnreadableFile("it is not UTF-8 text. Save a spreadsheet as CSV; for UTF-16, pass --encoding utf-16.")
    return UnreadableFile(
        f"it lacks a column for {what}. The first line must name the columns, and has {_listed(source.header)}."
        f" Pass {options}."
    )


def _listed(header: list[str]) -> str:
    return ", ".join(map(repr, header))[:LISTED_CHARACTERS] or "nothing"
