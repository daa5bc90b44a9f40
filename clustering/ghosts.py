"""Ghosts: tracks that neither move nor last. They are most likely false detections, and have nothing to teach."""

from clustering.anomalies.stay_detectors import SHORTEST_LOITERING
from clustering.arrays import Array
from clustering.geometry.lines import length_of, norm
from clustering.geometry.path import MIN_TRACK_LENGTH
from clustering.jit import kernel

# Chosen: jitter all but never keeps this straight for this many sightings.
STRAIGHT_SIGHTINGS, STRAIGHTNESS = 8, 0.9
FLICKER_SIGHTINGS = 3  # Chosen: trackers confirm a false detection for no longer


@kernel
def is_ghost(path: Array, t: Array, x: Array, y: Array) -> bool:
    """One that keeps straight is none, however short. Or a model would never notice that its units had shrunk."""
    if t[-1] - t[0] >= SHORTEST_LOITERING or length_of(path) >= MIN_TRACK_LENGTH:
        return False
    travelled = 0.0
    for i in range(1, len(t)):
        travelled += norm(x[i] - x[i - 1], y[i] - y[i - 1])
    return bool(len(t) < STRAIGHT_SIGHTINGS or norm(x[-1] - x[0], y[-1] - y[0]) <= STRAIGHTNESS * travelled)


@kernel
def is_flicker(x: Array, y: Array, scene_size: float) -> bool:
    """A ghost by the whole camera's scale, for a class of which nothing else has been seen."""
    return bool(len(x) <= FLICKER_SIGHTINGS and norm(x[-1] - x[0], y[-1] - y[0]) < MIN_TRACK_LENGTH * scene_size)
