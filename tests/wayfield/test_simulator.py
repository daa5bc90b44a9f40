import csv
import itertools
import json
import math
import time
from collections import Counter, defaultdict
from typing import get_args

import msgpack
import numpy as np
import pytest
from click.testing import CliRunner
from confluent_kafka import Consumer, TopicPartition
from PIL import Image

from clustering.results import Kind
from streams.formats import decode as decode_format
from streams.settings import FORMATS
from wayfield.cli import main
from wayfield.simulator import Hub, simulate
from wayfield.simulator.formats import messages_of, writer_for
from wayfield.simulator.hub import MONDAY_MORNING, LayoutName
from wayfield.simulator.kafka import paced
from wayfield.simulator.layouts import LAYOUTS
from wayfield.simulator.messages import Message, frame_messages, track_messages


def sightings(tracks):
    return sorted((t.camera, t.track_id, *point) for t in tracks for point in zip(t.t, t.x, t.y, strict=True))


def test_a_seed_fixes_each_camera_however_many_there_are():
    one = sightings(simulate(Hub(cameras=1, hours=0.05)))
    assert one == sightings(t for t in simulate(Hub(cameras=3, hours=0.05)) if t.camera == "concourse-1")
    assert one != sightings(simulate(Hub(cameras=1, hours=0.05, seed=1)))


def test_an_endless_hub_gives_tracks_in_order_of_their_end():
    tracks = list(itertools.islice(simulate(Hub(hours=math.inf)), 2500))
    assert np.all(np.diff([track.t[-1] for track in tracks]) >= 0)
    assert len({(track.camera, track.track_id) for track in tracks}) == 2500


@pytest.mark.parametrize("layout", get_args(LayoutName))
def test_each_layout_has_its_routes_and_every_anomaly_in_view(layout):
    tracks = list(simulate(Hub(cameras=1, layouts=(layout,), hours=0.5, anomaly_share=0.2, anomalies_after=100)))
    assert {track.route for track in tracks} == {None} | {flow.name for flow in LAYOUTS[layout].flows}
    assert {track.anomaly for track in tracks} == {None, *get_args(Kind)} - {"lying_down", "odd_shape"}
    for track in tracks:
        assert np.all(np.diff(track.t) > 0)
        assert np.all((track.x > 0) & (track.x < 1280) & (track.y > 0) & (track.y < 720))
        if track.anomaly:
            assert int(track.object_id) > 100
            assert track.t[0] <= track.onset < track.end <= track.t[-1]


@pytest.mark.parametrize("layout", get_args(LayoutName))
def test_planted_incidents_do_what_they_say_and_change_no_other_track(layout):
    scene = {"cameras": 2, "layouts": (layout,), "hours": 0.3, "tracks_per_hour": 1000, "jitter": 0}
    tracks = list(simulate(Hub(**scene, incidents=("crowding", "rush", "trespass"), incidents_after=3)))
    assert sightings(track for track in tracks if not track.incident) == sightings(simulate(Hub(**scene)))
    assert np.all(np.diff([track.t[-1] for track in tracks]) >= 0)

    def points(*tracks):
        return np.vstack([np.column_stack([track.x, track.y]) for track in tracks])

    for camera in (f"{layout}-1", f"{layout}-2"):
        usual, crowd, runners, (trespasser,) = (
            [track for track in tracks if (track.camera, track.incident) == (camera, kind)]
            for kind in (None, "crowding", "rush", "trespass")
        )
        breadth = np.ptp(points(*usual), axis=0).max()
        assert min(track.end for track in crowd) - max(track.onset for track in crowd) > 90
        spots = np.array([points(track)[track.t == track.onset][0] for track in crowd])
        assert len(crowd) == 25 and np.ptp(spots, axis=0).max() < 0.25 * breadth

        assert len(runners) >= 10 and np.ptp([track.t[0] for track in runners]) <= 5
        ends = points(runners[0])[[0, -1]]
        whole = [track for track in usual if track.track_id == track.object_id]
        alike = sorted(whole, key=lambda track: np.abs(points(track)[[0, -1]] - ends).sum())[:5]
        assert min(np.ptp(track.t) for track in alike) > 1.7 * max(np.ptp(track.t) for track in runners)

        way = points(trespasser)
        assert np.all((way > 0) & (way < (1280, 720)))
        assert np.linalg.norm(way[-1] - way[0]) > 0.2 * breadth
        assert np.quantile(np.linalg.norm(way[:, None] - points(*usual), axis=2).min(axis=0), 0.001) > 0.1 * breadth


