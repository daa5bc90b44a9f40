"""`wayfield run` as a whole process, beside a pandas and River script. Also how soon commands start."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks._scenes import public_scene_files
from benchmarks._timing import spread

ROUNDS = 9
WAYFIELD = [sys.executable, "-m", "wayfield"]


def timed(*command: str | Path) -> tuple[float, float]:
    """CPU and wall seconds."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=environment)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, time.perf_counter() - start


def simulated(folder: Path, hours: float) -> Path:
    path = folder / f"{hours}.csv"
    timed(*WAYFIELD, "simulate", "--cameras", "1", "--seed", "59", "--hours", str(hours), "--out", path)
    return path


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        files = public_scene_files("grand-central") | {"simulated, 10 hours": simulated(out, 10)}
        small = simulated(out, 0.2)
        print("| File | Time | Wayfield, s | pandas and River, s | Peer ÷ wayfield |\n" + "| --- " * 5 + "|")
        for name, path in files.items():
            jobs = (
                [*WAYFIELD, "run", path, "--out", out],
                [sys.executable, "-m", "benchmarks._river_script", path, out / "r"],
            )
            times = np.array([[timed(*job) for job in jobs] for _ in range(ROUNDS + 1)])[1:]  # the first may compile
            for clock, (ours, peer) in zip(("CPU", "wall"), times.T, strict=True):
                print(
                    f"| {name} | {clock} | {spread(ours, 2)} | {spread(peer, 2)} | {spread(peer / ours, 2)} |",
                    flush=True,
                )
        print("\n| Command | Wall seconds |\n| --- | --- |")
        for name, arguments in {
            "`--help`": ["--help"],
            "`run` on 12 minutes of one camera": ["run", small, "--out", out],
        }.items():
            print(f"| {name} | {spread([timed(*WAYFIELD, *arguments)[1] for _ in range(ROUNDS)], 2)} |")


if __name__ == "__main__":
    main()
