import numpy as np
import pytest

from streams.camera import Camera
from streams.pipeline.assemble.open_track import MAX_POINTS
from streams.pipeline.assembly import Assembly
from streams.pipeline.block import TRACK
from streams.settings import CameraSettings
from tests.streams.feed import EPOCH, Fed, batch, frame, walk

YEAR = 365 * 86_400
RATES = [1, 2, 3, 5, 10, 30]
PACE = 180  # pixels a second, which crosses the road in three


def drive(rate, corners, start=0.0, pace=PACE):
    """Times and places along a line, with a little jitter."""
    corners = np.array(corners, float)
    lengths = np.append(0, np.hypot(*np.diff(corners, axis=0).T).cumsum())
    times = np.arange(int(lengths[-1] / pace * rate + 1e-6) + 1) / rate
    places = np.column_stack([np.interp(times * pace, lengths, axis) for axis in corners.T])
    places += np.random.default_rng(rate).normal(0, 0.5, places.shape)
    return np.column_stack([start + times, places]).tolist()


def sizes_on_a_known_road(rate, sightings):
    """The sizes of the tracks that one id makes, after traffic has shown how large the scene is."""
    lanes = [[(380, 60), (380, 600)], [(900, 600), (900, 60)]]
    traffic = [frame(t, (n, x, y)) for n in range(22) for t, x, y in drive(rate, lanes[n % 2], start=4 * n)]
    assembly = Assembly("gate", CameraSettings())
    blocks = assembly.take(batch(traffic + [frame(100 + t, ("a", x, y)) for t, x, y in sightings])) + assembly.finish()
    tracks = [block.track_at(entry) for block in blocks for entry in block.entries_of(TRACK)]
    return [track.sightings for track in tracks if track.track_id == "a"]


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


def test_a_car_parked_once_a_minute_outlasts_silences():
    parked = [frame(2.05 + 60 * n, ("parked", 520, 300)) for n in range(5)]
    traffic = [body for n in range(12) for body in walk(n, start=25 * n)]
    fed = Fed(sorted(parked + traffic, key=lambda body: body["t"]))
    assert [track.sightings for track in fed.assignments if track.track_id == "parked"] == [5]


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


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([(380, 60), (380, 600)], [(900, 600), (900, 60)]),
        ([(380, 60), (380, 600)], [(380, 60), (380, 600)]),
        ([(380, 60), (380, 600)], [(900, 60), (900, 600)]),
        ([(550, 60), (550, 600)], [(650, 600), (650, 60)]),
    ],
    ids=["across the scene", "same lane again", "far lane", "oncoming lane"],
)
def test_an_id_that_passes_to_another_object_makes_two_tracks(first, second, rate):
    for missed in sorted({0, 1, 2, rate, 3 * rate, 9 * rate}):
        before, after = drive(rate, first), drive(rate, second, start=3 + (missed + 1) / rate)
        assert sizes_on_a_known_road(rate, before + after) == [len(before), len(after)], missed


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize(
    "corners",
    [[(380, 60), (900, 600)], [(380, 60), (380, 600), (900, 600)], [(380, 400), (380, 600), (900, 600), (900, 500)]],
    ids=["straight", "corner", "bends"],
)
def test_an_object_that_is_hidden_on_its_way_is_one_track(corners, rate):
    for hidden in (1, 3, 5):
        seen = [point for point in drive(rate, corners, pace=90) if not 2 < point[0] < 2 + hidden]
        assert sizes_on_a_known_road(rate, seen) == [len(seen)], hidden


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize(("radius", "pace"), [(0, PACE), (10, PACE), (50, 90), (90, PACE), (200, PACE)])
def test_a_u_turn_in_view_is_one_track(radius, pace, rate):
    turn = [(600 - radius * np.cos(angle), 400 + radius * np.sin(angle)) for angle in np.linspace(0, np.pi, 30)]
    for top in (0, 30, 60, 90):  # moves the sightings along the turn
        seen = drive(rate, [(600 - radius, top), *turn, (600 + radius, 60)], pace=pace)
        assert sizes_on_a_known_road(rate, seen) == [len(seen)], top


@pytest.mark.parametrize("rate", RATES)
def test_a_box_that_shifts_under_occlusion_is_one_track(rate):
    seen = [(t, x + 60 * (t > 3), y) for t, x, y in drive(rate, [(550, 60), (550, 600)], pace=90) if not 2 < t <= 3]
    assert sizes_on_a_known_road(rate, seen) == [len(seen)]


def test_id_churn_is_capped():
    frames = [frame(n / 25, (n, 5, 5)) for n in range(3000)]
    settings = CameraSettings(max_open_tracks=50)
    fed = Fed(frames, settings)
    assert (len(fed.sizes), fed.counts["evictions"], fed.notices) == (3000, 2950, ["too_many_tracks"])
    camera = Camera("gate", settings)
    camera.apply(batch(frames))
    assert len(camera.to_bytes()) < 100_000


def test_a_whole_track_is_cleaned_and_split_like_frames():
    frames = walk(steps=150) + walk(start=15)
    frames[20]["objects"][0]["y"] = 1000
    backwards = frames[::-1]
    whole = {"track_id": "a", "t": [body["t"] for body in backwards]}
    whole |= {axis: [body["objects"][0][axis] for body in backwards] for axis in "xy"}
    assert Fed([whole]).sizes == [149, 50]
    assert Fed([whole]).events == Fed(frames).events
