"""Learns each camera's routes from its tracks, and says which tracks are odd and why.

>>> import wayfield
>>> model = wayfield.RouteModel()
>>> model.update(wayfield.Track(t=[0, 1, 2], x=[0, 10, 20], y=[5, 5, 5])).route is None
True
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clustering.grouping.gaussian import Group as Group
    from clustering.grouping.grouping import Grouping as Grouping
    from clustering.grouping.grouping import group_tracks as group_tracks
    from clustering.grouping.settings import CannotGroup as CannotGroup
    from clustering.model import RouteModel as RouteModel
    from clustering.results import Census as Census
    from clustering.results import Door as Door
    from clustering.results import Finding as Finding
    from clustering.results import Route as Route
    from clustering.results import RouteChange as RouteChange
    from clustering.results import Verdict as Verdict
    from clustering.settings import ModelSettings as ModelSettings
    from clustering.track import Track as Track
    from streams.events import Count as Count
    from streams.events import Incident as Incident
    from streams.events import Journey as Journey
    from streams.events import Occupancy as Occupancy
    from streams.rules import Rule as Rule
    from wayfield.counting import JourneyCounter as JourneyCounter
    from wayfield.files.settings import FileSettings as FileSettings
    from wayfield.grouping.files import GroupedFile as GroupedFile
    from wayfield.grouping.files import group_file as group_file
    from wayfield.watching import IncidentWatcher as IncidentWatcher

# Loaded on first use, so that the command line starts without numpy and numba.
_MODULES = {
    "Track": "clustering.track",
    "RouteModel": "clustering.model",
    "ModelSettings": "clustering.settings",
    "Verdict": "clustering.results",
    "Finding": "clustering.results",
    "Route": "clustering.results",
    "RouteChange": "clustering.results",
    "Census": "clustering.results",
    "JourneyCounter": "wayfield.counting",
    "Journey": "streams.events",
    "Count": "streams.events",
    "Occupancy": "streams.events",
    "Door": "clustering.results",
    "IncidentWatcher": "wayfield.watching",
    "Incident": "streams.events",
    "Rule": "streams.rules",
    "Group": "clustering.grouping.gaussian",
    "Grouping": "clustering.grouping.grouping",
    "group_tracks": "clustering.grouping.grouping",
    "CannotGroup": "clustering.grouping.settings",
    "FileSettings": "wayfield.files.settings",
    "GroupedFile": "wayfield.grouping.files",
    "group_file": "wayfield.grouping.files",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *_MODULES]
