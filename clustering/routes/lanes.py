"""Finding lanes in the histogram of a flow's sideways offsets.

Lanes are a mixture of Gaussians of one width. Such a mixture can also imitate one broad flow, so it must explain
the tracks better than one Gaussian or one even band does, and it is cut only where it dips.
"""

import math

import numpy as np

from clustering.arrays import Array
from clustering.geometry.lines import TINY
from clustering.jit import kernel

MAX_LANES = 16  # Chosen: more than any road has

# Tuned.
MIN_LANE_TRACKS = 6.0
MIN_LANE_SHARE = 0.03
MIN_LANE_GAP = 2.0  # in standard deviations
# These four are log-likelihoods.
LANE_COST = 1.5  # the least that each further lane must gain; it grows with the tracks, as in BIC
BAND_COST = 0.5  # what an even band must gain over one Gaussian
MIN_DIP_EVIDENCE = -1.5  # of a dip against level ground: it is cut unless the tracks speak against it
LANE_HYSTERESIS = 1.0  # credited to lanes that are already known, so that they do not flicker
STRAYS = 0.02  # the share of tracks that keep to no lane
SMOOTHINGS = (1, 3, 8, 20, 50)
FITTING_ROUNDS = 8


@kernel
def lane_edges(histogram: Array, known_lanes: int) -> Array:
    """The bins at which lanes begin, in order, and lastly the histogram's length."""
    start, stop = 0, len(histogram)
    while start < stop - 1 and histogram[start] == 0:
        start += 1
    while stop > start + 1 and histogram[stop - 1] == 0:
        stop -= 1
    counts = histogram[start:stop]
    centres, density = _best_mixture(counts, known_lanes)
    edges, lanes = np.zeros(MAX_LANES + 1, np.int64), 1
    needed = MIN_DIP_EVIDENCE - (LANE_HYSTERESIS if len(centres) <= known_lanes else 0.0)
    for k in range(len(centres) - 1):
        cut, evidence = _dip(counts, density, centres, k)
        if evidence > needed:
            edges[lanes] = start + cut
            lanes += 1
    edges[lanes] = len(histogram)
    return edges[: lanes + 1]


@kernel
def _best_mixture(counts: Array, known_lanes: int) -> tuple[Array, Array]:
    """Try the peaks of ever smoother copies of the histogram as lanes. Gives the best centres and their density."""
    best, best_centres, best_density = -np.inf, np.zeros(1), np.zeros(0)
    smooth, passes, tried, total = np.zeros(len(counts) + 2), 0, 0, 0.0
    for k in range(len(counts)):
        smooth[k + 1], total = counts[k], total + counts[k]
    for smoothing in SMOOTHINGS:
        while passes < smoothing:
            passes, before = passes + 1, 0.0
            for k in range(1, len(smooth) - 1):
                before, smooth[k] = smooth[k], (before + 2 * smooth[k] + smooth[k + 1]) / 4
        centres = _peaks(smooth)
        if len(centres) < 2:
            break
        if len(centres) != tried and len(centres) * 2 * MIN_LANE_TRACKS < total:
            tried = len(centres)
            fit, density = _fit(counts, centres)
            fit += LANE_HYSTERESIS * (min(tried, max(known_lanes, 1)) - 1) - max(LANE_COST, 0.55 * math.log(total)) * (
                tried - 1
            )
            if fit > best:
                best, best_centres, best_density = fit, centres, density
    if best > -np.inf and (best < _fit(counts, np.zeros(1))[0] or best < _fit_band(counts) - BAND_COST):
        return np.zeros(1), best_density
    return best_centres, best_density


@kernel
def _fit_band(counts: Array) -> float:
    """The log-likelihood of one even band with soft edges."""
    total, mean, squares = TINY, 0.0, 0.0
    for k in range(len(counts)):
        total, mean, squares = total + counts[k], mean + counts[k] * k, squares + counts[k] * k * k
    mean /= total
    deviation, best = math.sqrt(max(squares / total - mean * mean, 0.3)), -np.inf
    for softness in (0.06, 0.15, 0.3):
        half_width, edge = deviation * math.sqrt(3 - (math.pi * softness) ** 2), softness * deviation
        fit = 0.0
        for k in range(len(counts)):
            height = 1 / (1 + math.exp(min((abs(k - mean) - half_width) / edge, 50.0))) / (2 * half_width)
            fit += counts[k] * math.log(STRAYS / len(counts) + (1 - STRAYS) * height)
        best = max(best, fit)
    return best


@kernel
def _peaks(padded: Array) -> Array:
    highest = 0.0
    for value in padded:
        highest = max(highest, value)
    peaks, count = np.empty(MAX_LANES), 0
    for k in range(1, len(padded) - 1):
        if padded[k - 1] < padded[k] >= padded[k + 1] and padded[k] > 0.1 * highest and count < MAX_LANES:
            peaks[count] = k - 1
            count += 1
    return peaks[:count]


@kernel
def _fit(counts: Array, centres: Array) -> tuple[float, Array]:
    """Move the centres by expectation-maximisation. Gives the log-likelihood (-inf for unfit lanes) and the density."""
    lanes, bins = len(centres), len(counts)
    shares, density = np.full(lanes, 1 / lanes), np.zeros(bins)
    parts, masses, moments = np.zeros(lanes), np.zeros(lanes), np.zeros(lanes)
    variance = float(bins * bins) if lanes == 1 else ((centres[-1] - centres[0]) / (lanes - 1) / 3) ** 2
    for _ in range(FITTING_ROUNDS if lanes > 1 else 4):
        squares, total, height = 0.0, TINY, (1 - STRAYS) / math.sqrt(2 * math.pi * variance)
        for k in range(bins):
            density[k] = STRAYS / bins
            for j in range(lanes):
                deviation = (k - centres[j]) ** 2 / variance
                parts[j] = shares[j] * height * math.exp(-deviation / 2) if deviation < 25 else 0.0
                density[k] += parts[j]
            for j in range(lanes):
                mass = counts[k] * parts[j] / density[k]
                masses[j] += mass
                moments[j] += mass * (k - centres[j])
                squares, total = squares + mass * (k - centres[j]) ** 2, total + mass
        for j in range(lanes):
            step = moments[j] / (masses[j] + TINY)
            squares -= masses[j] * step * step
            centres[j], shares[j], masses[j], moments[j] = centres[j] + step, masses[j] / total, 0.0, 0.0
        variance = max(squares / total, 0.3)
        for j in range(lanes if lanes > 1 else 0):
            too_close = j > 0 and centres[j] - centres[j - 1] < MIN_LANE_GAP * math.sqrt(variance)
            if too_close or shares[j] < max(MIN_LANE_SHARE, MIN_LANE_TRACKS / total):
                return -np.inf, density
    fit = 0.0
    for k in range(bins):
        fit += counts[k] * math.log(density[k])
    return fit, density


@kernel
def _dip(counts: Array, density: Array, centres: Array, k: int) -> tuple[int, float]:
    """The first bin of lane k + 1, and how much better the dip before it explains the counts than level ground."""
    left, right = round(centres[k]), round(centres[k + 1])
    low = left
    for i in range(left, right + 1):
        if density[i] < density[low]:
            low = i
    if low in (left, right):
        return low, -np.inf
    level = 0.0
    for i in range(left, right + 1):
        level += min(density[i], density[left], density[right]) / (right - left + 1)
    evidence = 0.0
    for i in range(left, right + 1):
        levelled = level + max(density[i] - min(density[left], density[right]), 0.0)
        evidence += counts[i] * math.log(density[i] / levelled)
    return low + (density[low + 1] < density[low - 1]), evidence
