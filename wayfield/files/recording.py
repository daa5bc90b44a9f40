"""What every kind of file comes to."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from streams.records import Batch

# Chosen: enough to show what is wrong with a file, without listing every row of a bad one.
LISTED_BAD_ROWS = 1000
# Chosen: the same as a worker's default `max_cameras`. More suggest that the wrong column was taken for the camera.
MAX_CAMERAS = 10_000


class UnreadableFile(ValueError):
    pass


@dataclass
class Recording:
    format: str  # in words
    cameras: dict[str, int]  # sightings, by camera
    batches: Callable[[], Iterator[Batch]]  # one camera after another
    bad_rows: int
    problems: list[str]  # a sentence for each of the first bad rows
    notes: list[str]  # what was assumed or left out

    @property
    def rows(self) -> int:
        return sum(self.cameras.values())


def require_few_cameras(count: int) -> None:
    if count > MAX_CAMERAS:
        raise UnreadableFile(f"it has over {MAX_CAMERAS:,} cameras, which is the limit. Split the file.")
