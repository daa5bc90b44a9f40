"""The ways in which a track can be odd. Each gives an amount, on a scale where 1 is barely worth a mention.

An amount is judged against the norms of the place. Only its rank among other tracks' decides a flag (rarity.py).
"""

import math

from clustering.jit import kernel
from clustering.layout import STAY_BINS, Array, Record
from clustering.lines import TINY, norm
from clustering.norms import SHORTEST_STAY, STEP_LENGTH, cell_at, neighbour

ONE_WAY_RATIO = 35.0  # tracks going the other way for each going this way, from which a place counts as one-way
WRONG_WAY_UNIT = 0.05
UNUSUAL_SHARE = 0.003  # of all tracks; a way that fewer take is off route
UNUSUAL_TRACKS = 2.0
OFF_ROUTE_UNIT = 0.2
FAST_RATIO = 1.25
FAST_SPREADS = 0.5
FAST_UNIT = 0.05
FOLDED = 0.55  # the share by which going out and back must be longer than the straight way
U_TURN_UNIT = 0.1
U_TURN_SHARE = 0.018  # of the tracks at a place; where more turn back, it is usual
SWING_SLACK = 0.6  # radians that the heading must come back by for a swing to be over
SWING_CAP = 1.3  # radians; one swing of this size is an ordinary corner
USUAL_TURNS = 0.5  # the share of the usual bend at a place that is forgiven
WEAVING_UNIT = 0.6
WEAVING_PACE = 0.5  # of the usual speed; slower turns are the shuffling of someone who waits
WEAVING_RECOVERY = 0.01  # radians forgiven at each step, so that a long track does not add up to weaving
STAY_RADIUS = 0.035
BRIEF_STAY = 5.0  # seconds; usual everywhere
STAY_SHARE = 0.02  # of the tracks at a place; as long as more stay, it is usual
STAY_TRACKS = 3.0
LOITERING_UNIT = 2.0


@kernel
def _strongest_stretch(steps: Array, unit: float, oddity: Record) -> None:
    """Find the run of steps whose `evidence` adds up to most. One odd step proves little; a run of them does."""
    total, start = 0.0, 0
    for i in range(len(steps)):
        total += steps[i].evidence * STEP_LENGTH / unit
        if total <= 0:
            total, start = 0.0, i + 1
        elif total > oddity.amount:
            oddity.amount, oddity.first, oddity.last = total, start, i


@kernel
def _place(oddity: Record, step: Record) -> None:
    oddity.x, oddity.y, oddity.seconds = step.x, step.y, step.seconds


@kernel
def wrong_way(steps: Array, oddity: Record) -> None:
    for i in range(len(steps)):
        step = steps[i]
        ratio = (step.opposite + 0.25) / (step.same + 0.25) / ONE_WAY_RATIO
        # Where people cross in all directions, going against the most common one says little.
        step.evidence = min(math.log(ratio), 3.0) * min(2 * step.opposite / step.visits, 1.0) if ratio > 1 else -0.5
    _strongest_stretch(steps, WRONG_WAY_UNIT, oddity)
    if oddity.amount > 0:
        same = opposite = 0.0
        for i in range(oddity.first, oddity.last + 1):
            same, opposite = same + steps[i].same, opposite + steps[i].opposite
        oddity.observed, oddity.usual = (oddity.last - oddity.first + 1) * STEP_LENGTH, opposite / (same + opposite)
        _place(oddity, steps[oddity.last])


@kernel
def off_route(steps: Array, tracks: float, oddity: Record) -> None:
    unusual = UNUSUAL_SHARE * tracks + UNUSUAL_TRACKS
    for i in range(len(steps)):
        step = steps[i]
        step.evidence = math.log(unusual / (step.same + 0.05 * unusual)) if step.same < 2.5 * unusual else -1.0
    _strongest_stretch(steps, OFF_ROUTE_UNIT, oddity)
    if oddity.amount > 0:
        count, same = oddity.last - oddity.first + 1, 0.0
        for i in range(oddity.first, oddity.last + 1):
            same += steps[i].same / count
        oddity.observed, oddity.usual = count * STEP_LENGTH, same / max(tracks, 1.0)
        _place(oddity, steps[oddity.last])


@kernel
def too_fast(steps: Array, t: Array, oddity: Record) -> None:
    for i in range(len(steps)):
        step = steps[i]
        ratio = step.speed / (FAST_RATIO * step.usual_speed + FAST_SPREADS * step.speed_spread + TINY)
        # Nearly log(ratio). The cap makes a long run count for more than a short, wild one.
        step.evidence = min(max(2 * (ratio - 1) / (ratio + 1), -0.5), 0.7) * step.visits / (step.visits + 3)
    _strongest_stretch(steps, FAST_UNIT, oddity)
    if oddity.amount > 0:
        for i in range(oddity.first, oddity.last + 1):
            if steps[i].visits > 0:
                oddity.observed += steps[i].speed
                oddity.usual += steps[i].usual_speed + TINY
        sightings = 0
        for time in t:
            sightings += steps[oddity.first].seconds - 1e-3 <= time - t[0] <= steps[oddity.last].seconds + 1e-3
        if sightings < 3:  # one leap, which a swap of ids explains better
            oddity.amount = min(oddity.amount, 0.5)
        _place(oddity, steps[oddity.last])


