"""What is flagged, as what, and what is not."""

import numpy as np
import pytest

from clustering.anomalies.detection import TOO_FAST
from clustering.state.tables import as_stored, store_table
from tests.clustering.walks import EAST, SOUTH, WEST, Walker, trained
from wayfield import ModelSettings, RouteModel, Track

HALL = [(0, 85), (100, 85)]  # walked both ways
SHAPES = [EAST, WEST, SOUTH, HALL, HALL[::-1]]


def pausing(track, at, seconds):
    i, waits = int(at * len(track)), np.arange(1.0, seconds)
    t = np.r_[track.t[: i + 1], track.t[i] + waits, track.t[i + 1 :] + seconds]
    return Track(t, *(np.insert(axis, i + 1, axis[i] + 0.3 * np.sin(waits * 7)) for axis in (track.x, track.y)))


@pytest.fixture(scope="module")
def saved():
    """A scene in which a third of those who go west queue halfway."""
    walker = Walker()
    tracks = walker.traffic(SHAPES, 1000)
    for n in range(0, 1000, 12):
        tracks[n] = pausing(walker.walk(WEST), 0.3, walker.rng.uniform(30, 90))
    return trained(tracks).to_bytes()


@pytest.fixture
def model(saved):
    return RouteModel.from_bytes(saved)


ZIGZAG = [(x, 85 + 7 * (-1) ** k) for k, x in enumerate(range(0, 101, 14))]
ODD = {
    "wrong way": ("wrong_way", "go the other way", lambda w: w.walk(EAST[::-1])),
    "off route": ("off_route", "almost no track takes", lambda w: w.walk([(0, 10), (45, 12)])),
    "u-turn": ("erratic", "turned back", lambda w: w.walk([(0, 85), (70, 85), (0, 86)])),
    "weaving": ("erratic", "from side to side", lambda w: w.walk(ZIGZAG)),
    "running": ("too_fast", "times as fast as is usual here", lambda w: w.walk(EAST, speed=24)),
    "loitering": ("loitering", "stayed for 6", lambda w: pausing(w.walk(EAST), 0.3, 62)),
    "standing": ("loitering", "stayed for 5 min", lambda w: Track([0, 150, 300], [20] * 3, [30] * 3)),
}


@pytest.mark.parametrize("name", ODD)
def test_each_kind_is_flagged_and_explained(model, name):
    kind, words, make = ODD[name]
    track = make(Walker(1))
    verdict = model.assign(track)
    assert verdict.anomaly == kind
    assert verdict.score > 2
    finding = verdict.findings[0]
    assert words in finding.evidence
    assert track.t[0] <= finding.time <= track.t[-1] + 1e-3
    assert np.hypot(track.x - finding.x, track.y - finding.y).min() < 3


def test_the_evidence_has_the_true_figure_and_route(model):
    walker = Walker(1)
    ratio = float(model.assign(walker.walk(EAST, speed=24)).findings[0].evidence.split()[1])
    assert ratio == pytest.approx(3, abs=0.5)
    assert model.assign(walker.walk(EAST[::-1])).findings[0].route == model.route_of(walker.walk(EAST))


def test_ordinary_things_are_not_flagged(model):
    walker = Walker(1)
    shaky = walker.walk(EAST)
    tracks = {
        "queueing": pausing(walker.walk(WEST), 0.3, 62),
        "either way in the hall": walker.walk(HALL[::-1]),
        "a fragment": walker.walk(SOUTH, part=(0.4, 0.6)),
        "jitter": Track(shaky.t, shaky.x, shaky.y + walker.rng.normal(0, 0.5, len(shaky))),
        "one sighting": Track([0], [20], [30]),
    }
    assert {name for name, track in tracks.items() if model.assign(track).anomaly} == set()


def test_speed_is_judged_by_place():
    def in_perspective(track):
        return Track(track.t, track.x**2 / 100 + track.x / 4, track.y)

    walker = Walker()
    model = trained(map(in_perspective, walker.traffic([EAST, WEST], 600)))
    assert model.assign(in_perspective(walker.walk(EAST, part=(0.7, 1)))).anomaly is None
    assert model.assign(in_perspective(walker.walk(EAST, part=(0, 0.5), speed=22))).anomaly == "too_fast"


@pytest.mark.parametrize("share", [0.01, 0.05])
def test_no_more_than_the_set_share_of_a_disorderly_crowd_is_flagged(share):
    walker, model = Walker(), RouteModel(ModelSettings(flag_share=share))
    tracks = (walker.walk(walker.rng.uniform(0, 100, (4, 2)), speed=walker.rng.lognormal(2, 0.4)) for _ in range(4000))
    flags = [model.update(track).anomaly is not None for track in tracks]
    assert share / 10 < np.mean(flags[1000:]) < share * 1.2


def test_confidence_grows_with_the_evidence():
    walker = Walker()
    tracks = [walker.walk(EAST, speed=30), walker.walk([(0, 5), (45, 8)]), walker.walk(EAST, speed=16, part=(0, 0.25))]
    tracks.append(walker.walk([(0, 85), (70, 85), (0, 86)]))
    model, seen = RouteModel(), []
    for count in (15, 35, 550):
        trained(walker.traffic(SHAPES, count), model)
        seen.append([(verdict.watched, verdict.anomaly) for verdict in map(model.assign, tracks)])
    assert seen[0] == [(False, None)] * 4
    assert [kind for _, kind in seen[1]] == ["too_fast", "off_route", None, None]
    assert [kind for _, kind in seen[2]] == ["too_fast", "off_route", "too_fast", "erratic"]


