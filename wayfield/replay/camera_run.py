"""One camera's pass through a recording, and the bounded samples that its report draws."""

import math
import tempfile
from collections import Counter
from collections.abc import Iterable

import numpy as np

from clustering.results import Census
from clustering.track import Track
from streams import events
from streams.camera import Camera
from streams.records import Batch
from wayfield.replay.outputs import Outputs
from wayfield.replay.spill import read_back, spill
from wayfield.report import Anomaly, CameraReport, Trail

TRAILS = 400
ANOMALIES = 24
HISTORY = 300


class CameraRun:
    def __init__(self, camera: Camera, outputs: Outputs) -> None:
        self.notices: dict[str, str] = {}
        self._camera, self._outputs = camera, outputs
        self._tracks = 0
        self._alerts = 0
        self._oddest: list[events.Anomaly] = []
        self._history: list[tuple[float, Census]] = []
        self._history_stride = 1
        self._start, self._end = math.inf, -math.inf

    def run(self, batches: Iterable[Batch]) -> CameraReport:
        with tempfile.TemporaryFile() as self._spilled:
            self._camera.on_track = self._keep
            for batch in batches:
                self._publish(self._camera.apply(batch))
            self._publish(self._camera.finish())
            self._camera.on_track = None
            return self._look_back()

    def _keep(self, assignment: events.Assignment, track: Track) -> None:
        spill(self._spilled, assignment, track)
        self._start, self._end = min(self._start, assignment.start), max(self._end, assignment.end)
        if self._tracks % self._history_stride == 0:
            self._history.append((self._end, self._camera.model.census()))
            if len(self._history) == HISTORY:
                del self._history[1::2]
                self._history_stride *= 2
        self._tracks += 1

    def _publish(self, published: list[events.Event]) -> None:
        self._outputs.write_events(published)
        anomalies = [event for event in published if isinstance(event, events.Anomaly)]
        self._alerts += len(anomalies)
        self._oddest = sorted(self._oddest + anomalies, key=lambda anomaly: -anomaly.score)[:ANOMALIES]
        self.notices |= {event.cause: event.message for event in published if isinstance(event, events.Notice)}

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
        anomalies = [
            Anomaly(
                odd.track_id, odd.kind, odd.score, odd.time.timestamp(), odd.x, odd.y, odd.message, odd.path, odd.route
            )
            for odd in self._oddest
        ]
        history = [*self._history, (end, model.census())]
        name, routes = self._camera.name, model.routes()
        return CameraReport(
            name, self._tracks, start, end, routes, by_route, trails, history, anomalies, flagged, self._alerts
        )
