"""One camera's pass through a recording, and the bounded samples that its report draws."""

import heapq
import math
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping

from clustering.results import Census
from streams import events
from streams.camera import Camera
from streams.pipeline.alert.wording import sentence
from streams.pipeline.block import SeenTrack
from streams.records import Record
from wayfield.replay.outputs import Outputs
from wayfield.replay.spill import Spill
from wayfield.report import Anomaly, CameraReport, Published, Trail

# Chosen: the most that is kept for one camera's report, so that memory stays flat.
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
        self._top_scoring: list[tuple[float, int, Anomaly]] = []  # a heap
        self._history: list[tuple[float, Census]] = []
        self._history_stride = 1
        self._start, self._end = math.inf, -math.inf

    def run(self, records: Iterable[Record]) -> CameraReport:
        with tempfile.TemporaryFile() as file:
            self._spill = Spill(file)
            self._camera.on_track = self._keep
            for record in records:
                self._publish(self._camera.apply(record))
            self._publish(self._camera.finish())
            self._camera.on_track = None
            return self._final_report()

    def _keep(self, track: SeenTrack) -> None:
        verdict = track.verdict
        assert track.assignment
        self._spill.add(track.assignment, track.points)
        high = verdict.score > (self._top_scoring[0][0] if len(self._top_scoring) == ANOMALIES else 0)
        if high and (verdict.findings or track.warm):
            push = heapq.heappushpop if len(self._top_scoring) == ANOMALIES else heapq.heappush
            drawn = _drawn(track, self._camera.route_names)
            push(self._top_scoring, (verdict.score, self._tracks, drawn))
        self._start, self._end = min(self._start, track.start), max(self._end, track.end)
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

    def _final_report(self) -> CameraReport:
        model = self._camera.model
        by_route: Counter[str] = Counter()
        flagged: Counter[str] = Counter()
        trails = []
        stride = math.ceil(self._tracks / TRAILS)
        done = 0
        for assignments, tracks in self._spill.read_back():
            final_routes = model.routes_of(tracks)
            self._outputs.write_tracks(assignments, final_routes)
            by_route.update(filter(None, final_routes))
            flagged.update(assignment.anomaly for assignment in assignments if assignment.anomaly)
            for place in range(-done % stride, len(assignments), stride):
                trails.append(Trail(tracks.points_of(place)[1:].T.copy(), final_routes[place]))
            done += len(assignments)
        start, end = (self._start, self._end) if self._tracks else (0.0, 0.0)
        anomalies = [anomaly for _, _, anomaly in self._top_scoring]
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


def _drawn(track: SeenTrack, names: Mapping[str, str]) -> Anomaly:
    verdict = track.verdict
    name, score, points = track.track_id, verdict.score, track.points[1:].T.copy()
    if not verdict.findings:
        message = f"Track {name} was not odd enough to be flagged."
        x, y = points[-1]
        return Anomaly(name, None, score, track.end, x, y, message, points, verdict.route)
    first = verdict.findings[0]
    message = " ".join(sentence(name, finding, names.get(finding.route or "")) for finding in verdict.findings)
    time = first.time + track.time_offset
    return Anomaly(name, first.kind, score, time, first.x, first.y, message, points, first.route)
