"""One camera's pass through a recording, and the bounded samples that its report draws."""

import heapq
import math
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from clustering.results import Census, Verdict
from clustering.track import Track
from streams import events
from streams.alerts.desk import sentence
from streams.camera import Camera
from streams.records import Record
from wayfield.replay.outputs import Outputs
from wayfield.replay.spill import read_back, spill
from wayfield.report import Anomaly, CameraReport, Published, Trail

TRAILS = 400
ANOMALIES = 24
LISTED_ALERTS = 200
HISTORY = 300


class CameraRun:
    def __init__(self, camera: Camera, outputs: Outputs) -> None:
        self.notices: dict[str, str] = {}
        self._camera, self._outputs = camera, outputs
        self._tracks = 0
        self._alerts = self._held_back = 0
        self._published: list[Published] = []
        self._oddest: list[tuple[float, int, Anomaly]] = []  # a heap
        self._history: list[tuple[float, Census]] = []
        self._history_stride = 1
        self._start, self._end = math.inf, -math.inf

    def run(self, records: Iterable[Record]) -> CameraReport:
        with tempfile.TemporaryFile() as self._spilled:
            self._camera.on_track = self._keep
            for record in records:
                self._publish(self._camera.apply(record))
            self._publish(self._camera.finish())
            self._camera.on_track = None
            return self._look_back()

    def _keep(self, assignment: events.Assignment, track: Track, verdict: Verdict) -> None:
        spill(self._spilled, assignment, track)
        high = verdict.score > (self._oddest[0][0] if len(self._oddest) == ANOMALIES else 0)
        if high and (verdict.findings or self._camera.model.census().warm_up == 1):
            push = heapq.heappushpop if len(self._oddest) == ANOMALIES else heapq.heappush
            drawn = _drawn(assignment, track, verdict, self._camera.route_names)
            push(self._oddest, (verdict.score, self._tracks, drawn))
        self._start, self._end = min(self._start, assignment.start), max(self._end, assignment.end)
        if self._tracks % self._history_stride == 0:
            self._history.append((self._end, self._camera.model.census()))
            if len(self._history) == HISTORY:
                del self._history[1::2]
                self._history_stride *= 2
        self._tracks += 1

    def _publish(self, published: list[events.Event]) -> None:
        self._outputs.write_events(published)
        for event in published:
            if isinstance(event, events.Notice):
                self.notices[event.cause] = event.message
            elif isinstance(event, events.Alert):
                self._note(event)

    def _note(self, alert: events.Alert) -> None:
        if isinstance(alert, events.Anomaly):
            self._alerts += 1
        elif isinstance(alert, events.Summary):
            self._held_back += sum(alert.held_back.values())
        else:
            self.notices[alert.kind] = alert.message
        if len(self._published) < LISTED_ALERTS:
            self._published.append(Published(alert.time.timestamp(), alert.kind, alert.severity, alert.message))

    def _look_back(self) -> CameraReport:
        model = self._camera.model
        by_route: Counter[str] = Counter()
        flagged: Counter[str] = Counter()
        trails = []
        stride = math.ceil(self._tracks / TRAILS)
        for number, (assignment, track) in enumerate(read_back(self._spilled)):
            route = model.route_of(track)
            self._outputs.write_track(assignment, route)
            if route:
                by_route[route] += 1
            if assignment.anomaly:
                flagged[assignment.anomaly] += 1
            if number % stride == 0:
                trails.append(Trail(np.column_stack((track.x, track.y)), route))
        start, end = (self._start, self._end) if self._tracks else (0.0, 0.0)
        anomalies = [anomaly for _, _, anomaly in self._oddest]
        history = [*self._history, (end, model.census())]
        name, routes = self._camera.name, model.routes()
        return CameraReport(
            name,
            self._tracks,
            start,
            end,
            routes,
            by_route,
            trails,
            history,
            anomalies,
            flagged,
            self._alerts,
            frame_size=self._camera.frame_size,
            held_back=self._held_back,
            published=self._published,
            route_names=self._camera.route_names,
            forbidden_routes=self._camera.forbidden_routes,
        )


def _drawn(assignment: events.Assignment, track: Track, verdict: Verdict, names: Mapping[str, str]) -> Anomaly:
    name, score, points = assignment.track_id, verdict.score, np.column_stack((track.x, track.y))
    if not verdict.findings:
        message = f"Track {name} was not odd enough to be flagged."
        return Anomaly(name, None, score, assignment.end, track.x[-1], track.y[-1], message, points, verdict.route)
    first = verdict.findings[0]
    message = " ".join(sentence(name, finding, names.get(finding.route or "")) for finding in verdict.findings)
    time = first.time + assignment.end - track.t[-1]
    return Anomaly(name, first.kind, score, time, first.x, first.y, message, points, first.route)
