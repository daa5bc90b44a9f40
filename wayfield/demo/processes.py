"""Runs other `wayfield` commands beside the demo."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click


class Child:
    def __init__(self, process: subprocess.Popen, name: str, log: Path) -> None:
        self.process, self.name, self.log = process, name, log

    def check(self) -> None:
        if self.process.poll():
            last_lines = self.log.read_text(errors="replace").strip().splitlines()[-1:]
            cause = "".join(last_lines).removeprefix("Error: ")
            raise click.ClickException(f"wayfield {self.name} stopped. {cause} (see {self.log})")

    def wait(self) -> None:
        self.process.wait()
        self.check()


@contextmanager
def running(log_folder: Path, name: str, *arguments: object) -> Iterator[Child]:
    # Settings meant for a real installation must not reach the demo.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("WAYFIELD_")}
    command = [sys.executable, "-P", "-m", "wayfield", name, *map(str, arguments)]
    log = log_folder / f"{name}.log"
    with log.open("wb") as output:
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=subprocess.STDOUT)
    try:
        yield Child(process, name, log)
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
