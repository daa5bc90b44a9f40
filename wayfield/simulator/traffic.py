"""Who arrives when, and what the tracker makes of them."""

import heapq
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clustering.results import Kind
from wayfield.simulator.camera import Camera, cameras_of
from wayfield.simulator.hub import MONDAY_MORNING, Hub, PlantedKind
from wayfield.simulator.incidents import INCIDENTS, SECONDS_APART
from wayfield.simulator.layouts import Flow
from wayfield.simulator.motion import Walks, line_of, walk
from wayfield.simulator.oddities import ODDITIES

BATCH = 250  # arrivals made at once: enough to hide numpy's overhead, few enough for thousands of cameras
_HOURLY = np.array([2, 1, 1, 1, 2, 6, 14, 28, 32, 20, 13, 13, 15, 14, 13, 16, 24, 32, 25, 15, 10, 8, 6, 4.0])
_WEEKLY = np.concatenate([*[_HOURLY] * 5, *[np.minimum(_HOURLY, 14) * 0.7] * 2])
RHYTHM = _WEEKLY / _WEEKLY.mean()  # traffic in each hour of the week, from Monday 00:00 UTC
RUSH = 1.8  # hours at least this busy open the rush-hour routes


class SimulatedTrack(NamedTuple):
    """What a tracker would report, in seconds and pixels, and the truth about it."""

    camera: str
    track_id: str
    object_class: str
    t: np.ndarray
    x: np.ndarray
    y: np.ndarray
    object_id: str  # the pieces of a broken track share it
    route: str | None  # None for an anomaly, and in an incident
    anomaly: Kind | None = None
    onset: float | None = None  # when the odd movement begins and ends
    end: float | None = None
    incident: PlantedKind | None = None


def simulate(hub: Hub) -> Iterator[SimulatedTrack]:
    """All cameras' tracks, lazily, in the order in which they end."""
    streams = [Traffic(hub, camera).tracks(ordered_by=-1) for camera in cameras_of(hub)]
    return streams[0] if len(streams) == 1 else heapq.merge(*streams, key=lambda track: track.t[-1])


