"""Routes hold still, and yet follow real changes."""

import numpy as np
import pytest

from clustering.routes.state import MAX_LIVE_ROUTES, MAX_ROUTES
from tests.clustering.mall import mall_day
from tests.clustering.test_routes import DAY, ids, lane
from tests.clustering.walks import EAST, SOUTH, WEST, Walker, trained
from wayfield import RouteModel


def turnover(model):
    return [change for change in model.take_changes() if change.change != "updated"]


@pytest.fixture(scope="module")
def settled():
    return trained(Walker(seed=1).traffic([EAST, WEST], 6000)).to_bytes()


def test_routes_hold_still_over_a_day_in_a_mall():
    tracks = mall_day(5000, length=60)
    early, late = tracks[: len(tracks) // 2], tracks[len(tracks) // 2 :]
    model = trained(early)
    model.take_changes()
    routed = [(track, route) for track in late if (route := model.update(track).route)]
    model.regroup()
    assert len(turnover(model)) <= 0.002 * len(late)
    assert len(routed) >= 0.88 * len(late)
    assert np.mean([model.route_of(track) == route for track, route in routed]) >= 0.92


def test_a_saved_model_carries_on_with_its_candidates():
    tracks = mall_day(3000, length=60)
    model = trained(tracks[:2000])
    copy = RouteModel.from_bytes(model.to_bytes())
    assert trained(tracks[2000:], copy).to_bytes() == trained(tracks[2000:], model).to_bytes()


def test_a_route_does_not_creep_away_with_its_flow():
    walker = Walker()
    model = trained(walker.traffic([lane(20), SOUTH], 30, spread=4))
    route = model.route_of(walker.walk(lane(20), spread=0))
    for y in [*np.linspace(20, 50, 600), *[50] * 1000]:
        model.update(walker.walk(lane(y + walker.rng.uniform(-10, 10))))
        assert all(abs(one.line[6][1] - 20) < 17 for one in model.routes() if one.id == route)


def test_a_short_hop_does_not_become_a_crossing():
    walker = Walker()
    model = trained(walker.traffic([SOUTH, WEST], 60) + [walker.walk(EAST, part=(0, 0.3)) for _ in range(20)])
    hop = model.route_of(walker.walk(EAST, part=(0, 0.3)))
    trained([walker.walk(EAST, part=(0, end)) for end in np.linspace(0.3, 1, 300)] + walker.traffic([EAST], 300), model)
    assert model.route_of(walker.walk(EAST)) not in {hop, None}
    assert all(route.line[-1][0] < 50 for route in model.routes() if route.id == hop)


@pytest.mark.parametrize(("flow", "tracks"), [(SOUTH, 200), ([(0, 30), (70, 30), (100, 38)], 1000)])
def test_a_new_flow_soon_becomes_a_route_of_a_settled_model(settled, flow, tracks):
    walker, model = Walker(), RouteModel.from_bytes(settled)
    known = ids(model)
    trained(walker.traffic([EAST, WEST, EAST, WEST, flow], tracks, spread=1), model)
    assert model.route_of(walker.walk(flow, spread=0)) not in {None, *known}
    assert len(turnover(model)) == 1


def test_a_kept_route_retires_when_its_flow_closes():
    walker = Walker()
    model = trained(walker.traffic([EAST, WEST], 200))
    west = model.route_of(walker.walk(WEST))
    assert model.keep(west)
    assert not model.keep("r99")
    assert west in ids(trained(walker.traffic([EAST], 2500), model))
    model.take_changes()
    walker.gap = 11 * DAY / 200
    trained(walker.traffic([EAST], 400), model)
    assert [(change, route.id) for change, route, _ in turnover(model)] == [("retired", west)]


@pytest.mark.parametrize("kept", [False, True])
def test_a_full_table_stays_bounded_and_loses_no_kept_route(kept):
    walker, model, seen = Walker(), RouteModel(), set()
    doors = [(50 + 50 * np.cos(angle), 50 + 50 * np.sin(angle)) for angle in np.arange(16) * np.pi / 8]
    flows = [[a, b] for a in doors for b in doors if a != b]
    for batch in np.split(walker.rng.permutation(len(flows)), 12):
        trained(walker.traffic([flows[n] for n in batch], 600, spread=0.5), model)
        seen |= {route for route in ids(model) if kept and model.keep(route)}
    assert seen <= ids(model)
    assert len(ids(RouteModel.from_bytes(model.to_bytes()))) == (MAX_LIVE_ROUTES if kept else MAX_ROUTES)
