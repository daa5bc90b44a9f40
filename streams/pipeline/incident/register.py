"""A camera's open and recent incidents, and which of them a new sign belongs to."""

import math
from collections.abc import Callable
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from clustering.results import SEVERITIES, Point, Severity
from streams.control.commands import Refused

# Chosen.
QUIET_SECONDS = {
    "out_of_hours": 600.0,
    "wrong_way": 300.0,
    "flow_stopped": 300.0,
    "slowdown": 300.0,
    "crowding": 180.0,
    "camera_moved": 300.0,
}
USUAL_QUIET_SECONDS = 75.0  # with no sign for this long, an incident closes; a track that stands is seen once a minute
LATE_SECONDS = 65.0  # Derived: a track goes on for at most this long after its last preview
REPEAT_SECONDS, LONGEST_QUIET = 7200.0, 3600.0
NEAR = 0.25  # of the scene
MANY = 10  # tracks, from which an incident is a step more severe
MAX_TRACK_IDS, MAX_PATHS, MAX_OPEN, MAX_CLOSED, MAX_NORMAL = 50, 3, 32, 40, 50
# An incident is a habit, and no longer raised, once its like has happened on this many of the last seven days.
HABIT_DAYS, ANY_HOUR_HABIT_DAYS = 4, 5
HABIT_TIMES = 4  # or this many times within a day, for the kinds that concern one object
SAME_TIME = 3600.0

WHOLE_VIEW = ("out_of_hours", "unusual_class", "rush", "slowdown", "camera_moved", "forbidden_route", "rule")
ANY_HOUR = ("trespass", "unusual_class", "stalled")
ONE_OBJECT = (*ANY_HOUR, "wrong_way")
NEVER_A_HABIT = ("forbidden_route", "rule", "camera_moved")
LYING = "lying"  # the subject of a stalled object that lies on the ground
DAY = 86_400.0

Box = tuple[float, float, float, float]  # left, top, right and bottom


class Sign(NamedTuple):
    """One piece of evidence for an incident. Times are in UTC."""

    kind: str
    since: float
    time: float
    box: Box
    what: str  # see wording.py
    usual: str
    severity: Severity
    subject: str = ""  # a class, route or rule: signs with different subjects are different incidents
    level: int = 0  # objects at once, if it is not counted by its tracks
    signal: int = -1  # of the rhythm
    door: str | None = None
    route: str | None = None
    is_stale: bool = False  # it has been seen before, so it opens nothing


class Happening(msgspec.Struct, omit_defaults=True):
    """An incident, or what would be one if it were not known to be normal."""

    id: str
    kind: str
    subject: str
    since: float
    local_since: float
    box: Box
    is_raised: bool
    seen: float = 0.0  # the time of its last sign
    due: float = 0.0  # in the camera's elapsed seconds
    until: float = 0.0  # when it closes, as things stand
    quiet: float = USUAL_QUIET_SECONDS
    normal_up_to: int = 0  # if it is not raised: the count beyond which it is after all, or 0
    signals: int = 0  # bits
    what: str = ""
    usual: str = ""
    severity: Severity = "low"
    count: int = 0
    object_class: str = ""
    track_ids: list[str] = []
    later_tracks: list[str] = []  # the latest of those past the limit, so that each counts once
    paths: list[list[Point]] = []
    polygon: tuple[Point, ...] = ()  # of a rule
    door: str | None = None
    route: str | None = None
    events: int = 0
    told_count: int = 0
    told_severity: Severity = "low"
    message: str = ""
    review: str | None = None  # "normal" or "real"

    def add(self, sign: Sign, track_id: str | None, path: Callable[[], list[Point]]) -> None:
        self.seen, self.box = max(self.seen, sign.time), union(self.box, sign.box)
        self.signals |= 1 << sign.signal if sign.signal >= 0 else 0
        if track_id is not None and track_id not in self.track_ids and track_id not in self.later_tracks:
            self.count += not sign.level
            if len(self.track_ids) < MAX_TRACK_IDS:
                self.track_ids.append(track_id)
            else:
                self.later_tracks = [*self.later_tracks[1 - MAX_TRACK_IDS :], track_id]
        if track_id is not None and track_id in self.track_ids[:MAX_PATHS]:
            place = self.track_ids.index(track_id)
            self.paths[place : place + 1] = [path() or (self.paths[place:] or [[]])[0]]
        rank = SEVERITIES.index(sign.severity) + (
            self.count >= MANY and not sign.level and self.kind not in NEVER_A_HABIT
        )
        if rank >= SEVERITIES.index(self.severity) and (not sign.level or sign.level >= self.count):
            self.what, self.usual = sign.what, sign.usual
            self.door, self.route = sign.door or self.door, sign.route or self.route
        self.count = max(self.count, sign.level)
        self.severity = SEVERITIES[min(max(rank, SEVERITIES.index(self.severity)), len(SEVERITIES) - 1)]

    def in_brief(self) -> "Happening":
        """What is kept of it once it has closed."""
        place = self.id, self.kind, self.subject, self.since, self.local_since, self.box, self.is_raised, self.seen
        return Happening(*place, count=self.count, severity=self.severity, message=self.message, review=self.review)

    def has_grown(self) -> bool:
        return self.count >= 2 * self.told_count > 0 or self.severity != self.told_severity

    def is_at(self, sign: Sign, size: float) -> bool:
        if (self.kind, self.subject) != (sign.kind, sign.subject):
            return False
        return self.kind in WHOLE_VIEW or _gap(self.box, sign.box) <= NEAR * size * (self.kind != "stalled")

    def covers_time_of_day(self, local_time: float) -> bool:
        return (local_time - self.local_since + SAME_TIME) % DAY <= self.seen - self.since + 2 * SAME_TIME