@pytest.mark.parametrize("seed", range(5))
def test_an_orderly_camera_is_quiet_from_the_start(seed):
    model = RouteModel()
    assert sum(model.update(track).anomaly is not None for track in Walker(seed).traffic(SHAPES, 600)) <= 1


def test_the_same_act_has_the_same_severity(model):
    walker, severities = Walker(7), []
    for _ in range(5):
        severities.append(model.update(walker.walk(EAST[::-1])).findings[0].severity)
        trained(walker.traffic(SHAPES, 720), model)
    assert severities == ["high"] * 5


def test_severity_follows_the_size(model):
    walker = Walker(8)
    tracks = [walker.walk(EAST, speed=speed) for speed in (17, 28, 46)]
    tracks += [pausing(walker.walk(EAST), 0.3, seconds) for seconds in (20, 200, 900)]
    tracks += [walker.walk(EAST[::-1], part=(0.1, end)) for end in (0.2, 0.4, 1)]
    assert [model.assign(track).findings[0].severity for track in tracks] == ["low", "medium", "high"] * 3


@pytest.mark.parametrize("at", [0.2, 0.5, 0.8])
def test_a_stay_twice_as_long_as_any_other_is_flagged_on_a_young_platform(at):
    walker = Walker(9, gap=10)
    rng, lines = walker.rng, [[(0, y), (100, y)] for y in range(10, 90, 10)]
    model = trained(pausing(one, rng.uniform(0.1, 0.9), rng.uniform(5, 180)) for one in walker.traffic(lines, 400))
    kinds = [model.assign(pausing(walker.walk(lines[3]), at, seconds)).anomaly for seconds in (170, 400)]
    assert kinds == [None, "loitering"]


@pytest.mark.parametrize("seed", range(5))
def test_the_trackers_faults_are_not_the_objects(model, seed):
    walker = Walker(seed)
    track, rng = walker.walk(HALL), walker.rng
    t, x, y, n = track.t, track.x, track.y, np.arange(len(track))
    faults = {
        "jitter": Track(t, x + rng.normal(0, 1.5, len(t)), y + rng.normal(0, 1.5, len(t))),
        "hops to a neighbour and back": Track(t, x, y - 5 * (n // 8 % 2)),
        "a hop ahead": Track(t, x + 14 * (n > 20), y),
        "the id of one who leaves goes to one who arrives": Track(
            np.r_[t, t + 0.5 + t[-1] - t[0]], np.r_[x, x[::-1]], np.r_[y, y]
        ),
    }
    assert {name for name, one in faults.items() if model.assign(one).anomaly in ("erratic", "too_fast")} == set()


@pytest.mark.parametrize("name", ["wrong way", "off route", "u-turn", "running", "loitering"])
def test_a_few_repeats_stay_odd_and_a_lasting_change_does_not(model, name):
    walker, flags = Walker(2), []
    for _ in range(250):
        flags.append(model.update(ODD[name][2](walker)).anomaly is not None)
        trained(walker.traffic(SHAPES, 12), model)
    assert all(flags[:5])
    assert not any(flags[-20:])


def test_many_who_go_the_wrong_way_are_no_change_of_scene(model):
    walker = Walker(3)
    verdicts = [model.update(track) for track in walker.traffic([EAST[::-1]], 60)]
    assert not any(verdict.scene_changed for verdict in verdicts)
    assert model.assign(walker.walk(WEST, speed=24)).anomaly == "too_fast"


def test_a_turned_camera_is_noticed_once_and_relearned(model):
    walker = Walker(3)
    moved = [[(0.94 * x - 0.34 * y + 20, 0.34 * x + 0.94 * y - 14) for x, y in shape] for shape in SHAPES]  # turned
    verdicts = [model.update(track) for track in walker.traffic(moved, 3500)]
    assert sum(verdict.scene_changed for verdict in verdicts) == 1
    assert sum(verdict.anomaly is not None for verdict in verdicts) < 45
    assert model.assign(walker.walk(moved[0][::-1])).anomaly == "wrong_way"
    assert len(model.routes()) == len(SHAPES)


def test_a_crowd_that_runs_once_does_not_make_running_normal(model):
    walker = Walker(5, gap=0.5)
    crowd = [model.update(track) for track in walker.traffic(SHAPES, 300, speed=24)]
    assert np.mean([verdict.anomaly == "too_fast" for verdict in crowd]) > 0.9
    trained(walker.traffic(SHAPES, 100), model)
    assert model.assign(walker.walk(EAST, speed=24)).anomaly == "too_fast"


def test_a_detector_that_a_stored_model_lacks_warms_up(model):
    state, walker = model.state(), Walker(6)
    state.classes[""]["ranks"] = store_table(as_stored(state.classes[""]["ranks"])[:TOO_FAST])
    upgraded, runner = RouteModel.from_state(state), walker.walk(EAST, speed=24)
    assert trained(walker.traffic(SHAPES, 4), upgraded).assign(runner).anomaly is None
    assert trained(walker.traffic(SHAPES, 400), upgraded).assign(runner).anomaly == "too_fast"
