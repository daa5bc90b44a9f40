"""The scenes, as ground plans in metres: x runs to the right, and y away from the camera."""

from typing import NamedTuple

Waypoints = tuple[tuple[float, float], ...]


class Pause(NamedTuple):
    at: float  # share of the way
    seconds: float  # the mean
    share: float = 1.0  # of the objects
    spread: float = 0.5  # the share by which a pause may be longer or shorter


class Flow(NamedTuple):
    """One true route."""

    name: str
    waypoints: Waypoints
    weight: float  # its part of the traffic
    spread: float = 0.5  # standard deviation across the way
    speed: float = 1.35
    object_class: str = "person"
    pause: Pause | None = None
    rush_hour: bool = False  # under a daily rhythm, used only in weekday peaks
    pace_spread: float = 0.13  # standard deviation of the logarithm of the speed


class Block(NamedTuple):
    """Scenery: a patch of floor, or a box if it has height."""

    x: float
    y: float
    width: float
    depth: float
    colour: str
    height: float = 0.0
    sign: str = ""


class Layout(NamedTuple):
    width: float
    depth: float
    floor: str
    flows: tuple[Flow, ...]
    scenery: tuple[Block, ...]


STONE, WALL, DOOR, WOOD, STEEL = "#d9d6cf", "#b9c0c7", "#4d6a86", "#b08d62", "#8e99a4"
GRASS, ASPHALT, PAINT, YELLOW = "#a9bf98", "#6d737a", "#f1f1ec", "#e5c454"


def _both_ways(one: str, other: str, waypoints: Waypoints, there: float, back: float) -> tuple[Flow, Flow]:
    return Flow(f"{one} to {other}", waypoints, there), Flow(f"{other} to {one}", waypoints[::-1], back)


def _car(name: str, waypoints: Waypoints, weight: float, speed: float, pause: Pause | None = None) -> Flow:
    return Flow(name, waypoints, weight, spread=0.3, speed=speed, object_class="car", pause=pause)


CONCOURSE = Layout(
    40,
    26,
    STONE,
    (
        *_both_ways("street", "platform A", ((18, 0), (17, 10), (14, 18), (13, 26)), 5, 4),
        *_both_ways("street", "platform B", ((20, 0), (21, 10), (26, 18), (27, 26)), 3, 3),
        *_both_ways("west", "east", ((0, 8), (14, 6.5), (28, 6.5), (40, 8)), 2, 2),
        Flow("escalator to west", ((40, 20), (30, 19), (18, 14), (8, 11), (0, 10.5)), 3),
        Flow("west to platform A", ((0, 13), (4, 15), (4, 22), (10, 22), (11, 26)), 1.5, 0.35, pause=Pause(0.48, 25)),
        Flow("platform B to east", ((29, 26), (31, 17), (35, 12), (40, 10.5)), 1.5, rush_hour=True),
    ),
    (
        Block(15.5, 0, 7, 1.2, STEEL),
        Block(0, 6, 1.2, 8.5, STEEL),
        Block(38.8, 6, 1.2, 6, STEEL),
        Block(36, 18.3, 4, 3.2, STEEL),
        Block(0, 26, 40, 0.4, WALL, 4),
        Block(9.5, 25.8, 6, 0.2, DOOR, 3, "Platform A"),
        Block(25, 25.8, 6, 0.2, DOOR, 3, "Platform B"),
        Block(18, 25.6, 4.5, 0.4, "#39424c", 2.6, "Departures"),
        Block(0, 23.4, 5, 2.2, WOOD, 1.6, "Tickets"),
        Block(35, 23, 5, 2.6, WOOD, 2.2, "Coffee"),
        Block(36, 21.5, 4, 0.25, DOOR, 1),
        Block(36, 18.1, 4, 0.25, DOOR, 1),
        *(Block(x, 1, 3, 0.7, WOOD, 0.5) for x in (3, 8, 29, 34)),
    ),
)

_RED_LIGHT = Pause(0.26, 12, 0.35)
JUNCTION = Layout(
    60,
    44,
    GRASS,
    (
        _car("west to east", ((0, 20), (60, 20)), 5, 9, _RED_LIGHT),
        _car("east to west", ((60, 24), (0, 24)), 5, 9, _RED_LIGHT),
        _car("south to north", ((32, 0), (32, 44)), 3, 8, _RED_LIGHT),
        _car("north to south", ((28, 44), (28, 0)), 3, 8, _RED_LIGHT),
        _car("west to south", ((0, 20), (22, 20), (28, 20), (28, 14), (28, 0)), 1.5, 6),
        _car("south to east", ((32, 0), (32, 14), (32, 20), (38, 20), (60, 20)), 1.5, 6),
        _car("east to north", ((60, 24), (38, 24), (32, 24), (32, 30), (32, 44)), 1.5, 6)._replace(rush_hour=True),
        *_both_ways("north-west", "north-east", ((0, 28.5), (60, 28.5)), 2, 2),
        *_both_ways("south", "north on foot", ((36.5, 0), (36.5, 44)), 1.5, 1.5),
    ),
    (
        Block(0, 14, 60, 16, STONE),
        Block(22, 0, 16, 44, STONE),
        Block(0, 17.5, 60, 9, ASPHALT),
        Block(25.5, 0, 9, 44, ASPHALT),
        *(Block(x, 21.9, 2, 0.2, PAINT) for x in (*range(1, 22, 4), *range(40, 59, 4))),
        *(Block(29.9, y, 0.2, 2, PAINT) for y in (*range(1, 15, 4), *range(32, 43, 4))),
        *(Block(26 + step * 1.25, 27.2, 0.6, 2.6, PAINT) for step in range(7)),
        *(Block(35.2, 18 + step * 1.25, 2.6, 0.6, PAINT) for step in range(7)),
        Block(1, 39, 17, 5, WALL, 6, "Central Station"),
        Block(44, 40, 15, 4, WOOD, 4.5, "Hotel"),
    ),
)

