"""One camera's alerts: at most one for each track and kind, within the budget, and a summary of the rest."""

import math
from collections.abc import Mapping

import msgspec
import numpy as np

from clustering.results import Finding, Verdict
from streams.alerts.budget import Allowance, Budget
from streams.alerts.held import HeldBack
from streams.alerts.mutes import Mutes
from streams.assembly.outcomes import Seen
from streams.events import FORBIDDEN, Alert, Anomaly, AnomalyKind, SceneChange, Summary, event_id, instant, severity_of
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
    muted: bool = False  # and counted as such


class DeskState(msgspec.Struct, array_like=True):
    budget: Budget = msgspec.field(default_factory=Budget)
    held: HeldBack = msgspec.field(default_factory=HeldBack)
    cases: dict[str, dict[AnomalyKind, Case]] = {}  # by the id that the track's assignment will have
    scene_change_told: float = -math.inf
    mutes: Mutes = msgspec.field(default_factory=Mutes)
    forbidden: dict[str, Allowance] = {}  # by route, so that a busy one does not hide a quiet one


class Desk:
    def __init__(self, camera: str, settings: AlertSettings, state: DeskState | None = None) -> None:
        self.state = state or DeskState()
        self._camera, self._settings = camera, settings

    def consider(self, assignment: str, track: Seen, verdict: Verdict, names: Mapping[str, str]) -> list[Alert]:
        """The alerts that a verdict leads to. Every track comes here once it has ended."""
        alerts: list[Alert] = []
        for finding in verdict.findings:
            if self._admit(self.state.cases.setdefault(assignment, {}), finding, track):
                alerts.append(self._anomaly(assignment, track, finding, names.get(finding.route or "")))
        if track.ended and assignment in self.state.cases:
            for kind, case in self.state.cases.pop(assignment).items():
                if kind != FORBIDDEN and not case.muted:
                    self.state.budget.remember(case.score, track.age, self._settings)
        if verdict.scene_changed and track.age - self.state.scene_change_told >= SCENE_CHANGE_SECONDS:
            self.state.scene_change_told = track.age
            alerts += self._unless_muted(self._scene_change(assignment, track, verdict))
        return alerts

    def summary_is_due(self, age: float, quiet: float = 0.0) -> bool:
        due = self.state.held.due
        return due < math.inf and (age + quiet >= due or quiet >= SILENT_SECONDS)

    def summaries(self, age: float, quiet: float = 0.0) -> list[Alert]:
        if not self.summary_is_due(age, quiet):
            return []
        return self._unless_muted(self.state.held.summary(self._camera, age))

    def _unless_muted(self, alert: Summary | SceneChange) -> list[Alert]:
        if not self.state.mutes.cover(alert.kind):
            return [alert]
        self.state.mutes.count(alert.kind)
        return []

    def _admit(self, cases: dict[AnomalyKind, Case], finding: Finding, track: Seen) -> bool:
        if finding.kind == "off_route" and any(
            case.sent or case.muted for kind, case in cases.items() if kind in OFF_ROUTE_CAUSES
        ):
            return False
        case, held = cases.setdefault(finding.kind, Case()), self.state.held
        case.score = max(case.score, finding.score)
        if case.sent:
            return False
        if self.state.mutes.cover(finding.kind):
            if not case.muted:
                self.state.mutes.count(finding.kind)
            case.muted = True
            return False
        case.sent = self._spend(finding, track.age)
        if not case.sent and case.summary is None:
            case.summary = held.number
            held.add(finding.kind, track.end + track.anchor, track.age)
        if case.summary == held.number:
            if case.sent:
                held.withdraw(finding.kind)
            else:
                held.score = max(held.score, finding.score)
        return case.sent

    def _spend(self, finding: Finding, age: float) -> bool:
        if finding.kind == FORBIDDEN:
            allowance = self.state.forbidden.setdefault(finding.route or "", Allowance())
            return allowance.spend(age, self._settings.forbidden_alerts_per_hour)
        return self.state.budget.spend(finding.score, age, self._settings)

    def _anomaly(self, assignment: str, track: Seen, finding: Finding, route_name: str | None) -> Anomaly:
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
            severity="high" if finding.kind == FORBIDDEN else severity_of(finding.score),
            message=sentence(track.track_id, finding, route_name),
            live=not track.ended,
            x=finding.x,
            y=finding.y,
            route=finding.route,
            assignment=assignment,
            path=list(zip(x, y, strict=True)),
            route_name=route_name,
        )

    def _scene_change(self, assignment: str, track: Seen, verdict: Verdict) -> SceneChange:
        return SceneChange(
            id=event_id(assignment, "scene_change"),
            camera=self._camera,
            track_id=None,
            time=instant(track.end + track.anchor),
            kind="scene_change",
            score=verdict.score,
            severity="high",
            message="Traffic no longer follows the learned routes: the camera may have moved, or a flow been reversed. "
            "Alerts pause while the scene is learned again.",
        )


def sentence(track_id: str, finding: Finding, route_name: str | None = None) -> str:
    named = f' (route "{route_name}")' if route_name else ""
    return f"Track {track_id} {finding.evidence}{named}."
