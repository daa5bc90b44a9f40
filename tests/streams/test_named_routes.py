"""A named route is never merged away, however it came by its name."""

import pytest

from clustering.results import RouteChange
from streams.camera import Camera
from streams.control.commands import Command, Import, NameRoute
from streams.pipeline.label.labels import RouteLabels
from tests.clustering.test_routes import ids, lane
from tests.clustering.walks import Walker, trained
from tests.streams.feed import EPOCH


def order(camera, action):
    camera.apply(Command(camera.name, "id", EPOCH, action))
    return camera


def named(camera, route):
    return order(camera, NameRoute(route, "Side door"))


def unnamed_again(camera, route):
    return order(named(camera, route), NameRoute(route, ""))


def inherited(camera, route):
    (part,) = [one for one in camera.model.routes() if one.id == route]
    RouteLabels({"r90": "Staff"}, ["r90"]).inherit([RouteChange("split", part, "r90")], camera.model)
    return camera


def known_only_to_the_labels(camera, route):
    """As in state of format version 1."""
    named(camera, route).model.keep(route, False)
    return camera


def restored(camera, route):
    return Camera.from_bytes(known_only_to_the_labels(camera, route).to_bytes())


def imported(camera, route):
    return order(Camera("other"), Import(known_only_to_the_labels(camera, route).export()))


@pytest.mark.parametrize(
    ("prepare", "stays"), [(named, True), (inherited, True), (restored, True), (imported, True), (unnamed_again, False)]
)
def test_only_a_route_without_a_name_is_merged(prepare, stays):
    walker, camera = Walker(), Camera("gate")
    trained(walker.traffic([lane(30), lane(36), lane(36), lane(36)], 200, spread=0.5), camera.model)
    small = camera.model.route_of(walker.walk(lane(30), spread=0))
    model = trained(walker.traffic([lane(34)], 4000, spread=2.5), prepare(camera, small).model)
    assert (small in ids(model)) == stays
