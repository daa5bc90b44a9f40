"""The planted anomalies. Each is an ordinary flow with one thing changed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from clustering.results import Kind
from wayfield.simulator.layouts import Flow, Layout, Pause
from wayfield.simulator.motion import LINE_POINTS, Line, line_of, line_through

Generator = np.random.Generator
SHARES = np.linspace(0, 1, LINE_POINTS)


class Oddity(NamedTuple):
    flow: Flow
    line: Line
    span: tuple[float, float] = (0.0, 1.0)  # the odd part of the way; if the flow pauses, the pause is the odd part


def pick(flows: list[Flow] | tuple[Flow, ...], rng: Generator) -> Flow:
    weights = np.array([0 if flow.rush_hour else flow.weight for flow in flows])
    return flows[rng.choice(len(flows), p=weights / weights.sum())]._replace(pause=None)


def distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points[..., None, :] - others, axis=-1).min(axis=-1)


def _peers(layout: Layout, flow: Flow) -> list[Flow]:
    return [other for other in layout.flows if other.object_class == flow.object_class]


def wrong_way(layout: Layout, rng: Generator) -> Oddity:
    ways = {flow.waypoints for flow in layout.flows}
    flow = pick([flow for flow in layout.flows if flow.waypoints[::-1] not in ways], rng)
    return Oddity(flow, line_of(flow.waypoints[::-1]))


def off_route(layout: Layout, rng: Generator) -> Oddity:
    """Cross the scene over ground that its class leaves alone."""
    flow = pick(layout.flows, rng)
    peers = _peers(layout, flow)
    used = np.vstack([line_of(peer.waypoints).points[::6] for peer in peers])
    size = np.array([layout.width, layout.depth])
    starts, ends = rng.uniform(0.03, 0.97, (2, 160, 1, 2)) * size
    chords = starts + (ends - starts) * SHARES[::15, None]
    clear = distances(chords, used) > 3 * max(peer.spread for peer in peers) + 1
    long_enough = np.linalg.norm((ends - starts)[:, 0] / size, axis=1) > 0.45
    best = np.argmax(np.minimum(clear.mean(axis=1), 0.8) * long_enough)
    odd = SHARES[::15][clear[best]]
    return Oddity(flow, line_through(chords[best]), (odd[0], odd[-1]))


def erratic(layout: Layout, rng: Generator) -> Oddity:
    """Weave from side to side, or double back twice."""
    flow = pick(layout.flows, rng)
    line = line_of(flow.waypoints)
    first, last = rng.uniform(0.15, 0.3), rng.uniform(0.7, 0.85)
    phase = ((SHARES - first) / (last - first)).clip(0, 1)
    if rng.random() < 0.5:
        sway = rng.uniform(0.05, 0.07) * line.length * np.sin(np.pi * rng.integers(5, 8) * phase)
        points = line.points + line.normals * sway[:, None]
    else:
        loops = SHARES + 0.12 * np.sin(4 * np.pi * phase)
        points = np.column_stack([np.interp(loops, SHARES, column) for column in line.points.T])
        points += line.normals * (0.02 * line.length * (1 - np.cos(4 * np.pi * phase)))[:, None]
    odd = line_through(points)
    # The odd line is longer, so its plain ends are a smaller share of it.
    shrink = line.length / odd.length
    return Oddity(flow, odd, (first * shrink, 1 - (1 - last) * shrink))


def too_fast(layout: Layout, rng: Generator) -> Oddity:
    flow = pick(layout.flows, rng)
    return Oddity(flow._replace(speed=flow.speed * rng.uniform(2.5, 3.5)), line_of(flow.waypoints))


def loitering(layout: Layout, rng: Generator) -> Oddity:
    """Stand for a minute or so."""
    flow = pick(layout.flows, rng)
    return Oddity(flow._replace(pause=Pause(odd_place_to_stand(layout, flow, rng), 80)), line_of(flow.waypoints))


def odd_place_to_stand(layout: Layout, flow: Flow, rng: Generator) -> float:
    """A share of the flow's way, away from the places where standing is normal."""
    line = line_of(flow.waypoints)
    stops = [
        line_of(peer.waypoints).points[int(peer.pause.at * LINE_POINTS)] for peer in _peers(layout, flow) if peer.pause
    ]
    places = rng.uniform(0.2, 0.8, 12)
    room = distances(line.points[(places * LINE_POINTS).astype(int)], np.array(stops)) if stops else np.ones(1)
    return float(places[np.argmax(np.minimum(room, 8))])


ODDITIES: dict[Kind, Callable[[Layout, Generator], Oddity]] = {
    "wrong_way": wrong_way,
    "off_route": off_route,
    "erratic": erratic,
    "too_fast": too_fast,
    "loitering": loitering,
}
