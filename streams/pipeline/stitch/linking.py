"""Choosing a piece's successor.

A link's score is the log of how much likelier it is than that one object left and another arrived.
"""

import math

from clustering.arrays import Record
from clustering.geometry.lines import norm
from clustering.jit import kernel
from streams.pipeline.stitch.motion import log_density, usual_speed
from streams.pipeline.stitch.places import arrival_density, chances_at_end
from streams.pipeline.stitch.state import END, START, VX, VY, Stitching, T, X, Y

LONGEST_GAP = 10.0  # Chosen: seconds; motion says nothing of where an object is after longer
LONGEST_OVERLAP = 0.5  # Chosen: a tracker that renames an object may report both ids for a few frames

# Tuned.
LEAST_SCORE = -2.5  # below 0, because a missed link counts an object twice
OVERLAP_COST, OTHER_CLASS_COST = 2.0, 3.0
STILL_COST, SINGLE_COST = 5.0, 1.0  # for a piece that may be a ghost: of a few sightings, or of one
GHOST_SIGHTINGS, GHOST_SECONDS, GHOST_PACE = 4, 2.0, 0.4  # the pace is a share of the usual speed
TRAFFIC_SECONDS = 30.0  # after an end, in which the rate of new pieces is measured
REACH = 0.03  # of the scene; a piece that begins further off than this and twice the way gone is not scored


@kernel
def choose_successor(state: Stitching, piece: int) -> int:
    """The likeliest that no other piece has a better claim to, or -1."""
    rate, below = _rate_of_pieces(state, state.pieces[piece]), math.inf
    while True:
        successor, score = _best_successor(state, piece, rate, below)
        if successor < 0 or not _has_better_claim(state, piece, successor, rate, score):
            return successor
        below = score


@kernel
def _best_successor(state: Stitching, piece: int, rate: float, below: float) -> tuple[int, float]:
    pieces, best, most = state.pieces, -1, LEAST_SCORE
    for other in range(state.header.pieces):
        if _may_follow(state.header, state.motion, pieces[piece], pieces[other]):
            score = _score(state, pieces[piece], pieces[other], rate)
            if most < score < below:
                best, most = other, score
    return best, most


@kernel
def _has_better_claim(state: Stitching, piece: int, successor: int, rate: float, score: float) -> bool:
    """Whether another piece fits the successor better, and has no better one of its own."""
    pieces = state.pieces
    for rival in range(state.header.pieces):
        if rival != piece and _may_follow(state.header, state.motion, pieces[rival], pieces[successor]):
            better = _score(state, pieces[rival], pieces[successor], rate) > score
            if better and _best_successor(state, rival, rate, math.inf)[0] == successor:
                return True
    return False


@kernel
def _may_follow(header: Record, motion: Record, first: Record, second: Record) -> bool:
    a, b = first.ends, second.ends
    gap = b[START, T] - a[END, T]
    if not -LONGEST_OVERLAP <= gap <= LONGEST_GAP or second.has_predecessor or not first.ended:
        return False
    if first.fixed != second.fixed:
        return False
    if b[START, T] <= a[START, T] or b[END, T] <= a[END, T] or first.clock_steps != second.clock_steps:
        return False
    speed = max(abs(a[END, VX]), abs(a[END, VY]), abs(b[START, VX]), abs(b[START, VY]))
    reach = REACH * header.scene_size + 2 * max(gap, 0.0) * max(speed, usual_speed(motion) * header.scene_size / 2)
    return bool(max(abs(b[START, X] - a[END, X]), abs(b[START, Y] - a[END, Y])) < reach)


@kernel
def _score(state: Stitching, first: Record, second: Record, rate: float) -> float:
    header, end, start = state.header, first.ends[END], second.ends[START]
    lost, mean_gap = chances_at_end(header, state.places, end)
    gap = start[T] - end[T]
    score = lost - max(gap, 0.0) / mean_gap - math.log(mean_gap) - OVERLAP_COST * (gap < 0)
    score += log_density(state.motion, end, start, header.scene_size)
    score -= math.log(rate * arrival_density(header, state.places, start))
    score -= (not first.has_predecessor) * ghost_cost(state, first) + ghost_cost(state, second)
    return float(score - OTHER_CLASS_COST * (first.class_hash != second.class_hash))


@kernel
def ghost_cost(state: Stitching, piece: Record) -> float:
    """A brief piece that does not move may be no object at all. For any other it is 0."""
    start, seconds = piece.ends[START], piece.ends[END, T] - piece.ends[START, T]
    pace = norm(start[VX], start[VY]) / (usual_speed(state.motion) * state.header.scene_size)
    if piece.sightings > GHOST_SIGHTINGS or seconds > GHOST_SECONDS or pace > GHOST_PACE:
        return 0.0
    return STILL_COST if seconds else SINGLE_COST


@kernel
def _rate_of_pieces(state: Stitching, piece: Record) -> float:
    """For each second. Those that began before the end may be gone by now, so only later ones are counted."""
    pieces, count = state.pieces, 1
    for other in range(state.header.pieces):
        count += 0 < pieces[other].ends[START, T] - piece.ends[END, T] < TRAFFIC_SECONDS
    return count / TRAFFIC_SECONDS
