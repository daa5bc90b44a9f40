"""Turning a detector's amount into how rare it is, by its rank among the recent tracks.

A history counts, for each bin, the tracks that reached it. Each track also counts a little for the bins beyond its
own, so that an amount never seen before is the rarer the further out it lies.
"""

import math

import numpy as np

from clustering.anomalies.state import RARITY_BINS
from clustering.arrays import Array
from clustering.jit import kernel

# Tuned.
MEMORY_TRACKS = 5000.0
YOUNG_FORGETTING = 0.5  # a young history forgets faster: its first tracks met norms that were barely there
BINS_PER_E = 9.0
FINEST = 0.12  # bins are even in log(FINEST + amount)
OUTLIER_SHARE = 0.1
DECAY = 0.5  # of a track's count from one bin to the next, beyond its own
LARGEST = 1e4  # Chosen: of any amount, so that an absurd one is still a number
_DECAYED = DECAY ** np.arange(RARITY_BINS)


@kernel
def _place_of(amount: float) -> float:
    return math.log1p(min(amount, LARGEST) / FINEST) * BINS_PER_E


@kernel
def rarity(history: Array, amount: float) -> float:
    """Minus log10 of the share of tracks that reach an amount."""
    if amount <= 0 or history[0] == 0:
        return 0.0
    place = _place_of(amount)
    k = min(int(place), RARITY_BINS - 2)
    within = min(place - k, 1.0)
    reached = math.log10(history[k] / history[0]) + within * math.log10(history[k + 1] / history[k])
    return -reached - (place - k - within) * math.log10(DECAY)


@kernel
def remember(history: Array, amount: float) -> None:
    kept = 1 - max(1 / MEMORY_TRACKS, YOUNG_FORGETTING / (history[0] + 1))
    _add(history, kept, _place_of(amount), 1.0)


@kernel
def remember_outlier(history: Array, amount: float, share: float, reach: float, weight: float) -> None:
    """Count a track that lies beyond a share of the others. It mostly counts as at most `reach` bins beyond them.

    So it moves the bar, but does not make the next track like it look common.
    """
    place, bar = _place_of(amount), 0
    while bar < min(place, RARITY_BINS - 1) and history[bar] >= share * history[0]:
        bar += 1
    _add(history, 1.0, bar + min(max(place - bar, 0.0), reach), weight * (1 - OUTLIER_SHARE))
    _add(history, 1.0, place, weight * OUTLIER_SHARE)


@kernel
def _add(history: Array, kept: float, place: float, weight: float) -> None:
    reached = min(int(place) + 1, RARITY_BINS)
    for k in range(reached):
        history[k] = history[k] * kept + weight
    weight *= DECAY ** max(reached - place, 0.0)
    beyond = history[reached:]
    for k in range(len(beyond)):
        beyond[k] = beyond[k] * kept + weight * _DECAYED[k]
