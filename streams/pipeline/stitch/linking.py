"""Choosing a piece's successor.

A link's score is the log of how much likelier it is than that one object left and another arrived.
"""

import math
from typing import NamedTuple

import numpy as np

from clustering.arrays import Array, Record
from clustering.geometry.lines import norm
from clustering.jit import kernel
from streams.pipeline.stitch.motion import log_density, usual_speed
from streams.pipeline.stitch.places import arrival_density, chances_at_end
from streams.pipeline.stitch.state import COURSE_X, COURSE_Y, END, SPAN, START, VX, VY, Stitching, T, X, Y

LONGEST_GAP = 10.0  # Chosen: seconds; motion says nothing of where an object is after longer
LONGEST_OVERLAP = 0.5  # Chosen: a tracker that renames an object may report both ids for a few frames

# Tuned.
LEAST_SCORE = -2.5  # below 0, because a missed link counts an object twice
OVERLAP_COST, OTHER_CLASS_COST = 2.0, 3.0
STILL_COST, SINGLE_COST = 5.0, 1.0  # for a piece that may be a ghost: of a few sightings, or of one
GHOST_SIGHTINGS, GHOST_SECONDS, GHOST_PACE = 4, 2.0, 0.4  # the pace is a share of the usual speed
REVERSAL_COST, LEAST_SPEED = 8.0, 0.003  # one who leaves and one who arrives meet like this at a door
TURNING_COST = 6.0  # likewise, if their courses are opposite; it falls to 0 for a right angle
# A piece that begins further from where it is expected than this much of the scene, and of the way gone, is not scored.
REACH, REACH_SHARE = 0.03, 1.0
MOST_TRIES = 3


class Nearby(NamedTuple):
    """The rows of the pieces that could matter to a choice, so that a crowd is searched only once for it."""

    ending: Array
    starting: Array
    rate: float  # of pieces, for each second


@kernel
def nearby(state: Stitching, since: float, until: float) -> Nearby:
    """For the pieces that end between these times."""
    pieces, count = state.pieces, state.header.pieces
    ending, starting, ends, starts = np.empty(count, np.int64), np.empty(count, np.int64), 0, 0
    for row in range(count):
        times = pieces[row].ends
        ending[ends], starting[starts] = row, row
        ends += since - LONGEST_GAP - LONGEST_OVERLAP <= times[END, T] <= until + LONGEST_GAP + LONGEST_OVERLAP
        starts += since - LONGEST_OVERLAP <= times[START, T] <= until + 2 * LONGEST_GAP
    return Nearby(ending[:ends], starting[:starts], state.header.waiting / state.parameters.wait)


@kernel
def choose_successor(state: Stitching, near: Nearby, piece: int) -> tuple[int, float]:
    """The likeliest that no other piece has a better claim to, or -1; and the link's score."""
    below = math.inf
    for _ in range(MOST_TRIES):
        successor, below = _best_successor(state, near, piece, below)
        if successor < 0 or not _has_better_claim(state, near, piece, successor, below):
            return successor, below
    return -1, below


@kernel
def _best_successor(state: Stitching, near: Nearby, piece: int, below: float) -> tuple[int, float]:
    pieces, best, most = state.pieces, -1, LEAST_SCORE
    for other in near.starting:
        if _may_follow(state.header, state.motion, pieces[piece], pieces[other]):
            score = _score(state, pieces[piece], pieces[other], near.rate)
            if most < score < below:
                best, most = other, score
    return best, most


@kernel
def _has_better_claim(state: Stitching, near: Nearby, piece: int, successor: int, score: float) -> bool:
    """Whether another piece fits the successor better, and has no better one of its own."""
    pieces = state.pieces
    for rival in near.ending:
        if rival != piece and _may_follow(state.header, state.motion, pieces[rival], pieces[successor]):
            better = _score(state, pieces[rival], pieces[successor], near.rate) > score
            if better and _best_successor(state, near, rival, math.inf)[0] == successor:
                return True
    return False


@kernel
def _may_follow(header: Record, motion: Record, first: Record, second: Record) -> bool:
    a, b = first.ends, second.ends
    gap = b[START, T] - a[END, T]
    if not -LONGEST_OVERLAP <= gap <= LONGEST_GAP or second.has_predecessor or not first.ended:
        return False
    velocities = max((a[END, SPAN] > 0) + (b[START, SPAN] > 0), 1)
    vx, vy = (a[END, VX] + b[START, VX]) / velocities, (a[END, VY] + b[START, VY]) / velocities
    miss = max(abs(b[START, X] - a[END, X] - gap * vx), abs(b[START, Y] - a[END, Y] - gap * vy))
    pace = max(abs(vx), abs(vy), usual_speed(motion) * header.scene_size)
    if miss > REACH * header.scene_size + REACH_SHARE * max(min(gap, math.sqrt(2 * abs(gap))), 0.0) * pace:
        return False
    in_order = b[START, T] > a[START, T] and b[END, T] > a[END, T] and first.clock_steps == second.clock_steps
    return bool(in_order and first.fixed == second.fixed)


@kernel
def _score(state: Stitching, first: Record, second: Record, rate: float) -> float:
    header, end, start = state.header, first.ends[END], second.ends[START]
    lost, mean_gap = chances_at_end(header, state.places, end)
    gap = start[T] - end[T]
    score = lost - max(gap, 0.0) / mean_gap - math.log(mean_gap) - OVERLAP_COST * (gap < 0)
    score += log_density(state.motion, end, start, header.scene_size)
    score -= math.log(rate * arrival_density(header, state.places, start))
    score -= (not first.has_predecessor) * ghost_cost(state, first) + ghost_cost(state, second)
    score -= REVERSAL_COST * _reverses(end, start, LEAST_SPEED * header.scene_size)
    score -= TURNING_COST * _turn(end, start)
    return float(score - OTHER_CLASS_COST * (first.class_hash != second.class_hash))


@kernel
def _turn(end: Array, start: Array) -> float:
    known = norm(end[COURSE_X], end[COURSE_Y]) * norm(start[COURSE_X], start[COURSE_Y])
    return float(known * max(-end[COURSE_X] * start[COURSE_X] - end[COURSE_Y] * start[COURSE_Y], 0.0))


@kernel
def _reverses(end: Array, start: Array, least_speed: float) -> bool:
    before, after = norm(end[VX], end[VY]), norm(start[VX], start[VY])
    return bool(min(before, after) > least_speed and end[VX] * start[VX] + end[VY] * start[VY] < -0.5 * before * after)


@kernel
def ghost_cost(state: Stitching, piece: Record) -> float:
    """A brief piece that does not move may be no object at all. For any other it is 0."""
    start, seconds = piece.ends[START], piece.ends[END, T] - piece.ends[START, T]
    pace = norm(start[VX], start[VY]) / (usual_speed(state.motion) * state.header.scene_size)
    if piece.sightings > GHOST_SIGHTINGS or seconds > GHOST_SECONDS or pace > GHOST_PACE:
        return 0.0
    return STILL_COST if seconds else SINGLE_COST
