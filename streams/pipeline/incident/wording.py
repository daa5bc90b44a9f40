"""An incident's events."""

from collections.abc import Sequence
from typing import Literal, cast

from clustering.results import Point
from streams.events import Incident, IncidentKind, event_id, instant
from streams.pipeline.block import Block
from streams.pipeline.incident.register import Happening

State = Literal["opened", "updated", "closed"]


def event_of(block: Block, one: Happening, state: State, time: float) -> Incident:
    """It notes in the incident what has been told."""
    tracks = "1 track" if one.count == 1 else f"{one.count:,} tracks"
    what = one.what.format(tracks=tracks, object_class=f'"{one.object_class}"', rule=f'"{one.subject}"')
    place = "".join(
        f' {word} "{block.names_of[name]}"' if name in block.names_of else f" {word} {kind} {name}"
        for word, kind, name in (("at", "door", one.door), ("on", "route", one.route))
        if name
    )
    hours = f"{block.local_time(one.since):%H:%M}"
    last = f"{block.local_time(one.seen):%H:%M}"
    hours = f"since {hours}" if state != "closed" else f"at {last}" if last == hours else f"from {hours} to {last}"
    one.message = f"{what}{place}, {hours}. {one.usual}"
    one.events, one.told_count, one.told_severity = one.events + 1, one.count, one.severity
    return Incident(
        id=event_id(one.id, one.events),
        camera=block.camera,
        incident=one.id,
        state=state,
        time=instant(time),
        since=instant(one.since),
        kind=cast(IncidentKind, one.kind),
        severity=one.severity,
        message=one.message,
        count=one.count,
        usual=one.usual,
        outline=list(one.polygon or _corners(one)),
        track_ids=list(one.track_ids),
        paths=[path for path in one.paths if path],
        object_class=one.object_class,
        door=one.door,
        route=one.route,
        rule=one.subject if one.kind == "rule" else None,
    )


def _corners(one: Happening) -> Sequence[Point]:
    left, top, right, bottom = one.box
    return () if one.kind == "camera_moved" else ((left, top), (right, top), (right, bottom), (left, bottom))
