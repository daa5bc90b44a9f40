"""What can be set on a route model. Imports nothing heavy, so that `--help` can list it quickly."""

import math
from dataclasses import dataclass, field
from typing import Any

FIRST_SHARE = 0.1  # Chosen: of the warm-up, in which nothing is flagged


def setting(default: Any, help: str) -> Any:
    """A dataclass field whose help text feeds the command line and the docs."""
    return field(default=default, metadata={"help": help})


def require_between(name: str, value: float | None, least: float, most: float = math.inf) -> None:
    if value is not None and not least <= value <= most:
        wanted = f"at least {least:g}" if most == math.inf else f"between {least:g} and {most:g}"
        raise ValueError(f"{name} is {value!r}, but must be {wanted}")


@dataclass(frozen=True)
class ModelSettings:
    """Distances are shares of the scene's size, which the model finds for itself."""

    match_distance: float | None = setting(
        None, "How far a track may be from a cluster and still join it (c_d), as a share of the scene. Unset: learned."
    )
    merge_distance: float | None = setting(
        None, "Clusters closer than this are merged (c_m), as a share of the scene. Unset: follows the match distance."
    )
    merge_every: int = setting(200, "Tracks between merges of clusters (f_m). A young model merges more often.")
    route_min_tracks: int = setting(4, "Tracks that a flow needs to become a route.")
    retire_after_tracks: int = setting(
        2000, "A route retires once it is unused for this many tracks and the days below."
    )
    retire_after_days: float = setting(
        10.0, "A route retires once it is unused for this many days and the tracks above."
    )
    warm_up_tracks: int = setting(
        200,
        "Tracks that a camera must learn before it flags slight anomalies. It flags large ones after a tenth of these.",
    )
    flag_share: float = setting(0.01, "The share of ordinary tracks that may be flagged as anomalies.")
    related_classes: tuple[str, ...] = setting(
        ("person+human+pedestrian", "vehicle+car+van+truck+bus+taxi", "bike+bicycle+cyclist+motorcycle+motorbike"),
        "Classes that share what is usual, joined by +. Each keeps its own routes.",
    )
    merge_classes: tuple[str, ...] = setting(
        (), "CLASS=OTHER learns a class as another, routes included. In CLASS, * matches anything."
    )

    def __post_init__(self) -> None:
        require_between("match_distance", self.match_distance, 0.001, 2)
        require_between("merge_distance", self.merge_distance, 0, 2)
        require_between("merge_every", self.merge_every, 1, 1_000_000)
        require_between("route_min_tracks", self.route_min_tracks, 1, 1_000_000)
        require_between("retire_after_tracks", self.retire_after_tracks, 1, 1e12)
        require_between("retire_after_days", self.retire_after_days, 0, 36_500)
        require_between("warm_up_tracks", self.warm_up_tracks, 0, 1e12)
        require_between("flag_share", self.flag_share, 0, 0.5)
        for entry in self.merge_classes:
            if "=" not in entry:
                raise ValueError(f"merge_classes has {entry!r}, but needs two classes, such as truck=car")
