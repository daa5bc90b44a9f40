"""Planted anomalies, sent frame by frame through the camera pipeline: are the alerts of the right kind, and early?

`python -m benchmarks.alerts [SEED ...]`
"""

import json
import math
import statistics
import sys
from collections import Counter, defaultdict
from typing import get_args

from streams.camera import Camera
from streams.events import Anomaly, Assignment
from streams.formats import decode
from streams.records import BatchBuilder
from streams.settings import AlertSettings, CameraSettings
from wayfield.simulator import Hub
from wayfield.simulator.hub import LayoutName
from wayfield.simulator.messages import frame_messages

SEEDS = (811, 812, 813)
SETUPS = {
    "default": {},
    "no budget": {"alert_settings": AlertSettings(alerts_per_hour=1_000_000)},
    "reorder window 1 s": {"settings": CameraSettings(reorder_window=1)},
}


def play(hub, cameras, witness):
    """Each camera's events, with the time of the frame or tick that let them out."""
    last = math.inf
    for offset, (time, name, body) in enumerate(frame_messages(hub, witness)):
        builder = BatchBuilder(name)
        builder.add(decode(json.dumps(body).encode()), "tracks", 0, offset, time)
        batch = builder.build()
        for setup, camera in cameras.items():
            for quiet in range(1, int(max(time - last, 0))):  # the worker's ticks, once a second
                if tick := camera.tick_for(quiet):
                    yield from ((setup, last + quiet, event) for event in camera.apply(tick))
            yield from ((setup, time, event) for event in camera.apply(batch))
        last = time
    for setup, camera in cameras.items():
        yield from ((setup, last, event) for event in camera.finish())


def measure(hub, counts, delays, confusions):
    truths, alerted = {}, set()
    cameras = {setup: Camera("camera", **options) for setup, options in SETUPS.items()}
    for setup, time, event in play(hub, cameras, lambda track: truths.update({track.track_id: track})):
        if not isinstance(event, Anomaly | Assignment):
            continue
        truth, row = truths[event.track_id], (setup, hub.layouts[0])
        if isinstance(event, Assignment):
            counts[row]["planted"] += bool(truth.anomaly)
            counts[row]["flagged"] += bool(truth.anomaly and event.anomaly)
            counts[row]["flagged right"] += bool(truth.anomaly) and event.anomaly == truth.anomaly
            continue
        counts[row]["alerts"] += 1
        counts[row]["false"] += not truth.anomaly
        if truth.anomaly == event.kind == "wrong_way" and not event.updates:
            delays[row].append((time - truth.onset) / (truth.end - truth.onset))
        if truth.anomaly and (setup, event.track_id) not in alerted:
            alerted.add((setup, event.track_id))
            counts[row]["alerted"] += 1
            counts[row]["alerted right"] += event.kind == truth.anomaly
            if event.kind != truth.anomaly and setup == "no budget":
                confusions[f"{truth.anomaly} as {event.kind}"] += 1
    for setup in SETUPS:
        counts[setup, hub.layouts[0]]["hours"] += hub.hours


def main() -> None:
    counts, delays, confusions = defaultdict(Counter), defaultdict(list), Counter()
    for layout in get_args(LayoutName):
        for seed in [int(seed) for seed in sys.argv[1:]] or SEEDS:
            measure(Hub(cameras=1, layouts=(layout,), seed=seed, hours=3), counts, delays, confusions)
    print(
        "| Settings | Layout | Planted | Flagged | Right kind in tracks.csv | Alerted | Right kind in first alert "
        "| Wrong way over at alert (median) | Alerts an hour | Of them, on ordinary tracks |\n" + "| --- " * 10 + "|"
    )
    for setup in SETUPS:
        rows = [(setup, layout) for layout in get_args(LayoutName)]
        counts[setup, "all"] = sum((counts[row] for row in rows), Counter())
        delays[setup, "all"] = [delay for row in rows for delay in delays[row]]
        for row in [*rows, (setup, "all")]:
            n, over = counts[row], statistics.median(delays[row] or [math.nan])
            print(
                f"| {setup} | {row[1]} | {n['planted']} | {n['flagged']} "
                f"| {n['flagged right'] / max(n['flagged'], 1):.0%} | {n['alerted']} "
                f"| {n['alerted right'] / max(n['alerted'], 1):.0%} | {over:.0%} of {len(delays[row])} "
                f"| {n['alerts'] / n['hours']:.1f} | {n['false'] / n['hours']:.1f} |"
            )
    print("\nWrong first alerts with no budget:", ", ".join(f"{n} {name}" for name, n in confusions.most_common()))


if __name__ == "__main__":
    main()
