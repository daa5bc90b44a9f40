"""Scoring a track against the norms, and learning from it afterwards."""

import math

import numpy as np

from clustering.jit import allocating_kernel, kernel
from clustering.layout import (
    KINK,
    LOITERING,
    ODDITY,
    ODDNESSES,
    OFF_ROUTE,
    TOO_FAST,
    U_TURN,
    WEAVING,
    WRONG_WAY,
    Array,
    Record,
)
from clustering.lines import rounded
from clustering.norms import SHORTEST_STAY, cell_at, learn_stay, learn_steps, look_up, steps_of
from clustering.oddness import STAY_RADIUS, kink, loitering, off_route, too_fast, u_turn, weaving, wrong_way
from clustering.path import path_of
from clustering.rarity import rarity, remember, remember_outlier

CHANCES = 3.5  # the ways to be odd go together somewhat, and count as this many separate chances
MIDDLING = 1.6  # the most that mild oddnesses add up to
SETTLING_TRACKS = 50.0  # before which the norms are too thin for amounts to be worth ranking
FLAGGED_WEIGHT = 0.2  # with which a flagged track is learned, so that a few repeats do not make it normal
# One oddness in this share of the recent tracks, for this long, is a habit. A crowd that runs for a minute is not.
HABIT_SHARE = 0.02
HABIT_TRACKS = 1000.0
HABIT_SECONDS = 1800.0
MAX_CREDIT = 2.0
FLAGGED_CREDIT = 1.5  # flagged tracks enter the ranks at no more than this times the share that may be flagged


@kernel
def is_warm(header: Record, rules: Record) -> bool:
    return bool(header.tracks - header.changed_at >= rules.warm_up_tracks)


@allocating_kernel
def measure(header: Record, norms: Array, path: Array, t: Array, x: Array, y: Array) -> tuple[Array, Array, Array]:
    """The amount of each oddness in a track; then its steps and stays, to learn from."""
    oddities, steps, stays = np.zeros(ODDNESSES, ODDITY), steps_of(path), path_of(header, t, x, y, STAY_RADIUS)
    look_up(norms, steps)
    wrong_way(steps, oddities[WRONG_WAY])
    off_route(steps, header.normal_tracks, oddities[OFF_ROUTE])
    too_fast(steps, t, oddities[TOO_FAST])
    u_turn(steps, oddities[U_TURN])
    weaving(steps, oddities[WEAVING])
    loitering(stays, norms, oddities[LOITERING])
    return oddities, steps, stays


@kernel
def flag(header: Record, rules: Record, oddities: Array) -> bool:
    """Score each oddness that is worth a mention, and say whether any is rare enough to flag."""
    flagged = False
    for k in range(ODDNESSES):
        oddity = oddities[k]
        if oddity.amount >= 1:
            oddity.score = rounded(max(rarity(header.ranks[k], oddity.amount) - math.log10(CHANCES), 0.0))
            oddity.flagged = is_warm(header, rules) and oddity.score > rules.flag_score
            flagged |= oddity.flagged
    return flagged


@kernel
def overall_score(header: Record, path: Array, oddities: Array) -> float:
    """Mild oddnesses add up to a middling score; a high one takes a single cause."""
    kink(path, oddities[KINK])
    score = total = 0.0
    for k in range(ODDNESSES):
        score, total = max(score, oddities[k].score), total + rarity(header.ranks[k], oddities[k].amount)
    surprise = total * math.log(10)
    combined = total - math.log10(1 + surprise + surprise**2 / 2 + surprise**3 / 6)  # Fisher's method, for four
    return max(score, rounded(MIDDLING * math.tanh(combined / MIDDLING)))


@kernel
def learn_norms(header: Record, rules: Record, norms: Array, oddities: Array, steps: Array, stays: Array) -> None:
    share = 10**-rules.flag_score / CHANCES
    suspect = _suspect(header, share, oddities)
    weight = FLAGGED_WEIGHT if suspect else 1.0
    learn_steps(norms, steps, weight)
    header.normal_tracks += weight * (len(steps) > 0)
    if oddities[U_TURN].observed > 0:
        norms[steps[oddities[U_TURN].last].cell].reversals += weight
    for i in range(len(stays)):
        if stays[i, 4] - stays[i, 3] >= SHORTEST_STAY:
            learn_stay(norms[cell_at(float(stays[i, 0]), float(stays[i, 1]))], float(stays[i, 4] - stays[i, 3]), weight)
    if header.normal_tracks >= SETTLING_TRACKS:
        _rank(header, share, oddities, suspect)


@kernel
def _suspect(header: Record, share: float, oddities: Array) -> bool:
    """Whether a track is flagged for something that has not yet become a lasting habit of the scene."""
    suspect = False
    for k in range(ODDNESSES):
        header.flags[k] = header.flags[k] * (1 - 1 / HABIT_TRACKS) + oddities[k].flagged
        if header.flags[k] < (HABIT_SHARE + 2 * share) * HABIT_TRACKS:
            header.calm_at[k] = header.now
        suspect |= oddities[k].flagged and header.now - header.calm_at[k] < HABIT_SECONDS
    return suspect


@kernel
def _rank(header: Record, share: float, oddities: Array, suspect: bool) -> None:
    """Ranking every flagged track would let a spell of anomalies raise the bar; ranking none would sink it for ever."""
    for k in range(ODDNESSES):
        header.credit[k] = min(header.credit[k] + FLAGGED_CREDIT * share, MAX_CREDIT)
        if suspect and oddities[k].flagged:
            weight = min(header.credit[k], 1.0)
            header.credit[k] -= weight
            remember_outlier(header.ranks[k], oddities[k].amount, share, weight)
        else:
            remember(header.ranks[k], oddities[k].amount)
