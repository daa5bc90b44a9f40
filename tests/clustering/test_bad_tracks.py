"""Strays and ghosts leave a model as it was."""

import numpy as np
import pytest

from tests.clustering.walks import EAST, SOUTH, TURN, WEST, Walker, trained
from wayfield import RouteModel, Track

SHAPES = [EAST, WEST, SOUTH, TURN]


@pytest.fixture(scope="module")
def settled():
    return trained(Walker().traffic(SHAPES, 3000)).to_bytes()


def ends(model):
    return {route.id: np.array(route.line)[[0, -1]] for route in model.routes()}


STRAYS = {
    "one point": lambda walker: Track([walker.now], [65535], [65535]),
    "standing": lambda walker: Track([walker.now, walker.now + 60], [65535] * 2, [65535] * 2),
    "four scenes away": lambda walker: walker.walk([(400, 30), (500, 30)]),
    "just outside": lambda walker: walker.walk([(120, 0), (160, 90)]),
    "from inside to far away": lambda walker: Track(walker.now + np.arange(3), [0, 50, 65535], [30, 30, 65535]),
}


@pytest.mark.parametrize("stray", STRAYS)
@pytest.mark.parametrize(("count", "every"), [(3, 1000), (30, 1000), (1, 50)])
def test_strays_never_rescale_a_settled_model(settled, stray, count, every):
    model, undisturbed, walker = RouteModel.from_bytes(settled), RouteModel.from_bytes(settled), Walker(1)
    before, pairs = ends(model), []
    for _ in range(1000 // every):
        trained([STRAYS[stray](walker) for _ in range(count)], model).regroup()
        pairs += [(model.update(track), undisturbed.update(track)) for track in walker.traffic(SHAPES, every)]
    after = ends(model)
    assert all(np.abs(after[route] - before[route]).max() < 2 for route in before) and len(before) == 4
    assert np.mean([(one.route, one.anomaly) == (other.route, other.anomaly) for one, other in pairs]) > 0.995
    assert not any(one.scene_changed for one, _ in pairs)


def test_a_scene_that_really_grows_is_followed(settled):
    model, walker = RouteModel.from_bytes(settled), Walker(1)
    larger = [[(3 * x, 3 * y) for x, y in shape] for shape in SHAPES]
    trained(walker.traffic(larger, 3500, spread=4.5, speed=24), model)
    assert len({model.route_of(walker.walk(shape, speed=24)) for shape in larger} - {None}) == 4
    assert model.assign(walker.walk(larger[1][::-1], speed=24)).anomaly == "wrong_way"


def ghosts(count, most_sightings):
    rng = np.random.default_rng(2)
    for n in range(count):
        t = n + 0.4 * np.arange(rng.integers(most_sightings) + 1)
        yield Track(t, *(rng.uniform(0, 100, (2, 1)) + rng.normal(0, 0.1, (2, len(t)))))


@pytest.mark.parametrize("most_sightings", [1, 12])
def test_a_night_of_ghosts_changes_nothing(settled, most_sightings):
    assert trained(ghosts(30_000, most_sightings), RouteModel.from_bytes(settled)).to_bytes() == settled


def test_ghosts_do_not_use_up_the_warm_up():
    assert trained(ghosts(3000, 3)).census().warm_up < 0.1


def test_objects_that_only_stand_do_not_make_movement_look_rare():
    walker = Walker()

    def crowd(count):
        return [
            walker.walk(walker.rng.uniform(0, 100, (4, 2)), speed=walker.rng.lognormal(2, 0.4)) for _ in range(count)
        ]

    model = trained(crowd(2000))
    trained((Track([n, n + 12], [50, 50], [50, 50]) for n in range(8000)), model)
    assert np.mean([model.assign(track).anomaly is not None for track in crowd(1000)]) < 0.015


def test_brief_tracks_in_smaller_units_are_no_ghosts():
    walker = Walker(gap=3000)
    model = trained(walker.traffic(SHAPES, 300, speed=20))
    small = [Track(track.t, track.x / 1000, track.y / 1000) for track in walker.traffic(SHAPES, 4000, speed=20)]
    trained(small, model)
    assert len(set(map(model.route_of, small[:50])) - {None}) == 4
