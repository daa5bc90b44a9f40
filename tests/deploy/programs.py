"""The outside programs that check and use the files in deploy/."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def program(name):
    path = shutil.which(name, path=f"{ROOT}/.cache/tools/bin:{os.environ['PATH']}:/usr/sbin")
    return path or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed; see .ci/run")


def run(name, *arguments):
    done = subprocess.run([program(name), *arguments], cwd=ROOT, capture_output=True, text=True, timeout=120)
    if done.returncode:
        raise RuntimeError(f"{name} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


@contextmanager
def running(name, *arguments):
    with subprocess.Popen([program(name), *arguments]) as process:
        try:
            yield process
        finally:
            process.kill()


def edited(path, folder, changes):
    """A copy of an example file, changed as its user would."""
    text = path.read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, str(new))
    (folder / path.name).write_text(text)
    return folder / path.name
