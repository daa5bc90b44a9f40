"""Writes report.html."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from clustering.results import Route
from wayfield.report.content import CameraReport, worst_first
from wayfield.report.door_table import doors_of_routes
from wayfield.report.history_chart import history_chart
from wayfield.report.picture import load_picture
from wayfield.report.route_map import RouteMap
from wayfield.report.templating import templates
from wayfield.report.traffic import traffic_of

# Chosen.
MAX_DRAWN_CAMERAS = 300  # the rest have only their row in the table of cameras
MAX_DRAWN_ROUTES = 3600  # shared among the cameras
MAX_DRAWN_INCIDENTS = 1200  # likewise
LEAST_RATE_SECONDS = 1800  # a budget starts with an hour's worth, so less than this says little about a rate


def write_report(path: Path, cameras: Sequence[CameraReport], source: str, notes: Sequence[str] = ()) -> None:
    """One file that needs no network. The more cameras, the less is drawn of each."""
    ranked = sorted(cameras, key=lambda camera: (-camera.incident_count, -camera.alerts, -camera.tracks, camera.camera))
    page = templates.get_template("report.html").stream(
        source=source,
        notes=notes,
        cameras=ranked,
        drawn=min(len(ranked), MAX_DRAWN_CAMERAS),
        sections=_sections(ranked[:MAX_DRAWN_CAMERAS]),
        journeys=sum(camera.journeys for camera in cameras),
        doors=sum(len(camera.doors) for camera in cameras),
        routes=sum(len(camera.routes) for camera in cameras),
        flagged=sum((Counter(camera.flagged) for camera in cameras), Counter()),
        hourly=_hourly,
    )
    with path.open("w", encoding="utf-8") as file:
        file.writelines(page)


def _hourly(cameras: Sequence[CameraReport]) -> str | None:
    """Alerts in a camera-hour, among the cameras that were judged for long enough to tell."""
    judged = [camera for camera in cameras if camera.judged_seconds >= LEAST_RATE_SECONDS]
    if not judged:
        return None
    return f"{3600 * sum(camera.alerts for camera in judged) / sum(camera.judged_seconds for camera in judged):,.1f}"


def _drawn_routes(camera: CameraReport, most: int) -> list[Route]:
    """The busiest, and any that is forbidden."""
    ranked = sorted(camera.routes, key=lambda route: -camera.route_tracks.get(route.id, 0))
    return [route for rank, route in enumerate(ranked) if rank < most or route.id in camera.forbidden_routes]


def _sections(cameras: Sequence[CameraReport]) -> Iterator[dict[str, Any]]:
    for number, camera in enumerate(cameras, start=1):
        kept = min(len(camera.trails), 400, 12_000 // len(cameras))
        trails = [camera.trails[index * len(camera.trails) // kept] for index in range(kept)]
        picture = load_picture(camera.picture, 1400 if len(cameras) <= 20 else 640) if camera.picture else None
        key = f"camera-{number}"
        incidents = worst_first(camera.incidents)[: MAX_DRAWN_INCIDENTS // len(cameras)]
        scene = RouteMap(
            _drawn_routes(camera, MAX_DRAWN_ROUTES // len(cameras)),
            trails,
            volumes=camera.route_tracks,
            picture=picture,
            frame_size=camera.frame_size,
            names=camera.route_names,
            forbidden=camera.forbidden_routes,
            incidents=incidents,
            doors=camera.doors,
            door_names=camera.door_names,
            colour_by_rank=True,
            key=key,
        )
        yield {
            "key": key,
            "camera": camera,
            "map": scene,
            "incidents": incidents,
            "traffic": traffic_of(camera, scene, len(cameras)),
            "route_doors": doors_of_routes(camera.counts, camera.door_names),
            "chart": history_chart(camera.history),
            "published": sorted(camera.published[: 6000 // len(cameras)], key=lambda alert: alert.time),
            "anomalies": sorted(camera.anomalies, key=lambda anomaly: -anomaly.score)[: min(24, 900 // len(cameras))],
        }
