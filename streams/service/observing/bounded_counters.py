"""Counts journeys by a key, in a bounded number of counters that never step down and that add up to the total."""

from collections.abc import Callable

import msgspec

# Chosen: a key is busy once it has had 10 of a round's 500 journeys. Counters are kept, so a lower bar would in time
# give them all to rare keys that had a lucky round.
BUSY_JOURNEYS, ROUND_JOURNEYS = 10, 500

Key = tuple[str, str]
OTHER: Key = ("other", "other")  # the journeys that had no counter of their own
ENDED: Key = ("ended", "ended")  # what freed counters had reached; in OTHER, that would look like a burst of traffic


class Sums(msgspec.Struct, frozen=True, gc=False):
    journeys: int = 0
    seconds: float = 0.0

    def __add__(self, more: "Sums") -> "Sums":
        return Sums(self.journeys + more.journeys, self.seconds + more.seconds)


class BoundedCounters(msgspec.Struct):
    own: dict[Key, Sums] = {}
    other: Sums = Sums()
    ended: Sums = Sums()
    candidates: dict[Key, int] = {}  # journeys in this round, which bounds how many there are
    in_round: int = 0

    def add(self, key: Key, journey: Sums, limit: int) -> None:
        if key in self.own:
            self.own[key] += journey
        else:
            self.other += journey
            if len(self.own) < limit:
                self._consider(key)
        self.in_round += 1
        if self.in_round >= ROUND_JOURNEYS:
            self.candidates, self.in_round = {}, 0

    def free(self, has_ended: Callable[[Key], bool]) -> None:
        for key in list(filter(has_ended, self.own)):
            self.ended += self.own.pop(key)

    def counters(self) -> dict[Key, Sums]:
        return self.own | {OTHER: self.other, ENDED: self.ended}

    def _consider(self, key: Key) -> None:
        self.candidates[key] = self.candidates.get(key, 0) + 1
        if self.candidates[key] >= BUSY_JOURNEYS:
            del self.candidates[key]
            self.own[key] = Sums()  # its journeys so far stay in `other`, which must not step down
