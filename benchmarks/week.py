"""A simulated week and a million tracks on one camera: the state's size, the time a track takes, and the route ids."""

import itertools
import time
from collections import Counter, defaultdict

from wayfield import RouteModel, Track
from wayfield.simulator import Hub, simulate

DAY_TRACKS = 155_000  # an average day; weekdays are busier


def main() -> None:
    hub = Hub(cameras=1, layouts=("concourse",), seed=73, hours=float("inf"), tracks_per_hour=5500, daily_rhythm=True)
    model, tracks, usual_ids = RouteModel(), simulate(hub), defaultdict(set)
    print("| Days | Tracks | Stored KB | µs a track | Clusters | Routes | Ids so far |\n" + "| --- " * 7 + "|")
    ids, first = set(), None
    for _ in range(7):
        seconds, given = 0.0, defaultdict(Counter)
        for true in itertools.islice(tracks, DAY_TRACKS):
            track, first = Track(true.t, true.x, true.y, true.object_class), first or true.t[0]
            start = time.perf_counter()
            route = model.update(track).route
            seconds += time.perf_counter() - start
            given[true.route][route] += 1
        ids |= {change.route.id for change in model.take_changes()}
        for true_route in given.keys() - {None}:
            usual_ids[true_route].add(given[true_route].most_common(1)[0][0])
        census = model.census()
        print(
            f"| {(true.t[0] - first) / 86_400:.1f} | {census.tracks:,} | {len(model.to_bytes()) / 1000:.0f} "
            f"| {seconds / DAY_TRACKS * 1e6:.1f} | {census.clusters} | {census.routes} | {len(ids)} |",
            flush=True,
        )
    steady = sum(len(found) == 1 for found in usual_ids.values())
    print(f"\n{steady} of the {len(usual_ids)} true routes had the same usual id in every row.")


if __name__ == "__main__":
    main()
