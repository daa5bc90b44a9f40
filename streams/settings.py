"""What can be set on the camera pipeline. Imports nothing heavy, so that `--help` can list it quickly."""

from dataclasses import dataclass

from clustering.settings import require_between, setting


@dataclass(frozen=True)
class CameraSettings:
    idle_timeout: float = setting(
        10.0, "Seconds unseen after which a track has ended. Stretched for a tracker that reports seldom."
    )
    reorder_window: float = setting(2.0, "Seconds that a frame waits for earlier frames that are out of order.")
    max_open_tracks: int = setting(2000, "Open tracks for a camera. Past this, the longest unseen is ended early.")

    def __post_init__(self) -> None:
        require_between("idle_timeout", self.idle_timeout, 0.1, 86_400)
        require_between("reorder_window", self.reorder_window, 0, 25)
        require_between("max_open_tracks", self.max_open_tracks, 1, 20_000)
