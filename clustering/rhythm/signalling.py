"""What the checks share: when enough has been seen, and how they say that a threshold is passed."""

from clustering.arrays import Record
from clustering.jit import kernel
from clustering.rhythm.state import (
    Watching,
)

# Chosen: enough has been seen after this many objects, or fewer that took days, each of which adds this factor.
ENOUGH_OBJECTS, DAY_WORTH, LEAST_OBJECTS = 500.0, 10.0, 20.0


@kernel
def raise_signal(
    state: Watching, kind: int, observed: float, limit: float, usual: float, stride: Record, since: float
) -> None:
    signal, size = state.signals[kind], observed * state.sensitivities[kind] / limit
    if size >= max(signal.excess, 1.0):
        signal.excess, signal.observed, signal.usual = size, observed, usual
        signal.x, signal.y, signal.since, signal.is_stale = stride.x, stride.y, since, False


@kernel
def is_enough(header: Record, objects: float) -> bool:
    return bool(objects >= LEAST_OBJECTS and objects * (1 + DAY_WORTH * header.seconds / 86_400) >= ENOUGH_OBJECTS)
