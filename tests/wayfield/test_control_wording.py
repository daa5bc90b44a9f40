import pytest

from streams.control.replies import DoorStatus, IncidentStatus, RouteStatus
from wayfield.control.wording import door_table, incident_table, route_table


@pytest.mark.parametrize(
    ("entry", "leave", "shown"),
    [
        ((701.3, 127.3), (855.4, 600.2), "701, 127  855, 600"),
        ((597012.31, 6643001.52), (597040.0, 6643020.0), "597012.3, 6643001.5  597040.0, 6643020.0"),
        ((10.752211, 59.911032), (10.752611, 59.911332), "10.752211, 59.911032  10.752611, 59.911332"),
    ],
)
def test_a_routes_ends_can_be_told_apart_in_any_unit(entry, leave, shown):
    assert shown in route_table([RouteStatus("r1", None, False, "person", 9, 15.0, entry, leave)])


def test_a_route_shows_its_journeys_and_its_doors_or_else_its_places():
    start = ("r1", None, False, "person", 1200, 15.0, (701.3, 127.3), (855.4, 600.2))
    routes = [RouteStatus(*start, "d3", "d1", "West stairs"), RouteStatus(*start, None, "d1")]
    heading, both, one = (" ".join(line.split()) for line in route_table(routes).splitlines())
    assert heading.startswith("Route Class Journeys From To")
    assert both == "r1 person 1,200 d3 (West stairs) d1 15 s"
    assert one == "r1 person 1,200 701, 127 d1 15 s"


def test_doors_show_their_places_traffic_and_names():
    doors = [DoorStatus("d3", "West stairs", 1.234, 5.678, 1200, 7), DoorStatus("d1", None, 4.0, 2.0, 0, 31)]
    lines = [" ".join(line.split()) for line in door_table(doors).splitlines()]
    assert lines == ["Door Place Entries Exits Name", "d3 1.23, 5.68 1,200 7 West stairs", "d1 4.00, 2.00 0 31"]
    assert door_table([]).split() == lines[0].split()


def test_incidents_show_whether_they_are_open_and_cannot_steer_the_terminal():
    incidents = [
        IncidentStatus("9a6bbca2948170b6", "rush", "high", 0, 90, "They ran.", "real"),
        IncidentStatus("328f6019074438eb", "rule", "low", 60, None, "\x1b[2J", None),
    ]
    assert [" ".join(line.split()) for line in incident_table(incidents).splitlines()[1:]] == [
        "9a6bbca2 rush high 1970-01-01 00:00:00 UTC 1970-01-01 00:01:30 UTC real They ran.",
        "328f6019 rule low 1970-01-01 00:01:00 UTC open '\\x1b[2J'",
    ]
