"""What can be set on a simulated hub."""

from dataclasses import dataclass
from typing import Literal, get_args

from clustering.settings import require_between, setting

LayoutName = Literal["concourse", "junction", "gates", "platform", "road", "corridor"]
PlantedKind = Literal["crowding", "rush", "trespass"]
MONDAY_MORNING = 1_777_881_600.0  # 2026-05-04 08:00 UTC


@dataclass(frozen=True)
class Hub:
    """The same settings give the same tracks, and a camera's tracks do not depend on how many cameras there are."""

    cameras: int = setting(3, "How many cameras to simulate.")
    layouts: tuple[LayoutName, ...] = setting(get_args(LayoutName), "The scenes that cameras take in turn. Repeatable.")
    seed: int = setting(0, "Picks the viewpoints and the traffic.")
    hours: float = setting(1.0, "Simulated hours during which objects arrive, or inf for no end.")
    unix_start: float | None = setting(
        None, "Unix time of the start. Unset: a fixed Monday at 08:00 UTC, or recent if paced."
    )
    tracks_per_hour: float = setting(1200.0, "Mean arrivals at each camera.")
    daily_rhythm: bool = setting(False, "Add rush hours, quiet nights and weekends, and rush-hour routes.")
    frame_rate: float = setting(5.0, "Sightings of an object each second.")
    jitter: float = setting(1.0, "The tracker's noise: a standard deviation in pixels.")
    broken_share: float = setting(0.1, "The share of ordinary tracks that break into pieces with new ids.")
    three_pieces: bool = setting(False, "Break every ordinary track into three overlapping pieces.")
    anomaly_share: float = setting(0.005, "The share of objects that do something odd.")
    anomalies_after: int = setting(400, "Objects that pass a camera before any does something odd.")
    incidents: tuple[PlantedKind, ...] = setting((), "Incidents to plant at each camera, in this order. Repeatable.")
    incidents_after: float = setting(40.0, "Minutes before the first of them. The rest follow six minutes apart.")

    def __post_init__(self) -> None:
        require_between("cameras", self.cameras, 1, 100_000)
        require_between("seed", self.seed, 0)
        require_between("hours", self.hours, 0)
        require_between("unix_start", self.unix_start, 0, 1e10)
        require_between("tracks_per_hour", self.tracks_per_hour, 0.01, 1_000_000)
        require_between("frame_rate", self.frame_rate, 0.5, 120)
        require_between("jitter", self.jitter, 0, 100)
        require_between("broken_share", self.broken_share, 0, 1)
        require_between("anomaly_share", self.anomaly_share, 0, 1)
        require_between("anomalies_after", self.anomalies_after, 0)
        require_between("incidents_after", self.incidents_after, 0, 1e7)
        if not set(self.incidents) <= set(get_args(PlantedKind)):
            raise ValueError(f"incidents is {self.incidents!r}, but must be a tuple of some of {get_args(PlantedKind)}")
        if not self.layouts or not set(self.layouts) <= set(get_args(LayoutName)):
            raise ValueError(f"layouts is {self.layouts!r}, but must be a tuple of some of {get_args(LayoutName)}")