class Traffic:
    """One camera's tracks."""

    def __init__(self, hub: Hub, camera: Camera) -> None:
        self.hub, self.camera = hub, camera
        self.start = MONDAY_MORNING if hub.unix_start is None else hub.unix_start
        self.rng = np.random.default_rng([hub.seed, camera.number, 1])
        self.arrived = 0

    def tracks(self, ordered_by: int) -> Iterator[SimulatedTrack]:
        """In order of their first sighting (0) or their last (-1)."""
        waiting: list[SimulatedTrack] = []
        span, duration = BATCH / self.hub.tracks_per_hour * 3600, self.hub.hours * 3600
        for batch in itertools.count(1):
            period = (batch - 1) * span, min(batch * span, duration)
            waiting += [*self._arrivals(*period), *self._incidents(*period)]
            waiting.sort(key=lambda track: track.t[ordered_by])
            if batch * span >= duration:
                break
            # Later arrivals are first seen after this, so they cannot come before what is sent now.
            horizon = self.start + batch * span - 1
            ready = sum(track.t[ordered_by] < horizon for track in waiting)
            yield from waiting[:ready]
            del waiting[:ready]
        yield from waiting

    def _arrivals(self, since: float, until: float) -> Iterator[SimulatedTrack]:
        hub, rng, flows = self.hub, self.rng, self.camera.layout.flows
        peak = RHYTHM.max() if hub.daily_rhythm else 1.0
        times = np.sort(rng.uniform(since, until, rng.poisson(peak * hub.tracks_per_hour * (until - since) / 3600)))
        weights = np.tile([float(flow.weight) for flow in flows], (len(times), 1))
        if hub.daily_rhythm:
            busy = RHYTHM[((self.start + times) // 3600 + 72).astype(int) % len(RHYTHM)]  # 1970 began on a Thursday
            weights[np.ix_(busy < RUSH, [flow.rush_hour for flow in flows])] = 0
            kept = rng.random(len(times)) < busy / peak
            times, weights = times[kept], weights[kept]

        numbers = self.arrived + 1 + np.arange(len(times))
        self.arrived += len(times)
        frames = np.ceil(times * hub.frame_rate)
        chosen = np.argmax(weights / rng.exponential(size=weights.shape), axis=1)
        odd = (rng.random(len(times)) < hub.anomaly_share) & (numbers > hub.anomalies_after)
        for index, flow in enumerate(flows):
            members = (chosen == index) & ~odd
            yield from self._ordinary(flow, numbers[members], frames[members])
        for number, frame in zip(numbers[odd], frames[odd], strict=True):
            yield self._odd(str(number), frame)

    def _incidents(self, since: float, until: float) -> Iterator[SimulatedTrack]:
        hub, camera = self.hub, self.camera
        for index, kind in enumerate(hub.incidents):
            start = 60 * hub.incidents_after + index * SECONDS_APART
            if not since <= start < until:
                continue
            rng = np.random.default_rng([hub.seed, camera.number, 2, index])  # so that other traffic stays as it is
            for number, (delay, flow, line) in enumerate(INCIDENTS[kind](camera, rng), start=1):
                walks, name = walk(flow, line, 1, hub.frame_rate, rng), f"i{index + 1}.{number}"
                t, x, y = self._film(walks, np.ceil([(start + delay) * hub.frame_rate]), rng)
                onset, end = (t[walks.standing] if flow.pause else t)[[0, -1]].tolist()
                yield SimulatedTrack(camera.name, name, flow.object_class, t, x, y, name, None, None, onset, end, kind)

    def _film(
        self, walks: Walks, first_frames: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        frames = walks.frame + np.repeat(first_frames, np.diff(walks.bounds))
        noise = self.hub.jitter * rng.standard_normal((2, len(frames)))
        x, y = (np.array(self.camera.project(walks.x, walks.y)) + noise).round(1)
        return (self.start + frames / self.hub.frame_rate).round(3), x, y

    def _ordinary(self, flow: Flow, numbers: np.ndarray, frames: np.ndarray) -> Iterator[SimulatedTrack]:
        walks = walk(flow, line_of(flow.waypoints), len(numbers), self.hub.frame_rate, self.rng)
        t, x, y = self._film(walks, frames, self.rng)
        broken = (self.rng.random(len(numbers)) < self.hub.broken_share) | self.hub.three_pieces
        rows = zip(map(str, numbers.tolist()), itertools.pairwise(walks.bounds.tolist()), broken.tolist(), strict=True)
        for name, (first, stop), breaks in rows:
            pieces = self._pieces(first, stop) if breaks else [slice(first, stop)]
            for index, piece in enumerate(pieces, start=1):
                track_id = f"{name}-{index}" if breaks else name
                yield SimulatedTrack(
                    self.camera.name, track_id, flow.object_class, t[piece], x[piece], y[piece], name, flow.name
                )

    def _pieces(self, first: int, stop: int) -> list[slice]:
        a, b, c, d = self.rng.random(4).tolist()
        if self.hub.three_pieces:
            shares = [(0, 0.4 + a / 10), (0.22 + b / 10, 0.68 + c / 10), (0.5 + d / 10, 1)]
        elif a < 0.6:
            shares = [(0, 0.25 + b / 2), (0.27 + b / 2 + c / 20, 1)]
        else:
            shares = [(0, 0.2 + b / 5), (0.23 + b / 5, 0.58 + c / 5), (0.61 + c / 5, 1)]
        pieces = [slice(first + int(low * (stop - first)), first + int(high * (stop - first))) for low, high in shares]
        return [piece for piece in pieces if piece.stop > piece.start]

    def _odd(self, name: str, frame: float) -> SimulatedTrack:
        kind = list(ODDITIES)[self.rng.integers(len(ODDITIES))]
        flow, line, (low, high) = ODDITIES[kind](self.camera.layout, self.rng)
        walks = walk(flow, line, 1, self.hub.frame_rate, self.rng)
        t, x, y = self._film(walks, np.array([frame]), self.rng)
        ends = np.interp([low, high], walks.progress, t) if flow.pause is None else t[walks.standing][[0, -1]]
        return SimulatedTrack(self.camera.name, name, flow.object_class, t, x, y, name, None, kind, *ends.tolist())
