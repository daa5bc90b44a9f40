"""After Ulm and Brändle, "Robust Online Trajectory Clustering without Computing Trajectory Distances" (ICPR 2012).

`cluster_track` and `merge_periodically` are the paper's method. It gets one more rule: two clusters are compared only
if their starts, middles and ends are within reach of each other. That tells apart exits that lie close together, and
spares nearly all of the field distances.
"""

import numpy as np

from clustering.arrays import Array, Record
from clustering.clusters.ageing import age_clusters, make_room, remove_cluster
from clustering.clusters.field import field_distance
from clustering.clusters.state import Clusters
from clustering.clusters.statistics import merge_clusters
from clustering.clusters.thresholds import calibrate, match_distance, merge_distance
from clustering.geometry.lines import anchor_distance
from clustering.jit import kernel

# Tuned.
REACH_SHARE = 0.35  # the reach, as a share of c_d or c_m
YOUNG_MERGE_SHARE = 0.12  # a young model merges whenever it has grown by this share


@kernel
def cluster_track(clusters: Clusters, parameters: Record, age: Record, track: Array) -> None:
    """The step for each track, given as `cluster_of` makes it. Clusters grow older with `age`, until they take one."""
    # 1. Compute δ to every cluster.
    nearest = _nearest_cluster(clusters, track[0], match_distance(clusters.header, parameters))
    # 2. If the least is below c_d, merge the track into that cluster. Otherwise it starts a new one.
    if nearest >= 0:
        merge_clusters(clusters.table[nearest], track[0])
    else:
        clusters.table[make_room(clusters, age)] = track[0]


@kernel
def merge_periodically(clusters: Clusters, parameters: Record, age: Record, scene_since: int) -> None:
    """The step for every f_m tracks. `scene_since` is the age at which the whole scene last changed."""
    header = clusters.header
    # 3. Remove the clusters that are too old. The paper does so after each track, which changes little and costs more.
    age_clusters(clusters, parameters, age, scene_since)
    calibrate(clusters, age.tracks - header.merged_at_track)
    # 4. Merge the closest pair while its δ is below c_m.
    merge_closest_pairs(clusters, merge_distance(header, parameters))
    header.merged_at_track = age.tracks
    header.next_merge_at_track = age.tracks + min(max(int(age.tracks * YOUNG_MERGE_SHARE), 1), parameters.merge_every)


@kernel
def merge_closest_pairs(clusters: Clusters, limit: float) -> None:
    table, count = clusters.table, clusters.header.count
    distances = np.full((count, count), np.inf, np.float32)
    for i in range(count):
        for j in range(i):
            distances[i, j] = _distance(table[i], table[j], limit, limit)
    while True:
        kept, lost = _closest_pair(distances, limit)
        if kept < 0:
            break
        if table[lost].weight > table[kept].weight:
            kept, lost = lost, kept
        merge_clusters(table[kept], table[lost])
        table[lost].weight = 0.0
        for i in range(count):
            distances[max(i, lost), min(i, lost)] = np.inf
            if i != kept and table[i].weight > 0:
                distances[max(i, kept), min(i, kept)] = _distance(table[i], table[kept], limit, limit)
    for i in range(count - 1, -1, -1):
        if table[i].weight == 0:
            remove_cluster(clusters, i)


@kernel
def _nearest_cluster(clusters: Clusters, track: Record, limit: float) -> int:
    """The cluster whose δ is least and below `limit`, or -1."""
    nearest, least = -1, limit
    for i in range(clusters.header.count):
        distance = _distance(track, clusters.table[i], limit, least)
        if distance < least:
            nearest, least = i, distance
    return nearest


@kernel
def _closest_pair(distances: Array, limit: float) -> tuple[int, int]:
    first, second, least = -1, -1, limit
    for i in range(len(distances)):
        for j in range(i):
            if distances[i, j] < least:
                first, second, least = j, i, distances[i, j]
    return first, second


@kernel
def _distance(a: Record, b: Record, limit: float, exact_below: float) -> float:
    """δ, or infinity for clusters out of reach."""
    within_reach = anchor_distance(a.line, b.line) < (REACH_SHARE * limit) ** 2
    return field_distance(a, b, exact_below) if within_reach else np.inf
