"""Gathers a camera's intervals into a bounded number of periods: along the recording, or round an average day."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from wayfield.report.content import CameraReport
from wayfield.report.door_table import Way
from wayfield.report.templating import is_unix_time, moment

HOUR, DAY = 3600, 86400  # Derived: in seconds
ROUND_LENGTHS = (60, 300, 900, 1800, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 7 * DAY)  # Chosen
LEAST_DAYS = 2  # Chosen: for an average day to say more than the recording itself


@dataclass
class Period:
    label: str
    recorded: float = 0.0  # seconds of it that the recording covers
    seconds_in_view: float = 0.0
    journeys: Counter[Way] = field(default_factory=Counter)
    seconds: dict[Way, float] = field(default_factory=lambda: defaultdict(float))  # that those journeys took


def over_the_recording(camera: CameraReport, most: int) -> tuple[list[Period], int]:
    """With their length in seconds, which is a whole number of the camera's intervals."""
    starts = [*camera.seconds_in_view, *(start for start, _ in camera.counts)]
    first, last, interval = min(starts), max(starts), camera.interval
    least = interval * math.ceil((last - first + interval) / (most - 1) / interval)
    length = next((length for length in ROUND_LENGTHS if length >= least and length % interval == 0), least)
    origin = first - (first + _zone_offset(camera)) % length // interval * interval
    begins = [origin + number * length for number in range(int((last - origin) // length) + 1)]
    periods = [Period(_label(camera, begin, length), _recorded(camera, begin, length)) for begin in begins]
    return _filled(periods, camera, lambda start: int((start - origin) // length)), length


def over_the_day(camera: CameraReport) -> list[Period]:
    """The hours of the day. Days with no journey are left out, since the camera was probably off."""
    dated = is_unix_time(camera.start) and is_unix_time(camera.end)
    if not dated or camera.end - camera.start < LEAST_DAYS * DAY or HOUR % camera.interval:
        return []

    def hour(time: float) -> int:
        return datetime.fromtimestamp(time, camera.zone).hour

    periods, offset = [Period(f"{number:02}:00") for number in range(24)], _zone_offset(camera)
    for day in {int(start + offset) // DAY for start, _ in camera.counts}:
        for begin in range(day * DAY - offset, (day + 1) * DAY - offset, HOUR):
            periods[hour(begin)].recorded += _recorded(camera, begin, HOUR)
    return _filled(periods, camera, hour)


def _filled(periods: list[Period], camera: CameraReport, index: Callable[[float], int]) -> list[Period]:
    for (start, (_, _, entry, exit)), sums in camera.counts.items():
        period = periods[index(start)]
        period.journeys[entry, exit] += sums.journeys
        period.seconds[entry, exit] += sums.seconds
    for start, seconds in camera.seconds_in_view.items():
        periods[index(start)].seconds_in_view += seconds
    return periods


def _recorded(camera: CameraReport, begin: float, length: float) -> float:
    return max(0.0, min(camera.end, begin + length) - max(camera.start, begin))


def _zone_offset(camera: CameraReport) -> int:
    offset = datetime.fromtimestamp(camera.start, camera.zone).utcoffset() if is_unix_time(camera.start) else None
    return int(offset.total_seconds()) if offset else 0


def _label(camera: CameraReport, time: float, length: int) -> str:
    if not is_unix_time(time):
        return moment(time) if length % 60 else moment(time).removesuffix(":00")
    clock = "%H:%M:%S" if length % 60 else "%H:%M"
    form = "%d %b" if length >= DAY else f"%d %b {clock}" if camera.end - camera.start > DAY else clock
    return datetime.fromtimestamp(time, camera.zone).strftime(form)
