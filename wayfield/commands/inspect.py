from dataclasses import dataclass
from pathlib import Path

import click

from clustering.settings import setting
from streams.kafka.errors import ServiceError
from streams.kafka.settings import KafkaSettings
from streams.settings import CameraSettings, ServiceSettings
from wayfield.files.settings import FileSettings
from wayfield.options import settings_options


@dataclass(frozen=True)
class Naming:
    source_prefix: str = setting(
        ServiceSettings.source_prefix, "Topics whose names start with this are read. The rest names the camera."
    )


@click.command("inspect")
@click.argument("source", metavar="TOPIC_OR_FILE")
@click.option(
    "--messages",
    type=click.IntRange(1, 1_000_000),
    default=10_000,
    show_default=True,
    help="About how many of a topic's newest messages to read.",
)
@settings_options(kafka=KafkaSettings, naming=Naming, files=FileSettings, camera=CameraSettings)
def command(
    source: str, messages: int, kafka: KafkaSettings, naming: Naming, files: FileSettings, camera: CameraSettings
) -> None:
    """Say what a topic or a file holds, and print the settings to use.

    It commits no offsets, and writes nothing.
    """
    from wayfield.compiling import announce_compiling
    from wayfield.files.recording import UnreadableFile
    from wayfield.inspection import summary

    announce_compiling()
    path = Path(source)
    try:
        if path.is_file():
            click.echo(summary.of_file(path, files, camera))
        elif path.name != source or path.suffix in (".csv", ".tsv", ".txt", ".gz", ".parquet", ".jsonl"):
            raise click.ClickException(f"There is no file {source}.")
        else:
            click.echo(summary.of_topic(source, messages, naming.source_prefix, kafka, camera))
    except (ServiceError, UnreadableFile) as error:
        raise click.ClickException(str(error)) from None
