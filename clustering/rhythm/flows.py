"""Noticing that a door has fallen out of use, by a CUSUM on its share of all objects.

Shares hold through holidays and bad weather, which counts do not. A train's passengers change the shares for a
while, so the door's own count must have fallen too.
"""

import math

import numpy as np

from clustering.arrays import Array, Record
from clustering.geometry.lines import norm
from clustering.jit import kernel
from clustering.rhythm.state import DOOR_UNUSED, HOURS, Watching

# Tuned on simulated weeks of real tracks.
DOOR_RADIUS = 0.07  # of the scene
LEFT_OVER = 0.15  # the part of its share that a blocked door keeps, from tracks that begin near it
THRESHOLD = 14.0  # log odds
LEAST_SECONDS = 480.0
COUNT_SHARE = 0.7  # of the threshold, that the count alone must reach
LEAST_SHARE, MOST_SHARE = 0.05, 0.6
KNOWN_OBJECTS = 25.0  # that a door must have had in an hour of the day

OWN, ALL = range(2)  # the rows of a door's history


@kernel
def count_at_doors(state: Watching, is_exit: int, x: float, y: float, t: float) -> None:
    """Count an object that has entered or left at a place."""
    threshold, radius = THRESHOLD / state.sensitivities[DOOR_UNUSED], DOOR_RADIUS * state.header.scene_size
    for row in range(is_exit, len(state.flows), 2):
        flow = state.flows[row]
        if not flow.door:
            continue
        is_here = norm(x - flow.x, y - flow.y) < radius
        flow.objects, flow.objects_since = flow.objects + is_here, flow.objects_since + is_here
        step = math.log(LEFT_OVER) if is_here else math.log((1 - LEFT_OVER * flow.share) / (1 - flow.share))
        flow.cusum = min(flow.cusum + step, 1.5 * threshold) if flow.share else 0.0
        if flow.cusum <= 0:
            flow.cusum, flow.since, flow.objects_since = 0.0, t, 0.0
        signal, usual = state.signals[DOOR_UNUSED], flow.rate * (t - flow.since)
        by_count = usual * (1 - LEFT_OVER) + flow.objects_since * math.log(LEFT_OVER)
        is_low = t - flow.since >= LEAST_SECONDS and by_count >= COUNT_SHARE * threshold
        if is_low and flow.cusum / threshold >= max(signal.excess, 1.0):
            signal.excess, signal.observed, signal.usual = flow.cusum / threshold, flow.objects_since, usual
            signal.x, signal.y, signal.since, signal.door = flow.x, flow.y, flow.since, row


def learn_shares(flows: Array, header: Record, is_weekend: bool, hour: int) -> None:
    """At the end of a slot."""
    history = flows["history"][:, :, int(is_weekend), hour]
    history[:, OWN] += flows["objects"]
    history[flows["door"] > 0, ALL] += header.arrivals


def expect_shares(flows: Array, is_weekend: bool, hours: list[int], rate: float) -> None:
    """The least of these hours', so that a flow which ends at about this time is not missed."""
    history = flows["history"][:, :, int(is_weekend)][:, :, np.array(hours) % HOURS]
    own = np.where(history[:, OWN] >= KNOWN_OBJECTS, history[:, OWN], 0)
    shares = (own / (history[:, ALL] + 1)).min(axis=1)
    flows["share"], flows["rate"] = np.minimum(shares, MOST_SHARE) * (shares >= LEAST_SHARE), shares * rate


def place_door(flows: Array, header: Record, door: int, x: float, y: float) -> None:
    """A door is counted round the place where it was first found, unless it has drifted far from there."""
    rows = (flows["door"] == door).nonzero()[0]
    if len(rows) and math.dist((x, y), flows[["x", "y"]].item(rows[0])) < DOOR_RADIUS * header.scene_size / 2:
        return
    remove_door(flows, door)
    rows = (flows["door"] == 0).nonzero()[0][:2]
    flows["door"][rows], flows["x"][rows], flows["y"][rows] = door, x, y


def remove_door(flows: Array, door: int) -> None:
    flows[flows["door"] == door] = np.zeros(1, flows.dtype)