GATES = Layout(
    24,
    18,
    STONE,
    (
        *(
            Flow(f"in by gate {gate}", ((x * 0.7 + 2, 0), (x, 6), (x, 12), (x * 0.8 + 1.5, 18)), weight, 0.14, 1.2)
            for gate, x, weight in ((1, 6, 2), (2, 8, 3), (3, 10, 3))
        ),
        *(
            Flow(f"out by gate {gate}", ((x * 0.8 + 3.3, 18), (x, 12), (x, 6), (x * 0.7 + 5.2, 0)), weight, 0.14, 1.2)
            for gate, x, weight in ((4, 14, 3), (5, 16, 3), (6, 18, 2))
        ),
    ),
    (
        Block(0, 18, 24, 0.3, WALL, 3),
        Block(5, 17.8, 6, 0.2, DOOR, 2.4, "To the trains"),
        Block(13.3, 17.8, 6, 0.2, DOOR, 2.4, "Arrivals"),
        *(Block(x, 8.9, 4.7, 0.15, WALL, 1) for x in (0, 19.3)),
        Block(11.3, 8.9, 1.4, 0.15, WALL, 1),
        *(Block(x - 0.25, 8, 0.5, 2, STEEL, 1) for x in range(5, 20, 2)),
    ),
)

PLATFORM = Layout(
    36,
    16,
    STONE,
    (
        *(
            Flow(f"stairs to coach {coach}", ((0, 6), (x - 5, 7), (x, 9), (x, 13)), 3, 0.4, pause=Pause(at, 30, 0.8))
            for coach, x, at in ((1, 9, 0.8), (2, 18, 0.87), (3, 27, 0.9))
        ),
        *(
            Flow(f"coach {coach} to exit", ((x, 13), (x, 8), (x + 3, 4.5), (36, 4)), 2, 0.4)
            for coach, x in ((1, 12), (2, 21), (3, 30))
        ),
    ),
    (
        Block(0, 12, 36, 0.4, YELLOW),
        Block(0, 13, 36, 3, ASPHALT),
        Block(0, 4.3, 1.6, 3.4, STEEL),
        Block(34.4, 2.3, 1.6, 3.4, STEEL),
        Block(2, 13.3, 33, 2.6, WALL, 3),
        *(Block(x, 13.2, 4.6, 0.1, DOOR, 2.3, f"Coach {coach}") for coach, x in ((1, 8.2), (2, 17.2), (3, 26.2))),
        *(Block(x, 0.3, 3, 0.6, WOOD, 0.5) for x in (5, 16, 27)),
    ),
)

ROAD = Layout(
    48,
    50,
    GRASS,
    tuple(
        _car(f"lane {lane}", ((x, 0), (x, 50))[:: 1 if x > 24 else -1], weight, speed)
        for lane, (x, weight, speed) in enumerate(
            (
                (10, 2, 11),
                (13.5, 4, 13),
                (17, 4, 15),
                (20.5, 2, 17),
                (27.5, 2, 17),
                (31, 4, 15),
                (34.5, 4, 13),
                (38, 2, 11),
            ),
            start=1,
        )
    ),
    (
        *(Block(x, 0, 15, 50, ASPHALT) for x in (7.75, 25.25)),
        *(Block(x - 0.1, 0, 0.2, 50, PAINT) for x in (8.25, 22.25, 25.75, 39.75)),
        *(
            Block(x - 0.1, y, 0.2, 2.5, PAINT)
            for x in (11.75, 15.25, 18.75, 29.25, 32.75, 36.25)
            for y in range(1, 48, 5)
        ),
        Block(23.7, 0, 0.6, 50, WALL, 0.8),
    ),
)

CORRIDOR = Layout(
    36,
    14,
    STONE,
    (
        Flow("west to east", ((0, 4.5), (36, 4.5)), 5, 0.55),
        Flow("east to west", ((36, 8.5), (0, 8.5)), 5, 0.55),
        Flow("east to lifts", ((36, 9), (20, 9), (15, 10), (15, 14)), 1.5, 0.4),
    ),
    (
        Block(0, 6.4, 36, 0.2, YELLOW),
        Block(0, 14, 36, 0.3, WALL, 3.2),
        Block(13, 13.8, 4, 0.2, DOOR, 2.6, "Lifts"),
        *(Block(x, 13.9, 3, 0.1, WOOD, 2.2) for x in (4, 22, 29)),
    ),
)

LAYOUTS = {
    "concourse": CONCOURSE,
    "junction": JUNCTION,
    "gates": GATES,
    "platform": PLATFORM,
    "road": ROAD,
    "corridor": CORRIDOR,
}
