"""The detectors of objects that stay too long."""

import math

from clustering.anomalies.baseline import SHORTEST_STAY, cell_at, neighbour
from clustering.anomalies.state import STAY_BINS
from clustering.arrays import Array, Record
from clustering.geometry.lines import X, Y
from clustering.geometry.path import ARRIVED, DEPARTED
from clustering.jit import kernel

# Tuned.
BRIEF_STAY = 5.0  # seconds; usual everywhere
STAY_SHARE = 0.02  # of the tracks at a place; as long as more stay, it is usual
STAY_TRACKS = 3.0
LOITERING_UNIT = 2.0  # times the usual stay makes an amount of 1

SHORTEST_LOITERING = BRIEF_STAY * LOITERING_UNIT  # Derived: seconds, at a place where nobody stays
SHORTEST_RECORD = 60.0  # Chosen: seconds
RECORD_AGE = 600.0  # Chosen: seconds


@kernel
def _usual_stay(cells: Array, cell: int) -> float:
    """The longest stay that is usual around a cell, in seconds."""
    visits = 0.0
    for k in range(9):
        if neighbour(cell, k) >= 0:
            visits += cells[neighbour(cell, k)].visits / 3
    enough, before = max(STAY_TRACKS, STAY_SHARE * visits), 0.0
    for b in range(STAY_BINS):
        stays = 0.0
        for k in range(9):
            if neighbour(cell, k) >= 0:
                stays += cells[neighbour(cell, k)].stays[b]
        if stays < enough:
            return SHORTEST_STAY * 2 ** (b - 1 + (before - enough) / (before - stays)) if b else 0.0
        before = stays
    return math.inf


@kernel
def detect_loitering(stays: Array, cells: Array, detection: Record) -> None:
    for i in range(len(stays)):
        x, y, seconds = float(stays[i, X]), float(stays[i, Y]), stays[i, DEPARTED] - stays[i, ARRIVED]
        if seconds / BRIEF_STAY / LOITERING_UNIT <= detection.amount:
            continue  # whatever is usual there
        usual = BRIEF_STAY + (_usual_stay(cells, cell_at(x, y)) if seconds > SHORTEST_STAY else 0.0)
        amount = seconds / usual / LOITERING_UNIT
        if amount > detection.amount:
            detection.amount, detection.duration, detection.usual = amount, seconds, usual
            detection.x, detection.y, detection.seconds = x, y, stays[i, DEPARTED]


@kernel
def detect_record_stay(stays: Array, longest: float, age: float, detection: Record) -> None:
    """Far longer than any stay on this camera. That needs less evidence than to know each place does."""
    if age < RECORD_AGE:  # the long stays of others would not have ended yet
        return
    for i in range(len(stays)):
        seconds = stays[i, DEPARTED] - stays[i, ARRIVED]
        if seconds >= max(LOITERING_UNIT * longest, SHORTEST_RECORD, detection.duration):
            detection.amount = seconds / max(LOITERING_UNIT * longest, SHORTEST_RECORD)
            detection.duration, detection.usual = seconds, max(longest, BRIEF_STAY)
            detection.x, detection.y, detection.seconds = stays[i, X], stays[i, Y], stays[i, DEPARTED]
