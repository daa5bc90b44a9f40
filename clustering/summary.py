"""What a cluster knows of its tracks besides the field: their mean line and how they spread around it.

All of it merges, so routes can be worked out from the clusters alone.
"""

import math

from clustering.field import merge_fields, sample_field
from clustering.jit import allocating_kernel, kernel
from clustering.layout import ANCHORS, LINE_POINTS, OFFSET_BINS, WEIGHT, Array, Record
from clustering.lines import anchor, length_of, locate_point_of, resampled

OFFSET_BIN = 0.004


@allocating_kernel
def sample_cluster(path: Array, seconds: float, cluster: Record) -> None:
    """Make an empty cluster the cluster of one track."""
    sample_field(path, cluster)
    line = resampled(path, LINE_POINTS)
    for i in range(LINE_POINTS):
        cluster.line[i, 0], cluster.line[i, 1] = line[i, 0], line[i, 1]
    cluster.weight = 1.0
    cluster.log_seconds = math.log(max(seconds, 0.01))
    cluster.offsets[OFFSET_BINS // 2] = 1.0


@kernel
def anchor_distance(a: Array, b: Array) -> float:
    """The mean square distance between two lines' starts, middles and ends."""
    total = 0.0
    for k in range(ANCHORS):
        total += (anchor(a, k) - anchor(b, k)) ** 2
    return total / (ANCHORS // 2)


@kernel
def add_offsets(histogram: Array, cluster: Record, shift: float, stretch: float) -> None:
    """Add a cluster's offsets to a histogram in which its mean line lies at `shift` from the middle bin."""
    last = len(histogram) - 1
    for k in range(OFFSET_BINS):
        mass = cluster.offsets[k]
        if mass > 0:
            offset = ((k - OFFSET_BINS // 2) * OFFSET_BIN - cluster.offset_centre) * stretch + shift
            place = min(max(offset / OFFSET_BIN + last // 2, 0.0), float(last))
            low = min(int(place), last - 1)
            histogram[low] += mass * (low + 1 - place)
            histogram[low + 1] += mass * (place - low)


@kernel
def merge_clusters(into: Record, other: Record) -> None:
    """Merge into the heavier of two clusters, whose histogram is then not blurred by a shift."""
    merge_fields(into, other)
    share = other.weight / (into.weight + other.weight)
    between = into.weight * share
    length, mean_side = length_of(into.line), 0.0
    for i in range(LINE_POINTS):
        side = locate_point_of(other.line, i, into.line, length)[0]
        into.sideways[i] += other.sideways[i] + between * side * side
        mean_side += side / LINE_POINTS
    add_offsets(into.offsets, other, into.offset_centre + mean_side, 1.0)
    into.offset_centre += share * mean_side
    for j in range(ANCHORS):
        gap = anchor(other.line, j) - anchor(into.line, j)
        for k in range(ANCHORS):
            into.scatter[j, k] += other.scatter[j, k] + between * gap * (anchor(other.line, k) - anchor(into.line, k))
    for i in range(LINE_POINTS):
        for axis in range(2):
            into.line[i, axis] += share * (other.line[i, axis] - into.line[i, axis])
    into.log_seconds += share * (other.log_seconds - into.log_seconds)
    into.weight += other.weight
    into.used_at_track = max(into.used_at_track, other.used_at_track)
    into.used_at_time = max(into.used_at_time, other.used_at_time)


@kernel
def multiply(values: Array, factor: float) -> None:
    flat = values.reshape(-1)
    for i in range(len(flat)):
        flat[i] *= factor


@kernel
def fade_cluster(cluster: Record, factor: float) -> None:
    cluster.weight *= factor
    multiply(cluster.sideways, factor)
    multiply(cluster.scatter, factor)
    multiply(cluster.offsets, factor)
    for i in range(cluster.size):
        cluster.vectors[WEIGHT, i] *= factor
