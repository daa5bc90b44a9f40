"""A track in each of the forms that detectors read."""

from typing import NamedTuple

from clustering.anomalies.baseline import STEP_LENGTH, look_up, steps_of
from clustering.anomalies.bodies import bodies_of
from clustering.anomalies.state import Baseline
from clustering.anomalies.tracker_faults import doubt_steps, jitter_of
from clustering.arrays import Array, Record
from clustering.geometry.path import ARRIVED, PATH_STEP, path_of
from clustering.jit import kernel
from clustering.sightings import Sightings

# Tuned.
STAY_RADIUS = 0.035
JITTERS_IN_STEP = 3.0


class Movement(NamedTuple):
    track: Sightings
    path: Array
    steps: Array  # even ones, each with what is usual there; none if it hardly moved
    stays: Array  # a coarser path, whose rows are the spots that it stayed in
    bodies: Array  # see bodies.py


@kernel
def movement_of(scale: Record, baseline: Baseline, track: Sightings) -> Movement:
    t, x, y = track.t, track.x, track.y
    path, bodies = path_of(scale, t, x, y, PATH_STEP), bodies_of(baseline.bodies, track)
    steady_step = JITTERS_IN_STEP * jitter_of(x, y) / scale.breadth if scale.breadth > 0 else 0.0
    steps = steps_of(path_of(scale, t, x, y, steady_step) if steady_step > PATH_STEP else path)
    look_up(baseline.cells, steps)
    doubt_steps(steps, track, bodies, STEP_LENGTH * scale.breadth)
    stays = path_of(scale, t, x, y, max(STAY_RADIUS, steady_step))
    stays[0, ARRIVED] -= track.stood_before
    return Movement(track, path, steps, stays, bodies)
