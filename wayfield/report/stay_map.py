"""Shades the squares in which objects stand."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from clustering.results import Stay
from wayfield.report.canvas import Canvas

SHADES = ("#fdd975", "#fda93c", "#f06b20", "#c22e4d", "#6d1668")  # from the least time to the most
LEAST_SECONDS = 60  # Chosen: if no square has this much, there are only passing pauses
STEP = 2  # Chosen: each shade stands for this many times the time of the one before


class Shade(NamedTuple):
    colour: str
    seconds: float  # the most that it stands for
    squares: str


def stay_shades(stays: Sequence[Stay], canvas: Canvas, most_squares: int) -> list[Shade]:
    """Palest first. Squares with far less time than the palest are left out."""
    longest = sorted((stay for stay in stays if stay.seconds > 0), key=lambda stay: -stay.seconds)[:most_squares]
    if not longest or longest[0].seconds < LEAST_SECONDS:
        return []
    limits = [longest[0].seconds / STEP**power for power in range(len(SHADES), -1, -1)]
    squares: dict[int, str] = defaultdict(str)
    for stay in longest:
        ((x, y),) = canvas.place([stay.x - stay.width / 2, stay.y - stay.width / 2])
        side = f"{stay.width * canvas.scale:.1f}"
        squares[sum(stay.seconds > limit for limit in limits)] += f"M{x:.1f} {y:.1f}h{side}v{side}h-{side}Z"
    return [Shade(colour, limits[number], squares[number]) for number, colour in enumerate(SHADES, start=1)]
