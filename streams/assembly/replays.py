"""Tells a replay from new data, however long it is, in a fixed amount of memory.

The newest messages are all remembered. Of older ones there is a landmark every LANDMARK_GAP seconds, and meeting one
again shows that the messages from there to the next are a replay too.
"""

import numpy as np

from clustering.jit import kernel
from streams.assembly.queue import REMEMBERED_MESSAGES
from streams.assembly.rows import Struct

LANDMARK_GAP = 20.0
DISORDER = 30.0  # seconds by which a replayed message may be older than the landmark before it
STEP_BACK = 600.0


@kernel
def fingerprint(rows: np.ndarray, name_hash: int) -> int:
    """Tells one message from another by its first id and its two ends."""
    first, last = rows[0], rows[-1]
    mixed = name_hash + len(rows)
    for value in (first.t, first.x, first.y, last.t, last.x, last.y):
        bits = int(np.float64(value).view(np.int64))
        mixed = ((mixed ^ bits ^ (bits >> 32)) * 0x2545F4914F6CDD1D) & 0x7FFFFFFFFFFFFFFF
        mixed ^= mixed >> 29
    return mixed


@kernel
def remember(clock: Struct, mark: int, t: float) -> None:
    """Of a new message with sightings. Empty frames are too alike to tell by."""
    clock.fingerprints[clock.remembered % REMEMBERED_MESSAGES] = mark
    clock.remembered += 1
    clock.replay_from = np.inf
    if not clock.landmark_time - STEP_BACK < t < clock.landmark_time + LANDMARK_GAP:
        clock.landmarks[clock.landmarked % REMEMBERED_MESSAGES] = mark
        clock.landmarked += 1
        clock.landmark_time = t


@kernel
def is_replayed(clock: Struct, mark: int, t: float) -> bool:
    if _holds(clock.fingerprints, mark):
        return True
    if _holds(clock.landmarks, mark):
        clock.replay_from = t
    return clock.replay_from - DISORDER < t < clock.replay_from + LANDMARK_GAP


@kernel
def _holds(marks: np.ndarray, mark: int) -> bool:
    matches = 0
    for index in range(REMEMBERED_MESSAGES):
        matches += marks[index] == mark
    return matches > 0
