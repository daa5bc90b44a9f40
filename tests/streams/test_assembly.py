import numpy as np
import pytest

from streams.camera import Camera
from streams.pipeline.assemble.open_track import MAX_POINTS
from streams.settings import CameraSettings
from tests.streams.feed import EPOCH, Fed, batch, frame, walk

YEAR = 365 * 86_400


def test_objects_without_an_id_are_counted_and_noticed():
    fed = Fed([frame(t, (-1, 1, 1), (2**64 - 1, 2, 2), (None, 3, 3)) for t in range(70)])
    assert (fed.sizes, fed.discards, fed.notices) == ([], {"untracked": 210}, ["untracked"])


def test_ids_stay_exact():
    ids = [0, 9223372036854775900, 9223372036854775901, "1700000000.5-ab12cd"]
    fed = Fed([frame(0, *[(name, 5, 5) for name in ids])])
    assert {track.track_id for track in fed.assignments} == set(map(str, ids))
    assert fed.counts["short_tracks"] == 4


@pytest.mark.parametrize("pause", [0, 3, 60])
def test_a_reused_id_makes_two_tracks(pause):
    fed = Fed(walk(steps=150) + walk(start=15 + pause))
    assert fed.sizes == [150, 50]
    assert fed.assignments[0].id != fed.assignments[1].id


def test_an_id_twice_in_a_frame_keeps_the_nearer_box():
    frames = walk()
    frames[20]["objects"].insert(0, {"track_id": "a", "x": 1500, "y": 300})
    fed = Fed(frames)
    assert (fed.events, fed.discards) == (Fed(walk()).events, {"id_twice": 1})


def test_frames_are_reordered_within_the_window_and_late_after_it():
    frames = walk()
    assert Fed(frames[:10] + frames[11:25] + [frames[10]] + frames[25:]).events == Fed(frames).events
    assert Fed(frames[:10] + frames[11:] + [frames[10]]).discards == {"late": 1}


def test_replayed_messages_are_duplicates():
    frames = walk(steps=300, dt=1, dx=3)
    fed = Fed(frames[:250] + frames[50:])
    assert (fed.events, fed.discards) == (Fed(frames).events, {"duplicate": 200})
    whole = {"track_id": "w", "t": [1, 2], "x": [1, 2], "y": [1, 2]}
    assert [track.track_id for track in Fed([whole, whole | {"track_id": "v"}, whole]).assignments] == ["w", "v"]


@pytest.mark.parametrize("unit", [1e3, 1e6, 1e9])
def test_epoch_units_name_the_same_instant(unit):
    (track,) = Fed([body | {"t": body["t"] * unit} for body in walk()]).assignments
    assert (track.start - EPOCH, track.end - EPOCH) == pytest.approx((0, 4.9), abs=1e-5)


def test_relative_time_is_anchored_to_the_record_time():
    (track,) = Fed(walk(start=12 - EPOCH)).assignments
    assert (track.start - EPOCH, track.end - EPOCH) == pytest.approx((0, 4.9), abs=1e-5)


@pytest.mark.parametrize("step", [-3600, 3600])
def test_a_clock_step_ends_tracks_and_loses_nothing(step):
    fed = Fed(walk() + walk(start=step, x=600))
    assert fed.sizes == [50, 50]
    assert fed.notices == (["clock_step"] if step < 0 else ["clock_ahead", "clock_step"])


@pytest.mark.parametrize("error", [-YEAR, 100, YEAR])
def test_a_lone_time_leaves_the_clock_alone(error):
    frames = walk()
    fed = Fed([*frames[:30], frame(error, ("a", 400, 300)), *frames[30:]])
    assert (fed.sizes, fed.discards, fed.notices) == ([50], {"clock_outlier": 1}, ["clock_outlier"])


def test_a_backlog_on_another_partition_is_late_and_no_clock_step():
    camera = Camera("gate")
    camera.apply(batch(walk(start=100), record_time=EPOCH + 100))
    (notice,) = camera.apply(batch(walk(), partition=1, record_time=EPOCH))
    assert (notice.cause, camera.discards()["late"]) == ("unkeyed", 50)


def test_a_new_resolution_changes_nothing():
    frames = [
        frame(n / 10, ("a", n * 10 * (k := 1 + n // 25), 300 * k), width=1280 * k, height=720 * k) for n in range(50)
    ]
    (track,) = Fed(frames).tracks
    assert (list(track.x), set(track.y)) == (list(range(0, 500, 10)), {300})


@pytest.mark.parametrize("interval", [0.04, 60])
def test_a_parked_car_is_one_small_track_among_traffic(interval):
    wobble = np.random.default_rng(0).uniform(-3, 3, 540).tolist()
    parked = [frame(n * interval, ("parked", 900 + wobble[n], 500)) for n in range(540)]
    traffic = [frame(n * 5 + 0.01, (f"car{n // 20}", n % 20 * 50, 100)) for n in range(200)]
    fed = Fed(sorted(parked + traffic, key=lambda body: body["t"]))
    assert [track.sightings for track in fed.assignments if track.track_id == "parked"] == [540]
    assert max(map(len, fed.tracks)) <= MAX_POINTS


def test_thinning_keeps_the_drive_before_a_long_stop():
    (track,) = Fed(walk() + walk(start=5, steps=5000, x=600, dx=0, dt=1)).tracks
    assert np.diff(track.x).max() <= 60


def test_the_class_is_the_majority():
    frames = [frame(n / 10, ("a", n, 5, "car" if n % 8 else "truck")) for n in range(41)]
    assert [track.object_class for track in Fed(frames).assignments] == ["car"]


@pytest.mark.parametrize("place", [0, 20, 49])
def test_a_lone_spike_is_dropped(place):
    frames = walk()
    frames[place]["objects"][0]["y"] = 1000
    fed = Fed(frames)
    assert (fed.sizes, fed.discards) == ([49], {"spike": 1})


def test_a_hop_to_an_oncoming_car_splits():
    assert Fed(walk(dx=5, x=600) + walk(start=5, x=845, y=360, dx=-5)).sizes == [50, 50]


@pytest.mark.parametrize(
    "frames",
    [
        walk(dx=2) + walk(start=5, steps=10, x=300, dx=120),
        walk() + walk(start=5, x=580, dx=-10),
        walk(steps=5, dx=300, dt=1),
        walk(steps=5, dx=300, dt=60),
        walk(dx=1) + walk(start=5, x=185, dx=1),
    ],
    ids=["runner", "u-turn", "fast", "sparse", "box shifts"],
)
def test_real_movement_is_never_cut(frames):
    assert Fed(frames).sizes == [len(frames)]


def test_id_churn_is_capped():
    frames = [frame(n / 25, (n, 5, 5)) for n in range(3000)]
    settings = CameraSettings(max_open_tracks=50)
    fed = Fed(frames, settings)
    assert (len(fed.sizes), fed.counts["evictions"], fed.notices) == (3000, 2950, ["too_many_tracks"])
    camera = Camera("gate", settings)
    camera.apply(batch(frames))
    assert len(camera.to_bytes()) < 60_000


def test_a_whole_track_is_cleaned_and_split_like_frames():
    frames = walk(steps=150) + walk(start=15)
    frames[20]["objects"][0]["y"] = 1000
    backwards = frames[::-1]
    whole = {"track_id": "a", "t": [body["t"] for body in backwards]}
    whole |= {axis: [body["objects"][0][axis] for body in backwards] for axis in "xy"}
    assert Fed([whole]).sizes == [149, 50]
    assert Fed([whole]).events == Fed(frames).events
