"""Cameras and routes as lines of text."""

import math
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from streams.events import instant

if TYPE_CHECKING:
    from streams.control.replies import CameraStatus, RouteStatus


def utc(seconds: float) -> str:
    return instant(seconds).strftime("%Y-%m-%d %H:%M:%S UTC")


def mutes(camera: "CameraStatus") -> str:
    return ", ".join(f"{kind} until {utc(until)}" for kind, until in camera.mutes.items() if until > time.time())


def learning(camera: "CameraStatus") -> str:
    state = "frozen" if camera.frozen else "on"
    return state if camera.warm_up == 1 else f"{state}, warm-up {int(100 * camera.warm_up)}%"


def camera_table(cameras: Sequence["CameraStatus"]) -> str:
    rows = [
        (
            _printable(camera.camera),
            f"{camera.tracks:,}",
            camera.routes,
            learning(camera),
            "never" if camera.last_time is None else utc(camera.last_time),
            f"{sum(camera.muted.values()):,}",
            mutes(camera),
        )
        for camera in cameras
    ]
    return _table(rows, "Camera", "Tracks", "Routes", "Learning", "Last seen", "Muted alerts", "Mutes")


def route_table(routes: Sequence["RouteStatus"]) -> str:
    # Places are shown to a thousandth of the scene or so, whatever their unit and however far off their origin.
    longest = max((math.dist(route.entry, route.exit) for route in routes), default=0)
    decimals = max(0, 2 - math.floor(math.log10(longest or 1)))
    rows = [
        (
            route.id,
            _printable(route.object_class),
            f"{route.volume:,}",
            *(f"{x:.{decimals}f}, {y:.{decimals}f}" for x, y in (route.entry, route.exit)),
            f"{route.travel_time:.0f} s",
            "yes" if route.forbidden else "",
            route.name or "",
        )
        for route in routes
    ]
    return _table(rows, "Route", "Class", "Tracks", "From", "To", "Takes", "Forbidden", "Name")


def _table(rows: Sequence[Sequence[object]], *headers: str) -> str:
    from tabulate import tabulate

    return tabulate(rows, headers, tablefmt="plain", disable_numparse=True)


def _printable(text: str) -> str:
    """A tracker's text must not steer the terminal."""
    return text if text.isprintable() else repr(text)
