"""Installs the last release beside the checkout, for the tests that upgrade from it.

python -m tools.release
"""

import subprocess
import sys
from pathlib import Path

COMMIT = "82559df"  # it stores format version 1
ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / ".cache" / f"release-{COMMIT}"
PYTHON = FOLDER / "bin" / "python"


def is_in_history() -> bool:
    """A shallow clone, or a download, lacks it."""
    return subprocess.run(["git", "-C", ROOT, "cat-file", "-e", COMMIT], capture_output=True).returncode == 0


def install() -> Path:
    """Returns a Python that has the release, with its kernels compiled."""
    done, source = FOLDER / "installed", FOLDER / "source.tar"
    if not done.exists():
        for command in (
            [sys.executable, "-m", "venv", "--clear", FOLDER],
            ["git", "-C", ROOT, "archive", "--prefix=wayfield/", "--output", source, COMMIT],
            [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile", source],
            [PYTHON, "-P", "-c", "from streams.warm_up import warm_up; warm_up()"],
        ):
            subprocess.run(command, check=True)
        done.touch()
    return PYTHON


if __name__ == "__main__" and is_in_history():
    install()
