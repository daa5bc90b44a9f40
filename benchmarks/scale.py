"""Whether a track's cost stays flat as the load grows, what a second worker adds, and what a camera keeps."""

import psutil

from benchmarks._broker import Broker, cpu_of, real_kafka, start_worker
from benchmarks._traffic import whole_tracks
from tools.installation import wait_for

# Name, cameras, tracks for each, points a second, workers.
LOADS = [
    ("Base", 100, 300, 5, 1),
    ("10× the cameras", 1000, 300, 5, 1),
    ("10× the tracks", 100, 3000, 5, 1),
    ("10× the points", 100, 300, 50, 1),
    ("10× the tracks, two workers", 100, 3000, 5, 2),
]


def measure(broker: Broker, name: str, cameras: int, each: int, frame_rate: float, count: int) -> None:
    tracks = whole_tracks(cameras, each, frame_rate)
    points = sum(value.partition(b"]")[0].count(b",") - 1 for _, value in tracks[::7]) / len(tracks[::7])
    with broker.installation() as site:
        source, workers = site.source("all"), [start_worker(site, str(number)) for number in range(count)]
        share = site.topics.settings.partitions / count
        wait_for(lambda: all(w.get("/readyz") and w.metric("wayfield_partitions") == share for w in workers), "workers")
        before = sum(cpu_of(worker.process) for worker in workers)
        wall = broker.seconds_for(tracks, source, site.topics.assignments, lambda: broker.applied(site, source))
        cpu = sum(cpu_of(worker.process) for worker in workers) - before
        memory = sum(psutil.Process(worker.process.pid).memory_info().rss for worker in workers)
    cells = f"{points:.0f}", f"{1e6 * cpu / len(tracks):.0f}", f"{1e9 * cpu / len(tracks) / points:.0f}"
    cells += f"{1e6 * wall / len(tracks):.0f}", f"{memory / 1e6:.0f}"
    print(f"| {name} | {cameras:,} × {each:,} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    costs = "CPU, µs a track | CPU, ns a point | Wall, µs a track | Memory, MB"
    print(f"| Load | Cameras × tracks | Points a track | {costs} |\n" + "| --- " * 7 + "|")
    with real_kafka() as broker:
        for load in LOADS:
            measure(broker, *load)


if __name__ == "__main__":
    main()
