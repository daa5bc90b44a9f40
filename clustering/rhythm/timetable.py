"""The last four weeks, slot by slot in local time: when objects came, and how high each measure went."""

from typing import Any

import numpy as np

from clustering.arrays import Array
from clustering.rhythm.state import DAYS, HOURS, SLOT_SECONDS, SLOTS

# Tuned on simulated weeks of real tracks.
NEAR_SLOTS = 2  # on each side
CLOSED_EVIDENCE = 7.0  # objects that the empty slots would have had, at the camera's mean rate
CLOSED_DAY_EVIDENCE = 30.0  # likewise, at their rate on other kinds of day
CLOSED_DAYS = 2  # that must have been empty at this time, and not at all others
OPEN_OBJECTS = 5  # in the last slot
WEEKDAY_DAYS = 3  # with this many of one day of the week, it is a kind of its own

LONGEST_CLOSURE = 4 * SLOTS  # Chosen: a longer silence is an outage, and says nothing of the timetable


def hour_of(slot: Any) -> Any:
    return slot % SLOTS * HOURS // SLOTS


def is_weekend(day: int | Array) -> Array:
    return np.asarray((day + 3) % 7 >= 5)  # the epoch was a Thursday


def day_of(days: Array, slot: int) -> Array:
    """Its row, which is cleared if it held another day."""
    row = days[slot // SLOTS % DAYS :][:1]
    if row["number"][0] != slot // SLOTS:
        row[:] = np.zeros(1, days.dtype)
        row["number"] = slot // SLOTS
    return row


def note_empty_slots(days: Array, first: int, stop: int) -> int:
    """Says how many it took for watched."""
    slots = range(first, stop) if stop - first <= LONGEST_CLOSURE else range(0)
    for slot in slots:
        day_of(days, slot)["seen"][0, hour_of(slot)] += 1
    return len(slots)


def is_closed(days: Array, slot: int, sensitivity: float) -> bool:
    """Whether nothing has come at about this time on earlier days, or on those of this kind, and not by chance."""
    today = slot // SLOTS
    earlier = days["number"][(days["number"] != today) & days["seen"].any(axis=1)]
    # Round midnight, the near slots are those of the day before or after.
    near = earlier[:, None] * SLOTS + slot % SLOTS + np.arange(-NEAR_SLOTS, NEAR_SLOTS + 1)
    rows, columns = near // SLOTS % DAYS, near % SLOTS
    known = ((days["number"][rows] == near // SLOTS) & (days["seen"][rows, hour_of(columns)] >= SLOTS // HOURS)).all(
        axis=1
    )
    earlier, counts = earlier[known], days["arrivals"][rows, columns][known].sum(axis=1)
    alike = earlier % 7 == today % 7
    if alike.sum() < WEEKDAY_DAYS:
        alike = is_weekend(earlier) == is_weekend(today)
    has_worked = days["arrivals"][earlier % DAYS].any(axis=1)  # an outage leaves a whole day empty
    if has_worked.sum() < CLOSED_DAYS or not alike.any() or counts[alike].any() or _is_open_today(days, slot):
        return False
    if not counts.any():
        return bool(days["arrivals"].sum() / days["seen"].sum() * near[known].size * sensitivity >= CLOSED_EVIDENCE)
    evidence = np.median(counts[~alike]) * alike.sum() * sensitivity
    return bool(np.ptp(earlier[alike]) >= (1 if has_worked[alike].all() else 6) and evidence >= CLOSED_DAY_EVIDENCE)


def _is_open_today(days: Array, slot: int) -> bool:
    """Objects have just been coming, and were no incident."""
    day = days[(slot - 1) // SLOTS % DAYS]
    return bool(day["number"] == (slot - 1) // SLOTS and day["arrivals"][(slot - 1) % SLOTS] >= OPEN_OBJECTS)


def usual_peaks(days: Array, slot: int) -> tuple[Array, int]:
    """The highest of each measure at about this hour, and the days that this rests on. With none, at any hour."""
    hour = hour_of(slot)
    known = (days["number"] != slot // SLOTS) & (days["seen"][:, hour] >= SLOTS // HOURS)
    alike = known & (is_weekend(days["number"]) == is_weekend(slot // SLOTS))
    peaks = days["peaks"][:, np.arange(hour - 1, hour + 2) % HOURS] if alike.any() else days["peaks"]
    return peaks.max(axis=(0, 1)), int(alike.sum())


def hour_share(days: Array, slot: int) -> float:
    """The share of all objects that came in this hour of the day."""
    by_hour = days["arrivals"].reshape(DAYS, HOURS, -1).sum(axis=(0, 2))
    return float(by_hour[hour_of(slot)] / (by_hour.sum() + 1))


def usual_rate(days: Array, slot: int) -> float:
    """Objects a second in this hour, on days like this."""
    alike, hour = is_weekend(days["number"]) == is_weekend(slot // SLOTS), hour_of(slot)
    objects = days["arrivals"].reshape(DAYS, HOURS, -1)[alike, hour].sum()
    return float(objects / max(days["seen"][alike, hour].sum(), 1) / SLOT_SECONDS)


def accept_withheld(days: Array, first: int, stop: int) -> None:
    """What came in these slots was no incident after all."""
    for slot in range(max(first, stop - DAYS * SLOTS), stop):
        day = days[slot // SLOTS % DAYS]
        if day["number"] == slot // SLOTS:
            day["arrivals"][slot % SLOTS] += day["withheld"][slot % SLOTS]
            day["withheld"][slot % SLOTS] = 0
