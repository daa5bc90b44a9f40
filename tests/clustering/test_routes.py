"""What becomes a route, and what becomes of it."""

import numpy as np
import pytest

from tests.clustering.walks import EAST, SOUTH, TURN, WEST, Walker, trained
from wayfield import ModelSettings, RouteModel

DAY = 86_400


def ids(model):
    return {route.id for route in model.routes()}


def lane(y):
    return [(0, y), (100, y)]


def test_a_route_has_the_line_width_volume_and_time_of_its_tracks():
    (route,) = trained(Walker().traffic([EAST], 400, spread=2)).routes()
    np.testing.assert_allclose([route.line[0], route.line[-1]], EAST, atol=2.5)
    assert np.mean(route.widths) == pytest.approx(8, rel=0.2)
    assert route.volume == pytest.approx(400, abs=20)
    assert route.travel_time == pytest.approx(12.5, rel=0.1)


def test_fragments_join_their_route_and_found_none():
    walker, tracks = Walker(), []
    for _ in range(200):
        cut = walker.rng.uniform(0.35, 0.65)
        tracks += [walker.walk(shape, part=part) for shape in (EAST, SOUTH) for part in ((0, 1), (0, cut), (cut, 1))]
    model = trained(tracks)
    assert len(model.routes()) == 2
    assert model.route_of(walker.walk(EAST, part=(0.6, 0.8))) == model.route_of(walker.walk(EAST))


def test_a_fragment_that_fits_two_routes_says_so():
    walker = Walker()
    model = trained(walker.traffic([EAST, TURN], 400))
    shared, own = (model.assign(walker.walk(EAST, spread=0, part=part)) for part in ((0, 0.4), (0.7, 1)))
    assert {shared.route, *shared.alternatives} == ids(model)
    assert 0.5 <= shared.confidence < 0.8
    assert own.confidence > 0.99
    assert own.alternatives == ()


def test_overlapping_fragments_grow_into_a_whole_route():
    walker = Walker()
    pieces = [(0, 0.4), (0.3, 0.7), (0.6, 1)]
    (route,) = trained(walker.walk(TURN, part=part) for _ in range(150) for part in pieces).routes()
    np.testing.assert_allclose([route.line[0], route.line[-1]], [TURN[0], TURN[-1]], atol=4)


def test_lanes_are_separate_routes():
    walker, lanes = Walker(), [lane(30 + 3.2 * k) for k in range(5)]
    model = trained(walker.traffic(lanes, 1000, spread=0.7))
    assert len(model.routes()) == len({model.route_of(walker.walk(shape, spread=0)) for shape in lanes}) == 5


def test_one_broad_flow_stays_one_route():
    walker = Walker()
    assert len(trained(walker.walk(lane(walker.rng.uniform(20, 40))) for _ in range(3000)).routes()) == 1


def test_exits_close_together_are_separate_routes():
    walker, exits = Walker(), [[(0, 30), (70, 30), (100, y)] for y in (22, 30, 38)]
    model = trained(walker.traffic(exits, 600, spread=1))
    assert len(model.routes()) == len({model.route_of(walker.walk(shape, spread=0)) for shape in exits}) == 3


def test_classes_do_not_share_routes():
    walker = Walker()
    model = trained(walker.traffic([EAST], 50, object_class="car") + walker.traffic([SOUTH], 50, object_class="person"))
    assert model.route_of(walker.walk(EAST, object_class="car")) == "r1"
    assert model.route_of(walker.walk(EAST, object_class="person")) is None
    assert model.route_of(walker.walk(SOUTH, object_class="person")) == "r2"


def test_distances_set_by_hand_decide_the_number_of_clusters():
    tracks = Walker().traffic([EAST, WEST], 300, spread=3)

    def clusters(**settings):
        return trained(tracks, RouteModel(ModelSettings(**settings))).census().clusters

    assert clusters(match_distance=0.5) == 2
    assert clusters(match_distance=0.03, merge_distance=0) > 50
    assert clusters(match_distance=0.03, merge_distance=0.5, merge_every=1) == 2


def test_a_split_leaves_the_id_with_the_larger_part():
    walker = Walker()
    model = trained(walker.traffic([lane(30), lane(33)], 14, spread=0.4))
    assert ids(model) == {"r1"}
    model.take_changes()
    trained(walker.traffic([lane(30), lane(33), lane(33), lane(33)], 300, spread=0.4), model)
    assert [model.route_of(walker.walk(lane(y), spread=0)) for y in (33, 30)] == ["r1", "r2"]
    assert [(c.change, c.route.id, c.other) for c in model.take_changes() if c.other] == [("split", "r2", "r1")]


def test_a_merge_leaves_the_id_with_the_larger_part():
    walker = Walker()
    model = trained(walker.traffic([lane(30), lane(36), lane(36), lane(36)], 200, spread=0.5))
    small, large = (model.route_of(walker.walk(lane(y), spread=0)) for y in (30, 36))
    trained(walker.traffic([lane(34)], 4000, spread=2.5), model)
    assert ids(model) == {large}
    assert ("merged", small, large) in [(c.change, c.route.id, c.other) for c in model.take_changes()]


