"""What no single row can show: each of these looks at all of a camera's rows."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator

import numpy as np

from streams.assembly.clock import FAR
from streams.assembly.ordering import LONE_GAP
from wayfield.files.names import NameFile
from wayfield.files.shelves import Shelf

SPREADSHEET_DAYS = (36_526, 73_051)  # the years 2000 to 2100
_LABEL = re.compile(r"(?ais)(.*\s)?((sub-?)?tota(ls?|le|al)|sum(me|ma)?|gesamt(ergebnis)?|ergebnis|result|average):?")


def is_label(name: str) -> bool:
    """A spreadsheet's totals row has a label for its id or its camera. So may a real track, but that has more rows."""
    return bool(_LABEL.fullmatch(name))


def totals(camera: str, shelf: Shelf, names: NameFile) -> list[int]:
    """The places of a spreadsheet's rows of totals."""
    counts, places = Counter[str](), {}
    for rows in shelf:
        ids, tracks = names.read(rows["track_id"])
        labelled = np.array([is_label(name) or (shelf.count == 1 and is_label(camera)) for name in ids])[tracks]
        for track, place in zip(tracks[labelled].tolist(), rows["place"][labelled].tolist(), strict=True):
            counts[ids[track]] += 1
            places[ids[track]] = place
    return [places[name] for name, count in counts.items() if count == 1]


def lone_start(shelf: Shelf) -> list[float]:
    """The earliest time, if it is long before all the others, such as a 0 for a missing one.

    Sorted to the front, it would have no earlier neighbour to expose it in the pipeline.
    """
    if shelf.latest - shelf.earliest <= LONE_GAP:
        return []
    second = min(rows["t"].min(where=rows["t"] > shelf.earliest, initial=math.inf) for rows in shelf)
    return [shelf.earliest] if second - shelf.earliest > LONE_GAP and second < shelf.latest else []


def is_log_with_clock_steps(shelf: Shelf, names: NameFile) -> bool:
    """A tracker's own log mixes its ids, whereas a file grouped by track has about one run of rows for each id."""
    back = far_back = forward = 0
    for steps in _steps(rows["t"] for rows in shelf):
        back, far_back, forward = back + (steps < 0).sum(), far_back + (steps < -FAR).sum(), forward + (steps > 0).sum()
    # Addresses change at least as often as ids do, so most files are settled before any id is read.
    if not far_back or 20 * back > min(forward, _changes(rows["track_id"] for rows in shelf)):
        return False
    new_runs = _changes(_id_hashes(shelf, names))
    ids = np.unique(np.concatenate(list(map(np.unique, _id_hashes(shelf, names)))))
    return bool(new_runs >= max(20 * back, 3 * len(ids)))


def has_spreadsheet_days(shelves: Collection[Shelf], names: NameFile) -> bool:
    """Taken as seconds, a spreadsheet's dates would put a track's points microseconds apart."""
    first_day, last_day = SPREADSHEET_DAYS
    if any(shelf.earliest < first_day or shelf.latest > last_day for shelf in shelves):
        return False
    paces = np.fromiter((pace for shelf in shelves for pace in _paces(shelf, names)), float)
    return bool(len(paces) and np.median(paces) < 1e-3)


def _paces(shelf: Shelf, names: NameFile) -> list[float]:
    """Each track's mean time between rows."""
    seen: dict[str, tuple[float, float, int]] = {}
    for rows in shelf:
        ids, tracks = names.read(rows["track_id"])
        starts, ends = np.full(len(ids), math.inf), np.full(len(ids), -math.inf)
        np.minimum.at(starts, tracks, rows["t"])
        np.maximum.at(ends, tracks, rows["t"])
        for name, start, end, count in zip(ids, starts, ends, np.bincount(tracks), strict=True):
            old_start, old_end, old_count = seen.get(name, (start, end, 0))
            seen[name] = min(start, old_start), max(end, old_end), count + old_count
    return [(end - start) / (count - 1) for start, end, count in seen.values() if end > start]


def _id_hashes(shelf: Shelf, names: NameFile) -> Iterator[np.ndarray]:
    for rows in shelf:
        ids, tracks = names.read(rows["track_id"])
        yield np.fromiter(map(hash, ids), np.int64)[tracks]


def _changes(blocks: Iterator[np.ndarray]) -> int:
    return int(sum(map(np.count_nonzero, _steps(blocks))))


def _steps(blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """From each value to the next, across blocks too."""
    before = None
    for values in blocks:
        yield np.diff(values, prepend=values[0] if before is None else before)
        before = values[-1]