class Register(msgspec.Struct):
    open: list[Happening] = []
    closed: list[Happening] = []  # oldest first
    normal: list[Happening] = []  # that an operator has called so
    serial: int = 0

    def open_for(self, sign: Sign, size: float) -> Happening | None:
        """A blocked entrance also empties the exits that it feeds, so stopped flows that begin together are one."""
        for one in self.open:
            together = (
                one.kind == sign.kind == "flow_stopped" and abs(one.since - sign.since) < QUIET_SECONDS[one.kind] * 2
            )
            lies_there = one.subject == LYING and one.is_at(sign._replace(subject=LYING), size)
            if together or lies_there or one.is_at(sign, size):
                return one
        return None

    def is_past(self, sign: Sign, size: float) -> bool:
        """A track's end may be known only after its incident has closed."""
        return any(one.since <= sign.time <= one.seen + LATE_SECONDS and one.is_at(sign, size) for one in self.closed)

    def quiet_for(self, sign: Sign, size: float) -> float:
        """One that keeps coming back, as on a path that has just opened, stays open for longer each time."""
        quiet = QUIET_SECONDS.get(sign.kind, USUAL_QUIET_SECONDS)
        repeats = sum(0 <= sign.time - one.seen < REPEAT_SECONDS and one.is_at(sign, size) for one in self.closed)
        return quiet if sign.kind in NEVER_A_HABIT else min(quiet * 4.0 ** max(repeats - 1, 0), LONGEST_QUIET)

    def normal_likes(self, sign: Sign, size: float, local_time: float) -> list[Happening]:
        """The earlier incidents that make this one normal, by an operator's word or as a habit."""

        def is_like(one: Happening) -> bool:
            return one.is_at(sign, size / 2) and (one.kind in ANY_HOUR or one.covers_time_of_day(local_time))

        likes = [one for one in self.closed if is_like(one)]
        days = {one.local_since // DAY for one in likes} & {local_time // DAY - ago for ago in range(1, 8)}
        is_habit = len(days) >= (ANY_HOUR_HABIT_DAYS if sign.kind in ANY_HOUR else HABIT_DAYS)
        today = [one for one in self.closed if 0 <= sign.time - one.seen < DAY and one.is_at(sign, size / 2)]
        if sign.kind in ONE_OBJECT and len(today) >= HABIT_TIMES:
            likes, is_habit = likes + today, True
        is_habit &= (
            sign.kind not in NEVER_A_HABIT and sign.subject != LYING and all(one.review != "real" for one in likes)
        )
        return [*filter(is_like, self.normal), *likes * is_habit]

    def close(self, one: Happening) -> None:
        self.open.remove(one)
        self.closed.append(one.in_brief())
        if len(self.closed) > MAX_CLOSED:  # the oldest of the commonest kind, so that it does not push out the rest
            kinds = [(other.kind, other.review) for other in self.closed]
            del self.closed[kinds.index(max(kinds, key=kinds.count))]

    def review(self, identity: str, is_real: bool) -> Happening:
        found = [
            one for one in (*self.closed, *self.open) if one.is_raised and identity and one.id.startswith(identity)
        ]
        if len(found) != 1:
            raise Refused(
                f"{len(found) or 'None'} of the camera's recent incidents have an id that starts with {identity!r}."
            )
        (one,) = found
        if not is_real and one.kind in ("rule", "forbidden_route"):
            raise Refused("A rule or a forbidden route raised that incident. Change the rule, or allow the route.")
        one.review, self.normal = (
            "real" if is_real else "normal",
            [other for other in self.normal if other.id != one.id],
        )
        if not is_real:
            self.normal = [*self.normal, replace(one.in_brief(), message="")][-MAX_NORMAL:]
        return one


def union(a: Box, b: Box) -> Box:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


def _gap(a: Box, b: Box) -> float:
    return math.hypot(max(a[0] - b[2], b[0] - a[2], 0), max(a[1] - b[3], b[1] - a[3], 0))
