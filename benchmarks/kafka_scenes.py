"""Recorded scenes through real Kafka: the same assignments as `wayfield run`, across a kill -9, and what they cost.

WAYFIELD_SCENES names a folder that holds forum/tracks.csv.gz and grand-central/tracks.csv.gz.
"""

import csv
import gzip
import heapq
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from tools.installation import WAYFIELD, Installation, Worker, wait_for
from tools.kafka import Kafka, missing_tools

SCENES = ("forum", "grand-central")
Row = tuple[float, str, float, float]
Body = dict[str, Any]


def read_scene(path: Path) -> list[Row]:
    with gzip.open(path, "rt") as file:
        rows = [(float(row["t"]), row["track_id"], float(row["x"]), float(row["y"])) for row in csv.DictReader(file)]
    return sorted(rows, key=lambda row: row[0])


def as_frames(rows: list[Row]) -> list[Body]:
    frames = defaultdict(list)
    for t, track_id, x, y in rows:
        frames[t].append({"track_id": track_id, "x": x, "y": y})
    frames[rows[-1][0] + 500] = []  # or a track that was seldom seen would stay open for minutes
    return [{"t": t, "objects": objects} for t, objects in frames.items()]


def as_whole_tracks(rows: list[Row]) -> list[Body]:
    tracks: dict[str, Body] = {}
    for t, track_id, x, y in rows:
        track = tracks.setdefault(track_id, {"track_id": track_id, "t": [], "x": [], "y": []})
        for axis, value in zip("txy", (t, x, y), strict=True):
            track[axis].append(value)
    return sorted(tracks.values(), key=lambda track: track["t"][-1])


def run_on_file(scenes: dict[str, list[Row]], folder: Path) -> list[Body]:
    with (folder / "scenes.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["t", "track_id", "x", "y", "camera"])
        named = [[(*row, camera) for row in rows] for camera, rows in scenes.items()]
        writer.writerows(heapq.merge(*named, key=lambda row: row[0]))
    subprocess.run([*WAYFIELD, "run", folder / "scenes.csv", "--out", folder], check=True, capture_output=True)
    return [json.loads(line) for line in (folder / "assignments.jsonl").read_text().splitlines()]


def timeless(assignment: Body) -> Body:
    """The scenes' clocks start at zero, and on Kafka such times are tied to the time of the first record."""
    return {name: value for name, value in assignment.items() if name not in ("time", "start", "end")}


def settle(worker: Worker, camera: str, messages: int) -> None:
    wait_for(lambda: worker.metric("wayfield_messages_total", camera=camera) == messages, camera, 300)


def check_frames(site: Installation, scenes: dict[str, list[Row]]) -> bool:
    expected = run_on_file(scenes, site.folder)
    frames = {camera: as_frames(rows) for camera, rows in scenes.items()}
    # All frames are in Kafka before any is read: a pause in sending would be a silence, which the file lacks.
    worker = site.start(checkpoint_seconds=0.5).ready()
    worker.process.send_signal(signal.SIGSTOP)
    for camera, bodies in frames.items():
        site.send(camera, bodies)
    worker.process.send_signal(signal.SIGCONT)
    wait_for(lambda: worker.metric("wayfield_checkpoint_bytes_total"), "a checkpoint")
    worker.stop(signal.SIGKILL)
    killed_at = time.monotonic()
    before = len(site.events(site.topics.assignments))
    worker = site.start().ready()
    print(f"kill -9 after {before:,} of {len(expected):,} tracks; ready again in {time.monotonic() - killed_at:.1f} s")

    site.assignments(len(expected), seconds=300)
    same = True
    for camera in scenes:
        wanted = [timeless(one) for one in expected if one["camera"] == camera]
        got = [timeless(one) for one in site.assignments(0, camera)]
        equal = sum(one == other for one, other in zip(wanted, got, strict=False))
        print(f"{camera} as {len(frames[camera]):,} frames: {equal:,} of {len(wanted):,} assignments equal the file's")
        same &= wanted == got
    return same


def check_whole_tracks(site: Installation, scenes: dict[str, list[Row]]) -> bool:
    worker, complete = site.workers[-1], True
    for scene, rows in scenes.items():
        camera, tracks = f"{scene}-whole", as_whole_tracks(rows)
        cpu = worker.metric("process_cpu_seconds_total")
        site.send(camera, tracks)
        settle(worker, camera, len(tracks))
        cost = (worker.metric("process_cpu_seconds_total") - cpu) / len(tracks)
        ended = int(worker.metric("wayfield_tracks_total", camera=camera))
        assigned = {assignment["track_id"] for assignment in site.assignments(ended, camera)}
        print(
            f"{scene} as whole tracks: {len(assigned):,} of {len(tracks):,} assigned, {cost * 1e6:.0f} µs of CPU each"
        )
        complete &= assigned == {track["track_id"] for track in tracks}
    return complete


def main() -> None:
    data = os.environ.get("WAYFIELD_SCENES")
    if reason := missing_tools() if data else "WAYFIELD_SCENES is not set":
        print(f"Skipped the scenes through Kafka: {reason}")
        return
    scenes = {scene: read_scene(Path(str(data), scene, "tracks.csv.gz")) for scene in SCENES}
    with tempfile.TemporaryDirectory() as scratch:
        kafka = Kafka(Path(scratch, "kafka"))
        kafka.start()
        try:
            with Installation(kafka.address, Path(scratch)) as site:
                passed = [check_frames(site, scenes), check_whole_tracks(site, scenes)]
        finally:
            kafka.stop()
    sys.exit(0 if all(passed) else "The worker's assignments are not what they should be")


if __name__ == "__main__":
    main()
