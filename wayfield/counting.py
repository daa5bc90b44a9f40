"""Journeys, doors and counts from Python."""

from clustering.results import Door, Route
from clustering.settings import ModelSettings
from clustering.track import Track
from streams.camera import Camera
from streams.events import Count, Event, Journey, Occupancy
from streams.settings import CameraSettings
from wayfield.feeding import feed

Counted = Journey | Count | Occupancy


class JourneyCounter:
    """Stitches one camera's tracks into journeys, learns its doors and routes, and counts, as the worker does.

    >>> counter, found = JourneyCounter(interval=3600), []
    >>> for n in range(30):  # each walker is lost for a second halfway
    ...     found += counter.add(f"{n}a", Track([20 * n + t for t in range(5)], range(0, 50, 10), [n % 3] * 5))
    ...     found += counter.add(f"{n}b", Track([20 * n + t for t in range(6, 11)], range(60, 110, 10), [n % 3] * 5))
    >>> found += counter.finish()
    >>> sum(one.count for one in found if isinstance(one, Count))
    30
    """

    def __init__(self, camera: str = "camera", interval: int = 900, settings: ModelSettings | None = None) -> None:
        self._camera = Camera(camera, CameraSettings(count_interval=interval), settings)

    def add(self, track_id: str | int, track: Track) -> list[Counted]:
        """Give it each track once that has ended, about in the order of their ends. Returns what is now settled."""
        return _counted(feed(self._camera, track_id, track))

    def finish(self) -> list[Counted]:
        """Settle every journey and interval, as at the end of a recording."""
        return _counted(self._camera.finish())

    def doors(self) -> list[Door]:
        return self._camera.doors.doors()

    def routes(self) -> list[Route]:
        return self._camera.model.routes()


def _counted(events: list[Event]) -> list[Counted]:
    return [event for event in events if isinstance(event, Counted)]
