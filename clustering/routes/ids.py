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
SAME_PLACE = 0.15  # Chosen: of a route's length; the ends of one that has only settled have moved less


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
        given_out, known = self.last, {value: number for number, value in self.fingerprints.items()}
        self.last, numbers = max(self.last, other.last), {}
        for number, route in theirs.items():
            fingerprint = other.fingerprints[number]
            here = known.pop(fingerprint, None)
            if here is None or (here in ours and not _in_same_place(ours[here], route)):
                self.last += number <= given_out
                here = self.last if number <= given_out else number
            numbers[number], self.fingerprints[here] = here, fingerprint
        return numbers


def _in_same_place(a: Route, b: Route) -> bool:
    """Models of format version 1 kept no fingerprints, and those that they were given can be alike for two routes."""
    length = sum(map(math.dist, a.line, a.line[1:]))
    moved = max(math.dist(a.line[end], b.line[end]) for end in (0, -1))
    return a.object_class == b.object_class and moved < SAME_PLACE * length + max(a.widths)
