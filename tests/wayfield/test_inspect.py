import json
import tomllib

import pytest
from click.testing import CliRunner

from wayfield.cli import main


def wayfield(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_a_simulated_file_in_a_trackers_format(tmp_path):
    written = wayfield("simulate", "--hours", 0.02, "--format", "dlstreamer", "--out", path := tmp_path / "hub.jsonl")
    assert written.exit_code == 0
    told = wayfield("inspect", path).stdout
    assert all(fact in told for fact in ("dlstreamer", "Cameras: 3", "junction-2", "1280x720", "Faults: none"))


def test_faults_and_settings_of_a_file(tmp_path):
    objects = [{"track_id": 1, "x": 5, "y": 6}, {"track_id": -1, "x": 5, "y": 6}]
    frames = [{"t": f"2025-03-04 09:00:0{n}", "camera": "\x1b[2Jgate", "objects": objects} for n in range(5)]
    (path := tmp_path / "gate.jsonl").write_text("\n".join([*map(json.dumps, frames), "online"]))
    facts, settings = wayfield("inspect", path, "--camera-name", 'a "b"').stdout.split("# Settings")
    assert all(fact in facts for fact in ("Line 6", "5 sightings left out as untracked", "no zone", r"\x1b[2Jgate"))
    assert "# time_zone" in settings and tomllib.loads("#" + settings) == {"camera_name": 'a "b"'}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("inspect absent.csv", "no file absent.csv"),
        ("simulate --format frigate --out hub.csv", ".jsonl"),
        ("simulate --format onvif --out hub.jsonl", "--cameras 1"),
        ("simulate --format deepstream-protobuf --out hub.jsonl", "Kafka"),
    ],
)
def test_mistakes_get_one_line(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = wayfield(*arguments.split())
    (line,) = result.stderr.splitlines()
    assert result.exit_code and cause in line
