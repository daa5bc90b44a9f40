"""What `wayfield run` writes of journeys."""

import csv
import json
from collections import Counter

import pytest
from click.testing import CliRunner

from tests.streams.station import WAYS, behind_pillar, crowd
from wayfield.cli import main


def run(folder, walkers):
    with (folder / "hall.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("t", "track_id", "x", "y"), *sorted(one for walker in walkers for one in walker)])
    result = CliRunner().invoke(main, ["run", str(folder / "hall.csv"), "--out", str(folder)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return (
        list(csv.DictReader((folder / name).read_text().splitlines()))
        for name in ("tracks.csv", "counts.csv", "occupancy.csv")
    )


def test_the_files_agree_with_each_other_and_use_the_doors_of_hindsight(tmp_path):
    tracks, counts, occupancy = run(tmp_path, [*map(behind_pillar, crowd(400)), [(50.0, "ghost", 100, 500)]])
    by_id = {track["track_id"]: track for track in tracks}
    assert [by_id["ghost"][column] for column in ("object_id", "entry", "exit")] == ["", "", ""]
    journeys = [json.loads(line) for line in (tmp_path / "journeys.jsonl").read_text().splitlines()]
    assert all(by_id[name]["object_id"] == one["object_id"] for one in journeys for name in one["track_ids"])
    assert journeys[0]["entry"] is None and by_id[journeys[0]["track_ids"][0]]["entry"]

    objects = {track["object_id"]: (track["entry"], track["exit"]) for track in tracks if track["object_id"]}
    counted = Counter()
    for row in counts:
        counted[row["entry"], row["exit"]] += int(row["count"])
    assert counted == Counter(objects.values())
    assert (
        counted.total() == len(journeys) == sum(int(row["journeys"]) for row in occupancy) == pytest.approx(400, abs=3)
    )
    assert [(row["start"], row["end"]) for row in occupancy] == [("0", "900"), ("900", "1800")]


def test_hindsight_follows_a_nudge(tmp_path):
    tracks, counts, _ = run(tmp_path, crowd(500) + crowd(500, start=1600, shift=(-45, 60)))
    pairs = Counter((track["final_route"], track["entry"], track["exit"]) for track in tracks)
    assert sum(count for flow, count in pairs.most_common(len(WAYS)) if all(flow)) > 0.96 * len(tracks)
    assert sum(int(row["count"]) for row in counts if row["route"]) > 0.96 * len(tracks)
