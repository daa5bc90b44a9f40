"""When an open track is worth showing to the later stages again. It depends on the rows alone, not on their batches."""

from clustering.arrays import Record
from clustering.geometry.lines import norm
from clustering.jit import kernel
from streams.pipeline.assemble.extent import covered_size

# Tuned: in diagonals of the scene. Previews are close together at first, when most of the way is still ahead.
FIRST_STRIDE, LEAST_STRIDE, MOST_STRIDE = 0.035, 0.015, 0.08
STRIDE_GROWTH = 0.35  # of the way travelled so far

# Chosen: in seconds, so that a loiterer is seen soon and a parked car costs next to nothing.
LEAST_WAIT = 0.15
STANDING_WAIT = 5.0
STANDING_GROWTH = 0.25  # of the time stood so far
LONGEST_WAIT = 60.0


@kernel
def preview_is_due(extent: Record, track: Record) -> bool:
    """Whether the track has moved on, or stood noticeably longer, since the last preview. If so, this counts as one."""
    waited = track.t - track.previewed_at
    if waited < LEAST_WAIT:
        return False
    size = covered_size(extent)
    stride = min(max(STRIDE_GROWTH * track.travelled, LEAST_STRIDE * size), MOST_STRIDE * size)
    moved = norm(track.x - track.previewed_x, track.y - track.previewed_y)
    if moved > (stride if track.travelled else FIRST_STRIDE * size):
        track.travelled += moved
        track.previewed_x, track.previewed_y, track.moved_at = track.x, track.y, track.t
    elif waited < min(max(STANDING_WAIT, STANDING_GROWTH * (track.previewed_at - track.moved_at)), LONGEST_WAIT):
        return False
    track.previewed_at = track.t
    return True
