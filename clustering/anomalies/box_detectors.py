"""The detectors that read boxes. Their amounts are squares of ratios, which spreads ordinary tracks over the ranks."""

from clustering.anomalies.bodies import FLAT_ASPECT, LEAST_PACE, LEAST_TRACKS
from clustering.anomalies.detection import LYING, NEED_BOXES, PACE, TOO_LARGE, UNSTEADY, WIDE
from clustering.arrays import Array, Record
from clustering.geometry.lines import norm
from clustering.jit import kernel
from clustering.sightings import Sightings

# Tuned, on campus cameras 1, 3, 5 and 7. Each UNIT is what makes an amount of 1.
PACE_UNIT = 1.3  # times a brisk object's
WIDE_UNIT = 1.6  # times the usual width for the height
UNSTEADY_UNIT = 1.0  # the mean change of velocity from one window to the next, in usual paces

# Chosen.
KEPT_UP = 0.75  # of its top pace
LYING_BREADTH = 1.7  # times an upright object's width
MOST_FLAT = 0.03  # where more of those who move have flat boxes, these say nothing
LYING_UNIT = 3.0  # seconds
FALL_SECONDS = 1.5  # one who moves with a flat box for longer is upright, under a fisheye lens
LARGE_UNIT = 2.0  # times the usual height, and the usual width


@kernel
def detect_in_boxes(usual: Record, scale: Record, track: Sightings, bodies: Array, detections: Array) -> None:
    if not len(bodies):
        return
    _pace(usual, track.t, bodies, detections[PACE])
    _unsteady(usual, bodies, detections[UNSTEADY])
    _shape(track.t, bodies, detections[WIDE], detections[TOO_LARGE])
    if usual.flat_share < MOST_FLAT:
        _lying(usual, track, bodies, detections[LYING])
    for k in NEED_BOXES:  # each has named a sighting in `last`
        detection, per_unit = detections[k], 1 / scale.breadth if scale.breadth > 0 else 0.0
        detection.x = (track.x[detection.last] - scale.origin_x) * per_unit
        detection.y = (track.y[detection.last] - scale.origin_y) * per_unit
        detection.seconds = track.t[detection.last] - track.t[0]


@kernel
def _pace(usual: Record, t: Array, bodies: Array, detection: Record) -> None:
    for i in range(len(bodies)):
        if bodies[i].pace > detection.observed:
            detection.observed, detection.last = bodies[i].pace, bodies[i].later
    if usual.moving < LEAST_TRACKS or not detection.observed:
        return
    detection.usual, detection.amount = usual.pace, (detection.observed / usual.brisk_pace / PACE_UNIT) ** 2
    counted_until = t[0]
    for i in range(len(bodies)):
        if bodies[i].pace >= KEPT_UP * detection.observed:
            until = t[bodies[bodies[i].later].later]
            detection.duration, counted_until = detection.duration + until - max(t[i], counted_until), until


@kernel
def _unsteady(usual: Record, bodies: Array, detection: Record) -> None:
    total, count = 0.0, 0
    for i in range(len(bodies)):
        first, second = bodies[i], bodies[bodies[i].later]
        if first.later and second.later and not (first.is_cut or bodies[second.later].is_cut):
            total, count = total + norm(second.vx - first.vx, second.vy - first.vy), count + 1
    if count and usual.moving >= LEAST_TRACKS:
        detection.amount = total / count / usual.pace / UNSTEADY_UNIT


@kernel
def _shape(t: Array, bodies: Array, wide: Record, large: Record) -> None:
    """Each must hold for a whole window, since single boxes are often wrong."""
    for i in range(len(bodies)):
        first, middle, last = bodies[i], bodies[(i + bodies[i].later) // 2], bodies[bodies[i].later]
        if first.later and not (first.is_cut or middle.is_cut or last.is_cut):
            aspect = min(first.aspect, middle.aspect, last.aspect)
            size = min(first.stature, middle.stature, last.stature, first.breadth, last.breadth)
            if aspect > wide.observed:
                wide.observed, wide.last = aspect, i
            if size > large.observed:
                large.observed, large.last = size, i
    wide.amount, large.amount = (wide.observed / WIDE_UNIT) ** 2, (large.observed / LARGE_UNIT) ** 2
    for i in range(1, len(bodies)):
        wide.duration += (t[i] - t[i - 1]) * (bodies[i].aspect >= WIDE_UNIT and not bodies[i].is_cut)
        large.duration += (t[i] - t[i - 1]) * (bodies[i].stature >= LARGE_UNIT)


@kernel
def _lying(usual: Record, track: Sightings, bodies: Array, detection: Record) -> None:
    t, seconds, walked_flat = track.t, track.lay_before, 0.0
    for i in range(1, len(bodies)):
        body, interval = bodies[i], t[i] - t[i - 1]
        flat = min(body.aspect, bodies[i - 1].aspect) * usual.aspect >= FLAT_ASPECT and body.breadth >= LYING_BREADTH
        still = body.pace < LEAST_PACE
        walked_flat += interval * (body.aspect * usual.aspect >= FLAT_ASPECT and not still and not body.is_cut)
        seconds = seconds + interval if flat and still else max(seconds - interval, 0.0)
        if flat and seconds > detection.duration and walked_flat < FALL_SECONDS:
            detection.duration, detection.last = seconds, i
    detection.amount = detection.duration / LYING_UNIT
