"""Tells a tracker's fault from fast movement. A leap is one step far beyond the track's own pace on both sides of it.

A point that may be one is pending until the next point shows what it was. Lengths are shares of the scene's size.
"""

from clustering.arrays import Record
from clustering.geometry.lines import norm
from clustering.jit import kernel
from streams.pipeline.assemble.extent import likely_size

# Tuned.
LEAP_RATIO = 6.0
LEAST_HOP = 0.04  # boxes shift this far under occlusion, so it ends a track only if steady travel also reverses
LEAST_LEAP = 0.12
STEADY = 0.6  # the share of its top speed at which a track drifts one way
LEAST_LEAP_SPEED = 0.1  # scenes a second: whatever is slower could have been travelled
IMPOSSIBLE_SPEED = 3.0
GAP_RATIO = 4.0  # intervals unseen that make a gap
LEAP_ACROSS_GAP = 0.4

NOT_PENDING, PENDING_AS_FAST, PENDING_AS_FAR = range(3)
TRAVEL, SPIKE, LEAP = range(3)


@kernel
def doubt(parameters: Record, timing: Record, extent: Record, track: Record, row: Record) -> int:
    """Whether the step to this sighting must wait for the next to be judged."""
    step, wait, size = norm(row.x - track.x, row.y - track.y), row.t - track.t, likely_size(extent, track)
    if step <= LEAST_HOP * size:
        return NOT_PENDING
    interval = track.interval or timing.interval
    outwaited = track.point_count == 1 and wait > parameters.idle_timeout  # kept open only in case it reports seldom
    if interval and wait > GAP_RATIO * interval and (outwaited or step > LEAP_ACROSS_GAP * size):
        return PENDING_AS_FAR
    if step > LEAST_LEAP_SPEED * size * wait and step > LEAP_RATIO * track.speed * max(wait, track.interval):
        return PENDING_AS_FAST
    return NOT_PENDING


@kernel
def judge_pending(extent: Record, track: Record, row: Record) -> int:
    """What the pending point was, given the sighting after it."""
    out = norm(track.pending_x - track.x, track.pending_y - track.y)
    onward_x, onward_y, wait = row.x - track.pending_x, row.y - track.pending_y, row.t - track.last_seen
    onward = norm(onward_x, onward_y)
    if norm(row.x - track.x, row.y - track.y) < 0.5 * min(out, onward):
        return SPIKE
    if track.pending == PENDING_AS_FAR:
        return LEAP
    if out <= LEAP_RATIO * onward * max(1.0, (track.last_seen - track.t) / wait):
        return TRAVEL
    drift = norm(track.drift_x, track.drift_y)
    ahead = onward_x * track.drift_x + onward_y * track.drift_y
    reverses = drift > STEADY * track.speed and ahead < -STEADY * drift * max(onward, drift * wait)
    return LEAP if reverses or out > LEAST_LEAP * likely_size(extent, track) else TRAVEL


@kernel
def judge_last(extent: Record, track: Record) -> int:
    """What the pending point was, when nothing follows it. A track of two points has no pace to judge by."""
    speed = norm(track.pending_x - track.x, track.pending_y - track.y) / (track.last_seen - track.t)
    if track.pending == PENDING_AS_FAR:
        return LEAP
    return TRAVEL if track.point_count == 1 and speed < IMPOSSIBLE_SPEED * likely_size(extent, track) else SPIKE
