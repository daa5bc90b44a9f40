"""Following an object that stands still while its id changes. An alert cannot wait for the links to be settled."""

from clustering.arrays import Array, Record
from clustering.geometry.lines import norm
from clustering.jit import kernel
from streams.pipeline.stitch.linking import LONGEST_GAP, LONGEST_OVERLAP
from streams.pipeline.stitch.state import END, Stitching, T, X, Y

# Chosen.
SAME_PLACE = 0.02  # of the scene
LEAST_STAND = 2.0  # seconds
FIRST_STAND = 4.0  # seconds under its first id, so that a run of ghosts makes no stay


@kernel
def find_earlier_stand(state: Stitching, entry: Record, points: Array) -> None:
    """If the track begins by standing where a piece just ended, standing, it carries on that piece's stay."""
    reach = SAME_PLACE * state.header.scene_size
    seconds, never_leaves = _seconds_at(points, 0, 1, reach)
    for row in range(state.header.pieces if seconds >= LEAST_STAND or never_leaves else 0):
        piece = state.pieces[row]
        if piece.stood > 0 and -LONGEST_OVERLAP <= entry.start - piece.ends[END, T] <= LONGEST_GAP:
            distance = norm(entry.start_x - piece.ends[END, X], entry.start_y - piece.ends[END, Y])
            is_later = piece.clock_steps == entry.clock_steps and entry.end > piece.ends[END, T]
            if distance < reach and is_later and piece.stood + entry.start - piece.ends[END, T] > entry.stood_before:
                entry.stood_before, entry.stood_as = piece.stood + entry.start - piece.ends[END, T], piece.serial


@kernel
def last_stand(state: Stitching, entry: Record, points: Array) -> float:
    """The seconds for which a track that has ended had stood by then, under any ids."""
    seconds, never_leaves = _seconds_at(points, points.shape[1] - 1, -1, SAME_PLACE * state.header.scene_size)
    seconds += entry.stood_before * never_leaves
    return seconds if seconds >= FIRST_STAND else 0.0


@kernel
def _seconds_at(points: Array, end: int, step: int, reach: float) -> tuple[float, bool]:
    """How long a track keeps within reach of one of its ends, and whether that is all of it."""
    i = end
    while 0 <= i + step < points.shape[1]:
        if norm(points[X, i + step] - points[X, end], points[Y, i + step] - points[Y, end]) > reach:
            return abs(points[T, i] - points[T, end]), False
        i += step
    return abs(points[T, i] - points[T, end]), True
