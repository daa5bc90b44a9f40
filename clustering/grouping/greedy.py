"""Merges the two groups whose union has the least variance, until the number asked for is left.

The variance of n pieces is the sum of the squared distances of all their pairs, over n². That needs no mean, so it
serves warping too, and the sums only add up as groups merge.
"""

from typing import NamedTuple

import numpy as np

from clustering.arrays import Array
from clustering.grouping.distances import Distances
from clustering.jit import kernel


class Sums(NamedTuple):
    """A group goes by the number of its first piece."""

    size: Array  # 0 once merged away
    within: Array  # squared distances, summed over the group's own pairs
    between: Array  # the same over the pairs across two groups i < j, at `row[i] + j`
    row: Array


def greedy_labels(distances: Distances, groups: int) -> Array:
    count = distances.count
    pieces = np.arange(count)
    row = pieces * (2 * count - pieces - 3) // 2 - 1
    between = np.empty(count * (count - 1) // 2)
    for i in range(count - 1):
        between[row[i] + i + 1 : row[i] + count] = distances.squared(i, i + 1)
    return _merge_until(Sums(np.ones(count), np.zeros(count), between, row), groups)


@kernel
def _merge_until(sums: Sums, groups: int) -> Array:
    count = len(sums.size)
    labels = np.arange(count)
    # `least[i]` is never above the variance of i with any later group. It is made exact only when it comes first.
    partner, least = np.empty(count, np.int64), np.empty(count)
    for i in range(count):
        partner[i], least[i] = _best_partner(sums, i)
    for _ in range(count - groups):
        i = int(least.argmin())
        while not sums.size[partner[i]] or _variance(sums, i, partner[i]) > least[i]:
            partner[i], least[i] = _best_partner(sums, i)
            i = int(least.argmin())
        j = partner[i]
        _join(sums, i, j)
        labels[j], least[j] = i, np.inf
        partner[i], least[i] = _best_partner(sums, i)
        for other in range(i):
            if sums.size[other] and _variance(sums, other, i) < least[other]:
                partner[other], least[other] = i, _variance(sums, other, i)
    for piece in range(count):
        labels[piece] = labels[labels[piece]]
    return labels


@kernel
def _variance(sums: Sums, i: int, j: int) -> float:
    return (sums.within[i] + sums.within[j] + sums.between[sums.row[i] + j]) / (sums.size[i] + sums.size[j]) ** 2


@kernel
def _best_partner(sums: Sums, i: int) -> tuple[int, float]:
    partner, least = i, np.inf
    for j in range(i + 1, len(sums.size)):
        if sums.size[j]:
            variance = _variance(sums, i, j)
            if variance < least:
                partner, least = j, variance
    return partner, least


@kernel
def _join(sums: Sums, i: int, j: int) -> None:
    size, within, between, row = sums
    within[i] += within[j] + between[row[i] + j]
    size[i], size[j] = size[i] + size[j], 0
    for other in range(len(size)):
        if size[other] and other != i:
            between[row[min(i, other)] + max(i, other)] += between[row[min(j, other)] + max(j, other)]
