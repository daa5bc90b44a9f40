"""Gathering clusters into groups by how well they are separated, which needs no scale.

The separation of two groups is the gap between their mean anchors over their pooled spread along that gap. One
Gaussian cut in half scores 2.7, and one even band cut in half 3.5.
"""

import math

import numpy as np

from clustering.arrays import Array, Record
from clustering.geometry.lines import ANCHORS, TINY, anchor
from clustering.jit import kernel
from clustering.state.tables import f8, i8, record_type

MIN_SEPARATION = 3.7  # Derived: just above what one flow cut in half scores

# Tuned.
WIDEST_GAP = 0.14
# A spread measured on few tracks is drawn towards this one.
PRIOR_SPREAD = 0.02
PRIOR_TRACKS = 5.6
SMALL_GROUP_DISCOUNT = 0.3  # a few tracks beside many look further apart than they are
# So that routes do not flicker, clusters that shared one count as closer.
JOIN_HYSTERESIS = 0.1
# A route's tracks crowd into few clusters, and pieces smear over many. Pooling the two would hide the route.
DILUTION = 2.0
MIN_CONTRAST = 1.8
CONTRAST_TRACKS = 3.0
SMEAR = 0.04
ANCHOR_WEIGHTS = (1.0, 1.0, 0.7, 0.7, 1.0, 1.0)  # where tracks enter and leave says more than how they go between

GROUP = record_type(
    weight=f8(),
    clusters=f8(),
    before=i8(),  # the group that its heavier part was in at the last regrouping
    centre=f8(ANCHORS),
    scatter=f8(ANCHORS, ANCHORS),
)


@kernel
def group_clusters(clusters: Array, count: int) -> tuple[Array, Array]:
    """Join the least separated pair while it is too close to tell apart. Gives each cluster's group, and the groups."""
    groups, member_of = np.zeros(count, GROUP), np.arange(count)
    for i in range(count):
        group, cluster = groups[i], clusters[i]
        group.weight, group.clusters, group.before = cluster.weight, 1, cluster.group
        for j in range(ANCHORS):
            group.centre[j] = anchor(cluster.line, j) * ANCHOR_WEIGHTS[j]
            for k in range(ANCHORS):
                group.scatter[j, k] = cluster.scatter[j, k] * ANCHOR_WEIGHTS[j] * ANCHOR_WEIGHTS[k]
    separations = np.full((count, count), np.inf, np.float32)
    partner = np.zeros(count, np.int64)
    for i in range(count):
        for j in range(i):
            separations[i, j] = separations[j, i] = _separation(groups, i, j)
    for i in range(count):
        partner[i] = _least(separations, i)
    while True:
        kept, least = -1, MIN_SEPARATION
        for i in range(count):
            if separations[i, partner[i]] < least:
                kept, least = i, separations[i, partner[i]]
        if kept < 0:
            return member_of, groups
        lost = partner[kept]
        _join(groups, kept, lost)
        for i in range(count):
            separations[i, lost] = separations[lost, i] = np.inf
            if member_of[i] == lost:
                member_of[i] = kept
            if i != kept and groups[i].weight > 0:
                separations[i, kept] = separations[kept, i] = _separation(groups, i, kept)
        for i in range(count):
            if groups[i].weight > 0 and (i == kept or partner[i] == kept or partner[i] == lost):
                partner[i] = _least(separations, i)
            elif separations[i, kept] < separations[i, partner[i]]:
                partner[i] = kept


@kernel
def _least(separations: Array, i: int) -> int:
    best, least = 0, np.inf
    for j in range(len(separations)):
        if separations[i, j] < least:
            best, least = j, separations[i, j]
    return best


@kernel
def _separation(groups: Array, i: int, j: int) -> float:
    a, b = groups[i], groups[j]
    gap_squared = 0.0
    for k in range(ANCHORS):
        gap_squared += (a.centre[k] - b.centre[k]) ** 2
    if gap_squared > WIDEST_GAP**2 * (ANCHORS // 2):
        return np.inf
    scatter = 0.0
    for k in range(ANCHORS):
        for m in range(ANCHORS):
            scatter += (a.centre[k] - b.centre[k]) * (a.scatter[k, m] + b.scatter[k, m]) * (a.centre[m] - b.centre[m])
    variance = (scatter / (gap_squared + TINY) + PRIOR_TRACKS * PRIOR_SPREAD**2) / (
        a.weight + b.weight - 2 + PRIOR_TRACKS
    )
    separation = math.sqrt(gap_squared / variance)
    smaller = min(a.weight, b.weight)
    separation *= 1 - SMALL_GROUP_DISCOUNT * (1 - smaller / max(a.weight, b.weight)) / math.sqrt(smaller)
    dense, thin = (a, b) if a.weight * b.clusters > b.weight * a.clusters else (b, a)
    contrast = dense.weight / dense.clusters / (thin.weight / thin.clusters + CONTRAST_TRACKS)
    if contrast > MIN_CONTRAST and _variance(thin) > SMEAR**2 + 4 * _variance(dense):
        separation *= 1 + DILUTION * math.log(contrast / MIN_CONTRAST) * min(thin.weight / dense.weight, 1.0)
    if a.before and a.before == b.before:
        separation *= 1 - JOIN_HYSTERESIS
    return separation


@kernel
def _variance(group: Record) -> float:
    total = 0.0
    for k in range(ANCHORS):
        total += group.scatter[k, k]
    return float(total / group.weight)


@kernel
def _join(groups: Array, kept: int, lost: int) -> None:
    a, b = groups[kept], groups[lost]
    share = b.weight / (a.weight + b.weight)
    for j in range(ANCHORS):
        for k in range(ANCHORS):
            a.scatter[j, k] += b.scatter[j, k] + a.weight * share * (b.centre[j] - a.centre[j]) * (
                b.centre[k] - a.centre[k]
            )
    for j in range(ANCHORS):
        a.centre[j] += share * (b.centre[j] - a.centre[j])
    if b.weight > a.weight:
        a.before = b.before
    a.weight += b.weight
    a.clusters += b.clusters
    b.weight = 0.0
