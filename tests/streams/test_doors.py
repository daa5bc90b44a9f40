"""Doors are learned, keep their ids and names, and move with a camera that is nudged."""

import math
import random
from collections import Counter

import pytest

from streams.control.commands import Forbid, Import, NameRoute, Refused, Reset
from streams.events import Alert, Anomaly, Assignment, DoorEvent, Journey, Notice, RouteEvent
from tests.streams.station import EAST, NORTH, PILLAR, SOUTH, WAYS, WEST, Station, behind_pillar, crowd, of, walker

PLACES = [WEST, EAST, NORTH, SOUTH]


@pytest.fixture
def station():
    station = Station()
    station.send(list(map(behind_pillar, crowd(400))))
    return station


def route_between(station, entry, exit):
    return min(
        station.camera.model.routes(), key=lambda r: math.dist(r.line[0], entry) + math.dist(r.line[-1], exit)
    ).id


def test_the_doors_are_found_and_a_pillar_is_none(station):
    doors = station.camera.doors.doors()
    assert len(doors) == len({station.door(place) for place in PLACES} - {None}) == 4
    assert all(min(math.dist((door.x, door.y), place) for place in PLACES) < 20 for door in doors)
    assert station.door(PILLAR) is None
    assert len(station.camera.model.routes()) == len(WAYS)


def test_ids_last_and_each_journey_gets_its_doors(station):
    events = station.send(list(map(behind_pillar, crowd(1500, start=2000, seed=2))))
    assert {event.change for event in of(DoorEvent, events)} == {"updated"}
    pairs = Counter((journey.entry, journey.exit) for journey in of(Journey, events))
    assert sum(pairs[station.door(a), station.door(b)] for a, b in WAYS) > 0.97 * 1500


def test_a_route_is_named_after_its_doors_unless_it_has_its_own_name(station):
    route = route_between(station, WEST, EAST)
    station.order(NameRoute(station.door(WEST), "West stairs"))
    events = station.order(NameRoute(station.door(EAST), "Platform 2"))
    assert [event.name for event in of(DoorEvent, events)] == ["Platform 2"]
    assert {event.route: event.name for event in of(RouteEvent, events)}[route] == "West stairs to Platform 2"
    events = station.send(crowd(1, start=2000, ways=[(WEST, EAST)]))
    (journey,), (assignment,) = of(Journey, events), of(Assignment, events)
    assert journey.route_name == assignment.route_name == "West stairs to Platform 2"
    assert (journey.entry_name, journey.exit_name) == ("West stairs", "Platform 2")
    assert station.order(NameRoute(route, "Main hall"))[0].name == station.camera.route_names[route] == "Main hall"
    with pytest.raises(Refused, match="has no door 'd99'"):
        station.order(NameRoute("d99", "x"))


def test_doors_travel_with_a_model_and_no_id_changes_its_meaning(station):
    west, other = station.door(WEST), Station()
    station.order(NameRoute(west, "West stairs"))
    saved = station.camera.export()
    station.order(Import(saved))
    assert station.camera.door_names == {west: "West stairs"}

    other.send(crowd(100, ways=[((100, 100), (900, 500))]))
    used = {event.door for event in of(DoorEvent, other.events)}
    other.order(Import(saved))
    assert other.camera.door_names == {other.door(WEST): "West stairs"}
    assert used.isdisjoint(door.id for door in other.camera.doors.doors()) and used
    assert len(of(DoorEvent, other.order(Reset()))) == 4
    assert (other.camera.doors.doors(), other.camera.door_names) == ([], {})


def test_a_forbidden_route_alerts_while_the_object_is_still_on_it(station):
    station.order(Forbid(route_between(station, WEST, NORTH)))
    one = walker("in", 2000, (WEST, NORTH), random.Random(0))
    (alert,) = of(Anomaly, station.send([one, *map(behind_pillar, crowd(100, start=2000, ways=WAYS[:3]))]))
    assert (alert.track_id, alert.kind, alert.live, alert.exit) == ("in", "forbidden_route", True, station.door(NORTH))
    assert len(alert.path) < 0.6 * len(one)


GATES = [((400 + 40 * n, 20), (400 + 40 * n, 580)) for n in range(5)]


@pytest.mark.parametrize(
    ("ways", "spread", "shift"), [(GATES, 4, (38, 0)), (WAYS, 10, (-45, 60))], ids=["gates", "hall"]
)
def test_a_nudged_camera_keeps_its_ids_names_and_counts(ways, spread, shift):
    station = Station()
    station.send(crowd(600, ways=ways, spread=spread))
    routes = [route_between(station, *way) for way in ways]
    assert len(set(routes)) == len(ways)
    door = station.door(ways[0][0])
    station.order(NameRoute(routes[0], "First")), station.order(NameRoute(door, "Top"))

    walkers = crowd(600, start=2000, seed=3, ways=ways, spread=spread, shift=shift)
    events = station.send(walkers)
    assert [notice.cause for notice in of(Notice, events)] == ["camera_moved"]
    assert {event.change for event in of(RouteEvent, events) + of(DoorEvent, events)} == {"updated"}
    assert "scene_change" not in {alert.kind for alert in of(Alert, events)}

    def way_of(sightings):
        ends = [(x - shift[0], y - shift[1]) for _, _, x, y in (sightings[0], sightings[-1])]
        return min(range(len(ways)), key=lambda n: sum(map(math.dist, ends, ways[n])))

    true = {one[0][1]: routes[way_of(one)] for one in walkers}
    assert sum(journey.route == true[journey.track_ids[0]] for journey in of(Journey, events)) > 0.97 * len(walkers)
    assert not any(assignment.anomaly for assignment in of(Assignment, events)[60:150])
    assert station.camera.route_names == {routes[0]: "First"}
    assert station.door((ways[0][0][0] + shift[0], ways[0][0][1] + shift[1])) == door


def test_a_platoon_on_a_new_way_beside_one_route_is_no_nudge(station):
    events = station.send(crowd(80, start=2000, ways=[((20, 380), (980, 380))]))
    assert "camera_moved" not in [notice.cause for notice in of(Notice, events)]


def test_doors_move_once_though_each_class_notices_a_nudge():
    def traffic(name, start, shift):
        return [[(*seen, name) for seen in one] for one in crowd(300, start=start, seed=start, shift=shift)]

    station = Station()
    station.send(traffic("person", 0, (0, 0)) + traffic("bike", 1000, (0, 0)))
    west = station.door(WEST)
    events = station.send(
        traffic("person", 2000, (40, 30)) + traffic("person", 3000, (80, 60)) + traffic("bike", 4000, (80, 60))
    )
    assert [notice.cause for notice in of(Notice, events)] == ["camera_moved"] * 2
    assert station.door((WEST[0] + 80, WEST[1] + 60)) == west and len(station.camera.doors.doors()) == 4
