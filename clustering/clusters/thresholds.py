"""The paper's c_d and c_m. Unless they are set, they keep clusters as fine as the table allows."""

import math

from clustering.arrays import Record
from clustering.clusters.state import MAX_CLUSTERS, Clusters
from clustering.jit import kernel

# Tuned.
MATCH_DISTANCE = 0.09  # c_d, before a varied scene raises it
MERGE_SHARE = 0.42  # c_m, as a share of c_d
MAX_FACTOR = 5.0
ESTABLISHED_WEIGHT = 3.0
MAX_ESTABLISHED_SHARE = 0.7  # of the table, so that new flows have room to take hold
MAX_EVICTION_SHARE = 0.2  # of the tracks
CALIBRATION_STEP = 0.12  # for each 100 tracks


@kernel
def match_distance(header: Record, parameters: Record) -> float:
    return float(parameters.match_distance if parameters.match_distance >= 0 else MATCH_DISTANCE * header.match_factor)


@kernel
def merge_distance(header: Record, parameters: Record) -> float:
    if parameters.merge_distance >= 0:
        return float(parameters.merge_distance)
    return float(MERGE_SHARE * match_distance(header, parameters) * header.merge_factor)


@kernel
def calibrate(clusters: Clusters, tracks_passed: int) -> None:
    header, established = clusters.header, 0
    for i in range(header.count):
        established += clusters.table[i].weight >= ESTABLISHED_WEIGHT
    most_established = MAX_ESTABLISHED_SHARE * MAX_CLUSTERS
    step = 1.0 + CALIBRATION_STEP * min(tracks_passed / 100, 2.0)
    if header.evictions > MAX_EVICTION_SHARE * tracks_passed:
        header.match_factor = min(header.match_factor * step, MAX_FACTOR)
    elif header.evictions < MAX_EVICTION_SHARE * tracks_passed / 2 and established < most_established:
        header.match_factor = max(header.match_factor / math.sqrt(step), 1.0)
    merge_factor = header.merge_factor * (step if established > most_established else 1 / step)
    header.merge_factor = min(max(merge_factor, 1.0), MAX_FACTOR)
    header.evictions = 0
