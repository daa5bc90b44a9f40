from pathlib import Path

import click


@click.command("demo")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="wayfield-demo",
    show_default=True,
    help="Folder for the recording, the report and the logs.",
)
@click.option(
    "--seconds",
    type=click.FloatRange(1, 3600),
    default=25,
    show_default=True,
    help="How long the simulated hour takes to play.",
)
def command(out: Path, seconds: float) -> None:
    """Watch a worker learn a simulated hub, with no Kafka to set up."""
    from wayfield.demo.show import show

    show(out, seconds)
