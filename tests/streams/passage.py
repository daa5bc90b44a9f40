"""A passage in Oslo, open from 06:00 to 22:00. Its lower lane runs east, and its upper one turns round at noon."""

import random
from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

from streams.camera import Camera
from streams.events import Incident
from streams.settings import AlertSettings, CameraSettings
from tests.streams.feed import EPOCH, batch
from tests.streams.hall import crossing, frames

OSLO = CameraSettings(time_zone=("Europe/Oslo",))
FIRST_DAY = datetime(2026, 10, 20, tzinfo=ZoneInfo("Europe/Oslo"))  # a Tuesday; summer time ends on day 5
LEARNED_DAYS = 6
LOWER, UPPER, UNUSED = 500, 200, 850


def at(day, hour):
    return (FIRST_DAY + timedelta(days=day, hours=hour)).timestamp() - EPOCH


def walker(start, lane=LOWER, name=None, **options):
    name = name or f"{lane} {start:.2f}"
    return crossing(name, round(2 * start) / 2, random.Random(name), lane=lane, **{"speed": 120, **options})


def traffic(day, first=6, last=22, lanes=(LOWER, UPPER), **options):
    """About 200 an hour."""
    rng, walkers = random.Random(100 * day + first), []
    for start in sorted(rng.uniform(at(day, first), at(day, last)) for _ in range(round(200 * (last - first)))):
        if (lane := rng.choice([LOWER, UPPER])) in lanes:
            walkers.append(walker(start, lane, back=lane == UPPER and start >= at(day, 12), **options))
    return walkers


def whole(sightings, object_class="person"):
    t, names, x, y = zip(*sightings, strict=True)
    return {"track_id": names[0], "class": object_class, "t": [EPOCH + time for time in t], "x": x, "y": y}


@cache
def learned():
    """The camera's state, and the incidents that it opened on the way."""
    passage = Passage(fresh=True)
    opened = [one for day in range(LEARNED_DAYS) for one in passage.send(traffic(day)) if one.state == "opened"]
    return passage.camera.to_bytes(), opened


class Passage:
    def __init__(self, fresh=False, **alerts):
        settings = {"settings": OSLO, "alert_settings": AlertSettings(**alerts)}
        self.camera = Camera("passage", **settings) if fresh else Camera.from_bytes(learned()[0], **settings)

    def send(self, walkers, as_frames=False, object_class="person"):
        """The incidents' events."""
        if as_frames:
            bodies = frames(walkers)
            for body in bodies:
                for one in body["objects"]:
                    one["class"] = object_class
        else:
            bodies = [whole(one, object_class) for one in sorted(walkers, key=lambda one: one[-1][0])]
        return incidents_in(self.camera.apply(batch(bodies, self.camera.counts()["messages"])))

    def finish(self):
        return incidents_in(self.camera.finish())


def incidents_in(events):
    return [event for event in events if isinstance(event, Incident)]


def opened(events):
    return [event.kind for event in events if event.state == "opened"]
