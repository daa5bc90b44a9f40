"""Saying what the detectors found, and how much it matters."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple

from clustering.anomalies.detection import (
    DETECTION,
    LOITERING,
    LYING,
    NEW_GROUND,
    OFF_ROUTE,
    PACE,
    RECORD_STAY,
    TOO_FAST,
    TOO_LARGE,
    U_TURN,
    WEAVING,
    WIDE,
    WRONG_WAY,
)
from clustering.arrays import Array
from clustering.results import SEVERITIES, Finding, Kind

SURE_SECONDS = 2.0  # Chosen: a briefer burst of speed is measured too roughly to be more than `medium`


class Figures(NamedTuple):
    observed: float
    usual: float
    duration: float

    @property
    def ratio(self) -> float:
        return self.observed / self.usual

    @property
    def lasted(self) -> str:
        return duration(self.duration)


class Explanation(NamedTuple):
    kind: Kind
    sentence: Callable[[Figures], str]
    size: Callable[[Figures], float] = lambda figures: figures.observed
    severe_from: tuple[float, ...] = ()  # the sizes from which it is medium, high and critical


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def _few(share: float) -> str:
    return "almost no track" if share < 0.001 else f"about 1 track in {1 / share:.0f}"


_SPEEDING = Explanation(
    "too_fast",
    lambda it: f"moved {it.ratio:.1f} times as fast as is usual here, for {it.lasted}",
    lambda it: it.ratio if it.duration >= SURE_SECONDS else min(it.ratio, 3),
    (3, 5, 10),
)
_STAYING = Explanation(
    "loitering",
    lambda it: f"stayed for {it.lasted}, where few stay longer than {duration(it.usual)}",
    lambda it: it.duration,
    (120, 600),
)

# Chosen. A length is a share of the scene's breadth.
EXPLANATIONS = {
    WRONG_WAY: Explanation(
        "wrong_way",
        lambda it: f"went the wrong way for {it.lasted}, where {it.usual:.0%} go the other way",
        severe_from=(0.15, 0.6),
    ),
    OFF_ROUTE: Explanation("off_route", lambda it: f"went for {it.lasted} by a way that {_few(it.usual)} takes"),
    NEW_GROUND: Explanation(
        "off_route",
        lambda it: f"spent {it.lasted} on ground that almost no track takes, of {it.usual:,.0f} so far",
        severe_from=(0.3,),
    ),
    U_TURN: Explanation(
        "erratic",
        lambda it: f"turned back and retraced its way for {it.lasted}, at a place where {_few(it.usual)} does",
    ),
    WEAVING: Explanation(
        "erratic", lambda it: f"swung from side to side {it.observed:.0f} times, more than is usual here"
    ),
    TOO_FAST: _SPEEDING,
    PACE: _SPEEDING._replace(severe_from=(2.5, 5, 10)),  # its usual figure is a top speed, and not a mean
    LOITERING: _STAYING,
    RECORD_STAY: _STAYING,
    LYING: Explanation(
        "lying_down", lambda it: f"lay on the ground for {it.lasted}", lambda it: it.duration, (0, 20, 120)
    ),
    WIDE: Explanation(
        "odd_shape",
        lambda it: (
            f"was {it.observed:.1f} times as wide as is usual for its height, for {it.lasted}, as if riding, "
            "pushing something or bent over"
        ),
    ),
    TOO_LARGE: Explanation(
        "odd_shape", lambda it: f"was {it.observed:.1f} times as large as is usual for its class, for {it.lasted}"
    ),
}
# A kind adds nothing to these others. Whoever swerves or goes the wrong way also leaves the routes.
IMPLIED_BY: dict[str, tuple[Kind, ...]] = {
    "off_route": ("erratic", "wrong_way"),
    "odd_shape": ("lying_down", "too_fast"),
}


def explain(detections: Array, start: float, route_ids: Sequence[str]) -> tuple[Finding, ...]:
    findings = []
    for k in detections["flagged"].nonzero()[0].tolist():
        found = dict(zip(DETECTION.names or (), detections[k].item(), strict=True))
        (kind, sentence, size, severe_from), figures = (
            EXPLANATIONS[k],
            Figures(*map(found.__getitem__, Figures._fields)),
        )
        route = route_ids[found["route"]] if found["route"] >= 0 else None
        severity = SEVERITIES[bisect_right(severe_from, size(figures))]
        place = start + found["seconds"], found["x"], found["y"]
        findings.append(Finding(kind, found["score"], *place, sentence(figures), route, severity))
    return most_telling(findings)


def most_telling(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """The worst of each kind that is not implied by another, the worst first."""
    ordered = sorted(findings, key=lambda one: (-SEVERITIES.index(one.severity), one.kind != "erratic", -one.score))
    told: dict[str, Finding] = {}
    for finding in ordered:
        as_severe = {
            one.kind for one in ordered if SEVERITIES.index(one.severity) >= SEVERITIES.index(finding.severity)
        }
        if as_severe.isdisjoint(IMPLIED_BY.get(finding.kind, ())):
            told.setdefault(finding.kind, finding)
    return tuple(told.values())
