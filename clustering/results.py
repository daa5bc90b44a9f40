"""What a route model tells its caller. Positions and widths are in the units of the tracks."""

from typing import Literal, NamedTuple, get_args

Kind = Literal["wrong_way", "off_route", "erratic", "too_fast", "loitering", "lying_down", "odd_shape"]
Severity = Literal["low", "medium", "high", "critical"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
Point = tuple[float, float]


class Finding(NamedTuple):
    """One way in which a track is odd."""

    kind: Kind
    score: float
    time: float  # when and where it was oddest
    x: float
    y: float
    evidence: str  # a clause such as "moved 3.1 times as fast as is usual here"
    route: str | None  # the route concerned, which for a wrong way is the one gone against
    severity: Severity = "low"  # by its kind and size, whatever its score


class Verdict(NamedTuple):
    """The route that a track took, and how odd the track is."""

    route: str | None
    score: float  # about one ordinary track in 10**score is this odd on this camera
    confidence: float = 0.0  # the chance that `route` is the right one
    alternatives: tuple[str, ...] = ()  # other routes that fit, likeliest first
    findings: tuple[Finding, ...] = ()  # the most telling first; empty unless the track is flagged
    scene_changed: bool = False  # with this track, `update` concluded that the scene is not what it was
    watched: bool = False  # enough tracks like it had been seen for it to be flagged

    @property
    def anomaly(self) -> Kind | None:
        return self.findings[0].kind if self.findings else None


UNKNOWN = Verdict(None, 0.0)


class Route(NamedTuple):
    id: str
    object_class: str
    line: tuple[Point, ...]  # the centre line, from entry to exit
    widths: tuple[float, ...]  # at each point of the line, the breadth that holds about 95% of the tracks
    volume: int  # journeys that have taken it since its birth
    travel_time: float  # usual seconds from entry to exit


class RouteChange(NamedTuple):
    change: Literal["born", "split", "updated", "merged", "retired"]
    route: Route  # for "merged" and "retired", as it last stood
    other: str | None = None  # the route that it was split from or merged into


class Door(NamedTuple):
    """A place where objects come into view or leave it."""

    id: str
    x: float
    y: float
    outline: tuple[Point, ...]
    entries: int  # journeys that began there; the count halves for every 10,000 of the camera's journeys
    exits: int


class DoorChange(NamedTuple):
    change: Literal["born", "updated", "merged", "retired"]
    door: Door
    other: str | None = None  # the door that it merged into


class Stay(NamedTuple):
    """A square in which objects stand."""

    x: float
    y: float
    seconds: float  # about how long in all; it halves for every 10,000 tracks
    width: float


class Move(NamedTuple):
    """The camera was nudged, so that everything now appears this much further on."""

    object_class: str  # whose tracks showed it
    dx: float
    dy: float
    time: float  # about when, on the tracks' clock


class Census(NamedTuple):
    """A model's size, over all classes."""

    tracks: int
    clusters: int
    mature_clusters: int
    routes: int
    warm_up: float  # from 0 to 1, for the busiest class
