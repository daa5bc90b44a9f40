"""Describing a flow, which is a route in the making, from its clusters; and splitting it into lanes."""

import math

import numpy as np

from clustering.arrays import Array, Record
from clustering.clusters.statistics import OFFSET_BIN, add_offsets
from clustering.geometry.lines import ANCHORS, LINE_POINTS, TINY, X, Y, heading_at, length_of, locate_point_of
from clustering.jit import kernel
from clustering.routes.band import measure_route
from clustering.routes.lanes import lane_edges

FLOW_BINS = 129  # Derived: at the clusters' bin width, a flow half as broad as the scene

# Tuned.
MIN_TRACKS_FOR_LANES = 16.0
# A spread measured on few tracks is drawn towards this one.
USUAL_SPREAD = 0.025
USUAL_SPREAD_TRACKS = 3.0
MIN_SPREAD = 0.004


@kernel
def _steadied(variance: float, tracks: float) -> float:
    pooled = (variance * tracks + USUAL_SPREAD_TRACKS * USUAL_SPREAD**2) / (tracks + USUAL_SPREAD_TRACKS)
    return math.sqrt(pooled + MIN_SPREAD**2)


@kernel
def _pool(flow: Record, clusters: Array, members: Array, portions: Array) -> Array:
    """Fill an empty flow from the given portion of each member cluster. Gives each member's offset from its line."""
    for m in range(len(members)):
        flow.weight += portions[m] * clusters[members[m]].weight
    for m in range(len(members)):
        cluster = clusters[members[m]]
        share = portions[m] * cluster.weight / flow.weight
        flow.log_seconds += share * cluster.log_seconds
        for i in range(LINE_POINTS):
            for axis in range(2):
                flow.line[i, axis] += share * cluster.line[i, axis]
    flow.length = length_of(flow.line)
    shifts = np.zeros(len(members))
    for m in range(len(members)):
        cluster = clusters[members[m]]
        for i in range(LINE_POINTS if portions[m] > 0 else 0):
            side = locate_point_of(cluster.line, i, flow.line, float(flow.length))[0]
            flow.spread[i] += portions[m] * (cluster.squared_offsets[i] + cluster.weight * side * side)
            shifts[m] += side / LINE_POINTS
    for i in range(LINE_POINTS):
        flow.spread[i] = _steadied(flow.spread[i] / flow.weight, float(flow.weight))
    return shifts


@kernel
def describe_flow(flow: Record, clusters: Array, members: Array, scatter: Array) -> Array:
    """Fill an empty flow from a group of clusters. Gives each member's offset from its line."""
    shifts = _pool(flow, clusters, members, np.full(len(members), 1.0))
    for end in range(2):
        dx, dy = heading_at(flow.line, end * (LINE_POINTS - 1))
        k = end * (ANCHORS - 2)
        along = dx * dx * scatter[k, k] + 2 * dx * dy * scatter[k, k + 1] + dy * dy * scatter[k + 1, k + 1]
        flow.end_spread[end] = _steadied(along / flow.weight, float(flow.weight))
    measure_route(flow)
    return shifts


@kernel
def _moments(offsets: Array, start: int, stop: int) -> tuple[float, float, float]:
    """The mass, mean and variance of part of a histogram."""
    mass, total, squares = TINY, 0.0, 0.0
    for k in range(start, stop):
        offset = (k - FLOW_BINS // 2) * OFFSET_BIN
        mass, total, squares = mass + offsets[k], total + offsets[k] * offset, squares + offsets[k] * offset**2
    return mass, total / mass, squares / mass - (total / mass) ** 2


@kernel
def split_lanes(flow: Record, lanes: Array, clusters: Array, members: Array, shifts: Array, known_lanes: int) -> int:
    """If a flow has lanes, describe them in the empty `lanes` and give their number. Otherwise give 0."""
    if flow.weight < MIN_TRACKS_FOR_LANES:
        return 0
    offsets, pooled = np.zeros((len(members), FLOW_BINS), np.float32), np.zeros(FLOW_BINS, np.float32)
    for m in range(len(members)):
        add_offsets(offsets[m], clusters[members[m]], shifts[m], 1.0)
        for k in range(FLOW_BINS):
            pooled[k] += offsets[m, k]
    edges = lane_edges(pooled, known_lanes)
    if not 2 <= len(edges) - 1 <= len(lanes):
        return 0
    for k in range(len(edges) - 1):
        portions, drawn_from = np.zeros(len(members)), np.zeros(FLOW_BINS, np.float32)
        for m in range(len(members)):
            portions[m] = _moments(offsets[m], edges[k], edges[k + 1])[0] / clusters[members[m]].weight
            for i in range(FLOW_BINS):
                drawn_from[i] += portions[m] * offsets[m, i]
        lane = lanes[k]
        _pool(lane, clusters, members, portions)
        lane.end_spread[0], lane.end_spread[1] = flow.end_spread[0], flow.end_spread[1]
        _, mean, variance = _moments(pooled, edges[k], edges[k + 1])
        _, drawn_mean, drawn_variance = _moments(drawn_from, 0, FLOW_BINS)
        _narrow(lane, mean - drawn_mean, drawn_variance - variance)
    return len(edges) - 1


@kernel
def _narrow(lane: Record, shift: float, excess_variance: float) -> None:
    """Correct a lane for the clusters that straddle it and its neighbours."""
    line, mean_spread = lane.line.copy(), 0.0
    for i in range(LINE_POINTS):
        mean_spread += lane.spread[i] / LINE_POINTS
    narrowing = math.sqrt(max(1 - excess_variance / mean_spread**2, 0.02))
    for i in range(LINE_POINTS):
        dx, dy = heading_at(line, i)
        step = shift * lane.spread[i] / mean_spread  # lanes converge with the flow, as in perspective
        lane.line[i, X] -= dy * step
        lane.line[i, Y] += dx * step
        lane.spread[i] *= narrowing
    measure_route(lane)
