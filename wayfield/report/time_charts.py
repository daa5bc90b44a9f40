"""Charts of volumes, travel times and how many are in view."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wayfield.report.canvas import path_data
from wayfield.report.flow_map import Arrow
from wayfield.report.periods import HOUR, Period

# Chosen: for charts that are easy to read.
LEFT, RIGHT, TOP, BOTTOM = 46, 420, 10, 170  # the plot's edges, in SVG units
WIDEST_BAR = 44
AXIS_LETTERS = 36  # that fit along the time axis, with room between labels
WHOLE = 0.95  # of a period, which must be recorded for it to be drawn as whole
SLIVER = 0.05  # of a period; a mean number in view over less than this says nothing
OTHERS, ALL, IN_VIEW = "#b9c2cc", "#18222d", "#54708c"


class Chart(NamedTuple):
    title: str
    grid: list[tuple[str, float]]  # labels and heights
    ticks: list[tuple[str, float]]
    bars: list[tuple[str, str]]  # colours and paths
    lines: list[tuple[str, str]]
    partial: str  # covers the periods that were only partly recorded
    legend: tuple[str, str] | None = None  # the name and colour of what is drawn besides the flows
    left: int = LEFT
    right: int = RIGHT


def time_charts(periods: Sequence[Period], flows: Sequence[Arrow], length: int | None) -> list[Chart]:
    """`length` is that of a period in seconds, or None for the hours of an average day."""
    ways, colours = [(flow.pair.entry, flow.pair.exit) for flow in flows], [flow.colour for flow in flows]
    # A row for each flow, and then one for all journeys.
    journeys = np.array([[*(p.journeys[way] for way in ways), p.journeys.total()] for p in periods]).T
    seconds = np.array([[*(p.seconds[way] for way in ways), sum(p.seconds.values())] for p in periods]).T
    recorded = np.array([period.recorded or math.inf for period in periods])
    stacked = np.vstack([journeys[:-1].cumsum(axis=0), journeys[-1]]) * (1 if length else HOUR / recorded)
    means = seconds / np.where(journeys, journeys, np.nan)
    in_view = np.array([[period.seconds_in_view for period in periods]]) / recorded
    in_view[:, recorded < SLIVER * min(length or 0, recorded.max())] = 0
    partial = [period.recorded < WHOLE * length for period in periods] if length else [False] * len(periods)
    plot = _Plot([period.label for period in periods])
    volumes = plot.bars(f"Journeys in each {_in_words(length or HOUR)}", stacked, [*colours, OTHERS], partial)
    times = plot.lines("Mean travel time, in seconds", means, [*colours, ALL])
    return [
        volumes._replace(legend=("Others", OTHERS) if flows else None),
        times._replace(legend=("All journeys", ALL)),
        plot.bars("Mean number in view", in_view, [IN_VIEW], partial),
    ]


class _Plot:
    def __init__(self, labels: Sequence[str]) -> None:
        slot = (RIGHT - LEFT) / len(labels)
        self._x, self._width = LEFT + slot * (np.arange(len(labels)) + 0.5), min(0.84 * slot, WIDEST_BAR)
        least = math.ceil(len(labels) * max(map(len, labels)) / AXIS_LETTERS)
        stride = next((stride for stride in (1, 2, 4, 6, 8, 12, 24) if stride >= least), least)
        self._ticks = list(zip(labels, self._x.round().tolist(), strict=True))[::stride]

    def bars(self, title: str, tops: np.ndarray, colours: Sequence[str], partial: Sequence[bool]) -> Chart:
        """Each row of `tops` stands on the one before."""
        grid, y = _scaled(tops)
        floors = np.vstack([np.full(len(self._x), BOTTOM), y[:-1]])
        bars = [(colour, self._columns(low, high)) for colour, low, high in zip(colours, floors, y, strict=True)]
        return Chart(title, grid, self._ticks, bars, [], self._columns(floors[0], np.where(partial, y[-1], BOTTOM)))

    def lines(self, title: str, values: np.ndarray, colours: Sequence[str]) -> Chart:
        """A line breaks where its value is unknown. Each piece is closed on its last point, so a lone one is a dot."""
        grid, y = _scaled(values)
        lines = []
        for colour, row in zip(colours, y, strict=True):
            pieces = np.split(np.column_stack([self._x, row]), np.flatnonzero(np.isnan(row)))
            known = [piece[~np.isnan(piece[:, 1])] for piece in pieces]
            lines.append((colour, "".join(path_data(piece, 0) + "h0" for piece in known if len(piece))))
        return Chart(title, grid, self._ticks, [], lines[::-1], "")

    def _columns(self, lows: np.ndarray, highs: np.ndarray) -> str:
        return "".join(
            f"M{x - self._width / 2:.1f} {low:.0f}V{high:.0f}h{self._width:.1f}V{low:.0f}"
            for x, low, high in zip(self._x, lows, highs, strict=True)
            if round(high) < round(low)
        )


def _scaled(values: np.ndarray) -> tuple[list[tuple[str, float]], np.ndarray]:
    """Grid lines at round values from zero, and the values' heights."""
    highest = float(np.nanmax(values, initial=0)) or 1.0
    power = 10 ** math.floor(math.log10(highest / 4))
    step = next(power * factor for factor in (1, 2, 5, 10) if 4 * power * factor >= highest)
    steps = math.ceil(highest / step)
    grid = [(f"{n * step:,.10g}", round(BOTTOM - (BOTTOM - TOP) * n / steps, 1)) for n in range(steps + 1)]
    return grid, BOTTOM - (BOTTOM - TOP) * values / (steps * step)


def _in_words(seconds: int) -> str:
    units = (("day", 24 * HOUR), ("hour", HOUR), ("minute", 60), ("second", 1))
    unit, size = next((unit, size) for unit, size in units if seconds % size == 0)
    return unit if seconds == size else f"{seconds // size} {unit}s"
