"""What can be set on the pages. Imports nothing heavy."""

from dataclasses import dataclass
from pathlib import Path

from clustering.settings import setting


@dataclass(frozen=True)
class PageSettings:
    pictures: Path | None = setting(None, "Folder of the cameras' views, as CAMERA.png or .jpg, to draw the maps over.")

    def __post_init__(self) -> None:
        if self.pictures and not self.pictures.is_dir():
            raise ValueError(f"pictures is {str(self.pictures)!r}, but there is no such folder")
