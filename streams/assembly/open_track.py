"""One track while it is open: its points, its pace and its class."""

import math

import numpy as np

from clustering.jit import allocating_kernel, kernel
from streams.assembly.rows import NO_NAME, Struct, layout

MAX_POINTS = 128
THINNED_POINTS = 80
CLASS_CANDIDATES = 3
FADE = 0.7  # what is left of a track's top speed and longest interval after each sighting

OPEN_TRACK = layout(
    # t, x and y are the last point's. `seen` is later than t while a point is held, as a possible leap.
    # `drift` is the smoothed velocity, and `lull` the time since the frame before the track's first.
    # The fields from `looked_at` on belong to looks.py.
    "t x y seen speed drift_x drift_y interval lull held_x held_y looked_at looked_x looked_y moved_at gone",
    "name count sightings held held_label",
    ("labels", "<i8", CLASS_CANDIDATES),
    ("votes", "<i8", CLASS_CANDIDATES),
)


@kernel
def begin(track: Struct, points: np.ndarray, name: int, t: float, x: float, y: float, label: int) -> None:
    """`points` is the track's own (3, MAX_POINTS) block: times, then x, then y."""
    track.name = name
    track.count = track.sightings = track.held = track.held_label = 0
    track.drift_x = track.drift_y = 0.0
    track.speed = track.gone = track.interval = track.lull = track.held_x = track.held_y = 0.0
    track.looked_at, track.looked_x, track.looked_y, track.moved_at = t, x, y, t
    for place in range(CLASS_CANDIDATES):
        track.labels[place] = track.votes[place] = 0
    extend(track, points, t, x, y, label)


@kernel
def extend(track: Struct, points: np.ndarray, t: float, x: float, y: float, label: int) -> None:
    if track.count:
        track.speed = max(distance(x - track.x, y - track.y) / (t - track.t), FADE * track.speed)
        track.drift_x += ((x - track.x) / (t - track.t) - track.drift_x) * (1 - FADE)
        track.drift_y += ((y - track.y) / (t - track.t) - track.drift_y) * (1 - FADE)
        track.interval = max(t - track.t, FADE * track.interval)
    if track.count == MAX_POINTS:
        track.count = thin(points)
    points[0, track.count], points[1, track.count], points[2, track.count] = t, x, y
    track.t, track.x, track.y, track.seen = t, x, y, t
    track.count += 1
    track.sightings += 1
    if label != NO_NAME:
        _vote(track, label)


@kernel
def distance(dx: float, dy: float) -> float:
    return math.sqrt(dx * dx + dy * dy)  # several times as fast as hypot


@allocating_kernel
def thin(points: np.ndarray) -> int:
    """Keep the ends, and points spread evenly over time and distance together, so that stops and travel both last."""
    last = points.shape[1] - 1
    progress, length = np.zeros(last + 1), 0.0  # each entry is first the length of its step
    for index in range(last):
        progress[index + 1] = distance(points[1, index + 1] - points[1, index], points[2, index + 1] - points[2, index])
    for step in progress:
        length += step
    for index in range(last):
        wait = (points[0, index + 1] - points[0, index]) / (points[0, last] - points[0, 0])
        progress[index + 1] = progress[index] + wait + (progress[index + 1] / length if length else 0.0)
    stride = progress[last] / (THINNED_POINTS - 2)
    kept, reached = 1, 0
    for index in range(1, last + 1):
        # Every point is copied, and the next overwrites one that is not kept: a branch here is hard to predict.
        for axis in range(3):
            points[axis, kept] = points[axis, index]
        before, reached = reached, int(progress[index] / stride)
        kept += (reached > before) | (index == last)
    return kept


@kernel
def _vote(track: Struct, label: int) -> None:
    """Misra and Gries's count: exact for up to three classes, and it never loses a majority."""
    free = -1
    for place in range(CLASS_CANDIDATES):
        if track.labels[place] == label:
            track.votes[place] += 1
            return
        if free < 0 and track.votes[place] == 0:
            free = place
    if free >= 0:
        track.labels[free], track.votes[free] = label, 1
    else:
        for place in range(CLASS_CANDIDATES):
            track.votes[place] -= 1


@kernel
def majority_label(track: Struct) -> int:
    best = 0
    for place in range(1, CLASS_CANDIDATES):
        if track.votes[place] > track.votes[best]:
            best = place
    return track.labels[best]
