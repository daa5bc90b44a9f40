"""Scoring a track's detections by their ranks, and learning from the track afterwards."""

import math

from clustering.anomalies.baseline import learn_stays, learn_steps
from clustering.anomalies.detectors import DETECTORS, LOITERING, U_TURN, Movement
from clustering.anomalies.rarity import rarity, remember, remember_outlier
from clustering.anomalies.state import Baseline
from clustering.arrays import Array, Record
from clustering.geometry.lines import rounded
from clustering.jit import kernel

# Tuned.
INDEPENDENT_TESTS = 3.5  # the detectors go together somewhat, and count as this many separate chances of a flag
MAX_COMBINED_SCORE = 1.6  # the most that mild detections add up to
SETTLING_TRACKS = 50.0  # before which the baseline is too thin for amounts to be worth ranking
FLAGGED_WEIGHT = 0.2  # with which a flagged track is learned, so that a few repeats do not make it normal
# One detector's flags on this share of the recent tracks, for this long, are a habit. A minute's running is not.
HABIT_SHARE = 0.02
HABIT_TRACKS = 1000.0
HABIT_SECONDS = 1800.0
# Flagged tracks enter the ranks through a token bucket.
MAX_TOKENS = 2.0
TOKEN_RATE = 1.5  # times the share of tracks that may be flagged

NEW_DETECTOR_TRACKS = 200.0  # Chosen: the warm-up of a detector that an upgrade has added


@kernel
def flag(ranks: Array, flag_score: float, detections: Array) -> bool:
    """Score each detection that is worth a mention, and say whether any is rare enough to flag."""
    flagged = False
    for k in range(DETECTORS):
        detection = detections[k]
        if detection.amount >= 1:
            score = rarity(ranks[k].history, detection.amount) - math.log10(INDEPENDENT_TESTS)
            detection.score = rounded(max(score, 0.0))
            ranked_enough = ranks[k].history[0] >= min(ranks[0].history[0] / 2, NEW_DETECTOR_TRACKS)
            detection.flagged = ranked_enough and detection.score > flag_score
            flagged |= detection.flagged != 0
    return flagged


@kernel
def overall_score(ranks: Array, detections: Array) -> float:
    """Mild detections add up to a middling score; a high one takes a single cause."""
    score = total = 0.0
    for k in range(DETECTORS):
        score, total = max(score, detections[k].score), total + rarity(ranks[k].history, detections[k].amount)
    surprise = total * math.log(10)
    combined = total - math.log10(1 + surprise + surprise**2 / 2 + surprise**3 / 6)  # Fisher's method, for four
    return max(score, rounded(MAX_COMBINED_SCORE * math.tanh(combined / MAX_COMBINED_SCORE)))


@kernel
def learn_what_is_usual(
    baseline: Baseline, ranks: Array, parameters: Record, age: Record, movement: Movement, detections: Array
) -> None:
    share = 10**-parameters.flag_score / INDEPENDENT_TESTS
    suspect = _is_suspect(ranks, age, share, detections)
    weight = FLAGGED_WEIGHT if suspect else 1.0
    learn_steps(baseline, movement.steps, weight)
    if detections[U_TURN].observed > 0:
        baseline.cells[movement.steps[detections[U_TURN].last].cell].reversals += weight
    learn_stays(baseline, movement.stays, weight)
    if baseline.header.tracks >= SETTLING_TRACKS:
        for k in range(DETECTORS):
            if len(movement.steps) or k == LOITERING:  # or objects that only stand would make all movement look rare
                _rank(ranks[k], detections[k], share, suspect)


@kernel
def _is_suspect(ranks: Array, age: Record, share: float, detections: Array) -> bool:
    """Whether a track is flagged for something that has not yet become a lasting habit of the scene."""
    suspect = False
    for k in range(DETECTORS):
        rank, flagged = ranks[k], detections[k].flagged != 0
        rank.recent_flags = rank.recent_flags * (1 - 1 / HABIT_TRACKS) + flagged
        if rank.recent_flags < (HABIT_SHARE + 2 * share) * HABIT_TRACKS:
            rank.calm_at_seconds = age.seconds
        suspect |= flagged and age.seconds - rank.calm_at_seconds < HABIT_SECONDS
    return suspect


@kernel
def _rank(rank: Record, detection: Record, share: float, suspect: bool) -> None:
    """Ranking every flagged track would let a spell of anomalies raise the bar; ranking none would sink it for ever."""
    rank.tokens = min(rank.tokens + TOKEN_RATE * share, MAX_TOKENS)
    if suspect and detection.flagged:
        weight = min(rank.tokens, 1.0)
        rank.tokens -= weight
        remember_outlier(rank.history, detection.amount, share, weight)
    else:
        remember(rank.history, detection.amount)
