import pytest

from streams.control.replies import RouteStatus
from wayfield.control.wording import route_table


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
