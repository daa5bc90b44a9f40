"""Following an object that stands still while its id changes. An alert cannot wait for the links to be settled."""

from clustering.arrays import Array, Record
from clustering.geometry.lines import norm
from clustering.jit import kernel
from streams.pipeline.block import HEIGHT, WIDTH
from streams.pipeline.stitch.linking import LONGEST_GAP, LONGEST_OVERLAP
from streams.pipeline.stitch.state import END, VX, VY, Stitching, T, X, Y

# Chosen.
SAME_PLACE = 0.02  # of the scene
ELSEWHERE = 0.05  # of the scene
LOST_SECONDS = 3.0
LEAST_STAND = 2.0  # seconds
FIRST_STAND = 4.0  # seconds under its first id, so that a run of ghosts makes no stay


@kernel
def find_earlier_stand(state: Stitching, entry: Record, points: Array) -> None:
    """If the track begins by standing where a piece just ended, standing, it carries on that piece's stay."""
    reach = SAME_PLACE * state.header.scene_size
    seconds, never_leaves = _seconds_at(points, 0, 1, reach)
    for row in range(state.header.pieces if seconds >= LEAST_STAND or never_leaves else 0):
        piece = state.pieces[row]
        gap = entry.start - piece.ends[END, T]
        if not (
            -LONGEST_OVERLAP <= gap <= LONGEST_GAP
            and piece.clock_steps == entry.clock_steps
            and entry.end > piece.ends[END, T]
        ):
            continue
        distance = norm(entry.start_x - piece.ends[END, X], entry.start_y - piece.ends[END, Y])
        if piece.stood > 0 and distance < reach and piece.stood + gap > entry.stood_before:
            entry.stood_before, entry.stood_as, entry.has_arrived = piece.stood + gap, piece.serial, piece.has_arrived
            entry.lay_before = piece.lay and piece.lay + gap
        # It may have been lost just before it stopped.
        on_the_way = norm(piece.ends[END, VX], piece.ends[END, VY]) * gap * (0 < gap <= LOST_SECONDS)
        entry.has_arrived |= piece.has_arrived and not entry.stood_as and distance < reach + on_the_way


@kernel
def keep_earlier_stand(piece: Record, entry: Record) -> None:
    """A long track outlasts the piece that came before it."""
    if entry.stood_as or (entry.has_arrived and not piece.stood_as):
        piece.stood_before, piece.stood_as, piece.has_arrived = entry.stood_before, entry.stood_as, entry.has_arrived
        piece.lay_before = entry.lay_before
    entry.lay_before = piece.lay_before
    entry.stood_before, entry.stood_as, entry.has_arrived = piece.stood_before, piece.stood_as, piece.has_arrived


@kernel
def note_last_stand(state: Stitching, piece: Record, entry: Record, points: Array) -> None:
    """For a track that has ended: how long it had stood by then, under any ids."""
    size, last = state.header.scene_size, points.shape[1] - 1
    seconds, never_leaves = _seconds_at(points, last, -1, SAME_PLACE * size)
    seconds += entry.stood_before * never_leaves
    piece.stood = seconds if seconds >= FIRST_STAND else 0.0
    upright = last
    while upright >= 0 and points[WIDTH, upright] > points[HEIGHT, upright]:
        upright -= 1
    piece.lay = min(points[T, last] - points[T, min(upright + 1, last)] + entry.lay_before * (upright < 0), seconds)
    piece.has_arrived |= norm(points[X, last] - points[X, 0], points[Y, last] - points[Y, 0]) > ELSEWHERE * size


@kernel
def _seconds_at(points: Array, end: int, step: int, reach: float) -> tuple[float, bool]:
    """How long a track keeps within reach of one of its ends, and whether that is all of it."""
    i = end
    while 0 <= i + step < points.shape[1]:
        if norm(points[X, i + step] - points[X, end], points[Y, i + step] - points[Y, end]) > reach:
            return abs(points[T, i] - points[T, end]), False
        i += step
    return abs(points[T, i] - points[T, end]), True
