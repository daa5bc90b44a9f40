"""The promises that a model makes whatever the scene."""

import doctest

import msgpack
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clustering.model
from tests.clustering.walks import EAST, SOUTH, TURN, WEST, Walker, trained
from wayfield import ModelSettings, RouteModel, Track

SHAPES = [EAST, WEST, SOUTH, TURN]


def test_the_docstring_example_runs():
    assert doctest.testmod(clustering.model) == (0, 3)


def test_assigning_changes_nothing_and_update_gives_the_same_verdict():
    model = RouteModel()
    for track in Walker().traffic(SHAPES, 300):
        before = model.to_bytes()
        verdict = model.assign(track)
        assert model.to_bytes() == before
        assert model.route_of(track) == verdict.route
        assert model.update(track) == verdict


@pytest.mark.parametrize("learned", [0, 1, 37, 400])
def test_a_restored_model_carries_on_as_if_it_had_never_stopped(learned):
    walker = Walker()
    model = trained(walker.traffic(SHAPES, learned))
    model.take_changes()
    restored = RouteModel.from_bytes(model.to_bytes())
    for track in walker.traffic([*SHAPES, SOUTH[::-1]], 300):
        assert restored.update(track) == model.update(track)
    assert restored.take_changes() == model.take_changes()
    assert restored.to_bytes() == model.to_bytes()


def test_damaged_and_newer_state_is_refused_with_the_cause():
    data = trained(Walker().traffic(SHAPES, 30)).to_bytes()
    cases = {
        "damaged": data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
        "format version 99": msgpack.packb({**msgpack.unpackb(data), "version": 99, "oldest_reader": 99}),
        "not a saved wayfield model": msgpack.packb([1, 2]),
        "cannot be opened": data[:100],
    }
    for cause, bad in cases.items():
        with pytest.raises(ValueError, match=cause):
            RouteModel.from_bytes(bad)


@pytest.mark.parametrize(("field", "value"), [("vector_count", 1_000_000), ("weight", np.nan)])
def test_state_with_a_good_checksum_and_impossible_values_is_refused(field, value):
    model = trained(Walker().traffic(SHAPES, 30))
    model._classes[""]._tables.clusters[field][0] = value
    with pytest.raises(ValueError, match="out of range"):
        RouteModel.from_bytes(model.to_bytes())


@pytest.mark.parametrize(("scale", "shift", "angle"), [(1e-4, 0, 0.0), (100, -3e4, 1.0), (0.1, 5e6, 2.5)])
def test_units_place_and_angle_do_not_matter(scale, shift, angle):
    def moved(track):
        points = (track.x + 1j * track.y) * scale * np.exp(1j * angle) + shift
        return Track(track.t, points.real, points.imag)

    walker = Walker()
    model = trained(map(moved, walker.traffic(SHAPES, 300)))
    assert len(model.routes()) == 4
    assert {model.route_of(moved(walker.walk(shape))) for shape in SHAPES} == {route.id for route in model.routes()}


@pytest.mark.parametrize("first_scale", [0.001, 1000])
def test_it_recovers_from_unrepresentative_first_tracks(first_scale):
    walker = Walker()
    first = [
        Track(t.t, t.x * first_scale, t.y * first_scale) for t in walker.traffic([EAST], 3 if first_scale > 1 else 150)
    ]
    model = trained(first + walker.traffic(SHAPES, 500))
    assert len({model.route_of(walker.walk(shape)) for shape in SHAPES} - {None}) == 4


def test_state_stays_small_when_no_two_tracks_are_alike():
    walker = Walker()
    model = trained(walker.walk(walker.rng.uniform(0, 100, (4, 2))) for _ in range(4000))
    assert len(model.to_bytes()) < 350_000


def test_classes_beyond_the_limit_share_one_model():
    walker = Walker()
    model = trained(walker.walk(EAST, object_class=f"class {n}") for n in range(100))
    assert {route.object_class for route in model.routes()} == {"other"}


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        (([], [], []), "1 or more"),
        (([0, 1], [0], [0, 1]), "not 2, 1 and 2"),
        (([0, 1], [0, np.nan], [0, 1]), "point 1"),
        (([1, 0], [0, 1], [0, 1]), "must not go back"),
        (([[0, 1]], [0], [0]), "flat sequence"),
    ],
)
def test_a_bad_track_is_refused_with_the_cause(columns, cause):
    with pytest.raises(ValueError, match=cause):
        Track(*columns)


def test_a_bad_setting_is_refused_with_its_value():
    with pytest.raises(ValueError, match="merge_every is 0"):
        ModelSettings(merge_every=0)


values = st.one_of(st.floats(-1e15, 1e15), st.floats(0, 100), st.sampled_from([0.0, 1e-300, 50.0]))
points = st.lists(st.tuples(st.sampled_from([0.0, 1e-9, 0.5, 1e9]), values, values), min_size=1, max_size=8)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(points, min_size=1, max_size=12), st.booleans())
def test_wild_tracks_never_make_a_result_that_is_not_a_number(wild, warm):
    walker, model = Walker(), RouteModel(ModelSettings(warm_up_tracks=0))
    trained(walker.traffic(SHAPES, 30 * warm), model)
    for rows in wild * 5:
        gaps, x, y = np.array(rows).T
        verdict = model.update(Track(np.cumsum(gaps), x, y))
        assert np.isfinite([verdict.score, verdict.confidence]).all()
        assert all(np.isfinite([found.score, found.time, found.x, found.y]).all() for found in verdict.findings)
    for route in model.routes():
        assert np.isfinite([*np.ravel(route.line), *route.widths, route.travel_time]).all()
    assert RouteModel.from_bytes(model.to_bytes()).census().tracks == model.census().tracks
