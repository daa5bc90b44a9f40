"""The tracks of one object make one journey, and what is no object makes none."""

import random

import pytest

from streams.camera import Camera
from streams.events import Anomaly, Assignment, Journey, Notice
from streams.settings import CameraSettings
from tests.streams.feed import EPOCH, batch, frame
from tests.streams.station import EAST, WEST, Station, behind_pillar, crowd, of, walker


def stitched(walkers, station=None):
    return sorted(journey.track_ids for journey in of(Journey, (station or Station()).send(walkers)))


def ids(walkers):
    return sorted(list(dict.fromkeys(name for _, name, _, _ in one)) for one in walkers)


@pytest.fixture
def station():
    station = Station()
    station.send(crowd(300))
    return station


def test_tracks_are_joined_across_a_pillar_in_a_crowd():
    walkers = list(map(behind_pillar, crowd(400, gap=1.5)))
    found, expected = stitched(walkers), ids(walkers)
    assert sum(len(one) == 2 for one in expected) > 150
    assert sum(one in expected for one in found) > 0.97 * len(expected)
    assert len(found) == pytest.approx(len(expected), abs=3)


def test_whole_tracks_are_joined_too():
    walkers, tracks = list(map(behind_pillar, crowd(100))), {}
    for t, name, x, y in (sighting for one in walkers for sighting in one):
        for axis, value in zip("txy", (EPOCH + t, x, y), strict=True):
            tracks.setdefault(name, {"track_id": name, "t": [], "x": [], "y": []})[axis].append(value)
    camera = Camera("gate")
    events = camera.apply(batch(sorted(tracks.values(), key=lambda body: body["t"][-1]))) + camera.finish()
    assert sorted(journey.track_ids for journey in of(Journey, events)) == ids(walkers)


@pytest.mark.parametrize("overlap", [0, 1])
def test_a_track_that_is_renamed_is_one_journey(station, overlap):
    one = walker("old", 2000, (WEST, EAST), random.Random(0))
    renamed = one[: 10 + overlap] + [(t, "new", x, y) for t, _, x, y in one[10:]]
    assert stitched([renamed], station) == [["old", "new"]]


def test_someone_who_stands_under_twenty_ids_is_one_journey(station):
    rng = random.Random(0)
    one = walker("0", 2000, (WEST, EAST), rng)
    t, _, x, y = one[12]
    standing = [
        (t + n / 2, str(1 + n // 60), x + rng.gauss(0, 1), y + rng.gauss(0, 1)) for n in range(1, 1200) if n % 60 > 2
    ]
    leaving = [(later + 600, "21", x, y) for later, _, x, y in one[13:]]
    (journey,) = of(Journey, station.send([one[:13] + standing + leaving]))
    assert journey.track_ids == list(map(str, range(22)))
    assert journey.end - journey.start == pytest.approx(600 + one[-1][0] - one[0][0])
    assert (journey.entry, journey.exit) == (station.door(WEST), station.door(EAST))


def test_one_who_leaves_is_not_joined_to_one_who_arrives_at_that_door(station):
    rng = random.Random(0)
    out = walker("out", 2000, (WEST, EAST), rng, spread=0)
    assert stitched([out, walker("in", out[-1][0] + 1, (EAST, WEST), rng, spread=0)], station) == [["in"], ["out"]]


def test_ghosts_get_assignments_but_make_no_journey(station):
    rng, walkers = random.Random(0), crowd(100, start=2000)
    places = [(2000 + rng.randrange(600) / 2, rng.uniform(0, 1000), rng.uniform(0, 600)) for _ in range(100)]
    ghosts = [[(t + k / 2, f"ghost {n}", x, y) for k in range(1 + n % 3)] for n, (t, x, y) in enumerate(places)]
    events = station.send(walkers + ghosts)
    assert len(of(Assignment, events)) == 200
    assert len(of(Journey, events)) == pytest.approx(100, abs=2)


def test_a_poster_is_recognised_and_someone_who_stops_there_is_still_seen(station):
    rng = random.Random(0)

    def poster(start):
        return [(start + n / 2, f"poster {start}", 400 + rng.gauss(0, 1), 300 + rng.gauss(0, 1)) for n in range(240)]

    events = station.send([poster(2000 + 300 * n) for n in range(8)])
    assert [notice.cause for notice in of(Notice, events)] == ["fixed_detection"]
    assert of(Journey, events) == []
    assert [one.anomaly for one in of(Assignment, events)][::7] == ["loitering", None]

    arriving = walker("real", 9000, (WEST, (400, 300)), rng, spread=0)
    events = station.send([arriving + [(t, "real", x, y) for t, _, x, y in poster(arriving[-1][0] + 0.5)]])
    assert {alert.kind for alert in of(Anomaly, events)} == {"loitering"}


def test_a_journey_comes_after_a_silence_too():
    station = Station()
    station.send(crowd(1), finish=False)
    camera = station.camera
    assert [type(event) for event in camera.apply(camera.tick_for(20))] == [Assignment]
    assert camera.tick_for(80) is None
    assert len(of(Journey, camera.apply(camera.tick_for(90)))) == 1


def test_state_stays_bounded_when_every_frame_has_new_ids():
    camera, sizes = Camera("gate"), []
    for second in range(0, 240, 20):
        bodies = [
            frame(second + n / 5, *[(f"{second}-{n}-{k}", 50 * k, 30 * k) for k in range(20)]) for n in range(100)
        ]
        camera.apply(batch(bodies, camera.counts()["messages"]))
        sizes.append(len(camera.to_bytes()))
    assert sizes[-1] < 1.1 * sizes[5] < 2_500_000


def test_a_wild_track_among_the_first_costs_few_journeys():
    wild = [(30 + n / 2, "wild", 65535 + n, 65535) for n in range(6)]
    assert len(of(Journey, Station().send([*crowd(200), wild]))) > 180


@pytest.mark.parametrize(("learned", "appearances", "sightings"), [(300, 2400, 6), (0, 10, 70)])
def test_a_night_with_only_a_poster_makes_no_journeys_or_doors(learned, appearances, sightings):
    station, rng = Station(), random.Random(0)
    doors = {door.id for door in station.camera.doors.doors()} if station.send(crowd(learned)) else set()
    times = [[2000 + 50 * n + k / 2 for k in range(sightings)] for n in range(appearances)]
    poster = [[(t, f"poster {one[0]}", rng.gauss(400, 1), rng.gauss(300, 1)) for t in one] for one in times]
    assert of(Journey, station.send(poster)) == []
    assert {door.id for door in station.camera.doors.doors()} == doors


def test_a_long_idle_timeout_counts_nobody_twice():
    walkers = crowd(40, ways=[(EAST, WEST)], gap=20, speed=25)
    walkers = [one[:10] + [(t, name + "+", x, y) for t, name, x, y in one[12:]] for one in walkers]
    assert stitched(walkers, Station(settings=CameraSettings(idle_timeout=120))) == ids(walkers)
