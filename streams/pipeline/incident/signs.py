"""Putting the rhythm's signals, and the other stages' findings, into words."""

from clustering.anomalies.explaining import duration
from clustering.arrays import Array
from clustering.doors.doors import door_id
from clustering.results import Finding, Severity
from clustering.rhythm import state as signals
from clustering.rhythm.moving import SLOW_PACE
from clustering.rhythm.rhythm import Rhythm
from streams.events import FORBIDDEN
from streams.pipeline.block import SeenTrack
from streams.pipeline.incident.register import LYING, Box, Sign

REACH = 0.05  # Chosen: of the scene, round a place

KINDS = {
    signals.CROWD: "crowding",
    signals.IN_VIEW: "crowding",
    signals.RUNNING: "rush",
    signals.SLOW: "slowdown",
    signals.WRONG_WAY: "wrong_way",
    signals.NEW_GROUND: "trespass",
    signals.CLOSED: "out_of_hours",
    signals.NEW_CLASS: "unusual_class",
    signals.STAY: "stalled",
    signals.DOOR_UNUSED: "flow_stopped",
}


def sign_of_signal(rhythm: Rhythm, signal: int, track: SeenTrack) -> Sign:
    """In `what`, {tracks} stands for "1 track" or "3 tracks"."""
    size, observed, usual, x, y, since, row, is_stale = rhythm.signals.item(signal)
    reach, level = REACH * rhythm.scene_size, max(round(observed), 1)
    by_size: Severity = "high" if size < 2 else "critical"
    sign = Sign(KINDS[signal], since + track.time_offset, track.end, _round(x, y, reach), "", "", "high", signal=signal)
    on_way = sign._replace(
        is_stale=is_stale > 0,
        box=_along(track.points[:, track.points[0] >= min(since, track.points[0, -1])], reach / 2),
    )
    match signal:
        case signals.CROWD | signals.IN_VIEW:
            what = f"About {level} objects {'have gathered' if signal == signals.CROWD else 'have filled the view'}"
            return sign._replace(what=what, usual=_at_most(usual), severity=by_size, level=level)
        case signals.RUNNING:
            return on_way._replace(what="{tracks} ran at once", usual=_at_most(rhythm.tables.levels["usual"][signal]))
        case signals.SLOW:
            what = f"Traffic has slowed: {{tracks}} moved at under {SLOW_PACE:.0%} of the usual speed"
            return sign._replace(
                what=what, usual=f"At this hour at most {usual:.0%} of tracks are so slow.", severity="medium"
            )
        case signals.WRONG_WAY:
            return on_way._replace(
                what="{tracks} went the wrong way", usual="At this hour nearly all go the other way there."
            )
        case signals.NEW_GROUND:
            return on_way._replace(
                what="{tracks} crossed ground that is not in use", usual="Nothing like it has gone there of late."
            )
        case signals.CLOSED:
            return on_way._replace(
                what="{tracks} came out of hours", usual="Nothing comes at about this time on days like this."
            )
        case signals.NEW_CLASS:
            usual_text = f"It has hardly been seen among the last {usual:,.0f} objects."
            subject = str(rhythm.family_of(track.object_class))
            return on_way._replace(what="{tracks} of the class {object_class} came", usual=usual_text, subject=subject)
        case signals.STAY:
            usual_text = f"Nothing stays there for more than {duration(max(usual, 10))}."
            return sign._replace(what=f"An object has stood for {duration(observed)}", usual=usual_text, level=1)
        case _:
            what = f"Next to nothing is {'leaving' if row % 2 else 'coming in'}"
            usual_text = f"At this hour about {usual:,.0f} would have, and {observed:,.0f} did."
            door = door_id(int(rhythm.tables.flows["door"][row]))
            return sign._replace(what=what, usual=usual_text, severity="medium", level=1, door=door)


def sign_of_finding(finding: Finding, track: SeenTrack, size: float) -> Sign | None:
    """Most anomalies are no incident."""
    if finding.kind == FORBIDDEN:
        what, usual, box = (
            "{tracks} took a forbidden route",
            "An operator has forbidden it.",
            _along(track.points, REACH * size / 2),
        )
        return Sign(
            FORBIDDEN, track.start, track.end, box, what, usual, "high", finding.route or "", route=finding.route
        )
    if finding.kind == "lying_down" and finding.severity in ("high", "critical"):
        box, usual = _round(finding.x, finding.y, REACH * size), "Hardly anyone lies down in this view."
        return Sign(
            "stalled", track.start, track.end, box, f"Someone {finding.evidence}", usual, "critical", LYING, level=1
        )
    return None


def sign_of_move(time: float, is_nudge: bool) -> Sign:
    if is_nudge:
        what, usual = "The view has shifted", "Routes and doors have been moved to match, but a rule's polygon has not."
    else:
        what, usual = (
            "Traffic has left the learned routes, so the camera may have been turned",
            "They are being learned again.",
        )
    return Sign("camera_moved", time, time, (0.0, 0.0, 0.0, 0.0), what, usual, "medium")


def _at_most(usual: float) -> str:
    return f"At this hour there are seldom more than {max(usual, 2):.0f}."


def _round(x: float, y: float, reach: float) -> Box:
    return x - reach, y - reach, x + reach, y + reach


def _along(points: Array, reach: float) -> Box:
    (left, top), (right, bottom) = points[1:3].min(axis=1).tolist(), points[1:3].max(axis=1).tolist()
    return left - reach, top - reach, right + reach, bottom + reach
