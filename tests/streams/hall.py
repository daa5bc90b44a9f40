"""A one-way hall that has learned its traffic, and people who do odd things in it."""

import random
from collections import defaultdict
from functools import cache

from streams.camera import Camera
from tests.streams.feed import batch, frame

LEARNED_BY = 1000.0  # seconds


def crossing(name, start, rng, back=False, speed=60.0, stand=0, lane=None):
    """Sightings (t, id, x, y), two a second."""
    y = (lane or rng.choice([200, 500])) + rng.gauss(0, 15)
    xs = list(range(50, 1200, round(speed * rng.uniform(0.85, 1.15) / 2)))[:: -1 if back else 1]
    xs[len(xs) // 2 : len(xs) // 2] = [xs[len(xs) // 2]] * (2 * stand)
    return [(start + n / 2, name, x + rng.gauss(0, 1), y + rng.gauss(0, 1)) for n, x in enumerate(xs)]


def traffic(start, count, rng, **options):
    return [crossing(f"{start:g}-{n}", start + 2 * n, rng, **options) for n in range(count)]


def frames(crossings):
    by_time = defaultdict(list)
    for sightings in crossings:
        for t, *seen in sightings:
            by_time[t].append(seen)
    return [frame(t, *by_time[t]) for t in sorted(by_time)]


def ordinary():
    return frames(traffic(0, 450, random.Random(1)))


def eventful(seed=2):
    """After `ordinary`: a wrong way, a loiterer, a running crowd, and then the camera turned."""
    rng, start = random.Random(seed), LEARNED_BY
    odd = [crossing("back", start + 10, rng, back=True), crossing("still", start + 30, rng, stand=60)]
    crowd = [crossing(f"runner-{n}", start + 120 + n / 2, rng, speed=200) for n in range(40)]
    turned = [[(t, name, 1.5 * y, x - 300) for t, name, x, y in one] for one in traffic(start + 620, 120, rng)]
    return frames(traffic(start, 300, rng) + odd + crowd + turned)


@cache
def _learned():
    camera = Camera("gate")
    camera.apply(batch(ordinary()))
    return camera.to_bytes()


class Hall:
    def __init__(self, settings=None):
        self.camera = Camera.from_bytes(_learned(), alert_settings=settings)

    def send(self, bodies):
        return self.camera.apply(batch(bodies, self.camera.counts()["messages"]))
