"""Sums a camera's counts by pair of doors."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from streams.pipeline.count.stage import Flow, Sums

Counts = Mapping[tuple[float, Flow], Sums]
Way = tuple[str, str]  # entry and exit; empty where unknown


class Pair(NamedTuple):
    entry: str
    exit: str
    journeys: int
    mean_seconds: float


class Matrix(NamedTuple):
    """Rows are entries and columns are exits, in the same order: `doors`, and then `extras`."""

    doors: list[str]
    extras: list[str]  # the headings of the journeys that no listed door has
    cells: list[list[int]]

    def headings(self, names: Mapping[str, str]) -> list[str]:
        return [names.get(door) or door for door in self.doors] + self.extras

    @property
    def exits(self) -> list[int]:
        return [sum(column) for column in zip(*self.cells, strict=True)]

    @property
    def most(self) -> int:
        return max((cell for row in self.cells for cell in row), default=0)


def sums_by_way(counts: Counts) -> dict[Way, Sums]:
    ways: dict[Way, Sums] = defaultdict(Sums)
    for (_, (_, _, entry, exit)), sums in counts.items():
        ways[entry, exit].journeys += sums.journeys
        ways[entry, exit].seconds += sums.seconds
    return dict(ways)


def busiest_pairs(ways: Mapping[Way, Sums]) -> list[Pair]:
    """Only those from one known door to another."""
    pairs = [
        Pair(entry, exit, sums.journeys, sums.seconds / sums.journeys)
        for (entry, exit), sums in ways.items()
        if entry and exit and entry != exit
    ]
    return sorted(pairs, key=lambda pair: (-pair.journeys, pair.entry, pair.exit))


def matrix(ways: Mapping[Way, Sums], most_doors: int) -> Matrix:
    """Every journey is in exactly one cell."""
    used: Counter[str] = Counter()
    for way, sums in sorted(ways.items()):
        for door in way:
            used[door] += sums.journeys
    unknown = used.pop("", 0)
    doors = [door for door, _ in used.most_common(most_doors)]
    extras = ["Other doors"] * (len(used) > len(doors)) + ["Unknown"] * bool(unknown)
    size = len(doors) + len(extras)
    index = {door: number for number, door in enumerate(doors)} | {"": size - 1}
    cells = [[0] * size for _ in range(size)]
    for (entry, exit), sums in ways.items():
        cells[index.get(entry, len(doors))][index.get(exit, len(doors))] += sums.journeys
    return Matrix(doors, extras, cells)


def doors_of_routes(counts: Counts, names: Mapping[str, str]) -> dict[str, Way]:
    """The names of the entry and the exit that each route's journeys use most."""
    entries: dict[str, Counter[str]] = defaultdict(Counter)
    exits: dict[str, Counter[str]] = defaultdict(Counter)
    for (_, (_, route, entry, exit)), sums in counts.items():
        entries[route][entry] += sums.journeys
        exits[route][exit] += sums.journeys

    def usual(doors: Counter[str]) -> str:
        ((door, _),) = doors.most_common(1)
        return names.get(door) or door

    return {route: (usual(entries[route]), usual(exits[route])) for route in entries}
