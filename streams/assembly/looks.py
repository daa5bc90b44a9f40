"""When an open track is worth judging again, and the age by which a camera's alerts are paced.

Both depend on the rows alone, so they are the same however the rows are batched.
"""

import math

from clustering.jit import kernel
from streams.assembly.open_track import distance
from streams.assembly.rows import Struct

# In diagonals of the scene. Looks are close together at first, when most of the way is still ahead.
FIRST_LOOK, LEAST_STRIDE, MOST_STRIDE = 0.035, 0.015, 0.08
STRIDE_GROWTH = 0.35  # of the way gone so far
LEAST_SECONDS = 0.15
STANDING_SECONDS = 5.0
STANDING_GROWTH = 0.25  # of the time stood so far, so a parked car costs next to nothing
LONGEST_WAIT = 60.0
STEP_BACK = 900.0  # seconds; whole tracks may come this much out of order


@kernel
def take_look(scene: Struct, track: Struct) -> bool:
    """Whether the track has moved on, or stood noticeably longer, since the last look. If so, this counts as one."""
    waited = track.t - track.looked_at
    if waited < LEAST_SECONDS:
        return False
    size = max(scene.diagonal, scene.earlier_diagonal)
    stride = min(max(STRIDE_GROWTH * track.gone, LEAST_STRIDE * size), MOST_STRIDE * size)
    moved = distance(track.x - track.looked_x, track.y - track.looked_y)
    if moved > (stride if track.gone else FIRST_LOOK * size):
        track.gone += moved
        track.looked_x, track.looked_y, track.moved_at = track.x, track.y, track.t
    elif waited < min(max(STANDING_SECONDS, STANDING_GROWTH * (track.looked_at - track.moved_at)), LONGEST_WAIT):
        return False
    track.looked_at = track.t
    return True


@kernel
def grow_older(scene: Struct, t: float) -> None:
    """Age never goes back, and a clock that jumps to and fro does not add to it."""
    gap = t - scene.aged_to
    if gap > STEP_BACK and scene.stepped_back:
        scene.aged_to, scene.stepped_back = t, False
    elif gap > 0:
        scene.aged_to, scene.age = t, scene.age + gap
    elif gap < -STEP_BACK:
        scene.aged_to, scene.stepped_back = t, math.isfinite(gap)  # infinite for the first time of all
