"""How objects move along a way on the ground."""

import functools
from typing import NamedTuple

import numpy as np

from wayfield.simulator.layouts import Flow, Waypoints

LINE_POINTS = 256


class Line(NamedTuple):
    """A curve at even steps."""

    points: np.ndarray  # (LINE_POINTS, 2)
    normals: np.ndarray
    length: float


class Walks(NamedTuple):
    """The sightings of several objects, end to end."""

    bounds: np.ndarray  # object i has sightings bounds[i]:bounds[i + 1]
    frame: np.ndarray  # counted from the object's arrival
    x: np.ndarray
    y: np.ndarray
    progress: np.ndarray  # share of the way behind it
    standing: np.ndarray


def line_through(points: np.ndarray) -> Line:
    """Round the corners (Chaikin's method), then space the points evenly."""
    for _ in range(4):
        cut = np.stack([0.75 * points[:-1] + 0.25 * points[1:], 0.25 * points[:-1] + 0.75 * points[1:]], axis=1)
        points = np.vstack([points[:1], cut.reshape(-1, 2), points[-1:]])
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(points, axis=0).T))])
    steps = np.linspace(0, along[-1], LINE_POINTS)
    even = np.column_stack([np.interp(steps, along, column) for column in points.T])
    heading = np.arctan2(*np.gradient(even, axis=0).T[::-1])
    return Line(even, np.column_stack([-np.sin(heading), np.cos(heading)]), float(along[-1]))


@functools.cache
def line_of(waypoints: Waypoints) -> Line:
    return line_through(np.array(waypoints, dtype=float))


def walk(flow: Flow, line: Line, count: int, frame_rate: float, rng: np.random.Generator) -> Walks:
    """Send `count` objects along a line, each with its own pace, side of the way and wandering."""
    moving_time = line.length / (flow.speed * np.exp(flow.pace_spread * rng.standard_normal(count).clip(-2.5, 2.5)))
    pause_start, pause_time = np.zeros(count), np.zeros(count)
    if flow.pause:
        pause_start = moving_time * (flow.pause.at + rng.uniform(-0.04, 0.04, count))
        stretch = rng.uniform(1 - flow.pause.spread, 1 + flow.pause.spread, count)
        pause_time = flow.pause.seconds * stretch * (rng.random(count) < flow.pause.share)

    sightings = np.maximum(((moving_time + pause_time) * frame_rate).astype(np.int64) + 1, 2)
    bounds = np.concatenate([[0], np.cumsum(sightings)])

    def each(values: np.ndarray) -> np.ndarray:
        return np.repeat(values, sightings)

    frame = np.arange(bounds[-1]) - each(bounds[:-1])
    seconds = frame / frame_rate
    since_pause, pause = seconds - each(pause_start), each(pause_time)
    progress = (seconds - since_pause.clip(0, pause)) / each(moving_time)
    progress = (progress + each(rng.uniform(-0.015, 0.015, count)) * np.sin(2 * np.pi * progress)).clip(0, 1)

    side, drift, wander = rng.standard_normal((3, count)).clip(-2.8, 2.8) * flow.spread
    phase = each(rng.uniform(0, 2 * np.pi, count)) + each(rng.uniform(4, 12, count)) * progress
    offset = 0.9 * each(side) + each(drift) * (progress - 0.5) + 0.3 * each(wander) * np.sin(phase)

    place = progress * (LINE_POINTS - 1)
    step = np.minimum(place.astype(np.int64), LINE_POINTS - 2)
    x, y = (
        centre[step] + np.diff(centre)[step] * (place - step) + normal[step] * offset
        for centre, normal in zip(line.points.T, line.normals.T, strict=True)
    )
    return Walks(bounds, frame, x, y, progress, (since_pause > 0) & (since_pause < pause))
