"""The files that a run writes, besides the report."""

import csv
import re
from collections.abc import Iterable
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import get_args

from streams.events import Alert, Anomaly, Assignment, Event, Notice, RouteEvent
from streams.output.siem import encode_as
from streams.settings import AlertFormat

EVENT_FILES = {
    Assignment: "assignments.jsonl",
    Anomaly: "anomalies.jsonl",
    RouteEvent: "routes.jsonl",
    Notice: "notices.jsonl",
}
CEF_FILE = "anomalies.cef"  # in place of anomalies.jsonl, since its lines are not JSON
TRACKS_FILE = "tracks.csv"
REPORT_FILE = "report.html"
COLUMNS = ("camera", "track_id", "route", "final_route", "score", "anomaly", "class", "start", "end", "sightings")

_FORMULA = re.compile(r"(?![-+]?[\d.]+\Z)(\s*[-+=@]|[\t\r])")


@lru_cache(maxsize=64)  # the camera and the class are in every row
def as_cell(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the text as a formula. Signed numbers are harmless."""
    return f"'{text}" if _FORMULA.match(text) else text


class Outputs:
    def __init__(self, folder: Path, stack: ExitStack, alert_format: AlertFormat) -> None:
        self._alert_format = alert_format
        names = EVENT_FILES | ({Anomaly: CEF_FILE} if alert_format == "cef" else {})
        for stale in {EVENT_FILES[Anomaly], CEF_FILE} - {names[Anomaly]}:
            (folder / stale).unlink(missing_ok=True)
        self._events = {kind: stack.enter_context((folder / name).open("wb")) for kind, name in names.items()}
        self._events |= dict.fromkeys(get_args(Alert), self._events[Anomaly])
        self._tracks = csv.writer(stack.enter_context((folder / TRACKS_FILE).open("w", encoding="utf-8", newline="")))
        self._tracks.writerow(COLUMNS)

    def write_events(self, events: Iterable[Event]) -> None:
        for event in events:
            self._events[type(event)].write(encode_as(event, self._alert_format) + b"\n")

    def write_tracks(self, tracks: list[Assignment], final_routes: list[str | None]) -> None:
        for track, final_route in zip(tracks, final_routes, strict=True):
            names, kind = (as_cell(track.camera), as_cell(track.track_id)), as_cell(track.object_class)
            verdict = (track.route, final_route, round(track.score, 6), track.anomaly)
            self._tracks.writerow((*names, *verdict, kind, track.start, track.end, track.sightings))
