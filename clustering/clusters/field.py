"""Vector fields, and the paper's distance δ between two of them.

A field is a cluster's `vectors`: positions spread evenly over a patch of ground, each with a unit heading and a
weight. They sit on no grid, so nothing depends on how the scene is turned.
"""

import math

import numpy as np

from clustering.arrays import Array, Record
from clustering.clusters.state import HEADING_X, HEADING_Y, MAX_VECTORS, WEIGHT
from clustering.geometry.lines import TINY, X, Y, heading_at, length_of, norm, resampled
from clustering.jit import kernel

# Tuned.
SPACING = 0.045
HEADING_WEIGHT = 0.05  # in the distance between two vectors, against their positions
FAINT_SHARE = 0.15  # of a field's heaviest vector; lighter ones are the strays of a few tracks


@kernel
def sample_field(path: Array, cluster: Record) -> None:
    """Make a path the field of an empty cluster."""
    cluster.vector_count = min(max(round(length_of(path) / SPACING) + 1, 2), MAX_VECTORS)
    points, vectors = resampled(path, int(cluster.vector_count)), cluster.vectors
    for i in range(cluster.vector_count):
        vectors[X, i], vectors[Y, i], vectors[WEIGHT, i] = points[i, X], points[i, Y], 1.0
        vectors[HEADING_X, i], vectors[HEADING_Y, i] = heading_at(points, i)


@kernel
def _squared_distance(a: Array, i: int, b: Array, j: int) -> float:
    dx, dy = a[X, i] - b[X, j], a[Y, i] - b[Y, j]
    turn_x, turn_y = a[HEADING_X, i] - b[HEADING_X, j], a[HEADING_Y, i] - b[HEADING_Y, j]
    return dx * dx + dy * dy + np.float32(HEADING_WEIGHT**2) * (turn_x * turn_x + turn_y * turn_y)


@kernel
def _directed_distance(source: Record, target: Record) -> float:
    nearest = np.full(MAX_VECTORS, np.inf, np.float32)
    a, b = source.vectors, target.vectors
    for j in range(target.vector_count):
        for i in range(MAX_VECTORS):  # a fixed count with no branch runs on vector instructions
            nearest[i] = min(nearest[i], _squared_distance(a, i, b, j))
    total = 0.0
    for i in range(source.vector_count):
        total += math.sqrt(nearest[i])
    return float(total / source.vector_count)


@kernel
def field_distance(a: Record, b: Record, limit: float) -> float:
    """The paper's δ, exact when it is below `limit`. Otherwise some value that is not below it."""
    there = _directed_distance(a, b)
    return there if there >= limit else there + _directed_distance(b, a)


@kernel
def merge_fields(into: Record, other: Record) -> None:
    """Cover the ground of both. Where they share a place, take the weighted mean and the sum of the weights."""
    a, b, size = into.vectors, other.vectors, into.vector_count
    taken = np.zeros(MAX_VECTORS, np.bool_)  # so that one track counts once at each place
    for j in range(other.vector_count):
        nearest, least = -1, SPACING**2
        for i in range(size):
            distance = _squared_distance(a, i, b, j)
            if distance < least:
                nearest, least = i, distance
        if nearest < 0:
            _add_vector(into, b, j)
        elif not taken[nearest]:
            taken[nearest] = True
            a[WEIGHT, nearest] += b[WEIGHT, j]
            for row in range(WEIGHT):
                a[row, nearest] += (b[row, j] - a[row, nearest]) * b[WEIGHT, j] / a[WEIGHT, nearest]
            heading = norm(a[HEADING_X, nearest], a[HEADING_Y, nearest]) + TINY
            a[HEADING_X, nearest] /= heading
            a[HEADING_Y, nearest] /= heading


@kernel
def _add_vector(cluster: Record, source: Array, j: int) -> None:
    if cluster.vector_count < MAX_VECTORS:
        for row in range(len(source)):
            cluster.vectors[row, cluster.vector_count] = source[row, j]
        cluster.vector_count += 1


@kernel
def prune_field(cluster: Record) -> None:
    """Drop faint vectors, which would otherwise widen a busy cluster without end."""
    vectors, size = cluster.vectors, cluster.vector_count
    heaviest = 0.0
    for i in range(size):
        heaviest = max(heaviest, vectors[WEIGHT, i])
    cluster.vector_count = 0
    for i in range(size):
        if vectors[WEIGHT, i] >= FAINT_SHARE * heaviest:
            _add_vector(cluster, vectors, i)
    for i in range(cluster.vector_count, size):
        for row in range(len(vectors)):
            vectors[row, i] = 0.0
