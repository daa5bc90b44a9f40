"""Ulm and Brändle's clusterer in plain NumPy, with no pruning, to check the kernels against."""

from dataclasses import dataclass

import numpy as np

from clustering.clusters.clusterer import REACH_SHARE
from clustering.clusters.field import HEADING_WEIGHT, SPACING
from clustering.clusters.state import MAX_VECTORS
from clustering.geometry.lines import LINE_POINTS


@dataclass
class Cluster:
    positions: np.ndarray
    headings: np.ndarray
    weights: np.ndarray
    lines: list  # of every track that went into it
    age: int = 0

    @property
    def anchors(self):
        return np.mean(self.lines, axis=0)[[0, LINE_POINTS // 2, -1]]


def even_steps(points, count):
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))]
    return np.column_stack([np.interp(np.linspace(0, along[-1], count), along, axis) for axis in points.T])


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def cluster_of(points):
    length = np.linalg.norm(np.diff(points, axis=0), axis=1).sum()
    positions = even_steps(points, int(np.clip(round(length / SPACING) + 1, 2, MAX_VECTORS)))
    headings = unit(np.gradient(positions, axis=0))
    return Cluster(positions, headings, np.ones(len(positions)), [even_steps(points, LINE_POINTS)])


def vector_distances(a, b):
    apart = ((a.positions[:, None] - b.positions) ** 2).sum(axis=2)
    turned = ((a.headings[:, None] - b.headings) ** 2).sum(axis=2)
    return np.sqrt(apart + HEADING_WEIGHT**2 * turned)


def delta(a, b):
    distances = vector_distances(a, b)
    return distances.min(axis=1).mean() + distances.min(axis=0).mean()


def delta_within_reach(a, b, limit):
    gap = np.sqrt(((a.anchors - b.anchors) ** 2).sum(axis=1).mean())
    return delta(a, b) if gap < REACH_SHARE * limit else np.inf


def merge(into, other):
    shared_ground, taken = len(into.weights), set()
    for j, weight in enumerate(other.weights):
        distances = vector_distances(into, other)[:shared_ground, j]
        i = distances.argmin()
        if distances[i] >= SPACING:
            into.positions = np.vstack([into.positions, other.positions[j]])[:MAX_VECTORS]
            into.headings = np.vstack([into.headings, other.headings[j]])[:MAX_VECTORS]
            into.weights = np.append(into.weights, weight)[:MAX_VECTORS]
        elif i not in taken:
            taken.add(i)
            weights = [into.weights[i], weight]
            into.positions[i] = np.average([into.positions[i], other.positions[j]], axis=0, weights=weights)
            into.headings[i] = unit(np.average([into.headings[i], other.headings[j]], axis=0, weights=weights))
            into.weights[i] += weight
    into.lines += other.lines
    into.age = min(into.age, other.age)


def learn(clusters, points, match_distance):
    track = cluster_of(points)
    for cluster in clusters:
        cluster.age += 1
    deltas = [delta_within_reach(track, cluster, match_distance) for cluster in clusters]
    if deltas and min(deltas) < match_distance:
        merge(clusters[np.argmin(deltas)], track)
    else:
        clusters.append(track)


def merge_close(clusters, merge_distance):
    while len(clusters) > 1:
        pairs = [(i, j) for j in range(len(clusters)) for i in range(j)]
        least, i, j = min((delta_within_reach(clusters[i], clusters[j], merge_distance), i, j) for i, j in pairs)
        if least >= merge_distance:
            return
        kept, lost = (j, i) if len(clusters[j].lines) > len(clusters[i].lines) else (i, j)
        merge(clusters[kept], clusters[lost])
        del clusters[lost]
