"""What the occasional jobs cost: writing an alert in each format, and saving, exporting and importing a camera."""

import timeit
from collections.abc import Callable
from functools import partial

from benchmarks._broker import real_kafka, start_worker
from benchmarks._timing import spread
from benchmarks._traffic import whole_tracks
from streams.camera import Camera
from streams.control.client import ControlClient
from streams.control.commands import Import
from streams.events import Anomaly
from streams.formats import decode
from streams.kafka.settings import KafkaSettings
from streams.output.siem import ENCODERS
from streams.records import BatchBuilder
from tools.installation import wait_for

TRACKS = 3000
ROUNDS = 9


def report(name: str, job: Callable[[], object], calls: int = 1) -> None:
    times = timeit.repeat(job, number=calls, repeat=ROUNDS)
    print(f"| {name} | {spread([1000 * seconds / calls for seconds in times], 3 if calls > 1 else 0)} |", flush=True)


def main() -> None:
    tracks, builder, camera = whole_tracks(1, TRACKS), BatchBuilder("camera-0"), Camera("camera-0")
    for offset, (_, value) in enumerate(tracks):
        builder.add(decode(value), "topic", 0, offset, 0.0)
    alert = next(event for event in camera.apply(builder.build()) if isinstance(event, Anomaly))
    state, model = camera.to_bytes(), camera.export()
    print("| Job | Wall, ms |\n| --- | --- |")
    for name, encode in ENCODERS.items():
        report(f"An alert as `{name}`", partial(encode, alert), 200)
    report(f"A snapshot of a camera, {len(state) / 1000:.0f} KB", camera.to_bytes, 20)
    report("A camera from its snapshot", partial(Camera.from_bytes, state), 20)
    with real_kafka() as broker, broker.installation() as site:
        start_worker(site).ready()
        broker.send(site.source("all"), tracks)
        wait_for(lambda: broker.applied(site, site.source("all")), "the tracks")
        client = ControlClient(KafkaSettings(broker.address), site.topics, timeout=20)
        report("An export, from request to reply through Kafka", partial(client.look_up, camera.name, model=True))
        report("An import, likewise", partial(client.order, camera.name, Import(model)))
        client.close()


if __name__ == "__main__":
    main()
