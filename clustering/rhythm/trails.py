"""Adding up an odd stretch over the pieces of a broken track. An incident cannot wait for the links to be settled."""

from clustering.arrays import Array, Record
from clustering.geometry.lines import norm
from clustering.jit import kernel
from clustering.rhythm.state import Watching

# Chosen: the next piece begins within this time, and this share of the scene.
GAP_SECONDS, GAP_LENGTH = 5.0, 0.06


@kernel
def follow_trail(
    state: Watching, kind: int, entry: Record, strides: Array, stretch: tuple[float, int, int]
) -> tuple[float, float]:
    """The stretch's length and the time at which it began, with those of the pieces before it."""
    (length, first, last), trails, own = stretch, state.trails, 0
    before, since = 0.0, strides[first].start
    for k in range(len(trails)):
        trail = trails[k]
        is_near = norm(trail.x - entry.start_x, trail.y - entry.start_y) < GAP_LENGTH * state.header.scene_size
        if (
            trail.kind == kind
            and first == 0
            and is_near
            and 0 <= entry.start - trail.end <= GAP_SECONDS
            and trail.length > before
        ):
            before, since = trail.length, trail.since
        if not _is_own(trails[own], kind, entry) and (_is_own(trail, kind, entry) or trail.end < trails[own].end):
            own = k
    if last == len(strides) - 2:  # it is still on it
        trail = trails[own]
        trail.kind, trail.start, trail.start_x, trail.end = kind, entry.start, entry.start_x, entry.end
        trail.x, trail.y, trail.length, trail.since = strides[-1].x, strides[-1].y, before + length, since
    return before + length, since


@kernel
def _is_own(trail: Record, kind: int, entry: Record) -> bool:
    return bool(trail.kind == kind and trail.start == entry.start and trail.start_x == entry.start_x)
