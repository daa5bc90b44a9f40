"""Incidents from Python."""

from collections.abc import Iterable

import msgspec

from clustering.track import Track
from streams.camera import Camera
from streams.events import Event, Incident
from streams.rules import Rule
from streams.settings import AlertSettings, CameraSettings
from wayfield.feeding import feed


class IncidentWatcher:
    """Learns what is usual for one camera and raises its incidents, as the worker does.

    >>> watcher = IncidentWatcher(rules=[Rule("Keep off", polygon=((40, 0), (60, 0), (60, 20), (40, 20)))])
    >>> found = watcher.add(1, Track(range(11), range(0, 110, 10), [10] * 11)) + watcher.finish()
    >>> found[0].rule, found[0].state, found[-1].state
    ('Keep off', 'opened', 'closed')
    """

    def __init__(
        self,
        camera: str = "camera",
        time_zone: str | None = None,
        rules: Iterable[Rule] = (),
        sensitivity: float | Iterable[str] = 1.0,
    ) -> None:
        """`sensitivity` is one factor for every kind, or entries such as "rush=2". A bad setting raises ValueError."""
        entries = [f"*={sensitivity:f}"] if isinstance(sensitivity, int | float) else sensitivity
        # A Rule's types and limits are checked only when it is decoded.
        checked = msgspec.convert(msgspec.to_builtins(list(rules)), tuple[Rule, ...])
        alerts = AlertSettings(rules=checked, sensitivity=(entries,) if isinstance(entries, str) else tuple(entries))
        self._camera = Camera(camera, CameraSettings(time_zone=(time_zone,) if time_zone else ()), None, alerts)

    def add(self, track_id: str | int, track: Track) -> list[Incident]:
        """Give it each track once that has ended, about in the order of their ends. Returns what has changed."""
        return _incidents(feed(self._camera, track_id, track))

    def finish(self) -> list[Incident]:
        """Close the open incidents, as at the end of a recording."""
        return _incidents(self._camera.finish())


def _incidents(events: list[Event]) -> list[Incident]:
    return [event for event in events if isinstance(event, Incident)]