def test_planted_anomalies_do_what_they_say():
    hub = Hub(cameras=1, layouts=("gates",), hours=0.5, jitter=0, broken_share=0, anomaly_share=0.2, anomalies_after=0)
    by_kind = defaultdict(list)
    for track in simulate(hub):
        by_kind[track.anomaly].append(track)
    usual = by_kind[None]
    places = np.vstack([np.column_stack([t.x, t.y])[:-1] for t in usual[:150]])
    steps = np.vstack([np.column_stack([np.diff(t.x), np.diff(t.y)]) for t in usual[:150]])

    def against_the_usual(track):
        """Its median distance from ordinary traffic, and its median progress along that traffic's steps."""
        own = np.column_stack([track.x, track.y])
        gaps = np.linalg.norm(own[:-1, None] - places, axis=2)
        nearest = steps[gaps.argmin(axis=1)]
        return np.median(gaps.min(axis=1)), np.median((np.diff(own, axis=0) * nearest).sum(1) / (nearest**2).sum(1))

    def winding(track):
        return np.hypot(np.diff(track.x), np.diff(track.y)).sum() / math.hypot(np.ptp(track.x), np.ptp(track.y))

    assert all(against_the_usual(track)[1] < -0.5 for track in by_kind["wrong_way"])
    assert all(against_the_usual(track)[1] > 1.6 for track in by_kind["too_fast"])
    assert all(against_the_usual(track)[0] > 20 for track in by_kind["off_route"])
    assert min(map(winding, by_kind["erratic"])) > max(map(winding, usual))
    for track in by_kind["loitering"]:
        assert track.end - track.onset > 35
        assert np.ptp(track.y[(track.t >= track.onset) & (track.t <= track.end)]) < 1


def test_tracks_break_as_asked():
    pieces = Counter(track.object_id for track in simulate(Hub(cameras=1, broken_share=0.3, anomaly_share=0)))
    assert np.mean([count > 1 for count in pieces.values()]) == pytest.approx(0.3, abs=0.04)

    objects = defaultdict(list)
    for track in simulate(Hub(cameras=1, layouts=("corridor",), hours=0.1, three_pieces=True)):
        objects[track.object_id].append(track.t)
    assert objects
    for a, b, c in objects.values():
        assert a[0] < b[0] < a[-1] <= c[0] < b[-1] < c[-1]


