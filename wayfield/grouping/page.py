"""Writes the report of a grouping: one file that needs no network."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from clustering.grouping.grouping import Grouping
from clustering.grouping.settings import GroupSettings
from wayfield.grouping.drawing import CLOSE_UP, DEVIATIONS, card, group_map
from wayfield.report.page import MAX_DRAWN_CAMERAS
from wayfield.report.templating import templates_of

MAX_CARDS = 1500  # Chosen: on the whole page, which keeps it near 15 MB

_templates = templates_of("wayfield.grouping")


def write_page(
    path: Path, groupings: Mapping[str, Grouping], settings: GroupSettings, source: str, notes: Sequence[str]
) -> None:
    page = _templates.get_template("groups.html").stream(
        source=source,
        notes=notes,
        settings=settings,
        groupings=groupings,
        tracks=sum(int(grouping.pieces.track[-1]) + 1 for grouping in groupings.values()),
        pieces=sum(len(grouping.labels) for grouping in groupings.values()),
        drawn=min(len(groupings), MAX_DRAWN_CAMERAS),
        sections=_sections(list(groupings.items())[:MAX_DRAWN_CAMERAS]),
        close_up=CLOSE_UP,
        deviations=DEVIATIONS,
        figure=_figure,
    )
    with path.open("w", encoding="utf-8") as file:
        file.writelines(page)


def _figure(value: float) -> str:
    return np.format_float_positional(value, precision=3, fractional=False, trim="-", unique=False)


def _sections(groupings: Sequence[tuple[str, Grouping]]) -> Iterator[dict[str, Any]]:
    for number, (camera, grouping) in enumerate(groupings, start=1):
        drawn = grouping._replace(groups=grouping.groups[: MAX_CARDS // len(groupings)])
        scene = group_map(drawn, f"camera-{number}", min(1, 30 / len(groupings)))
        cards = [card(drawn, group, scene.canvas) for group in range(len(drawn.groups))]
        yield {"camera": camera, "grouping": grouping, "map": scene, "cards": cards}
