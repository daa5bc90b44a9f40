"""Each object counts once, in the interval in which its journey ends."""

import doctest
from collections import Counter

import pytest

import wayfield.counting
from streams.events import Count, Journey, Occupancy
from streams.settings import CameraSettings
from tests.streams.feed import EPOCH
from tests.streams.station import EAST, WEST, Station, behind_pillar, crowd, of


def test_the_counts_are_the_journeys_by_interval_and_come_while_the_camera_runs():
    station = Station(settings=CameraSettings(count_interval=300))
    live = station.send(list(map(behind_pillar, crowd(500))), finish=False)
    events = live + station.camera.finish()
    journeys = Counter((one.end // 300 * 300, one.route, one.entry, one.exit) for one in of(Journey, events))
    assert Counter({(one.start, one.route, one.entry, one.exit): one.count for one in of(Count, events)}) == journeys
    assert journeys.total() == pytest.approx(500, abs=3)
    assert len({one.start for one in of(Count, live)}) >= 4
    assert {one.end - one.start for one in of(Count, events)} == {300}


def test_an_interval_has_its_own_travel_time_and_occupancy():
    start, station = -EPOCH % 900, Station()
    usual, slow = (crowd(300, start + 900 * n, ways=[(WEST, EAST)], speed=60 / (1 + n)) for n in range(2))
    events = station.send(usual + slow)
    busiest = [
        max((one for one in of(Count, events) if one.start == EPOCH + start + 900 * n), key=lambda one: one.count)
        for n in range(2)
    ]
    assert [one.travel_time for one in busiest] == pytest.approx([16, 32], rel=0.05)
    first, second = of(Occupancy, events)[:2]
    assert [first.in_view, second.in_view] == pytest.approx([16 / 3, 32 / 3], rel=0.05)
    assert (first.stay, second.journeys) == pytest.approx((16, 295), rel=0.05)


def test_a_silent_camera_publishes_its_last_interval_once_that_is_over():
    station = Station()
    station.send(crowd(3, start=-EPOCH % 900), finish=False)
    camera = station.camera
    assert of(Count, camera.apply(camera.tick_for(100))) == []
    assert camera.tick_for(800) is None
    assert sum(one.count for one in of(Count, camera.apply(camera.tick_for(1100)))) == 3
    assert camera.tick_for(10_000) is None


def test_the_python_example_runs():
    assert doctest.testmod(wayfield.counting) == (0, 4)
