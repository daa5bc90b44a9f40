"""Parting the spots into doors: each peak in the density of ends is a door, unless only a shallow dip parts it from a
higher one.
"""

import math

import numpy as np

from clustering.arrays import Array
from clustering.jit import kernel

# Tuned. Distances are in spots' radii.
SMOOTHING = 1.0
NEIGHBOURS = 2.6
LEAST_END_SHARE = 0.18  # of the visits to a spot and those round it
LEAST_ENDS, LEAST_TRAFFIC_SHARE = 5.0, 0.003  # of a new door
DIP = 0.5  # the density between two doors is below this share of the lower one's peak
DIP_EVIDENCE = 2.0  # and below it by this many standard deviations
FAINT = 0.15  # of a door's peak; thinner ground beside it is not part of it
WIDEST = 5.5  # from a door's peak; a long open edge makes several doors
FRINGE_SHARE = 0.15  # of a door's ends; a patch beside it that has fewer belongs to it
HYSTERESIS = 1.5  # by this factor, what was so at the last review has the easier test


@kernel
def find_doors(spots: Array, radius: float, named: Array) -> Array:
    """For each spot, the spot at its door's peak, or -1. Doors whose numbers are `named` stay, and stay apart."""
    density, peaks = _densities(spots, radius, named), np.full(len(spots), -1)
    labels = np.zeros(len(spots), np.int64)  # for each peak, the named door that it holds
    for _ in range(len(spots)):
        spot = _highest_left(density, peaks)
        if spot < 0:
            break
        peaks[spot], labels[spot] = spot, spots[spot].door if _holds(named, spots[spot].door) else 0
        uphill = _highest_neighbour(spots, radius, density, peaks, spot)
        if uphill >= 0 and _may_join(spots, radius, density, peaks[uphill], spot):
            _join(peaks, labels, peaks[uphill], spot)
        for other in range(len(spots)):
            if (
                peaks[other] >= 0
                and peaks[other] != peaks[spot]
                and _distance(spots, spot, other) < NEIGHBOURS * radius
            ):
                high, low = peaks[spot], peaks[other]
                high, low = (high, low) if density[high] >= density[low] else (low, high)
                if _may_join(spots, radius, density, high, low) and not _is_dip(
                    spots, density, high, low, density[spot]
                ):
                    _join(peaks, labels, high, low)
    _absorb_fringes(spots, radius, peaks, labels)
    _drop_slight(spots, peaks, labels)
    return peaks


@kernel
def _densities(spots: Array, radius: float, named: Array) -> Array:
    """Of ends. It is 0 where most only pass."""
    density = np.zeros(len(spots))
    for i in range(len(spots)):
        ends = visits = 0.0
        for j in range(len(spots)):
            apart = _distance(spots, i, j) / (SMOOTHING * radius)
            if apart < 3:
                weight = math.exp(-(apart**2) / 2)
                ends, visits = ends + weight * (spots[j].entries + spots[j].exits), visits + weight * spots[j].visits
        least = LEAST_END_SHARE / (HYSTERESIS if spots[i].door else 1.0)
        if ends > least * (visits + 4) or _holds(named, spots[i].door):
            density[i] = ends + 1e-6
    return density


@kernel
def _may_join(spots: Array, radius: float, density: Array, high: int, low: int) -> bool:
    ease = _ease(spots[high].door, spots[low].door)
    near = _distance(spots, high, low) * math.sqrt(ease) < WIDEST * radius
    return bool(near and density[low] > FAINT * ease * density[high])


@kernel
def _ease(door: int, other: int) -> float:
    """How much easier it is for two spots to be parted, given the doors that they were in."""
    return 1.0 if not (door and other) else 1 / HYSTERESIS if door == other else HYSTERESIS


@kernel
def _is_dip(spots: Array, density: Array, high: int, low: int, saddle: float) -> bool:
    ease = _ease(spots[high].door, spots[low].door)
    deep = saddle < min(DIP * ease, 1.0) * density[low]
    return bool(deep and density[low] - saddle > DIP_EVIDENCE / ease * math.sqrt((density[low] + saddle) / 2))


@kernel
def _join(peaks: Array, labels: Array, high: int, low: int) -> None:
    if labels[high] and labels[low] and labels[high] != labels[low]:
        return
    labels[high] = labels[high] or labels[low]
    for k in range(len(peaks)):
        if peaks[k] == low:
            peaks[k] = high


@kernel
def _ends_by_peak(spots: Array, peaks: Array) -> Array:
    ends = np.zeros(len(spots))
    for k in range(len(spots)):
        if peaks[k] >= 0:
            ends[peaks[k]] += spots[k].entries + spots[k].exits
    return ends


@kernel
def _absorb_fringes(spots: Array, radius: float, peaks: Array, labels: Array) -> None:
    ends = _ends_by_peak(spots, peaks)
    for low in range(len(spots)):
        for k in range(len(spots) if peaks[low] == low else 0):
            high = peaks[k]
            beside = high >= 0 and high != low and _distance(spots, low, k) < NEIGHBOURS * radius
            if beside and ends[low] * _ease(spots[high].door, spots[low].door) < FRINGE_SHARE * ends[high]:
                _join(peaks, labels, high, low)
                break


@kernel
def _drop_slight(spots: Array, peaks: Array, labels: Array) -> None:
    ends, total = _ends_by_peak(spots, peaks), 0.0
    for k in range(len(spots)):
        total += spots[k].entries + spots[k].exits
    for k in range(len(spots)):
        peak = peaks[k]
        if peak >= 0 and not labels[peak]:
            least = max(LEAST_ENDS, LEAST_TRAFFIC_SHARE * total) / (HYSTERESIS**2 if spots[peak].door else 1.0)
            peaks[k] = peak if ends[peak] >= least else -1


@kernel
def _highest_left(density: Array, peaks: Array) -> int:
    best, most = -1, 0.0
    for k in range(len(density)):
        if peaks[k] < 0 and density[k] > most:
            best, most = k, density[k]
    return best


@kernel
def _highest_neighbour(spots: Array, radius: float, density: Array, peaks: Array, spot: int) -> int:
    """The steepest way up."""
    best, most = -1, -1.0
    for k in range(len(spots)):
        if k != spot and peaks[k] >= 0 and _distance(spots, spot, k) < NEIGHBOURS * radius:
            slope = (density[k] - density[spot]) / (_distance(spots, spot, k) / radius + 0.1) ** 2
            if slope > most:
                best, most = k, slope
    return best


@kernel
def _distance(spots: Array, i: int, j: int) -> float:
    return math.sqrt((spots[i].x - spots[j].x) ** 2 + (spots[i].y - spots[j].y) ** 2)


@kernel
def _holds(numbers: Array, number: int) -> bool:
    found = False
    for one in numbers:
        found |= one == number
    return found
