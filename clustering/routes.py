"""Working out the routes from the clusters. It starts afresh each time, so an early mistake is undone."""

import math

import numpy as np

from clustering.fragments import chain_fragments, dissolve_fragments
from clustering.jit import kernel
from clustering.lanes import lane_edges
from clustering.layout import ANCHORS, LINE_POINTS, MAX_CLUSTERS, MAX_ROUTES, ROUTE, Array, Record
from clustering.lines import TINY, heading_at, length_of, locate_point_of
from clustering.separation import group_clusters
from clustering.summary import OFFSET_BIN, add_offsets

FLOW_BINS = 129
MIN_TRACKS_FOR_LANES = 16.0
MIN_ROUTE_LENGTH = 0.1
MIN_TRAFFIC_SHARE = 0.002
# A spread measured on few tracks is drawn towards this one.
USUAL_SPREAD = 0.025
USUAL_SPREAD_TRACKS = 3.0
MIN_SPREAD = 0.004


@kernel
def find_routes(clusters: Array, count: int, min_tracks: float) -> Array:
    """The routes, without ids, busiest first. Also tells each cluster which group it is in."""
    member_of, groups = group_clusters(clusters, count)
    traffic = 0.0
    for i in range(count):
        traffic += clusters[i].weight
    flows, offsets = np.zeros(2 * MAX_CLUSTERS, ROUTE), np.zeros((count, FLOW_BINS), np.float32)
    found = 0
    for g in range(count):
        if groups[g].weight >= (min_tracks if groups[g].before else max(min_tracks, MIN_TRAFFIC_SHARE * traffic)):
            _describe_flow(flows[found], offsets[g], clusters, member_of, g, groups[g])
            found += 1
    dissolve_fragments(flows, found)
    lanes_in = np.zeros(count, np.int64)
    for f in range(found):
        if flows[f].weight > 0:
            g, known_lanes = flows[f].group, 0
            for i in range(count):
                if member_of[i] == g and clusters[i].group == groups[g].before:
                    known_lanes = max(known_lanes, clusters[i].lanes)
            added = _split_lanes(flows, f, found, offsets[g], known_lanes)
            lanes_in[g], found = added + 1, found + added
    if chain_fragments(flows, found):
        dissolve_fragments(flows, found)
    for i in range(count):
        clusters[i].lanes = lanes_in[member_of[i]]
        clusters[i].group = member_of[i] + 1 if clusters[i].lanes else 0
    return _busiest(flows, found)


@kernel
def _steadied(variance: float, tracks: float) -> float:
    pooled = (variance * tracks + USUAL_SPREAD_TRACKS * USUAL_SPREAD**2) / (tracks + USUAL_SPREAD_TRACKS)
    return math.sqrt(pooled + MIN_SPREAD**2)


@kernel
def _describe_flow(flow: Record, offsets: Array, clusters: Array, member_of: Array, g: int, group: Record) -> None:
    flow.weight, flow.group = group.weight, g
    for c in range(len(member_of)):
        if member_of[c] == g:
            share = clusters[c].weight / flow.weight
            flow.log_seconds += share * clusters[c].log_seconds
            for i in range(LINE_POINTS):
                for axis in range(2):
                    flow.line[i, axis] += share * clusters[c].line[i, axis]
    flow.length = length_of(flow.line)
    for c in range(len(member_of)):
        if member_of[c] == g:
            cluster, mean_side = clusters[c], 0.0
            for i in range(LINE_POINTS):
                side = locate_point_of(cluster.line, i, flow.line, float(flow.length))[0]
                flow.spread[i] += cluster.sideways[i] + cluster.weight * side * side
                mean_side += side / LINE_POINTS
            add_offsets(offsets, cluster, mean_side, 1.0)
    for i in range(LINE_POINTS):
        flow.spread[i] = _steadied(flow.spread[i] / group.weight, group.weight)
    for end in range(2):
        dx, dy = heading_at(flow.line, end * (LINE_POINTS - 1))
        k, scatter = end * (ANCHORS - 2), group.scatter
        along = dx * dx * scatter[k, k] + 2 * dx * dy * scatter[k, k + 1] + dy * dy * scatter[k + 1, k + 1]
        flow.end_spread[end] = _steadied(along / group.weight, group.weight)
    if flow.length < MIN_ROUTE_LENGTH:
        flow.weight = 0.0


@kernel
def _moments(offsets: Array, start: int, stop: int) -> tuple[float, float, float]:
    mass, total, squares = TINY, 0.0, 0.0
    for k in range(start, stop):
        offset = (k - FLOW_BINS // 2) * OFFSET_BIN
        mass, total, squares = mass + offsets[k], total + offsets[k] * offset, squares + offsets[k] * offset**2
    return mass, total / mass, squares / mass - (total / mass) ** 2


@kernel
def _split_lanes(flows: Array, f: int, free: int, offsets: Array, known_lanes: int) -> int:
    """Replace a flow by its first lane and put the others from `free` on. Gives the number of those."""
    if flows[f].weight < MIN_TRACKS_FOR_LANES:
        return 0
    edges = lane_edges(offsets, known_lanes)
    added = len(edges) - 2
    if added == 0 or free + added > len(flows):
        return 0
    whole = flows[f : f + 1].copy()[0]
    mean_spread = 0.0
    for i in range(LINE_POINTS):
        mean_spread += whole.spread[i] / LINE_POINTS
    flow_variance = _moments(offsets, 0, FLOW_BINS)[2]
    for k in range(added + 1):
        slot = f if k == 0 else free + k - 1
        flows[slot] = whole
        lane = flows[slot]
        lane.weight, offset, variance = _moments(offsets, edges[k], edges[k + 1])
        lane_variance = max(mean_spread**2 - flow_variance, 0.0) + variance
        for i in range(LINE_POINTS):
            widening = whole.spread[i] / mean_spread  # lanes converge with the flow, as in perspective
            dx, dy = heading_at(whole.line, i)
            lane.line[i, 0] -= dy * offset * widening
            lane.line[i, 1] += dx * offset * widening
            lane.spread[i] = math.sqrt(lane_variance + MIN_SPREAD**2) * widening
        lane.length = length_of(lane.line)
    return added


@kernel
def _busiest(flows: Array, count: int) -> Array:
    routes = np.zeros(MAX_ROUTES, ROUTE)
    for kept in range(MAX_ROUTES):
        best = 0
        for f in range(count):
            if flows[f].weight > flows[best].weight:
                best = f
        if flows[best].weight == 0:
            return routes[:kept]
        routes[kept] = flows[best]
        flows[best].weight = 0.0
    return routes
