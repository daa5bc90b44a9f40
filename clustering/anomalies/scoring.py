"""Scoring a track's detections by their ranks, and learning from the track afterwards."""

import math

from clustering.anomalies.baseline import learn_stays, learn_steps
from clustering.anomalies.bodies import learn_bodies, learn_flatness
from clustering.anomalies.detection import (
    DETECTORS,
    NEED_BOXES,
    NEED_NO_STEPS,
    NEED_WARM_UP,
    NEVER_ADDED,
    NEVER_FLAGGED,
    PACE,
    TOO_FAST,
    U_TURN,
    UNSTEADY,
    WIDE,
)
from clustering.anomalies.movement import Movement
from clustering.anomalies.rarity import rarity, remember, remember_outlier
from clustering.anomalies.state import Baseline
from clustering.arrays import Array, Record
from clustering.geometry.lines import rounded
from clustering.jit import kernel
from clustering.settings import FIRST_SHARE

# Tuned.
INDEPENDENT_TESTS = 3.5  # the detectors go together somewhat, and count as this many separate chances of a flag
BOX_TESTS = 1.5  # likewise, for all of them together
MAX_COMBINED_SCORE = 1.6  # the most that mild detections add up to
# A detector's weight in that sum, for a track that has boxes. Tuned on campus cameras 1, 3, 5 and 7.
BOX_WEIGHTS = tuple({PACE: 1.5, WIDE: 1.0, UNSTEADY: 0.5, TOO_FAST: 0.6}.get(k, 0.3) for k in range(DETECTORS))
BOX_OUTLIER = 1.5  # such an amount is ranked like a flagged one, or a spell of cyclists would raise the bar
# Before these the baseline is too thin for amounts to be worth ranking. The second is for those that need the warm-up.
SETTLING_TRACKS, LONG_SETTLING_TRACKS = 10.0, 50.0
FLAGGED_WEIGHT = 0.2  # with which a flagged track is learned, so that a few repeats do not make it normal
# One detector's flags on this share of the recent tracks, for this long, are a habit. A minute's running is not.
HABIT_SHARE = 0.02
HABIT_TRACKS = 1000.0
HABIT_SECONDS = 1800.0
# Flagged tracks enter the ranks through a token bucket.
MAX_TOKENS = 2.0
OUTLIER_REACH = 6.0  # see rarity.py. With less, a bar that began too low stays so for thousands of tracks.
TOKEN_RATE = 1.5  # times the share of tracks that may be flagged

# Chosen: a detector flags nothing until its ranks hold this many tracks, and only large amounts until they are full.
LEAST_RANKED, FULLY_RANKED = 6.0, 60.0
FURTHEST_GUESS = 4.0  # Chosen: a mild detection counts as no rarer than one in this many times the tracks ranked
BOX_HEAD_START = 3.0  # Chosen: one pace is learned sooner than a speed for each place


@kernel
def warm_up_of(parameters: Record, age: Record, scene_change: Record) -> float:
    """From 0 to 1."""
    tracks = age.tracks - scene_change.changed_at_track
    return float(tracks / parameters.warm_up_tracks) if tracks < parameters.warm_up_tracks else 1.0


@kernel
def flag(ranks: Array, flag_score: float, warm_up: float, detections: Array) -> bool:
    """Score each detection that is worth a mention, and say whether any is rare and large enough to flag.

    The less has been seen, the larger it must be: twice as large after a quarter of the warm-up.
    """
    flagged = False
    for k in range(DETECTORS):
        detection, ranked = detections[k], ranks[k].history[0]
        is_watched = warm_up >= (1 if k in NEED_WARM_UP else FIRST_SHARE) and ranked >= LEAST_RANKED
        evidence = min(warm_up, ranked / FULLY_RANKED) * (BOX_HEAD_START if k in NEED_BOXES else 1.0)
        is_large = detection.amount**2 * min(evidence, 1.0) >= 1
        if is_watched and is_large and k not in NEVER_FLAGGED:
            score = rarity(ranks[k].history, detection.amount) - math.log10(INDEPENDENT_TESTS)
            if k in (PACE, WIDE):  # each bears out the other, as on a bicycle
                score = max(score, _combined(ranks, detections, True) - math.log10(BOX_TESTS))
            detection.score = rounded(max(score, 0.0))
            detection.flagged = detection.score > flag_score
            flagged |= detection.flagged != 0
    return flagged


