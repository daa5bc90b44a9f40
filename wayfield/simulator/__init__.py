"""A seeded transport hub with known routes and planted anomalies.

>>> from wayfield.simulator import Hub, simulate
>>> first = next(simulate(Hub(cameras=1, layouts=("corridor",))))
>>> first.camera, first.object_class, first.anomaly
('corridor-1', 'person', None)
"""

import importlib
from typing import TYPE_CHECKING, Any

from wayfield.simulator.hub import Hub

if TYPE_CHECKING:
    from wayfield.simulator.traffic import SimulatedTrack, simulate

__all__ = ["Hub", "SimulatedTrack", "simulate"]


def __getattr__(name: str) -> Any:
    # The command line reads `Hub` for its help, and must not wait for numpy.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.traffic"), name)
