"""One camera's doors, with ids that follow each door's traffic from one review to the next."""

from collections import defaultdict
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from clustering.arrays import Array
from clustering.doors.outline import outline_of
from clustering.doors.spots import MAX_SPOTS, Tables, door_at, doors_of, learn_ends
from clustering.doors.watershed import find_doors
from clustering.results import Door, DoorChange
from clustering.state.tables import StoredTables, load_tables, store_tables

# Chosen, all as for routes.
REVIEW_SHARE, REVIEW_JOURNEYS = 0.12, 200  # doors are reviewed once the journeys have grown by either
HALF_LIFE_JOURNEYS = 10_000
ANNOUNCE_SHARE = 0.5  # a door is announced again once its traffic has changed by this share


def door_id(number: int) -> str | None:
    return f"d{number}" if number else None


class DoorsState(msgspec.Struct):
    tables: StoredTables = {}
    named: list[int] = []
    announced: dict[int, Door] = {}  # each door as it was last announced


class Doors:
    def __init__(self, state: DoorsState | None = None) -> None:
        """Raises ValueError for state that no doors could have."""
        state = state or DoorsState()
        self._tables, self._named, self._announced = (
            load_tables(Tables, state.tables),
            set(state.named),
            dict(state.announced),
        )
        self._header = self._tables.header[0]
        numbers = set(self._spots()["door"].tolist()) - {0}
        if not 0 <= self._header.spots <= MAX_SPOTS or not numbers <= self._announced.keys():
            raise ValueError("its doors do not fit together")
        self._plan_review()

    def learn(self, x: Array, y: Array, size: float) -> tuple[str | None, str | None]:
        """A journey's entry and exit, as the doors stood before it."""
        entry, exit = learn_ends(self._tables, x, y, size)
        self._until_review -= 1
        return door_id(entry), door_id(exit)

    def at(self, x: float, y: float) -> str | None:
        return door_id(door_at(self._tables, float(x), float(y)))

    def of(self, x: ArrayLike, y: ArrayLike) -> tuple[str | None, str | None]:
        """A way's entry and exit."""
        entry, exit = doors_of(self._tables, np.array(x, float), np.array(y, float))
        return door_id(entry), door_id(exit)

    def review_is_due(self) -> bool:
        return self._until_review <= 0

    def review(self) -> list[DoorChange]:
        """Work out the doors afresh, hand on their ids, and say what changed."""
        header, spots = self._header, self._spots()
        fading = 0.5 ** ((header.journeys - header.reviewed_at_journey) / HALF_LIFE_JOURNEYS)
        for field in ("entries", "exits", "visits"):
            spots[field] *= fading
        header.reviewed_at_journey, before = header.journeys, spots["door"].copy()
        self._plan_review()
        peaks = find_doors(spots, float(header.radius), np.array(sorted(self._named), np.int64))
        numbers = self._inherit(peaks.tolist(), before.tolist(), (spots["entries"] + spots["exits"]).tolist())
        spots["door"] = [numbers.get(peak, 0) for peak in peaks.tolist()]
        return self._changes(before)

    def doors(self) -> list[Door]:
        """Busiest first."""
        doors = [self._describe(number) for number in sorted(set(self._spots()["door"].tolist()) - {0})]
        return sorted(doors, key=lambda door: -door.entries - door.exits)

    def keep(self, door: str, kept: bool) -> bool:
        """A door that is kept stays, and merges with no other that is. False if there is no such door."""
        number = next((number for number, one in self._announced.items() if one.id == door), None)
        if number:
            (self._named.add if kept else self._named.discard)(number)
        return number is not None

    def shift(self, dx: float, dy: float) -> list[DoorChange]:
        spots = self._spots()
        spots["x"] += dx
        spots["y"] += dy
        return [self._announce("updated", number) for number in sorted(self._announced)]

    def replace_with(self, state: DoorsState) -> tuple[dict[str, str], list[DoorChange]]:
        """Take on other doors, and give the id of each here. One in the place of a present door takes over its id."""
        other, given_out, numbers = Doors(state), int(self._header.last_door), dict[int, int]()
        last = max(given_out, int(other._header.last_door))
        for number, door in sorted(other._announced.items()):
            here = door_at(self._tables, door.x, door.y)
            if (
                not here
                or here in numbers.values()
                or other.at(self._announced[here].x, self._announced[here].y) != door.id
            ):
                last += number <= given_out
                here = last if number <= given_out else number
            numbers[number] = here
        changes = [DoorChange("retired", door) for n, door in self._announced.items() if n not in numbers.values()]
        known, spots = set(self._announced), other._spots()
        spots["door"] = [numbers.get(number, 0) for number in spots["door"].tolist()]
        self._tables, self._header, self._announced = other._tables, other._header, {}
        self._header.last_door, self._named = last, {numbers[number] for number in other._named if number in numbers}
        self._plan_review()
        changes += [self._announce("updated" if n in known else "born", n) for n in sorted(numbers.values())]
        return {f"d{old}": f"d{new}" for old, new in numbers.items()}, changes

    def state(self) -> DoorsState:
        tables = store_tables(self._tables._replace(spots=self._spots()))
        return DoorsState(tables, sorted(self._named), dict(sorted(self._announced.items())))

    def _spots(self) -> Array:
        return self._tables.spots[: self._header.spots]

    def _plan_review(self) -> None:
        journeys, reviewed_at = int(self._header.journeys), int(self._header.reviewed_at_journey)
        self._until_review = reviewed_at + min(max(int(reviewed_at * REVIEW_SHARE), 1), REVIEW_JOURNEYS) - journeys

    def _inherit(self, peaks: list[int], before: list[int], ends: list[float]) -> dict[int, int]:
        """The number of the door at each peak. A number follows most of its traffic, and a named one goes first."""
        shared = defaultdict[tuple[int, int], float](float)
        for peak, number, weight in zip(peaks, before, ends, strict=True):
            if peak >= 0 and number:
                shared[peak, number] += weight
        numbers: dict[int, int] = {}
        for peak, number in sorted(shared, key=lambda pair: (pair[1] not in self._named, -shared[pair])):
            if peak not in numbers and number not in numbers.values():
                numbers[peak] = number
        for peak in sorted(set(peaks) - {-1, *numbers}):
            self._header.last_door += 1
            numbers[peak] = int(self._header.last_door)
        return numbers

    def _changes(self, before: Array) -> list[DoorChange]:
        spots, changes = self._spots(), []
        now, ends = spots["door"], spots["entries"] + spots["exits"]
        traffics = np.bincount(now, ends)
        for number in sorted(set(now.tolist()) - {0}):
            told, traffic = self._announced.get(number), traffics[number]
            if not told:
                changes.append(self._announce("born", number))
            elif abs(traffic - told.entries - told.exits) > ANNOUNCE_SHARE * (told.entries + told.exits) + 1:
                changes.append(self._announce("updated", number))
        for number in sorted(self._announced.keys() - set(now.tolist())):
            heirs = np.bincount(now[before == number], ends[before == number], minlength=1)
            heir = door_id(int(heirs.argmax()))
            changes.append(DoorChange("merged" if heir else "retired", self._announced.pop(number), heir))
            self._named.discard(number)
        return changes

    def _announce(self, change: Any, number: int) -> DoorChange:
        self._announced[number] = self._describe(number)
        return DoorChange(change, self._announced[number])

    def _describe(self, number: int) -> Door:
        spots = self._spots()
        spots = spots[spots["door"] == number]
        ends = (spots["entries"] + spots["exits"]).astype(float) + 1e-6
        x, y = (float(np.average(spots[axis], weights=ends)) for axis in "xy")
        outline = outline_of(np.column_stack([spots["x"], spots["y"]]), ends, float(self._header.radius))
        return Door(
            f"d{number}", x, y, outline, round(float(spots["entries"].sum())), round(float(spots["exits"].sum()))
        )
