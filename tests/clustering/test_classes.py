"""Related classes share what is usual, and merged ones share their routes too."""

import pytest

from tests.clustering.walks import EAST, WEST, Walker, trained
from wayfield import ModelSettings, RouteModel

ROAD = ["Car"] * 12 + ["Truck", "Truck", "Vehicle", "Bus", ""]


def road_traffic(walker, count):
    return [walker.walk([EAST, WEST][n % 2], object_class=str(walker.rng.choice(ROAD))) for n in range(count)]


def wrong_ways(model, walker):
    return {name: model.assign(walker.walk(EAST[::-1], object_class=name)).anomaly for name in set(ROAD)}


@pytest.mark.parametrize("first", ["Car", "Bus", ""])
def test_a_road_warms_up_once_and_each_class_keeps_its_routes(first):
    walker = Walker()
    model = trained([walker.walk(EAST, object_class=first), *road_traffic(walker, 260)])
    assert wrong_ways(model, walker) == dict.fromkeys(ROAD, "wrong_way")
    assert model.warming_classes() == {}
    assert model.census().tracks == 261
    routes = {route.id: route.object_class for route in model.routes()}
    assert routes[model.assign(walker.walk(EAST, object_class="Truck")).route] == "Truck"
    assert RouteModel.from_bytes(model.to_bytes()).to_bytes() == model.to_bytes()


def test_people_are_not_judged_as_cars():
    walker = Walker()
    model = trained(road_traffic(walker, 260) + walker.traffic([EAST[::-1]], 10, object_class="person"))
    assert model.warming_classes() == {"person": 0.05}
    assert not model.assign(walker.walk(EAST[::-1], object_class="person")).watched


def test_classes_that_were_learned_apart_share_once_they_are_related():
    walker = Walker()
    apart = trained(road_traffic(walker, 300), RouteModel(ModelSettings(related_classes=())))
    assert "Bus" in apart.warming_classes()
    together = RouteModel.from_bytes(apart.to_bytes())
    assert together.warming_classes() == {} and together.routes() == apart.routes()


def test_merged_classes_have_one_set_of_routes():
    walker = Walker()
    before = trained(road_traffic(walker, 400))
    model = RouteModel.from_bytes(before.to_bytes(), ModelSettings(merge_classes=("*=Car",)))
    trained(road_traffic(walker, 250), model)
    assert [route.object_class for route in model.routes()] == ["Car", "Car"]
    retired = {change.route.id for change in model.take_changes() if change.change == "retired"}
    assert retired == {route.id for route in before.routes() if route.object_class != "Car"} != set()
    assert wrong_ways(model, walker) == dict.fromkeys(ROAD, "wrong_way")


def test_a_merge_needs_two_classes():
    with pytest.raises(ValueError, match="such as truck=car"):
        ModelSettings(merge_classes=("truck",))
