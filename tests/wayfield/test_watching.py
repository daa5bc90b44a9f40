import pytest

import wayfield
from streams.camera import Camera
from wayfield import IncidentWatcher, Rule, Track
from wayfield.feeding import feed

NOON = 1_777_896_000  # UTC, on a day in May


def walk(start=NOON, **boxes):
    return Track([start + t for t in range(11)], range(0, 110, 10), [10] * 11, "person", **boxes)


def incidents(watcher):
    return watcher.add(1, walk()) + watcher.finish()


def test_a_rules_hours_are_in_the_cameras_zone():
    rules = [Rule("Lunch", hours="13:30-14:30")]
    opened, *_, closed = incidents(IncidentWatcher("gate", "Europe/Oslo", rules))
    assert isinstance(opened, wayfield.Incident)
    assert (opened.camera, opened.rule, opened.state, closed.state) == ("gate", "Lunch", "opened", "closed")
    assert incidents(IncidentWatcher("gate", "UTC", rules)) == []


@pytest.mark.parametrize("off", [0, "rule=0", ["rush=2", "rule=0"]])
def test_a_sensitivity_of_nothing_turns_a_kind_off(off):
    assert incidents(IncidentWatcher(rules=[Rule("Closed")], sensitivity=off)) == []


@pytest.mark.parametrize(
    "bad",
    [{"time_zone": "Oslo"}, {"sensitivity": -1}, {"sensitivity": ["riot=2"]}, {"rules": [Rule("x", days=("Monday",))]}],
)
def test_a_bad_setting_is_refused_at_once(bad):
    with pytest.raises(ValueError):
        IncidentWatcher(**bad)


def test_a_tracks_boxes_reach_the_pipeline():
    camera, seen = Camera("gate"), []
    camera.on_block = lambda block: seen.extend(track.points.copy() for track in block.tracks.values())
    feed(camera, 1, walk(width=[4] * 11, height=[9] * 11))
    assert seen[0][3:, 0].tolist() == [4, 9]
