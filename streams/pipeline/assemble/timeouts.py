"""When a track that has gone unseen has ended."""

import numpy as np

from clustering.arrays import Array, Record
from clustering.jit import kernel

# Chosen.
MISSED_INTERVALS = 3.0  # of a track's own; one or two are often missed
FIRST_TIMEOUT = 75.0  # seconds to wait for a second sighting: some trackers report once a minute
LONGEST_TIMEOUT = 300.0  # however seldom a track reports


@kernel
def timeout_of(track: Record, idle_timeout: float) -> float:
    stretched = min(MISSED_INTERVALS * track.interval, LONGEST_TIMEOUT) if track.interval else FIRST_TIMEOUT
    return float(max(idle_timeout, stretched))


@kernel
def first_to_end(tracks: Array, count: int, idle_timeout: float) -> tuple[int, float]:
    """The slot of the open track that would end first if no more frames came, and when."""
    first, soonest = -1, np.inf
    for slot in range(count):
        track = tracks[slot]
        deadline = track.last_seen + timeout_of(track, idle_timeout)
        if deadline < soonest:
            first, soonest = slot, deadline
    return first, soonest
