"""A made-up hall of 1,000 by 600 whose tracker breaks tracks, with the right answers."""

import math
import random

from streams.camera import Camera
from streams.control.commands import Command
from tests.streams.feed import EPOCH, batch
from tests.streams.hall import frames

WEST, EAST, NORTH, SOUTH = (20, 300), (980, 300), (500, 20), (300, 580)
WAYS = [(WEST, EAST), (EAST, WEST), (NORTH, SOUTH), (WEST, NORTH)]
PILLAR = (700, 300)


def walker(name, start, way, rng, speed=60.0, spread=10.0, shift=(0, 0)):
    """Sightings (t, id, x, y), two a second."""
    (ax, ay), (bx, by) = ((x + shift[0] + rng.gauss(0, spread), y + shift[1] + rng.gauss(0, spread)) for x, y in way)
    steps = round(2 * ((bx - ax) ** 2 + (by - ay) ** 2) ** 0.5 / speed / rng.uniform(0.85, 1.15))
    return [
        (
            start + n / 2,
            name,
            ax + (bx - ax) * n / steps + rng.gauss(0, 1),
            ay + (by - ay) * n / steps + rng.gauss(0, 1),
        )
        for n in range(steps + 1)
    ]


def behind_pillar(sightings):
    """It is hidden there, and comes back as NAME+."""
    name, seen = sightings[0][1], []
    for t, _, x, y in sightings:
        if abs(x - PILLAR[0]) < 60 and abs(y - PILLAR[1]) < 60:
            name = sightings[0][1] + "+"
        else:
            seen.append((t, name, x, y))
    return seen


def crowd(count, start=0.0, seed=1, ways=WAYS, gap=3.0, **options):
    rng = random.Random(seed)
    return [walker(f"{start:g}-{n}", start + gap * n, rng.choice(ways), rng, **options) for n in range(count)]


class Station:
    def __init__(self, **settings):
        self.camera, self.events = Camera("gate", **settings), []

    def send(self, walkers, finish=True):
        events = self.camera.apply(batch(frames(walkers), self.camera.counts()["messages"], record_time=math.nan))
        events += self.camera.finish() if finish else []
        self.events += events
        return events

    def order(self, action):
        return self.camera.apply(Command("gate", "id", EPOCH, action))

    def door(self, place):
        return self.camera.doors.at(*place)


def of(kind, events):
    return [event for event in events if isinstance(event, kind)]
