"""`wayfield group` as a user runs it: how right its groups are, and what large sets cost.

python -m benchmarks.grouping [quality] [turned] [size]
"""

import cmath
import itertools
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import wayfield
from benchmarks._scenes import Columns, public_scene_files
from wayfield.simulator import Hub, simulate

SEEDS = range(3)
LAYOUTS = ("concourse", "junction", "gates", "platform", "road", "corridor")
WAYS = [{"method": m, "similarity": s} for m, s in itertools.product(("greedy", "ncut"), ("euclidean", "dtw"))]
MOVES = {
    "turned 37°, ×0.01": cmath.rect(0.01, math.radians(37)),
    "turned 200°, ×100": cmath.rect(100, math.radians(200)),
}
CROSSING_SECONDS, ARRIVAL_SECONDS = 12.0, 4.0

Scene = tuple[str, list[Columns], list[str | None]]  # its name, its tracks, and each one's route if it is known


def public_scenes(seed: int) -> Iterator[Scene]:
    """A scene that has no clock is shuffled and given one."""
    rng = np.random.default_rng(seed)
    for name, path in public_scene_files("cross", "vmt", "traffic", "labomni", "forum").items():
        log = pd.read_csv(path)
        routes = pd.read_csv(path.with_name("labels.csv"), dtype={"route": str}).set_index("track_id").route.dropna()
        if "t" not in log:
            sizes = log.groupby("track_id").size()
            arrival = pd.Series(np.arange(len(sizes)) * ARRIVAL_SECONDS, rng.permutation(sizes.index))
            log["t"] = log["sample"] * CROSSING_SECONDS / sizes.median() + log.track_id.map(arrival)
        tracks = {key: tuple(rows[["t", "x", "y"]].to_numpy(float).T) for key, rows in log.groupby("track_id")}
        yield name, list(tracks.values()), [routes.get(key) for key in tracks]


def simulated_scenes(seed: int) -> Iterator[Scene]:
    for layout in LAYOUTS:
        hub = Hub(cameras=1, layouts=(layout,), seed=100 + seed, hours=math.inf, broken_share=0)
        tracks = list(itertools.islice(simulate(hub), 1000))
        yield layout, [(track.t, track.x, track.y) for track in tracks], [track.route for track in tracks]


def write_log(path: Path, tracks: Iterable[Columns], move: complex = 1) -> None:
    with path.open("w") as file:
        file.write("track_id,t,x,y\n")
        for number, (t, x, y) in enumerate(tracks):
            places = ((x + 1j * y) * move).tolist()
            file.writelines(f"{number},{at:.3f},{p.real:.8g},{p.imag:.8g}\n" for at, p in zip(t, places, strict=True))


def agreement(log: Path, routes: list[str | None], way: dict[str, str]) -> float:
    """The adjusted Rand index over the labelled tracks. An id that was split counts by its first part."""
    wayfield.group_file(log, len(set(routes) - {None}), whole=True, out=log.parent, **way)
    found = pd.read_csv(log.with_name("groups.csv")).groupby("track_id").group.first()
    known = [number for number, route in enumerate(routes) if route]
    return adjusted_rand_score([routes[number] for number in known], [found.get(n, -1 - n) for n in known])


def show(rows: list[tuple[str, str, float]]) -> None:
    if rows:
        table = pd.DataFrame(rows, columns=["way", "scene", "ari"]).pivot_table("ari", "way", "scene", sort=False)
        print(table.assign(mean=table.mean(axis=1)).round(3).to_string(), flush=True)


def quality(log: Path) -> None:
    for scenes in (public_scenes, simulated_scenes):
        rows = []
        for name, tracks, routes in itertools.chain(*map(scenes, SEEDS)):
            write_log(log, tracks)
            rows += [(", ".join(way.values()), name, agreement(log, routes, way)) for way in WAYS]
        show(rows)


def turned(log: Path) -> None:
    rows = []
    for (name, tracks, routes), move in itertools.product(itertools.chain(*map(public_scenes, SEEDS)), MOVES):
        write_log(log, tracks, MOVES[move])
        rows.append((f"default, {move}", name, agreement(log, routes, {})))
    show(rows)


def size(log: Path) -> None:
    """The whole command, from reading the file to writing the report, with its kernels compiled beforehand."""
    for method, count in (("greedy", 5000), ("ncut", 50_000)):
        hub = Hub(cameras=1, layouts=("concourse",), seed=0, hours=math.inf, frame_rate=2)
        write_log(log, ((track.t, track.x, track.y) for track in itertools.islice(simulate(hub), count)))
        for similarity in ("euclidean", "dtw"):
            options = f"--groups 20 --whole --method {method} --similarity {similarity}".split()
            command = [sys.executable, "-m", "wayfield", "group", log, "--out", log.parent, *options]
            if similarity == "euclidean":
                subprocess.run(command, check=True, capture_output=True)
            start = time.perf_counter()
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                raise SystemExit(f"wayfield group failed with {options}")
            print(
                f"{method}, {similarity}, {count:,} pieces: {time.perf_counter() - start:.1f} s, "
                f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    parts = {"size": size, "quality": quality, "turned": turned}
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or parts:
            parts[part](Path(scratch, "log.csv"))
