"""The alert events for one track's verdict."""

from collections.abc import Mapping

from clustering.results import Finding
from streams.events import Anomaly, SceneChange, event_id, instant
from streams.pipeline.block import Block, SeenTrack

PATH_POINTS = 48  # Chosen: enough to draw, and within a CEF field


def anomaly_of(block: Block, track: SeenTrack, finding: Finding, updates: str | None) -> Anomaly:
    return Anomaly(
        id=event_id(track.id, finding.kind, finding.severity) if updates else event_id(track.id, finding.kind),
        camera=block.camera,
        track_id=track.track_id,
        object_class=track.object_class,
        time=instant(finding.time + track.time_offset),
        kind=finding.kind,
        score=finding.score,
        severity=finding.severity,
        message=sentence(track, finding, block.names_of),
        live=not track.ended,
        x=finding.x,
        y=finding.y,
        route=finding.route,
        assignment=track.id,
        path=track.path(PATH_POINTS),
        route_name=block.names_of.get(finding.route or ""),
        exit=track.likely_exit,
        updates=updates,
    )


def scene_change_of(block: Block, track: SeenTrack) -> SceneChange:
    return SceneChange(
        id=event_id(track.id, "scene_change"),
        camera=block.camera,
        track_id=None,
        time=instant(track.end),
        kind="scene_change",
        score=track.verdict.score,
        severity="high",
        message="Traffic no longer follows the learned routes: the camera may have moved. "
        "Only large anomalies are found while the scene is learned again.",
    )


def sentence(track: SeenTrack, finding: Finding, names: Mapping[str, str]) -> str:
    """`names` are those of routes and doors."""
    door, route = names.get(track.doors_at.get(finding.kind) or ""), names.get(finding.route or "")
    places = ", ".join(f'{word} "{name}"' for word, name in (("at", door), ("route", route)) if name)
    return f"Track {track.track_id} {finding.evidence}{f' ({places})' if places else ''}."
