"""The online clusterer: match a track or start a cluster, age, and merge every so often.

It adds one rule to the paper's. Two clusters are compared only if their starts, middles and ends are within reach of
each other, which tells apart exits that lie close together and spares nearly all of the field distances.
"""

import math

import numpy as np

from clustering.field import field_distance, prune_field
from clustering.jit import allocating_kernel, kernel
from clustering.layout import CLUSTER, MAX_CLUSTERS, Array, Record
from clustering.summary import anchor_distance, fade_cluster, merge_clusters

MATCH_DISTANCE = 0.09  # c_d, before a varied scene coarsens it
MERGE_SHARE = 0.42  # c_m, as a share of c_d
REACH_SHARE = 0.35  # the reach, as a share of c_d or c_m
HALF_LIFE_TRACKS = 10_000
UNFADING_WEIGHT = 20.0  # a route ends by retirement, never by fading
ESTABLISHED_WEIGHT = 3.0
CROWDED = 0.7  # the share of the table that established clusters may fill
MAX_COARSENESS = 5.0
MAX_EVICTION_SHARE = 0.2
CALIBRATION_STEP = 0.12


@kernel
def match_distance(header: Record, rules: Record) -> float:
    return float(rules.match_distance if rules.match_distance >= 0 else MATCH_DISTANCE * header.coarseness)


@kernel
def _within_reach(a: Record, b: Record, limit: float) -> bool:
    return anchor_distance(a.line, b.line) < (REACH_SHARE * limit) ** 2


@kernel
def _nearest_cluster(clusters: Array, count: int, cluster: Record, limit: float) -> int:
    """The cluster within reach whose δ is least and below `limit`, or -1."""
    nearest, least = -1, limit
    for i in range(count):
        if _within_reach(cluster, clusters[i], limit):
            distance = field_distance(cluster, clusters[i], least)
            if distance < least:
                nearest, least = i, distance
    return nearest


@kernel
def learn_cluster(header: Record, rules: Record, clusters: Array, single: Array) -> None:
    """Learn one track, given as an array of one cluster."""
    track = single[0]
    track.used_at_track, track.used_at_time = header.tracks, header.now
    nearest = _nearest_cluster(clusters, header.clusters, track, match_distance(header, rules))
    if nearest >= 0:
        merge_clusters(clusters[nearest], track)
        return
    if header.clusters == MAX_CLUSTERS:
        header.evictions += 1
        remove_cluster(header, clusters, _least_missed(header, clusters))
    clusters[header.clusters] = track
    header.clusters += 1


@kernel
def _least_missed(header: Record, clusters: Array) -> int:
    choice, most = 0, -1.0
    for i in range(header.clusters):
        cluster = clusters[i]
        # Capping the age of a route's cluster lets it outlive a long spell of other traffic.
        age = header.tracks - cluster.used_at_track
        staleness = (min(age, MAX_CLUSTERS) if cluster.group else age) / cluster.weight**2
        if staleness > most:
            choice, most = i, staleness
    return choice


@kernel
def remove_cluster(header: Record, clusters: Array, i: int) -> None:
    header.clusters -= 1
    clusters[i] = clusters[header.clusters]


@kernel
def age_clusters(header: Record, rules: Record, clusters: Array, tracks_passed: int) -> None:
    """Fade the clusters and remove those that are too old.

    Part of a route must be old by the calendar too, unless the whole scene has changed since it was used.
    """
    for i in range(header.clusters - 1, -1, -1):
        cluster = clusters[i]
        if header.tracks - cluster.used_at_track > rules.retire_after_tracks and (
            not cluster.group
            or header.now - cluster.used_at_time > rules.retire_after_seconds
            or cluster.used_at_track < header.swept_at
        ):
            remove_cluster(header, clusters, i)
            continue
        if cluster.weight > max(UNFADING_WEIGHT, 2 * rules.route_min_tracks):
            fade_cluster(cluster, 0.5 ** min(tracks_passed / HALF_LIFE_TRACKS, 1.0))
        prune_field(cluster)


@kernel
def calibrate(header: Record, clusters: Array, tracks_passed: int) -> None:
    """Keep clusters as fine as the table allows, with room left for new flows to take hold."""
    established = 0
    for i in range(header.clusters):
        established += clusters[i].weight >= ESTABLISHED_WEIGHT
    step = 1.0 + CALIBRATION_STEP * min(tracks_passed / 100, 2.0)
    if header.evictions > MAX_EVICTION_SHARE * tracks_passed:
        header.coarseness = min(header.coarseness * step, MAX_COARSENESS)
    elif header.evictions < MAX_EVICTION_SHARE * tracks_passed / 2 and established < CROWDED * MAX_CLUSTERS:
        header.coarseness = max(header.coarseness / math.sqrt(step), 1.0)
    crowding = header.crowding * (step if established > CROWDED * MAX_CLUSTERS else 1 / step)
    header.crowding = min(max(crowding, 1.0), MAX_COARSENESS)
    header.evictions = 0


@allocating_kernel
def merge_close_clusters(header: Record, rules: Record, clusters: Array) -> None:
    """Merge the closest pair while its δ is below c_m."""
    limit = rules.merge_distance
    if limit < 0:
        limit = MERGE_SHARE * match_distance(header, rules) * header.crowding
    count = header.clusters
    distances = np.full((count, count), np.inf, np.float32)
    for i in range(count):
        for j in range(i):
            distances[i, j] = _distance_within(clusters[i], clusters[j], limit)
    while True:
        kept, lost, least = -1, -1, limit
        for i in range(count):
            for j in range(i):
                if distances[i, j] < least:
                    kept, lost, least = j, i, distances[i, j]
        if kept < 0:
            break
        if clusters[lost].weight > clusters[kept].weight:
            kept, lost = lost, kept
        merge_clusters(clusters[kept], clusters[lost])
        clusters[lost].weight = 0.0
        for i in range(count):
            distances[max(i, lost), min(i, lost)] = np.inf
            if i != kept and clusters[i].weight > 0:
                distances[max(i, kept), min(i, kept)] = _distance_within(clusters[i], clusters[kept], limit)
    for i in range(count - 1, -1, -1):
        if clusters[i].weight == 0:
            remove_cluster(header, clusters, i)


@kernel
def _distance_within(a: Record, b: Record, limit: float) -> float:
    return field_distance(a, b, limit) if _within_reach(a, b, limit) else np.inf


@allocating_kernel
def new_cluster() -> Array:
    return np.zeros(1, CLUSTER)
