"""The planted incidents. Each is a few objects on top of the ordinary traffic."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wayfield.simulator.camera import FRAME_HEIGHT, FRAME_WIDTH, MARGIN, Camera
from wayfield.simulator.hub import PlantedKind
from wayfield.simulator.layouts import Flow, Pause
from wayfield.simulator.motion import Line, line_of, line_through
from wayfield.simulator.oddities import Generator, distances, odd_place_to_stand, pick

# Chosen.
SECONDS_APART = 360
CROWD, GATHERING_SECONDS, STANDING_SECONDS = 25, 40, 180
RUNNERS, RUSH_SECONDS = 14, 5
CROSSING, CLEARANCE = 0.27, 0.13  # a trespasser's way, and its distance from every route, in shares of the scene
TRIES = 20_000  # ways that are drawn at random, of which few are in view


class Actor(NamedTuple):
    delay: float  # seconds from the incident's start to its arrival
    flow: Flow
    line: Line


def crowding(camera: Camera, rng: Generator) -> list[Actor]:
    """They come along one route, and stand together on it."""
    flow = pick(_on_foot(camera), rng)
    line, place = line_of(flow.waypoints), odd_place_to_stand(camera.layout, flow, rng)
    flow = flow._replace(pause=Pause(place, STANDING_SECONDS, spread=0.1), spread=max(flow.spread, 0.6))
    return [Actor(delay, flow, line) for delay in rng.uniform(0, GATHERING_SECONDS, CROWD)]


def rush(camera: Camera, rng: Generator) -> list[Actor]:
    flow = pick(_on_foot(camera), rng)
    return [
        Actor(delay, flow._replace(speed=flow.speed * rng.uniform(2.5, 3), pace_spread=0), line_of(flow.waypoints))
        for delay in rng.uniform(0, RUSH_SECONDS, RUNNERS)
    ]


def trespass(camera: Camera, rng: Generator) -> list[Actor]:
    """One object crosses ground in view that no route comes near: on the layout's floor, if that has room."""
    layout = camera.layout
    floor = np.array([layout.width, layout.depth])
    routes = _in_pixels(camera, np.vstack([_edges(flow) for flow in layout.flows]))
    scene = np.linalg.norm(routes[:, None] - routes, axis=2).max()

    starts = rng.uniform(-0.6, 1.6, (TRIES, 1, 2)) * floor
    steps = rng.uniform(-0.5, 0.5, (TRIES, 1, 2)) * floor.max()
    ways = starts + steps * np.linspace(0, 1, 9)[:, None]
    seen = _in_pixels(camera, ways)
    in_view = ((seen > MARGIN) & (seen < (FRAME_WIDTH - MARGIN, FRAME_HEIGHT - MARGIN))).all(axis=(1, 2))
    usable = in_view & (np.linalg.norm(seen[:, -1] - seen[:, 0], axis=1) > CROSSING * scene)
    ways, room = ways[usable], distances(seen[usable], routes).min(axis=1) / scene
    off_floor = np.abs(ways - ways.clip(0, floor)).sum(axis=(1, 2))
    best = np.lexsort((off_floor, -np.minimum(room, CLEARANCE)))[0]
    return [Actor(0.0, pick(_on_foot(camera), rng)._replace(spread=0.05), line_through(ways[best]))]


def _on_foot(camera: Camera) -> list[Flow]:
    """Or every flow, where nobody walks."""
    return [flow for flow in camera.layout.flows if flow.object_class == "person"] or list(camera.layout.flows)


def _edges(flow: Flow) -> np.ndarray:
    """Points along both sides of the band that it uses."""
    line = line_of(flow.waypoints)
    return np.vstack([(line.points + side * flow.spread * line.normals)[::15] for side in (-2, 2)])


def _in_pixels(camera: Camera, points: np.ndarray) -> np.ndarray:
    return np.stack(camera.project(points[..., 0], points[..., 1]), axis=-1)


INCIDENTS: dict[PlantedKind, Callable[[Camera, Generator], list[Actor]]] = {
    "crowding": crowding,
    "rush": rush,
    "trespass": trespass,
}
