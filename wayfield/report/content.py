"""What a report shows. The caller bounds the samples, so that its memory stays flat."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from clustering.results import SEVERITIES, Census, Door, Route, Stay
from streams.events import Incident
from streams.pipeline.count.stage import Flow, Sums


class Trail(NamedTuple):
    """A thinned track or journey."""

    points: Any  # anything that numpy reads as (n, 2)
    route: str | None = None


class Anomaly(NamedTuple):
    track_id: str
    kind: str | None  # None for a track that scored high, but was not flagged
    score: float
    time: float  # when and where it was oddest
    x: float
    y: float
    message: str  # the whole sentence
    points: Any  # the thinned track, (n, 2)
    route: str | None = None  # the route concerned


class Published(NamedTuple):
    """An alert, a summary or a scene change."""

    time: float
    kind: str
    severity: str
    message: str


def worst_first(incidents: Iterable[Incident]) -> list[Incident]:
    """By severity, and then by time."""
    return sorted(incidents, key=lambda incident: (-SEVERITIES.index(incident.severity), incident.since))


@dataclass
class CameraReport:
    camera: str
    tracks: int
    start: float  # the first and last sighting, in seconds
    end: float
    routes: Sequence[Route]  # as they stand at the end
    route_tracks: Mapping[str, int] = field(default_factory=dict)  # journeys by final route; else each route's volume
    trails: Sequence[Trail] = ()  # an even sample of a few hundred journeys
    history: Sequence[tuple[float, Census]] = ()  # (time, census), a few hundred at most
    anomalies: Sequence[Anomaly] = ()  # the few dozen highest-scoring tracks
    flagged: Mapping[str, int] = field(default_factory=dict)  # all flagged tracks, by kind
    alerts: int = 0  # how many anomalies were published
    picture: Path | None = None  # the camera's view; with no frame size, track positions are taken as its pixels
    frame_size: tuple[float, float] | None = None  # width and height in the tracks' units, if the input gave them
    held_back: int = 0  # how many were only counted in a summary
    published: Sequence[Published] = ()  # the first few hundred
    route_names: Mapping[str, str] = field(default_factory=dict)
    forbidden_routes: Sequence[str] = ()
    doors: Sequence[Door] = ()
    door_names: Mapping[str, str] = field(default_factory=dict)
    stays: Sequence[Stay] = ()
    interval: int = 900  # seconds; the next two are by an interval's start
    counts: Mapping[tuple[float, Flow], Sums] = field(default_factory=dict)
    seconds_in_view: Mapping[float, float] = field(default_factory=dict)
    zone: tzinfo = UTC  # for times of day
    warming_classes: Mapping[str, float] = field(default_factory=dict)
    incidents: Sequence[Incident] = ()  # the last event of each of the worst few dozen
    incident_count: int = 0

    @property
    def journeys(self) -> int:
        return sum(sums.journeys for sums in self.counts.values())

    @property
    def judged_seconds(self) -> float:
        """The time recorded, less the warm-ups."""
        warming = sum(later - then for (then, census), (later, _) in pairwise(self.history) if census.warm_up < 1)
        cold_start = self.history[0][0] - self.start if self.history and self.history[0][1].warm_up < 1 else 0
        return self.end - self.start - warming - cold_start

    @property
    def warm_up(self) -> float:
        """From 0 to 1, at the end of the recording."""
        return self.history[-1][1].warm_up if self.history else 1.0
