"""Putting what the detectors found into words."""

from collections.abc import Callable, Sequence

from clustering.anomalies.detectors import DETECTION, LOITERING, OFF_ROUTE, TOO_FAST, U_TURN, WEAVING, WRONG_WAY
from clustering.arrays import Array
from clustering.results import Finding, Kind


def _across(length: float) -> str:
    return f"{length:.0%} of the scene's breadth"


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def _few(share: float) -> str:
    return "almost no track" if share < 0.001 else f"about 1 track in {1 / share:.0f}"


# Each takes the observed figure and the usual one.
EXPLANATIONS: dict[int, tuple[Kind, Callable[[float, float], str]]] = {
    WRONG_WAY: (
        "wrong_way",
        lambda length, share: f"went the wrong way for {_across(length)}, where {share:.0%} go the other way",
    ),
    OFF_ROUTE: ("off_route", lambda length, share: f"went for {_across(length)} by a way that {_few(share)} takes"),
    U_TURN: (
        "erratic",
        lambda length, share: f"turned back for {_across(length)}, at a place where {_few(share)} does",
    ),
    WEAVING: ("erratic", lambda swings, _: f"swung from side to side {swings:.0f} times, more than is usual here"),
    TOO_FAST: ("too_fast", lambda speed, usual: f"moved {speed / usual:.1f} times as fast as is usual here"),
    LOITERING: (
        "loitering",
        lambda seconds, usual: f"stayed for {_duration(seconds)}, where few stay longer than {_duration(usual)}",
    ),
}


def explain(detections: Array, start: float, route_ids: Sequence[str]) -> tuple[Finding, ...]:
    """One finding for each kind that is flagged, the most telling first."""
    found: dict[Kind, Finding] = {}
    for k in detections["flagged"].nonzero()[0].tolist():
        detection = dict(zip(DETECTION.names or (), detections[k].item(), strict=True))
        kind, sentence = EXPLANATIONS[k]
        if kind not in found or detection["score"] > found[kind].score:
            route = route_ids[detection["route"]] if detection["route"] >= 0 else None
            evidence = sentence(detection["observed"], detection["usual"])
            found[kind] = Finding(
                kind, detection["score"], start + detection["seconds"], detection["x"], detection["y"], evidence, route
            )
    # Whoever swerves or goes the wrong way also leaves the routes, which then adds nothing.
    if "erratic" in found or "wrong_way" in found:
        found.pop("off_route", None)
    return tuple(sorted(found.values(), key=lambda finding: (finding.kind != "erratic", -finding.score)))
