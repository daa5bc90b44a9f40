"""What a cluster knows of its tracks besides the field: their mean line and how they spread around it.

All of it merges, so routes can be worked out from the clusters alone.
"""

import math

import numpy as np

from clustering.arrays import Array, Record
from clustering.clusters.field import merge_fields, sample_field
from clustering.clusters.state import CLUSTER, OFFSET_BINS, WEIGHT
from clustering.geometry.lines import (
    ANCHORS,
    LINE_POINTS,
    X,
    Y,
    anchor,
    length_of,
    locate_point_of,
    multiply,
    resampled,
)
from clustering.geometry.scale import Rescaling, rescale_line
from clustering.jit import kernel

OFFSET_BIN = 0.004  # Tuned.


@kernel
def cluster_of(path: Array, seconds: float, age: Record) -> Array:
    """One track as a table of one cluster."""
    table = np.zeros(1, CLUSTER)
    cluster, line = table[0], resampled(path, LINE_POINTS)
    sample_field(path, cluster)
    for i in range(LINE_POINTS):
        cluster.line[i, X], cluster.line[i, Y] = line[i, X], line[i, Y]
    cluster.weight = 1.0
    cluster.log_seconds = math.log(max(seconds, 0.01))
    cluster.offsets[OFFSET_BINS // 2] = 1.0
    cluster.used_at_track, cluster.used_at_seconds = age.tracks, age.seconds
    return table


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
        into.squared_offsets[i] += other.squared_offsets[i] + between * side * side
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
    into.used_at_seconds = max(into.used_at_seconds, other.used_at_seconds)


@kernel
def fade_cluster(cluster: Record, factor: float) -> None:
    cluster.weight *= factor
    multiply(cluster.squared_offsets, factor)
    multiply(cluster.scatter, factor)
    multiply(cluster.offsets, factor)
    for i in range(cluster.vector_count):
        cluster.vectors[WEIGHT, i] *= factor


@kernel
def rescale_cluster(cluster: Record, by: Rescaling) -> None:
    rescale_line(cluster.line, by)
    vectors = cluster.vectors
    for i in range(cluster.vector_count):
        vectors[X, i], vectors[Y, i] = vectors[X, i] * by.stretch + by.dx, vectors[Y, i] * by.stretch + by.dy
    multiply(cluster.squared_offsets, by.stretch**2)
    multiply(cluster.scatter, by.stretch**2)
    offsets = np.zeros(OFFSET_BINS, np.float32)
    add_offsets(offsets, cluster, 0.0, by.stretch)
    cluster.offset_centre = 0.0
    for k in range(OFFSET_BINS):
        cluster.offsets[k] = offsets[k]