@kernel
def overall_score(ranks: Array, detections: Array, with_boxes: bool) -> float:
    """Mild detections add up to a middling score; a high one takes a cause that can be named."""
    score = rounded(MAX_COMBINED_SCORE * math.tanh(_combined(ranks, detections, with_boxes) / MAX_COMBINED_SCORE))
    for k in range(DETECTORS):
        score = max(score, detections[k].score)
    return score


@kernel
def _combined(ranks: Array, detections: Array, with_boxes: bool) -> float:
    """How rare all the amounts are together, by Fisher's method for four tests."""
    total = 0.0
    for k in range(DETECTORS):
        if k not in NEVER_ADDED:
            weight, history = BOX_WEIGHTS[k] if with_boxes else 1.0, ranks[k].history
            total += weight * min(rarity(history, detections[k].amount), math.log10(1 + FURTHEST_GUESS * history[0]))
    surprise = total * math.log(10)
    return total - math.log10(1 + surprise + surprise**2 / 2 + surprise**3 / 6)


@kernel
def learn_what_is_usual(
    baseline: Baseline,
    ranks: Array,
    parameters: Record,
    age: Record,
    warm_up: float,
    movement: Movement,
    detections: Array,
) -> None:
    share = 10**-parameters.flag_score / INDEPENDENT_TESTS
    is_new = movement.track.stood_before == 0  # or one long stay under many ids would pass for a habit
    suspect = _is_suspect(ranks, age, share, detections, is_new)
    weight = FLAGGED_WEIGHT if suspect else 1.0
    learn_steps(baseline, movement.steps, weight)
    if detections[U_TURN].observed > 0:
        baseline.cells[movement.steps[detections[U_TURN].last].cell].reversals += weight
    learn_stays(baseline, movement.stays, weight, age.seconds)
    learn_flatness(baseline.bodies, movement.bodies)
    learn_bodies(baseline.bodies, movement.track, detections[PACE].observed, weight)
    for k in range(DETECTORS):
        if k in NEED_BOXES:
            applies = is_new and len(movement.bodies) > 0 and baseline.bodies.moving >= SETTLING_TRACKS
        else:  # objects that only stand must not make all movement look rare
            applies = is_new if k in NEED_NO_STEPS else len(movement.steps) > 0
            applies &= baseline.header.tracks >= (LONG_SETTLING_TRACKS if k in NEED_WARM_UP else SETTLING_TRACKS)
        if applies:
            # A young baseline flags what later proves common, so that must be ranked. A box needs no baseline.
            is_outlier = detections[k].flagged and suspect and (warm_up == 1 or k in NEED_BOXES)
            is_outlier |= k in NEED_BOXES and detections[k].amount >= BOX_OUTLIER and not _is_habit(ranks[k], age)
            _rank(ranks[k], detections[k].amount, share, is_outlier, 0.0 if k in NEED_BOXES else OUTLIER_REACH)


@kernel
def _is_suspect(ranks: Array, age: Record, share: float, detections: Array, is_new: bool) -> bool:
    """Whether a track is flagged for something that has not yet become a lasting habit of the scene."""
    suspect = False
    for k in range(DETECTORS):
        rank, flagged = ranks[k], detections[k].flagged != 0
        counts = is_new and (flagged or (k in NEED_BOXES and detections[k].amount >= BOX_OUTLIER))
        rank.recent_flags = rank.recent_flags * (1 - 1 / HABIT_TRACKS) + counts
        if rank.recent_flags < (HABIT_SHARE + 2 * share) * HABIT_TRACKS:
            rank.calm_at_seconds = age.seconds
        suspect |= flagged and not _is_habit(rank, age)
    return suspect


@kernel
def _is_habit(rank: Record, age: Record) -> bool:
    return bool(age.seconds - rank.calm_at_seconds >= HABIT_SECONDS)


@kernel
def _rank(rank: Record, amount: float, share: float, is_outlier: bool, reach: float) -> None:
    """Ranking every flagged track would let a spell of anomalies raise the bar; ranking none would sink it for ever."""
    rank.tokens = min(rank.tokens + TOKEN_RATE * share, MAX_TOKENS)
    if is_outlier:
        weight = min(rank.tokens, 1.0)
        rank.tokens -= weight
        remember_outlier(rank.history, amount, share, reach, weight)
    else:
        remember(rank.history, amount)
