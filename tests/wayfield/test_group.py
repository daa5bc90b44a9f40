import csv
import re
from collections import Counter

import numpy as np
import pytest
from click.testing import CliRunner

import wayfield
from clustering.grouping import settings
from wayfield.cli import main

EAST, CORNER = [(0, 0), (600, 0)], [(0, 100), (300, 100), (300, 400)]


def write_log(path, walks):
    """Each walk is a camera, a track id and the corners of its way. They start 30 seconds apart."""
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["camera", "track_id", "t", "x", "y"])
        for number, (camera, track_id, corners) in enumerate(walks):
            along = np.linspace(0, len(corners) - 1, 21)
            x, y = (np.interp(along, range(len(corners)), column) + number for column in np.transpose(corners))
            writer.writerows((camera, track_id, 30 * number + step / 2, x[step], y[step]) for step in range(21))
    return path


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "log.csv", [("hall", n, EAST if n < 6 else CORNER) for n in range(10)])


def group(log, options):
    return CliRunner().invoke(main, ["group", str(log), "--out", str(log.parent / "out"), *options.split()])


def rows(log):
    with (log.parent / "out/groups.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def page(log):
    return (log.parent / "out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("method", ["greedy", "ncut"])
@pytest.mark.parametrize("similarity", ["euclidean", "dtw"])
def test_every_piece_gets_a_row(log, method, similarity):
    result = group(log, f"--groups 3 --method {method} --similarity {similarity}")
    assert result.exit_code == 0, result.output
    assert list(rows(log)[0]) == ["track_id", "piece", "group", "camera", "start", "end"]
    assert [(row["track_id"], row["piece"], row["group"]) for row in rows(log)] == [
        *[(str(n), "0", "0") for n in range(6)],
        *[(str(n), str(piece), str(1 + piece)) for n in range(6, 10) for piece in (0, 1)],
    ]
    assert [(float(row["start"]), float(row["end"])) for row in rows(log)[-2:]] == [(270, 275), (275, 280)]


def test_whole_tracks_are_not_cut_and_python_agrees(log):
    assert group(log, "--groups 2 --whole").exit_code == 0
    labels = wayfield.group_file(log, 2, whole=True).cameras["hall"].labels.tolist()
    assert [int(row["group"]) for row in rows(log)] == labels == [0] * 6 + [1] * 4


def test_the_report_draws_each_group_and_needs_no_network(log):
    group(log, "--groups 3")
    for number in range(3):
        assert f"Mean of group {number}" in page(log)
        assert f"Component 1 of group {number}" in page(log)
    assert not re.search(r'(src|href)="(?!#|data:)|\bnan\b', page(log))


def test_tracks_that_never_move_are_grouped_and_drawn(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("track_id,t,x,y\na,0,5,5\nb,1,5,5\nb,2,5,5\n")
    assert group(log, "--groups 2").exit_code == 0
    assert sorted(row["track_id"] for row in rows(log)) == ["a", "b"]
    assert "Nothing varies" in page(log)
    assert not re.search(r"\bnan\b", page(log))


def test_a_reused_id_goes_on_counting_its_pieces(tmp_path):
    log = write_log(tmp_path / "log.csv", [("hall", "7", CORNER), ("hall", "8", EAST), ("hall", "7", EAST)])
    group(log, "--groups 2")
    assert [row["piece"] for row in rows(log) if row["track_id"] == "7"] == ["0", "1", "2"]


def test_cameras_are_grouped_apart_and_a_quiet_one_stops_no_other(tmp_path):
    walks = [(camera, n, EAST) for camera, count in (("a", 4), ("b", 3), ("quiet", 1)) for n in range(count)]
    log = write_log(tmp_path / "log.csv", walks)
    result = group(log, "--groups 3")
    assert result.exit_code == 0
    assert Counter(row["camera"] for row in rows(log)) == {"a": 4, "b": 3, "quiet": 1}
    for camera, groups in {"a": {"0", "1", "2"}, "b": {"0", "1", "2"}, "quiet": {""}}.items():
        assert {row["group"] for row in rows(log) if row["camera"] == camera} == groups
    assert all("quiet" in text and "3 groups out of 1 piece" in text for text in (result.stderr, page(log)))


def test_names_stay_text(tmp_path):
    log = write_log(tmp_path / "log.csv", [("<b>hall", "=1+1", EAST), ("<b>hall", 'a,"b"', EAST)])
    assert group(log, "--groups 1").exit_code == 0
    assert [row["track_id"] for row in rows(log)] == ["'=1+1", 'a,"b"']
    assert "<b>hall" not in page(log)
    assert "&lt;b&gt;hall" in page(log)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--groups 15", "15 groups out of 14 pieces"),
        ("--groups 11 --whole --method ncut", "11 groups out of 10 tracks"),
        ("--groups 0", "--groups"),
        ("--groups 2 --method ward", "greedy"),
        ("--groups 301 --method ncut", "at most 300 groups"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(log, options, cause):
    result = group(log, options)
    assert result.exit_code != 0
    assert cause in result.stderr.splitlines()[-1]
    assert not (log.parent / "out/groups.csv").exists()


@pytest.mark.parametrize("limit", [5, 12], ids=["by tracks", "by pieces"])
def test_past_its_limit_greedy_is_refused_and_the_default_turns_to_cuts(log, limit, monkeypatch):
    monkeypatch.setattr(settings, "MAX_GREEDY_PIECES", limit)
    assert "Use the method ncut" in group(log, "--groups 3 --method greedy").stderr
    assert group(log, "--groups 3").exit_code == 0
    assert "normalised cuts" in page(log)


@pytest.mark.parametrize("text", ["", "track_id,t,x,y\n", "a,b\n1,2\n"])
def test_a_file_without_tracks_gets_an_error(tmp_path, text):
    log = tmp_path / "log.csv"
    log.write_text(text)
    result = group(log, "--groups 1")
    assert result.exit_code != 0
    assert result.stderr.splitlines()[-1].startswith("Error: ")


def test_the_input_is_never_overwritten(tmp_path):
    (tmp_path / "out").mkdir()
    log = write_log(tmp_path / "out/groups.csv", [("hall", 1, EAST)])
    before = log.read_bytes()
    result = CliRunner().invoke(main, ["group", str(log), "--groups", "1", "--out", str(log.parent)])
    assert "another folder" in result.stderr
    assert log.read_bytes() == before
