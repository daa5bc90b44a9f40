"""A pinhole camera that looks down at a layout."""

import numpy as np
from numpy.typing import ArrayLike

from wayfield.simulator.hub import Hub
from wayfield.simulator.layouts import LAYOUTS

FRAME_WIDTH, FRAME_HEIGHT = 1280, 720
MARGIN = 24
# The metres across and up that each class fills, seen from above at a slant.
OUTLINES = {"person": (0.6, 1.5), "car": (3.6, 2.4)}


class Camera:
    def __init__(self, hub: Hub, number: int) -> None:
        layout_name = hub.layouts[(number - 1) % len(hub.layouts)]
        self.number = number
        self.name = f"{layout_name}-{number}"
        self.layout = layout = LAYOUTS[layout_name]

        rng = np.random.default_rng([hub.seed, number, 0])
        turn, tilt = np.radians([rng.uniform(-9, 9), rng.uniform(40, 50)])
        forward = np.array([np.sin(turn) * np.cos(tilt), np.cos(turn) * np.cos(tilt), -np.sin(tilt)])
        right = np.array([np.cos(turn), -np.sin(turn), 0.0])
        self.eye = np.array([layout.width / 2, layout.depth / 2, 0.0]) - forward * 1.15 * max(
            layout.width, layout.depth
        )
        self._axes = np.array([right, np.cross(forward, right), forward])

        # Zoom until the floor and the scenery fill the frame.
        self._zoom, self._shift = 1.0, np.zeros(2)
        corners = [(x, y, 0.0) for x in (0, layout.width) for y in (0, layout.depth)]
        corners += [
            (block.x + side, block.y + block.depth, block.height)
            for block in layout.scenery
            for side in (0, block.width)
        ]
        seen = np.column_stack(self.project(*np.transpose(corners)))
        frame = np.array([FRAME_WIDTH, FRAME_HEIGHT])
        self._zoom = float(np.min((frame - 2 * MARGIN) / np.ptp(seen, axis=0)))
        self._shift = (frame - self._zoom * (seen.min(axis=0) + seen.max(axis=0))) / 2

    def project(self, x: ArrayLike, y: ArrayLike, z: ArrayLike = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """Metres to pixels."""
        dx, dy, dz = (np.subtract(value, origin) for value, origin in zip((x, y, z), self.eye, strict=True))
        across, down, away = (a * dx + b * dy + c * dz for a, b, c in self._axes)
        return across / away * self._zoom + self._shift[0], down / away * self._zoom + self._shift[1]

    def box_sizes(self, object_class: str, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The widths and heights in pixels of objects that stand at these rows of the picture."""
        _, down, forward = self._axes[:, 2]  # how much each axis rises
        pixels_per_metre = -(forward * self._zoom + down * (y - self._shift[1])) / self.eye[2]
        width, height = OUTLINES[object_class]
        return (width * pixels_per_metre).round(1), (height * pixels_per_metre).round(1)


def cameras_of(hub: Hub) -> list[Camera]:
    return [Camera(hub, number) for number in range(1, hub.cameras + 1)]
