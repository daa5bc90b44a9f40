"""Proposing routes from the clusters. It starts afresh each time, and identity.py decides what to adopt."""

import numpy as np

from clustering.arrays import Array
from clustering.clusters.state import MAX_CLUSTERS
from clustering.jit import kernel
from clustering.routes.flows import describe_flow, split_lanes
from clustering.routes.fragments import chain_fragments, dissolve_fragments
from clustering.routes.separation import group_clusters
from clustering.routes.state import MAX_ROUTES, ROUTE

# Tuned.
MIN_ROUTE_LENGTH = 0.1
MIN_TRAFFIC_SHARE = 0.002  # for a new route; on a busy camera, a few odd tracks resemble each other by chance


@kernel
def find_routes(clusters: Array, count: int, min_tracks: float) -> Array:
    """The proposals, which have no ids, busiest first. Also tells each cluster which group it is in."""
    member_of, groups = group_clusters(clusters, count)
    traffic = 0.0
    for i in range(count):
        traffic += clusters[i].weight
    flows, group_of, found = np.zeros(2 * MAX_CLUSTERS, ROUTE), np.zeros(count, np.int64), 0
    shifts = []
    for g in range(count):
        if groups[g].weight >= (min_tracks if groups[g].before else max(min_tracks, MIN_TRAFFIC_SHARE * traffic)):
            shifts.append(describe_flow(flows[found], clusters, _members(member_of, g), groups[g].scatter))
            if flows[found].length < MIN_ROUTE_LENGTH:
                flows[found].weight = 0.0
            group_of[found], found = g, found + 1
    dissolve_fragments(flows, found)
    lanes_in = np.zeros(count, np.int64)
    whole_flows = found
    for f in range(whole_flows):
        if flows[f].weight > 0:
            members, known_lanes = _members(member_of, group_of[f]), 0
            for i in members:
                known_lanes = max(known_lanes, clusters[i].lanes)
            lanes = split_lanes(flows[f], flows[found:], clusters, members, shifts[f], known_lanes)
            lanes_in[group_of[f]], found = max(lanes, 1), found + lanes
            if lanes:
                flows[f].weight = 0.0
    # A piece as broad as the whole road lies on no one lane, but each of its own lanes does.
    if chain_fragments(flows, found) or found > whole_flows:
        dissolve_fragments(flows, found)
    for i in range(count):
        clusters[i].lanes = lanes_in[member_of[i]]
        clusters[i].group = member_of[i] + 1 if clusters[i].lanes else 0
    return _busiest(flows, found)


@kernel
def _members(member_of: Array, group: int) -> Array:
    members, count = np.empty(len(member_of), np.int64), 0
    for i in range(len(member_of)):
        if member_of[i] == group:
            members[count], count = i, count + 1
    return members[:count]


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
