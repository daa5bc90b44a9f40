import csv
import gzip
import json

import pytest
from click.testing import CliRunner
from PIL import Image

from tests.streams.feed import EPOCH, Fed, frame
from wayfield.commands.run import command

HEADER = "track_id,t,x,y\n"
GROUPED = [(f"{n:03}", n * 2 + step / 2, step * 40, 100 + n % 2 * 400 + n % 5) for n in range(60) for step in range(20)]
IN_ORDER = sorted(GROUPED, key=lambda row: row[1])


def lines(rows):
    return "".join(f"{name},{EPOCH + t},{x},{y}\n" for name, t, x, y in rows)


def run(folder, content, name="gate.csv", options=()):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    arguments = [str(folder / name), "--out", str(folder / "out"), *options]
    return CliRunner().invoke(command, arguments, catch_exceptions=False)


def tracks(folder):
    with open(folder / "out/tracks.csv", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (HEADER + lines(IN_ORDER), "gate.csv"),
        (gzip.compress((HEADER + lines(GROUPED)).encode()), "gate.csv.gz"),
        ("\ufeff" + (HEADER.upper() + lines(IN_ORDER)).replace("\n", "\r\n"), "gate.[1].csv"),
    ],
    ids=["in order", "grouped and gzipped", "from a spreadsheet"],
)
def test_a_file_gives_what_frames_give(tmp_path, content, name):
    assert run(tmp_path, content, name).exit_code == 0
    written = [json.loads(line) for line in (tmp_path / "out/assignments.jsonl").read_text().splitlines()]
    sent = Fed([frame(t, (track_id, x, y)) for track_id, t, x, y in IN_ORDER]).assignments
    assert [(row["id"], row["route"], row["score"]) for row in written] == [(a.id, a.route, a.score) for a in sent]
    rows = tracks(tmp_path)
    assert [row["track_id"] for row in rows] == [f"{n:03}" for n in range(60)]
    assert len({(int(row["track_id"]) % 2, row["final_route"]) for row in rows if row["final_route"]}) == 2
    assert "<svg" in (tmp_path / "out/report.html").read_text()


def test_a_log_whose_clock_steps_back_is_not_sorted(tmp_path):
    result = run(tmp_path, HEADER + lines(IN_ORDER) + lines((name, t, x, y + 9) for name, t, x, y in IN_ORDER))
    assert "clock stepped" in result.output
    assert [row["sightings"] for row in tracks(tmp_path)] == ["20"] * 120


def test_bad_rows_are_named_by_line_and_the_rest_is_used(tmp_path):
    result = run(tmp_path, HEADER + "a,1,1,1\na,soon,1,1\na,2,nan,1\na,3\na,4,,1\na,5,2,2\n")
    assert "Bad rows skipped: 4" in result.output
    assert [line[:6] for line in (tmp_path / "out/bad-rows.txt").read_text().splitlines()] == [
        f"Line {n}" for n in (3, 4, 5, 6)
    ]
    assert [row["sightings"] for row in tracks(tmp_path)] == ["2"]


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    run(tmp_path, "camera,class,note," + HEADER + "@a,car,,=1+1,0,1,1\nb,,x,-7,0,1,1\n")
    names = [(row["camera"], row["track_id"], row["class"]) for row in tracks(tmp_path)]
    assert names == [("'@a", "'=1+1", "car"), ("b", "-7", "")]


@pytest.mark.parametrize(
    ("content", "cause"), [("track_id,x,y\n1,2,3\n", "--column t=NAME"), ("", "empty"), (HEADER, "no usable rows")]
)
def test_an_unusable_file_gets_one_line(tmp_path, content, cause):
    result = run(tmp_path, content)
    assert (result.exit_code, result.output.count("\n")) == (1, 1)
    assert cause in result.output


def test_the_input_is_never_overwritten(tmp_path):
    (tmp_path / "out").mkdir()
    assert "would overwrite" in run(tmp_path, HEADER + "a,1,1,1\n", "out/tracks.csv").output


def test_a_small_picture_is_stretched_over_the_frame(tmp_path):
    Image.new("RGB", (160, 120)).save(tmp_path / "view.png")
    options = ["--picture", str(tmp_path / "view.png"), "--frame-size", "800x600"]
    run(tmp_path, HEADER + lines(IN_ORDER), options=options)
    assert "data:image/jpeg" in (tmp_path / "out/report.html").read_text()
