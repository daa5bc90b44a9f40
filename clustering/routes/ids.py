"""Giving out route ids, so that none is used twice or ever comes to mean another route.

Two copies of a model give out the same numbers for different routes. So each route also gets a fingerprint at its
birth, and it is by those that an imported model's routes are recognised.
"""

import math
import zlib
from collections.abc import Iterable, Mapping

import msgspec

from clustering.arrays import Record
from clustering.results import Route

REMEMBERED_IDS = 1000  # Chosen: besides those in use. An older route that is imported again just gets a new id.


def route_id(number: int) -> str:
    return f"r{number}"


class RouteIds(msgspec.Struct):
    last: int = 0
    fingerprints: dict[int, int] = {}  # by number

    def new(self, route: Record) -> int:
        self.last += 1
        self.fingerprints[self.last] = zlib.crc32(route["line"].tobytes(), self.last)
        return self.last

    def forget_old(self, in_use: Iterable[int]) -> None:
        if len(self.fingerprints) > 2 * REMEMBERED_IDS:
            oldest, kept = self.last - REMEMBERED_IDS, set(in_use)
            self.fingerprints = {n: value for n, value in self.fingerprints.items() if n > oldest or n in kept}

    def adopt(self, other: "RouteIds", theirs: Mapping[int, Route], ours: Mapping[int, Route]) -> dict[int, int]:
        """The number here of each of another model's routes: the one that it had here before, or else an unused one."""
        given_out, by_fingerprint = self.last, {value: number for number, value in self.fingerprints.items()}
        numbers = {
            n: by_fingerprint.pop(other.fingerprints[n]) for n in theirs if other.fingerprints[n] in by_fingerprint
        }
        self.last, taken = max(self.last, other.last), set(numbers.values())
        for number in sorted(theirs.keys() - numbers.keys()):
            # A file of format version 1 has no true fingerprints, so its routes are known by their places.
            same = number in ours and number not in taken and _in_same_place(ours[number], theirs[number])
            if number <= given_out and not same:
                self.last += 1
            numbers[number] = number if number > given_out or same else self.last
            self.fingerprints.setdefault(numbers[number], other.fingerprints[number])
        return numbers


def _in_same_place(a: Route, b: Route) -> bool:
    """On average, each line lies within the other route."""
    return a.object_class == b.object_class and 2 * sum(map(math.dist, a.line, b.line)) < min(
        map(sum, (a.widths, b.widths))
    )
