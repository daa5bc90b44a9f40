"""Small made-up scenes, about 100 units across, whose right answers are plain."""

import numpy as np

from wayfield import RouteModel, Track

EAST, WEST, SOUTH = [(0, 30), (100, 30)], [(100, 60), (0, 60)], [(50, 0), (50, 90)]
TURN = [(0, 30), (60, 30), (70, 90)]


class Walker:
    """Makes tracks one after another in time."""

    def __init__(self, seed=0, gap=5.0):
        self.rng, self.gap, self.now = np.random.default_rng(seed), gap, 0.0

    def walk(self, corners, spread=1.5, part=(0, 1), speed=8.0, object_class=""):
        corners = np.array(corners, float) + self.rng.normal(0, spread, 2)
        along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1))]
        steps = np.arange(part[0] * along[-1], part[1] * along[-1], speed * self.rng.uniform(0.85, 1.15) / 4)
        x, y = (np.interp(steps, along, axis) + self.rng.normal(0, 0.2, len(steps)) for axis in corners.T)
        self.now += self.gap
        return Track(self.now + np.arange(len(steps)) / 4, x, y, object_class)

    def traffic(self, shapes, count, **options):
        return [self.walk(shapes[self.rng.integers(len(shapes))], **options) for _ in range(count)]


def trained(tracks, model=None):
    model = model or RouteModel()
    for track in tracks:
        model.update(track)
    return model
