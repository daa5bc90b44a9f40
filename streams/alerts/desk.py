"""One camera's alerts: at most one for each track and kind, within the budget, and a summary of the rest."""

import math

import msgspec
import numpy as np

from clustering.results import Finding, Kind, Verdict
from streams.alerts.budget import Budget
from streams.alerts.held import HeldBack
from streams.assembly.outcomes import Seen
from streams.events import Alert, Anomaly, SceneChange, event_id, instant, severity_of
from streams.settings import AlertSettings

PATH_POINTS = 48
SILENT_SECONDS = 120.0  # after which a summary waits no longer
SCENE_CHANGE_SECONDS = 3600.0  # each class notices a moved camera by itself; within this time it is the same news
OFF_ROUTE_CAUSES = ("wrong_way", "erratic")


class Case(msgspec.Struct, array_like=True):
    """One kind of oddness in one open track. It is offered again whenever the track is looked at, until it is sent."""

    score: float = 0.0
    sent: bool = False
    summary: int | None = None  # the number of the summary that counts it


class DeskState(msgspec.Struct, array_like=True):
    budget: Budget = msgspec.field(default_factory=Budget)
    held: HeldBack = msgspec.field(default_factory=HeldBack)
    cases: dict[str, dict[Kind, Case]] = {}  # by the id that the track's assignment will have
    scene_change_told: float = -math.inf


class Desk:
    def __init__(self, camera: str, settings: AlertSettings, state: DeskState | None = None) -> None:
        self.state = state or DeskState()
        self._camera, self._settings = camera, settings

    def consider(self, assignment: str, track: Seen, verdict: Verdict, live: bool) -> list[Alert]:
        """The alerts that a verdict leads to. The last call for each track has `live` false."""
        alerts: list[Alert] = []
        for finding in verdict.findings:
            if self._admit(self.state.cases.setdefault(assignment, {}), finding, track):
                alerts.append(self._anomaly(assignment, track, finding, live))
        if not live and assignment in self.state.cases:
            for case in self.state.cases.pop(assignment).values():
                self.state.budget.remember(case.score, track.age, self._settings)
        if verdict.scene_changed and track.age - self.state.scene_change_told >= SCENE_CHANGE_SECONDS:
            self.state.scene_change_told = track.age
            alerts.append(self._scene_change(assignment, track, verdict))
        return alerts

    def summary_is_due(self, age: float, quiet: float = 0.0) -> bool:
        due = self.state.held.due
        return due < math.inf and (age + quiet >= due or quiet >= SILENT_SECONDS)

    def summaries(self, age: float, quiet: float = 0.0) -> list[Alert]:
        return [self.state.held.summary(self._camera, age)] if self.summary_is_due(age, quiet) else []

    def _admit(self, cases: dict[Kind, Case], finding: Finding, track: Seen) -> bool:
        if finding.kind == "off_route" and any(kind in cases and cases[kind].sent for kind in OFF_ROUTE_CAUSES):
            return False
        case, held = cases.setdefault(finding.kind, Case()), self.state.held
        case.score = max(case.score, finding.score)
        if case.sent:
            return False
        case.sent = self.state.budget.spend(finding.score, track.age, self._settings)
        if not case.sent and case.summary is None:
            case.summary = held.number
            held.add(finding.kind, track.points.item(0, -1) + track.anchor, track.age)
        if case.summary == held.number:
            if case.sent:
                held.withdraw(finding.kind)
            else:
                held.score = max(held.score, finding.score)
        return case.sent

    def _anomaly(self, assignment: str, track: Seen, finding: Finding, live: bool) -> Anomaly:
        count = track.points.shape[1]
        _, x, y = track.points[:, np.linspace(0, count - 1, min(count, PATH_POINTS)).round().astype(int)].tolist()
        return Anomaly(
            id=event_id(assignment, finding.kind),
            camera=self._camera,
            track_id=track.track_id,
            object_class=track.object_class,
            time=instant(finding.time + track.anchor),
            kind=finding.kind,
            score=finding.score,
            severity=severity_of(finding.score),
            message=sentence(track.track_id, finding),
            live=live,
            x=finding.x,
            y=finding.y,
            route=finding.route,
            assignment=assignment,
            path=list(zip(x, y, strict=True)),
        )

    def _scene_change(self, assignment: str, track: Seen, verdict: Verdict) -> SceneChange:
        return SceneChange(
            id=event_id(assignment, "scene_change"),
            camera=self._camera,
            track_id=None,
            time=instant(track.points.item(0, -1) + track.anchor),
            kind="scene_change",
            score=verdict.score,
            severity="high",
            message="Traffic no longer follows the learned routes: the camera may have moved, or a flow been reversed. "
            "Alerts pause while the scene is learned again.",
        )


def sentence(track_id: str, finding: Finding) -> str:
    return f"Track {track_id} {finding.evidence}."
