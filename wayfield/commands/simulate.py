import dataclasses
import math
import time
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from clustering.settings import require_between, setting
from streams.service.settings import KafkaSettings, ServiceSettings
from wayfield.options import settings_options
from wayfield.simulator import Hub

if TYPE_CHECKING:
    from wayfield.simulator import SimulatedTrack
    from wayfield.simulator.messages import Witness


@dataclass(frozen=True)
class Sending:
    source_prefix: str = setting(ServiceSettings.source_prefix, "A camera's topic is this, followed by its name.")
    send: Literal["frames", "tracks"] = setting("frames", "What one message to Kafka holds.")
    encoding: Literal["json", "msgpack"] = setting("json", "How messages to Kafka are encoded.")
    speed_up: float = setting(0.0, "Pace messages to Kafka at this many times real time. 0 is flat out.")
    head_start: float = setting(0.0, "When paced, send this many hours of the past flat out first, to warm cameras up.")

    def __post_init__(self) -> None:
        ServiceSettings(source_prefix=self.source_prefix)
        require_between("speed_up", self.speed_up, 0)
        require_between("head_start", self.head_start, 0, 10_000)


@click.command("simulate")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write this CSV file, not to Kafka.")
@click.option(
    "--truth",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write each track's true route or anomaly here. With --out NAME.csv, the default is NAME.truth.csv.",
)
@click.option("--pictures", type=click.Path(file_okay=False, path_type=Path), help="Draw CAMERA.png in this folder.")
@settings_options(hub=Hub, sending=Sending, kafka=KafkaSettings)
def command(
    out: Path | None, truth: Path | None, pictures: Path | None, hub: Hub, sending: Sending, kafka: KafkaSettings
) -> None:
    """Make up a hub's tracks, with known routes and planted anomalies.

    They go to Kafka, or with --out to a file.
    """
    from wayfield.simulator import files, messages

    if out:
        if math.isinf(hub.hours):
            raise click.UsageError("hours is inf, but a file must end")
        if out.suffix.lower() != ".csv":
            raise click.UsageError(f"--out is {out}, but must name a .csv file")
        truth = truth or out.with_suffix(".truth.csv")
        if truth.resolve() == out.resolve():
            raise click.UsageError("--truth and --out name the same file")
    for path in filter(None, (out, truth)):
        path.parent.mkdir(parents=True, exist_ok=True)
    if pictures:
        files.write_pictures(pictures, hub)

    counts: Counter[str] = Counter()
    with files.truth_writer(truth) if truth else nullcontext() as write_truth:

        def witness(track: "SimulatedTrack") -> None:
            counts.update(tracks=1, anomalies=track.anomaly is not None)
            if write_truth:
                write_truth(track)

        if out:
            files.write_sightings(out, messages.frame_messages(hub, witness))
        else:
            _to_kafka(hub, sending, kafka, witness)
    where = f"Wrote to {out}" if out else f"Sent to {sending.source_prefix}* at {kafka.broker}"
    click.echo(f"{where}: {counts['tracks']:,} tracks, {counts['anomalies']:,} of them planted anomalies.")


def _to_kafka(hub: Hub, sending: Sending, kafka: KafkaSettings, witness: "Witness") -> None:
    from streams.service.errors import ServiceError
    from wayfield.simulator.camera import cameras_of
    from wayfield.simulator.kafka import create_topics, paced, send
    from wayfield.simulator.messages import frame_messages, track_messages

    try:
        create_topics(kafka.client_config(), [sending.source_prefix + camera.name for camera in cameras_of(hub)])
        past = sending.head_start * 3600
        # A sped-up run starts far enough back that its cameras' clocks do not overtake the real one.
        gain = hub.hours * 3600 if sending.speed_up > 1 and math.isfinite(hub.hours) else 0
        start = round(time.time() - max(past, gain)) if hub.start_time is None else hub.start_time
        if sending.speed_up:
            hub = dataclasses.replace(hub, start_time=start)
        messages = (frame_messages if sending.send == "frames" else track_messages)(hub, witness)
        if sending.speed_up:
            messages = paced(messages, start + past, sending.speed_up)
        send(kafka.client_config(), sending.source_prefix, messages, sending.encoding)
    except ServiceError as error:
        raise click.ClickException(str(error)) from None