def test_the_week_has_a_rhythm():
    tracks = list(simulate(Hub(cameras=1, hours=168, tracks_per_hour=30, daily_rhythm=True, broken_share=0)))
    hours = np.array([(track.t[0] - MONDAY_MORNING) // 3600 + 8 for track in tracks]) % 168
    assert len(tracks) == pytest.approx(168 * 30, rel=0.05)
    assert np.sum(hours % 24 == 8) > 10 * np.sum(hours % 24 == 2)
    rush = hours[[track.route == "platform B to east" for track in tracks]]
    assert len(rush) > 50
    assert rush.max() < 120
    assert set(rush % 24) <= {7, 8, 16, 17, 18}


def test_frames_hold_the_same_sightings_as_tracks():
    hub = Hub(cameras=2, hours=0.25)
    frames = list(frame_messages(hub))
    assert np.all(np.diff([frame.time for frame in frames]) >= 0)
    assert len({frame[:2] for frame in frames}) == len(frames)
    seen = [(camera, o["track_id"], t, o["x"], o["y"]) for t, camera, body in frames for o in body["objects"]]
    assert sorted(seen) == sightings(simulate(hub))


@pytest.mark.parametrize("layout", get_args(LayoutName))
def test_boxes_have_plausible_sizes(layout):
    hub, paces = Hub(cameras=1, layouts=(layout,), hours=0.1, jitter=0), []
    for _, _, body in track_messages(hub, boxes=True):
        t, x, y, width, height = (np.array(body[key]) for key in ("t", "x", "y", "box_width", "box_height"))
        assert height[y.argmax()] >= height[y.argmin()] > 10  # what is nearer is larger
        if body["class"] == "car":
            assert np.all(width > height)
        else:
            assert width / height == pytest.approx(0.4, abs=0.01)
            pace = np.hypot(np.diff(x), np.diff(y)) / np.diff(t) / height[1:]
            paces += pace[pace > 0].tolist()
    assert layout == "road" or np.median(paces) == pytest.approx(0.8, abs=0.25)


@pytest.mark.parametrize("name", sorted(set(FORMATS) - {"wayfield", "frigate", "scenescape"}))
def test_each_makers_format_carries_the_boxes(name):
    hub, writer = Hub(cameras=1, hours=0.02), writer_for(name)
    message = next(messages_of(writer, hub))
    (read,) = decode_format(writer.write(message)[0], name)
    sent = message.body["objects"][0] if writer.send == "frames" else message.body
    scale = read.width / 1280 or 1
    sizes = [np.ravel(sent[key])[0] * scale for key in ("box_width", "box_height")]
    assert [read.box_widths[0], read.box_heights[0]] == pytest.approx(sizes, abs=1)


def test_pacing_holds_back_only_the_future(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: clock.append(clock.pop() + seconds))
    messages = [Message(t, "a", {}) for t in (0, 100, 110, 150)]
    assert [clock[0] for _ in paced(messages, start=100, speed_up=10)] == [0, 0, 1, 5]


def test_the_command_writes_a_file_its_truth_and_pictures(tmp_path):
    options = ["--out", tmp_path / "new/hub.csv", "--pictures", tmp_path, "--cameras", "1", "--hours", "0.05"]
    assert CliRunner().invoke(main, ["simulate", *map(str, options)]).exit_code == 0
    tracks = list(simulate(Hub(cameras=1, hours=0.05)))
    rows, truth = (
        csv.DictReader((tmp_path / "new" / name).read_text().splitlines()) for name in ("hub.csv", "hub.truth.csv")
    )
    assert sorted((r["camera"], r["track_id"], *(float(r[key]) for key in "txy")) for r in rows) == sightings(tracks)
    assert {row["track_id"]: row["route"] for row in truth} == {track.track_id: track.route for track in tracks}
    assert Image.open(tmp_path / "concourse-1.png").size == (1280, 720)


@pytest.mark.parametrize(
    ("send", "encoding", "messages", "decode"),
    [("frames", "json", frame_messages, json.loads), ("tracks", "msgpack", track_messages, msgpack.unpackb)],
)
def test_the_command_sends_to_kafka(kafka, send, encoding, messages, decode):
    options = (
        f"--broker {kafka.address} --source-prefix sim-{send}. --send {send} {'--msgpack' * (encoding == 'msgpack')}"
    )
    result = CliRunner().invoke(main, f"simulate {options} --cameras 1 --hours 0.02")
    assert result.exit_code == 0, result.output
    wanted = [message.body for message in messages(Hub(cameras=1, hours=0.02))]
    consumer = Consumer({"bootstrap.servers": kafka.address, "group.id": f"sim-{send}", "enable.auto.commit": False})
    consumer.assign([TopicPartition(f"sim-{send}.concourse-1", 0, 0)])
    received = consumer.consume(len(wanted), timeout=30)
    consumer.close()
    assert [decode(message.value()) for message in received] == wanted
