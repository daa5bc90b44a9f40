"""Noticing that a camera has been nudged, and by how much.

A CUSUM watches how well tracks fit the routes. When they fit badly for a while, it looks for one shift that makes them
all fit as well as ever.
"""

import math

import numpy as np

from clustering.arrays import Array, Record
from clustering.geometry.lines import LINE_POINTS, X, Y, anchor_distance, norm
from clustering.jit import kernel
from clustering.routes.matching import log_likelihood
from clustering.state.tables import f4, f8, i8, record_type

# Chosen. A fit is a log-likelihood.
RECENT_TRACKS = 48
SETTLING_TRACKS, MEMORY_TRACKS = 100, 1000  # for the usual fit
WORST_FIT = 6.0  # below the usual one; a track that fits no route counts as this bad
CUSUM_ALLOWANCE, CUSUM_THRESHOLD = 0.4, 10.0  # in standard deviations of the fit
LEAST_TRACKS = 14  # on which a shift is judged
SEARCH_EVERY = 4  # tracks, while the fit stays bad
TRIED_TRACKS = 6  # that propose shifts
ALIKE_SHAPES = 0.03  # a track proposes the shift to each route that it would then be this near to
LEAST_SHIFT, MOST_SHIFT = 0.008, 0.3
LEAST_GAIN = 18.0  # in all, and...
LEAST_GAIN_EACH = 0.7  # ...for each track
APART = 2.5  # in their summed spreads; nearer routes may be one flow
TOLERANCE = 0.6  # by which the shifted tracks may fit worse than is usual

SHIFT = record_type(
    tracks=i8(),
    usual_fit=f8(),
    fit_variance=f8(),
    cusum=f8(),
    run=i8(),  # tracks since the CUSUM was last 0
    lines=f4(RECENT_TRACKS, LINE_POINTS, 2),  # this and the next two are rings
    fits=f4(RECENT_TRACKS),
    times=f8(RECENT_TRACKS),
    moved_x=f8(),  # the last shift, in the tracks' units
    moved_y=f8(),
    moved_at=f8(),
)


@kernel
def note_fit(shift: Record, line: Array, fit: float, time: float) -> bool:
    """Says whether it is time to look for a shift."""
    if not shift.tracks:
        if fit == -np.inf:
            return False
        shift.usual_fit = fit
    slot, fit = shift.tracks % RECENT_TRACKS, max(fit, shift.usual_fit - WORST_FIT)
    for i in range(LINE_POINTS):
        shift.lines[slot, i, X], shift.lines[slot, i, Y] = line[i, X], line[i, Y]
    shift.fits[slot], shift.times[slot], shift.tracks = fit, time, shift.tracks + 1
    shortfall = shift.usual_fit - fit
    if shift.tracks > SETTLING_TRACKS:
        shift.cusum = max(shift.cusum + shortfall / max(math.sqrt(shift.fit_variance), 1.0) - CUSUM_ALLOWANCE, 0.0)
    shift.run = shift.run + 1 if shift.cusum else 0
    if shift.run > 2 * RECENT_TRACKS:  # no shift explains it
        shift.cusum, shift.run = 0.0, 0
    rate = 1 / min(shift.tracks / 4 + 1, MEMORY_TRACKS)  # early routes are soon outdated
    if shift.cusum < CUSUM_THRESHOLD / 2:
        shift.usual_fit -= rate * shortfall
        shift.fit_variance += rate * (shortfall**2 - shift.fit_variance)
    return bool(shift.cusum > CUSUM_THRESHOLD and shift.run >= LEAST_TRACKS and shift.run % SEARCH_EVERY == 0)


@kernel
def find_shift(shift: Record, routes: Array) -> tuple[float, float, int]:
    """By how much the view has moved, in scene units, and for how many tracks. That is 0 if it has not."""
    count = min(shift.run - shift.run // 8, RECENT_TRACKS)  # the run's first tracks may be from before
    slots = (shift.tracks - 1 - np.arange(count)) % RECENT_TRACKS
    unshifted = _total_fit(shift, routes, slots, 0.0, 0.0)[0]
    dx, dy, best = _best_proposal(shift, routes, slots)
    if best <= unshifted:  # also if there are no routes
        return 0.0, 0.0, 0
    for step in (0.016, 0.008, 0.004, 0.004, 0.002, 0.001):
        for more_x, more_y in ((step, 0.0), (-step, 0.0), (0.0, step), (0.0, -step)):
            total = _total_fit(shift, routes, slots, dx + more_x, dy + more_y)[0]
            if total > best:
                dx, dy, best = dx + more_x, dy + more_y, total
    # A new flow beside one route is no shift of the view.
    several = _total_fit(shift, routes, slots, dx, dy)[1] or (len(routes) == 1 and count > 2 * LEAST_TRACKS)
    gained = best - unshifted > max(LEAST_GAIN, LEAST_GAIN_EACH * count)
    found = several and gained and best / count > shift.usual_fit - TOLERANCE and norm(dx, dy) > LEAST_SHIFT
    return dx, dy, min(shift.run, RECENT_TRACKS) if found else 0


@kernel
def _best_proposal(shift: Record, routes: Array, slots: Array) -> tuple[float, float, float]:
    best_x, best_y, best, tried = 0.0, 0.0, -np.inf, 0
    for slot in slots:
        if shift.fits[slot] > shift.usual_fit - 1 or tried == TRIED_TRACKS:
            continue
        tried += 1
        for route in routes:
            dx, dy, apart = _offset(shift.lines[slot], route.line)
            if apart < ALIKE_SHAPES and norm(dx, dy) < MOST_SHIFT:
                total = _total_fit(shift, routes, slots, dx, dy)[0]
                if total > best:
                    best_x, best_y, best = dx, dy, total
    return best_x, best_y, best


@kernel
def _offset(line: Array, other: Array) -> tuple[float, float, float]:
    """The mean offset of one line from another, and the root mean square of what is left."""
    dx = dy = squares = 0.0
    for i in range(LINE_POINTS):
        x, y = line[i, X] - other[i, X], line[i, Y] - other[i, Y]
        dx, dy, squares = dx + x / LINE_POINTS, dy + y / LINE_POINTS, squares + (x * x + y * y) / LINE_POINTS
    return dx, dy, math.sqrt(max(squares - dx * dx - dy * dy, 0.0))


@kernel
def _total_fit(shift: Record, routes: Array, slots: Array, dx: float, dy: float) -> tuple[float, bool]:
    """Of the tracks once they are shifted back. Also whether a fair share keep well away from the commonest route."""
    line, total, taken = np.empty((LINE_POINTS, 2), np.float32), 0.0, np.zeros(len(routes) + 1, np.int64)
    for slot in slots:
        for i in range(LINE_POINTS):
            line[i, X], line[i, Y] = shift.lines[slot, i, X] - dx, shift.lines[slot, i, Y] - dy
        likeliest, fit = len(routes), shift.usual_fit - WORST_FIT
        for r in range(len(routes)):
            likelihood = log_likelihood(routes[r], line)
            if likelihood > fit:
                likeliest, fit = r, likelihood
        total += fit
        taken[likeliest] += 1
    commonest = elsewhere = 0
    for r in range(len(routes)):
        commonest = r if taken[r] > taken[commonest] else commonest
    for r in range(len(routes)):
        spread = routes[r].spread[LINE_POINTS // 2] + routes[commonest].spread[LINE_POINTS // 2]
        elsewhere += taken[r] * (anchor_distance(routes[r].line, routes[commonest].line) > (APART * spread) ** 2)
    return total, elsewhere >= len(slots) / 8