@kernel
def u_turn(steps: Array, oddity: Record) -> None:
    """Going out and coming back the same way, at a place where few do."""
    longest = 0.0
    for i in range(len(steps)):
        reach, legs, retraced = min(i, len(steps) - 1 - i), 3, 0.0
        while legs <= min(reach, 24):
            out, back = steps[i - legs], steps[i + legs]
            fold = 1 - norm(out.x - back.x, out.y - back.y) / (2 * legs * STEP_LENGTH)
            if fold > FOLDED:
                retraced = max(retraced, legs * STEP_LENGTH * fold)
            elif fold < FOLDED / 8:
                break
            legs += 1 + legs // 3
        if retraced > longest:
            longest, oddity.last = retraced, i
    if longest > 0:
        step = steps[oddity.last]
        oddity.observed, oddity.usual = longest, min(step.reversals / (step.visits + 1), 1.0)
        oddity.amount = longest / U_TURN_UNIT / (1 + step.reversals / (U_TURN_SHARE * step.visits + 1))
        _place(oddity, step)


@kernel
def kink(path: Array, oddity: Record) -> None:
    """The sharpest bend. It may be the tracker's doing, so it adds to a middling score but is never flagged."""
    for i in range(1, len(path) - 1):
        ax, ay = path[i, 0] - path[i - 1, 0], path[i, 1] - path[i - 1, 1]
        bx, by = path[i + 1, 0] - path[i, 0], path[i + 1, 1] - path[i, 1]
        cosine = (ax * bx + ay * by) / (math.sqrt((ax * ax + ay * ay) * (bx * bx + by * by)) + TINY)
        oddity.amount = max(oddity.amount, 0.7 * math.sqrt(max(1 - cosine, 0.0)))  # below 1 even for a reversal


@kernel
def weaving(steps: Array, oddity: Record) -> None:
    """Swings of the heading to one side and the other, beyond the bends that are usual on the way."""
    heading = turned_at = extreme = total = 0.0
    side = swings = 0
    for i in range(len(steps)):
        step = steps[i]
        if step.speed > WEAVING_PACE * step.usual_speed:
            heading += step.turn * max(1 - USUAL_TURNS * step.usual_turn / (abs(step.turn) + TINY), 0.0)
        if (heading - extreme) * side > 0:
            extreme = heading
        elif abs(heading - extreme) > SWING_SLACK:
            total += min(abs(extreme - turned_at), SWING_CAP)
            side, swings = 1 if heading > extreme else -1, swings + 1
            turned_at, extreme = extreme, heading
        total = max(total - WEAVING_RECOVERY, 0.0)
        amount = (total + min(abs(extreme - turned_at), SWING_CAP) - SWING_CAP) / WEAVING_UNIT
        if amount > oddity.amount:
            oddity.amount, oddity.observed = amount, swings
            _place(oddity, step)


@kernel
def _usual_stay(norms: Array, cell: int) -> float:
    """The longest stay that is usual around a cell, in seconds."""
    visits = 0.0
    for k in range(9):
        if neighbour(cell, k) >= 0:
            visits += norms[neighbour(cell, k)].visits / 3
    enough, before = max(STAY_TRACKS, STAY_SHARE * visits), 0.0
    for b in range(STAY_BINS):
        stays = 0.0
        for k in range(9):
            if neighbour(cell, k) >= 0:
                stays += norms[neighbour(cell, k)].stays[b]
        if stays < enough:
            return SHORTEST_STAY * 2 ** (b - 1 + (before - enough) / (before - stays)) if b else 0.0
        before = stays
    return math.inf


@kernel
def loitering(stays: Array, norms: Array, oddity: Record) -> None:
    for i in range(len(stays)):
        x, y, seconds = float(stays[i, 0]), float(stays[i, 1]), stays[i, 4] - stays[i, 3]
        if seconds / BRIEF_STAY / LOITERING_UNIT <= oddity.amount:
            continue  # whatever is usual there
        usual = BRIEF_STAY + (_usual_stay(norms, cell_at(x, y)) if seconds > SHORTEST_STAY else 0.0)
        amount = seconds / usual / LOITERING_UNIT
        if amount > oddity.amount:
            oddity.amount, oddity.observed, oddity.usual = amount, seconds, usual
            oddity.x, oddity.y, oddity.seconds = x, y, stays[i, 4]