def test_a_route_outlives_a_busy_weekend_and_a_quiet_month_but_not_both():
    walker = Walker()
    model = trained(walker.traffic([EAST, WEST], 200))
    west = model.route_of(walker.walk(WEST))
    quiet = RouteModel.from_bytes(model.to_bytes())
    walker.gap = 3 * DAY / 5000
    assert west in ids(trained(walker.traffic([EAST], 5000), model))
    walker.gap = 30 * DAY / 300
    assert west in ids(trained(walker.traffic([EAST], 300), quiet))
    assert west not in ids(trained(walker.traffic([EAST], 300), model))
    assert [c.route.id for c in model.take_changes() if c.change == "retired"] == [west]

    known = ids(model) | {west}
    trained(walker.traffic([EAST, WEST], 300), model)
    assert model.route_of(walker.walk(WEST)) not in {None, *known}
    assert [c.change for c in model.take_changes() if c.route.id not in known][:1] == ["born"]


def test_a_wild_clock_neither_retires_routes_nor_keeps_them_for_ever():
    walker = Walker()
    model = trained(walker.traffic([EAST, WEST], 200))
    west = model.route_of(walker.walk(WEST))
    walker.now += 1e9
    assert west in ids(trained(walker.traffic([EAST], 2500), model))
    walker.now, walker.gap = 0, 11 * DAY / 200
    assert west not in ids(trained(walker.traffic([EAST], 300), model))


def test_a_pinned_route_stays_until_it_is_unpinned():
    walker = Walker(gap=600)
    model = trained(walker.traffic([EAST, WEST], 200))
    west = model.route_of(walker.walk(WEST))
    assert model.pin(west)
    assert not model.pin("r99")
    model = RouteModel.from_bytes(trained(walker.traffic([EAST], 4000), model).to_bytes())
    assert model.route_of(walker.walk(WEST)) == west
    model.pin(west, False)
    assert west not in ids(trained(walker.traffic([EAST], 200), model))


def test_ids_are_not_reused_after_a_reset_or_an_import_and_come_back_with_a_backup():
    walker = Walker()
    model = trained(walker.traffic([EAST], 50))
    backup, foreign = model.to_bytes(), trained(walker.traffic([WEST], 50)).to_bytes()
    model.take_changes()
    model.reset()
    assert [(c.change, c.route.id) for c in model.take_changes()] == [("retired", "r1")]
    assert ids(trained(walker.traffic([SOUTH], 50), model)) == {"r2"}
    assert model.replace_with(foreign) == {"r1": "r3"}
    assert model.route_of(walker.walk(WEST)) == "r3"
    assert model.replace_with(backup) == {"r1": "r1"}
    assert ids(trained(walker.traffic([EAST, SOUTH], 100), model)) == {"r1", "r4"}
    assert RouteModel().replace_with(foreign) == {"r1": "r1"}


def test_pieces_cut_at_random_grow_into_a_whole_route():
    walker = Walker()
    starts = walker.rng.uniform(-0.15, 0.8, 900)
    (route,) = trained(walker.walk(TURN, part=(max(at, 0), min(at + 0.35, 1))) for at in starts).routes()
    np.testing.assert_allclose([route.line[0], route.line[-1]], [TURN[0], TURN[-1]], atol=12)


def test_a_turn_off_is_not_lost_among_pieces_of_the_main_route():
    walker, tracks, turn_off = Walker(), [], [(0, 30), (55, 30), (58, 38)]
    for _ in range(300):
        cut = walker.rng.uniform(0.2, 0.8)
        tracks += [walker.walk(EAST, spread=0.7, part=part) for part in ((0, 1), (0, cut), (cut, 1))]
        tracks.append(walker.walk(turn_off, spread=0.7))
    model = trained(tracks)
    assert len(model.routes()) == len({model.route_of(walker.walk(way, spread=0)) for way in (EAST, turn_off)}) == 2


@pytest.mark.parametrize("copy_with", [lambda data: RouteModel.from_bytes(data), lambda data: imported(data)])
def test_an_id_keeps_its_meaning_when_a_model_is_imported_again(copy_with):
    walker = Walker()
    a = trained(walker.traffic([EAST, WEST], 100))
    b = copy_with(a.to_bytes())
    shared = {route.id for route in a.routes()}
    trained(walker.traffic([SOUTH], 60), a), trained(walker.traffic([SOUTH[::-1]], 60), b)
    assert a.route_of(walker.walk(SOUTH)) == b.route_of(walker.walk(SOUTH[::-1])) == "r3"
    b.take_changes()

    ids = b.replace_with(a.to_bytes())
    assert ids == {route: route for route in shared} | {"r3": "r4"}
    assert b.route_of(walker.walk(SOUTH)) == "r4"
    assert {(change, route.id) for change, route, _ in b.take_changes()} >= {("retired", "r3"), ("born", "r4")}
    assert b.replace_with(a.to_bytes()) == ids


def imported(data):
    model = RouteModel()
    model.replace_with(data)
    return model
