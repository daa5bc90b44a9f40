"""Turning an amount of oddness into how rare it is, by its rank among the recent tracks.

A history counts, for each bin, the tracks whose amount reached it. Bins are even in log(1 + amount).
"""

import math

from clustering.jit import kernel
from clustering.layout import RARITY_BINS, Array

BINS_PER_E = 12.0
MEMORY_TRACKS = 5000.0


@kernel
def rarity(history: Array, amount: float) -> float:
    """Minus log10 of the share of tracks that are this odd."""
    reached = history[min(int(math.log1p(amount) * BINS_PER_E), RARITY_BINS - 1)]
    return math.log10((history[0] + 1) / (reached + 1))


@kernel
def remember(history: Array, amount: float) -> None:
    place, kept = math.log1p(amount) * BINS_PER_E, 1 - 1 / MEMORY_TRACKS
    for k in range(RARITY_BINS):
        history[k] = history[k] * kept + (k <= place)
