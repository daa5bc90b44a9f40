"""Finding the scene's centre and size from the tracks, and moving the model when they turn out otherwise."""

import math

import numpy as np

from clustering.band import measure_route
from clustering.jit import allocating_kernel, kernel
from clustering.layout import LINE_POINTS, OFFSET_BINS, RECENT_TRACKS, Array, Record, X, Y
from clustering.lines import norm
from clustering.norms import move_norms
from clustering.path import FAR_AWAY
from clustering.summary import add_offsets, multiply

DIRECTIONS = 8
STRAY_SHARE = 0.015  # of recent end points, ignored on each side
SETTLED_TRACKS = 200


@kernel
def note_ends(header: Record, x: Array, y: Array) -> None:
    slot = 2 * (header.tracks % RECENT_TRACKS)
    header.recent[slot, 0], header.recent[slot, 1] = x[0], y[0]
    header.recent[slot + 1, 0], header.recent[slot + 1, 1] = x[-1], y[-1]


@kernel
def measure_scene(header: Record, routes: Array) -> tuple[float, float, float]:
    """The centre and greatest breadth of the recent tracks and the routes. Routes steady it in quiet hours."""
    count = 2 * min(header.tracks, RECENT_TRACKS)
    size = centre_x = centre_y = 0.0
    for direction in range(DIRECTIONS):
        dx, dy = math.cos(math.pi * direction / DIRECTIONS), math.sin(math.pi * direction / DIRECTIONS)
        high = _reach(header, routes, count, dx, dy)
        low = -_reach(header, routes, count, -dx, -dy)
        size = max(size, high - low)
        centre_x += (high + low) * dx / DIRECTIONS
        centre_y += (high + low) * dy / DIRECTIONS
    return centre_x, centre_y, size


@allocating_kernel
def _reach(header: Record, routes: Array, count: int, dx: float, dy: float) -> float:
    farthest = np.full(int(count * STRAY_SHARE + 0.75) + 1, -np.inf)  # in rising order
    for i in range(count):
        value = header.recent[i, 0] * dx + header.recent[i, 1] * dy
        if value > farthest[0]:
            k = 1
            while k < len(farthest) and farthest[k] < value:
                farthest[k - 1] = farthest[k]
                k += 1
            farthest[k - 1] = value
    reach, origin = farthest[0], header.origin_x * dx + header.origin_y * dy
    for r in range(header.routes):
        line = routes[r].line
        for i in range(0, LINE_POINTS, 3):
            reach = max(reach, origin + header.scale * (line[i, 0] * dx + line[i, 1] * dy))
    return float(reach)


@kernel
def reframe(header: Record, clusters: Array, routes: Array, norms: Array) -> None:
    """Adopt the scene's measure if it has drifted, and move all that has been learned to match."""
    centre_x, centre_y, size = measure_scene(header, routes)
    slack = 0.05 if header.tracks < SETTLED_TRACKS else 0.15
    moved = norm(centre_x - header.origin_x, centre_y - header.origin_y)
    resolution = 1e-9 * norm(centre_x, centre_y) + 1e-12
    if size <= resolution or max(abs(size - header.scale), 2 * moved) <= slack * header.scale:
        return
    stretch, dx, dy = header.scale / size, (header.origin_x - centre_x) / size, (header.origin_y - centre_y) / size
    # What a wildly wrong scale taught is worthless, but must stay finite.
    stretch, dx, dy = min(stretch, FAR_AWAY), min(max(dx, -FAR_AWAY), FAR_AWAY), min(max(dy, -FAR_AWAY), FAR_AWAY)
    header.origin_x, header.origin_y, header.scale = centre_x, centre_y, size
    for i in range(header.clusters):
        _move_cluster(clusters[i], stretch, dx, dy)
    for i in range(header.routes + header.dormant_routes):
        route = routes[i]
        _move_line(route.line, stretch, dx, dy)
        multiply(route.spread, stretch)
        multiply(route.end_spread, stretch)
        measure_route(route)
    move_norms(norms, stretch, dx, dy)


@kernel
def _move_line(line: Array, stretch: float, dx: float, dy: float) -> None:
    for i in range(len(line)):
        line[i, 0], line[i, 1] = line[i, 0] * stretch + dx, line[i, 1] * stretch + dy


@allocating_kernel
def _move_cluster(cluster: Record, stretch: float, dx: float, dy: float) -> None:
    _move_line(cluster.line, stretch, dx, dy)
    vectors = cluster.vectors
    for i in range(cluster.size):
        vectors[X, i], vectors[Y, i] = vectors[X, i] * stretch + dx, vectors[Y, i] * stretch + dy
    multiply(cluster.sideways, stretch**2)
    multiply(cluster.scatter, stretch**2)
    offsets = np.zeros(OFFSET_BINS, np.float32)
    add_offsets(offsets, cluster, 0.0, stretch)
    cluster.offset_centre = 0.0
    for k in range(OFFSET_BINS):
        cluster.offsets[k] = offsets[k]
