"""Finding the scene's centre and breadth from the tracks. In scene units it is centred on 0, and about 1 across."""

import math
from typing import NamedTuple

import numpy as np

from clustering.arrays import Array, Record
from clustering.geometry.lines import LINE_POINTS, X, Y, norm
from clustering.geometry.path import FAR_AWAY
from clustering.jit import kernel
from clustering.state.tables import f8, i8, record_type

# Tuned.
RECENT_TRACKS = 128
DIRECTIONS = 8
SETTLED_TRACKS = 200
YOUNG_SLACK, SETTLED_SLACK = 0.05, 0.15  # the share by which the scene may differ from the scale
YOUNG_STRAY_SHARE = 0.015  # of recent end points, ignored on each side

# Chosen: a settled model is rescaled only by many tracks, over a long time.
SETTLED_STRAY_SHARE = 0.05
LASTING_TRACKS = 2 * RECENT_TRACKS
SCENE_RADIUS = 0.5 + SETTLED_SLACK  # a route that goes further out may be made of strays

SCALE = record_type(
    origin_x=f8(),  # these four are in the tracks' units
    origin_y=f8(),
    breadth=f8(),  # 0 until something has moved
    recent_ends=f8(2 * RECENT_TRACKS, 2),  # where the latest tracks began and ended
    tracks=i8(),  # whose ends have been noted
    drifted_at_track=i8(),  # 0 while the scale fits the scene
)


class Rescaling(NamedTuple):
    """A change of scale, in which each point goes to stretch × point + (dx, dy)."""

    stretch: float
    dx: float
    dy: float


@kernel
def note_ends(scale: Record, x: Array, y: Array) -> None:
    slot, ends = 2 * (scale.tracks % RECENT_TRACKS), scale.recent_ends
    ends[slot, X], ends[slot, Y] = x[0], y[0]
    ends[slot + 1, X], ends[slot + 1, Y] = x[-1], y[-1]
    scale.tracks += 1


@kernel
def follow_scene(scale: Record, learned_tracks: int, routes: Array) -> tuple[bool, Rescaling]:
    """Adopt the scene's measure if it has drifted. Says whether it did, and how what was learned must move."""
    settled = learned_tracks >= SETTLED_TRACKS and scale.breadth > 0
    centre_x, centre_y, breadth = _measure(scale, routes, settled)
    drift = max(abs(breadth - scale.breadth), 2 * norm(centre_x - scale.origin_x, centre_y - scale.origin_y))
    resolution = 1e-9 * norm(centre_x, centre_y) + 1e-12
    drifted = breadth > resolution and drift > (SETTLED_SLACK if settled else YOUNG_SLACK) * scale.breadth
    scale.drifted_at_track = (scale.drifted_at_track or scale.tracks) if drifted else 0
    if not drifted or (settled and scale.tracks - scale.drifted_at_track < LASTING_TRACKS):
        return False, Rescaling(1.0, 0.0, 0.0)
    scale.drifted_at_track = 0
    stretch = scale.breadth / breadth
    dx, dy = (scale.origin_x - centre_x) / breadth, (scale.origin_y - centre_y) / breadth
    scale.origin_x, scale.origin_y, scale.breadth = centre_x, centre_y, breadth
    return True, Rescaling(_finite(stretch), _finite(dx), _finite(dy))


@kernel
def move_origin(scale: Record, dx: float, dy: float, tracks_since: int) -> None:
    """Follow a view that moved so many tracks ago. All that is in scene units then stays as it is."""
    scale.origin_x, scale.origin_y = scale.origin_x + dx, scale.origin_y + dy
    for back in range(tracks_since, min(scale.tracks, RECENT_TRACKS)):
        slot = 2 * ((scale.tracks - 1 - back) % RECENT_TRACKS)
        for end in range(slot, slot + 2):
            scale.recent_ends[end, X] += dx
            scale.recent_ends[end, Y] += dy


@kernel
def rescale_line(line: Array, by: Rescaling) -> None:
    for i in range(len(line)):
        line[i, X], line[i, Y] = line[i, X] * by.stretch + by.dx, line[i, Y] * by.stretch + by.dy


@kernel
def _finite(value: float) -> float:
    """What a wildly wrong scale taught is worthless, but must stay finite."""
    return min(max(value, -FAR_AWAY), FAR_AWAY)


@kernel
def _measure(scale: Record, routes: Array, settled: bool) -> tuple[float, float, float]:
    """The centre and greatest breadth of the recent tracks and the routes. Routes steady it in quiet hours."""
    breadth = centre_x = centre_y = 0.0
    for direction in range(DIRECTIONS):
        dx, dy = math.cos(math.pi * direction / DIRECTIONS), math.sin(math.pi * direction / DIRECTIONS)
        high = _reach(scale, routes, settled, dx, dy)
        low = -_reach(scale, routes, settled, -dx, -dy)
        breadth = max(breadth, high - low)
        centre_x += (high + low) * dx / DIRECTIONS
        centre_y += (high + low) * dy / DIRECTIONS
    return centre_x, centre_y, breadth


@kernel
def _reach(scale: Record, routes: Array, settled: bool, dx: float, dy: float) -> float:
    ends = scale.recent_ends[: 2 * min(scale.tracks, RECENT_TRACKS)]
    strays = int(len(ends) * (SETTLED_STRAY_SHARE if settled else YOUNG_STRAY_SHARE) + 0.75)
    farthest = np.full(strays + 1, -np.inf)  # in rising order
    for i in range(len(ends)):
        value = ends[i, X] * dx + ends[i, Y] * dy
        if value > farthest[0]:
            k = 1
            while k < len(farthest) and farthest[k] < value:
                farthest[k - 1] = farthest[k]
                k += 1
            farthest[k - 1] = value
    reach, origin = farthest[0], scale.origin_x * dx + scale.origin_y * dy
    for route in routes:
        line = route.line
        for i in range(0, LINE_POINTS, 3):
            if not settled or norm(line[i, X], line[i, Y]) < SCENE_RADIUS:
                reach = max(reach, origin + scale.breadth * (line[i, X] * dx + line[i, Y] * dy))
    return float(reach)
