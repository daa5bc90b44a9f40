"""Tells a tracker's fault from fast movement. A leap is one step far beyond the track's own pace on both sides of it.

Units are unknown, so lengths are shares of the scene's size: the diagonal of the box that recent movement has covered.
"""

import numpy as np

from clustering.jit import kernel
from streams.assembly.open_track import distance
from streams.assembly.rows import Struct

LEAP_RATIO = 6.0
LEAST_HOP = 0.04  # boxes shift this far under occlusion, so it ends a track only if steady travel also reverses
LEAST_LEAP = 0.12
STEADY = 0.6  # the share of its top speed at which a track drifts one way
LEAST_LEAP_SPEED = 0.1  # scenes a second: whatever is slower could have been travelled
IMPOSSIBLE_SPEED = 3.0
GAP_RATIO = 4.0  # intervals unseen that make a gap
LEAP_ACROSS_GAP = 0.4
TRACKS_TO_KNOW_SCENE = 20
TRACKS_TO_FORGET_SCENE = 1000

NOT_HELD, HELD_AS_FAST, HELD_AS_FAR = range(3)
TRAVEL, SPIKE, LEAP = range(3)


@kernel
def cover(scene: Struct, x: float, y: float) -> None:
    if not (scene.left <= x <= scene.right and scene.top <= y <= scene.bottom):
        scene.left, scene.right = min(scene.left, x), max(scene.right, x)
        scene.top, scene.bottom = min(scene.top, y), max(scene.bottom, y)
        scene.diagonal = distance(scene.right - scene.left, scene.bottom - scene.top)


@kernel
def count_track(scene: Struct) -> None:
    """The box starts afresh now and then, so that wild positions are forgotten."""
    scene.tracks += 1
    if scene.tracks % TRACKS_TO_FORGET_SCENE == 0:
        scene.earlier_diagonal, scene.diagonal = scene.diagonal, 0.0
        scene.left = scene.top = np.inf
        scene.right = scene.bottom = -np.inf


@kernel
def _size(scene: Struct, track: Struct) -> float:
    # At first the box may hold nothing but one object's jitter, and the distance from the origin is the better guess.
    fallback = distance(track.x, track.y) if scene.tracks < TRACKS_TO_KNOW_SCENE else scene.earlier_diagonal
    return max(scene.diagonal, fallback)


@kernel
def doubt(scene: Struct, track: Struct, t: float, x: float, y: float) -> int:
    """Whether the step to this point must wait for the next point to be judged."""
    step, wait, size = distance(x - track.x, y - track.y), t - track.t, _size(scene, track)
    if step <= LEAST_HOP * size:
        return NOT_HELD
    interval = track.interval or scene.interval
    outwaited = track.count == 1 and wait > scene.idle_timeout  # it was kept open only in case it reports seldom
    if interval and wait > GAP_RATIO * interval and (outwaited or step > LEAP_ACROSS_GAP * size):
        return HELD_AS_FAR
    if step > LEAST_LEAP_SPEED * size * wait and step > LEAP_RATIO * track.speed * max(wait, track.interval):
        return HELD_AS_FAST
    return NOT_HELD


@kernel
def judge_held(scene: Struct, track: Struct, t: float, x: float, y: float) -> int:
    """What the held point was, given the point after it."""
    out = distance(track.held_x - track.x, track.held_y - track.y)
    onward = distance(x - track.held_x, y - track.held_y)
    if distance(x - track.x, y - track.y) < 0.5 * min(out, onward):
        return SPIKE
    if track.held == HELD_AS_FAR:
        return LEAP
    if out <= LEAP_RATIO * onward * max(1.0, (track.seen - track.t) / (t - track.seen)):
        return TRAVEL
    drift = distance(track.drift_x, track.drift_y)
    ahead = (x - track.held_x) * track.drift_x + (y - track.held_y) * track.drift_y
    reverses = drift > STEADY * track.speed and ahead < -STEADY * drift * max(onward, drift * (t - track.seen))
    return LEAP if reverses or out > LEAST_LEAP * _size(scene, track) else TRAVEL


@kernel
def judge_last(scene: Struct, track: Struct) -> int:
    """What the held point was, when nothing follows it. A track of two points has no pace to judge by."""
    speed = distance(track.held_x - track.x, track.held_y - track.y) / (track.seen - track.t)
    if track.held == HELD_AS_FAR:
        return LEAP
    return TRAVEL if track.count == 1 and speed < IMPOSSIBLE_SPEED * _size(scene, track) else SPIKE
