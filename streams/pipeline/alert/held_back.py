"""Counts the findings that the budget held back, and says when their summary is due."""

import math
from typing import cast

import msgspec

from streams.events import FORBIDDEN, AnomalyKind, Summary, event_id, instant

# Chosen: a summary can wait for an hour, but a surge is news.
SUMMARY_SECONDS = 3600.0
SURGE_FINDINGS, SURGE_SECONDS = 10, 60.0
SECONDS_BETWEEN_SURGES = 300.0


class HeldBack(msgspec.Struct):
    number: int = 0  # of the summary that is being gathered
    counts: dict[str, int] = {}
    score: float = 0.0
    since: float = 0.0  # UTC
    until: float = 0.0
    surge: bool = False
    due: float = math.inf  # this and the rest are the camera's elapsed seconds
    surge_told: float = -math.inf
    latest: list[float] = []

    def add(self, kind: AnomalyKind, time: float, elapsed: float) -> None:
        if not self.counts:
            self.since, self.until, self.due = time, time, elapsed + SUMMARY_SECONDS
        self.counts[kind] = self.counts.get(kind, 0) + 1
        self.since, self.until = min(self.since, time), max(self.until, time)
        self.latest = [*self.latest, elapsed][-SURGE_FINDINGS:]
        if len(self.latest) == SURGE_FINDINGS and elapsed - self.latest[0] <= SURGE_SECONDS:
            self.surge, self.due = True, min(self.due, max(elapsed, self.surge_told + SECONDS_BETWEEN_SURGES))

    def withdraw(self, kind: AnomalyKind) -> None:
        """A finding grew rarer, and was published after all."""
        self.counts[kind] -= 1
        if not self.counts[kind]:
            del self.counts[kind]
        if not self.counts:
            self._clear()

    def summary(self, camera: str, elapsed: float) -> Summary:
        """Sum up, and start counting afresh."""
        counts = dict(sorted(self.counts.items(), key=lambda item: (-item[1], item[0])))
        total = sum(counts.values())
        kinds = ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in counts.items())
        were = "1 anomaly was" if total == 1 else f"{total:,} anomalies were"
        summary = Summary(
            id=event_id(camera, "summary", self.number, self.since),
            camera=camera,
            track_id=None,
            time=instant(self.until),
            kind="surge" if self.surge else "summary",
            score=self.score,
            severity="high" if self.surge or FORBIDDEN in counts else "low",
            message=f"{'Many tracks are odd at once. ' if self.surge else ''}{were} held back: {kinds}.",
            since=instant(self.since),
            held_back=cast(dict[AnomalyKind, int], counts),
        )
        if self.surge:
            self.surge_told = min(self.due, elapsed)
        self._clear()
        return summary

    def _clear(self) -> None:
        self.number += 1
        self.counts, self.score, self.surge, self.due = {}, 0.0, False, math.inf
