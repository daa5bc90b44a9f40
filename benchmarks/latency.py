"""A worker with live cameras: how late its events are, and what each camera costs it.

DeepStream frames are sent at their own pace. An event is due when the frame that ends its reorder window is due, and
a copy of the pipeline, given one frame at a time, says which frame that is.
"""

import json
import time
from collections import defaultdict
from functools import cache

import numpy as np
import psutil
from confluent_kafka import OFFSET_END, Consumer, TopicPartition

from benchmarks._broker import Broker, cpu_of, frames_topic, real_kafka, start_worker
from benchmarks._traffic import FRAME_RATE, LAYOUTS, Sent, deepstream_frames, whole_tracks
from streams.camera import Camera
from streams.events import Anomaly, Assignment, encode_event
from streams.formats import decode
from streams.records import BatchBuilder
from streams.service.topics import OUTPUT_PARTITIONS
from tools.installation import Installation, wait_for

CAMERAS = (20, 200)
LEARNED_TRACKS = 400
LEAD_FRAMES = 15 * FRAME_RATE  # sent at once, so that tracks are ending by the time that the clock starts
SECONDS = 30


def _identity(scene: int, event: dict) -> tuple:
    return scene, event["track_id"], event.get("kind"), event.get("start")


@cache
def deciding_frames(frames: int) -> dict[tuple, int]:
    scenes, found = len(LAYOUTS), {}
    cameras = [Camera(str(scene)) for scene in range(scenes)]
    inputs = (
        ("wayfield", whole_tracks(scenes, LEARNED_TRACKS)),
        ("deepstream-minimal", deepstream_frames(scenes, frames)),
    )
    for format_name, messages in inputs:
        for place, (_, value) in enumerate(messages):
            number, scene = divmod(place, scenes)
            builder = BatchBuilder(str(scene))
            builder.add(decode(value, format_name), format_name, 0, number, time.time())
            for event in cameras[scene].apply(builder.build()):
                if format_name != "wayfield" and isinstance(event, Assignment | Anomaly):
                    found[_identity(scene, json.loads(encode_event(event)))] = number
    return found


def send_live(broker: Broker, site: Installation, messages: list[Sent], rate: float) -> list[tuple[float, dict]]:
    """The events that come back, each with the seconds since the first message was due."""
    reader = Consumer({"bootstrap.servers": broker.address, "group.id": "none", "fetch.wait.max.ms": 100})
    topics = site.topics.assignments, site.topics.anomalies
    reader.assign(
        [TopicPartition(topic, number, OFFSET_END) for topic in topics for number in range(OUTPUT_PARTITIONS)]
    )
    reader.poll(1)
    started, sent, received = time.monotonic(), 0, []
    while (now := time.monotonic() - started) < len(messages) / rate + 0.5:
        for camera, value in messages[sent : (sent := int(now * rate) + 1)]:
            broker.producer.produce(frames_topic(site), value, camera)
        broker.producer.poll(0)
        received += [(time.monotonic() - started, record.value()) for record in reader.consume(1000, 0.005)]
    reader.close()
    return [(at, json.loads(value)) for at, value in received]


def measure(broker: Broker, cameras: int, seconds: int = SECONDS) -> None:
    count, rate = LEAD_FRAMES + seconds * FRAME_RATE, cameras * FRAME_RATE
    frames, deciding = deepstream_frames(cameras, count), deciding_frames(count)
    with broker.installation() as site:
        worker = start_worker(site).ready()
        for topic, messages in (
            (site.source("all"), whole_tracks(cameras, LEARNED_TRACKS)),
            (frames_topic(site), frames[: LEAD_FRAMES * cameras]),
        ):
            broker.send(topic, messages)
            wait_for(lambda topic=topic: broker.applied(site, topic), "the worker to catch up")
        counters = "merge_seconds_count", "checkpoint_seconds_count"
        counts = [worker.metric(f"wayfield_{name}") for name in counters]
        cpu = cpu_of(worker.process)
        received = send_live(broker, site, frames[LEAD_FRAMES * cameras :], rate)
        cpu = cpu_of(worker.process) - cpu
        wait_for(lambda: broker.applied(site, frames_topic(site)), "the worker to keep up", 3)
        counts = [worker.metric(f"wayfield_{name}") - before for name, before in zip(counters, counts, strict=True)]
        memory = psutil.Process(worker.process.pid).memory_info().rss

    delays = defaultdict(list)
    for at, event in received:
        camera = int(event["camera"].rpartition("-")[2])
        if (number := deciding.get(_identity(camera % len(LAYOUTS), event), 0)) >= LEAD_FRAMES:
            delays[event["type"]].append(1000 * (at - ((number - LEAD_FRAMES) * cameras + camera) / rate))
    cells = [f"{cpu / seconds:.2f}", f"{1e6 * cpu / seconds / rate:.0f}", f"{memory / 1e6:.0f}"]
    cells.append("{:.0f}, {:.0f}".format(*counts))
    for values in (delays["anomaly"], delays["assignment"]):
        shown = "{:.0f} / {:.0f} / {:.0f}".format(*np.percentile(values, [50, 99, 100])) if values else "none"
        cells.append(f"{shown} ({len(values):,})")
    print(f"| {cameras} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    late = "ms: median / p99 / most (count)"
    print(f"| Cameras | Cores | CPU, µs a frame | Memory, MB | Merges, checkpoints | Alerts, {late} | Assignments |")
    print("| --- " * 7 + "|")
    with real_kafka() as broker:
        for cameras in CAMERAS:
            measure(broker, cameras)


if __name__ == "__main__":
    main()
