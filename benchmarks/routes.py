"""How right the routes are on the simulator's scenes: the adjusted Rand index of each track's final route."""

import itertools
import math

import numpy as np
from sklearn.metrics import adjusted_rand_score

from wayfield import RouteModel, Track
from wayfield.simulator import Hub, simulate

TRACKS = 3000
SEEDS = (81, 82, 83)
LAYOUTS = ("concourse", "junction", "gates", "platform", "road", "corridor")
TRACKERS = {
    "Whole tracks": {"broken_share": 0},
    "Half broken": {"broken_share": 0.5},
    "All in three pieces": {"three_pieces": True},
}


def measure(hub: Hub) -> tuple[float, int, int]:
    """The index, the number of routes found, and the true number."""
    truth = list(itertools.islice(simulate(hub), TRACKS))
    model, tracks = RouteModel(), [Track(true.t, true.x, true.y, true.object_class) for true in truth]
    for track in tracks:
        model.update(track)
    model.regroup()
    pairs = [(true.route, model.route_of(tracks[n]) or f"alone {n}") for n, true in enumerate(truth) if true.route]
    return adjusted_rand_score(*zip(*pairs, strict=True)), len(model.routes()), len({route for route, _ in pairs})


def main() -> None:
    print(f"| Layout | True routes | {' | '.join(TRACKERS)} |\n" + "| --- " * 5 + "|")
    for layout in LAYOUTS:
        cells = []
        for faults in TRACKERS.values():
            hubs = (Hub(cameras=1, layouts=(layout,), seed=seed, hours=math.inf, **faults) for seed in SEEDS)
            index, found, true = np.mean([measure(hub) for hub in hubs], axis=0)
            cells.append(f"{index:.2f} ({found:.1f})")
        print(f"| {layout} | {true:.0f} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
