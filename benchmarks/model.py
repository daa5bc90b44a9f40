"""`RouteModel.update` beside River's DBSTREAM. Both start from arrays, and assign each track before learning it."""

from functools import partial

import numpy as np

from benchmarks._river import river_routes
from benchmarks._scenes import public_scene_files, read_tracks, simulated_tracks
from benchmarks._timing import cpu_seconds, spread
from wayfield import RouteModel, Track

ROUNDS = 5


def wayfield_routes(tracks) -> list[str | None]:
    model = RouteModel()
    return [model.update(Track(t, x, y)).route for t, x, y in tracks]


def main() -> None:
    scenes = {name: read_tracks(path) for name, path in public_scene_files("forum", "grand-central").items()}
    scenes["simulated concourse"] = simulated_tracks("concourse", 2000, seed=71)
    scenes["simulated junction"] = simulated_tracks("junction", 20_000, seed=72)
    print("| Scene | Tracks | Wayfield, µs a track | River, µs a track | River ÷ wayfield |\n" + "| --- " * 5 + "|")
    for name, tracks in scenes.items():
        diagonal = np.hypot(*(np.ptp(np.concatenate([track[axis] for track in tracks])) for axis in (1, 2)))
        jobs = partial(wayfield_routes, tracks), partial(river_routes, tracks, diagonal)
        wayfield_routes(tracks[:300])  # loads the kernels
        ours, peer = np.array([[cpu_seconds(job) for job in jobs] for _ in range(ROUNDS)]).T * 1e6 / len(tracks)
        print(f"| {name} | {len(tracks):,} | {spread(ours)} | {spread(peer)} | {spread(peer / ours)} |", flush=True)


if __name__ == "__main__":
    main()
