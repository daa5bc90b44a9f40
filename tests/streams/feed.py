"""Makes messages, and sends them to a camera the way the service does."""

import json

from clustering.track import Track
from streams.camera import Camera
from streams.events import Assignment, Notice
from streams.formats import decode
from streams.records import BatchBuilder, decode_record, encode_record

EPOCH = 1_777_000_000.0


def frame(t, *objects, **more):
    return {
        "t": EPOCH + t,
        "objects": [dict(zip(("track_id", "x", "y", "class"), o, strict=False)) for o in objects],
    } | more


def walk(track_id="a", start=0.0, steps=50, x=100.0, y=300.0, dx=10.0, dt=0.1):
    return [frame(start + n * dt, (track_id, x + n * dx, y)) for n in range(steps)]


def batch(bodies, offset=0, partition=0, record_time=None):
    builder = BatchBuilder("gate")
    for number, body in enumerate(bodies, offset):
        stamp = EPOCH + number / 10 if record_time is None else record_time
        builder.add(decode(json.dumps(body).encode()), "tracks.gate", partition, number, stamp)
    return decode_record(encode_record(builder.build()))


def ended_tracks(block):
    return [Track(*track.points[:3]) for _, track in sorted(block.tracks.items()) if track.ended]


class Fed:
    """A camera that has taken these messages and reached their end, with every sighting accounted for."""

    def __init__(self, bodies, settings=None):
        camera, self.tracks = Camera("gate", settings), []
        camera.on_block = lambda block: self.tracks.extend(ended_tracks(block))
        self.events = camera.apply(batch(bodies)) + camera.finish()
        self.assignments = [event for event in self.events if isinstance(event, Assignment)]
        self.notices = [event.cause for event in self.events if isinstance(event, Notice)]
        self.sizes = [assignment.sightings for assignment in self.assignments]
        self.counts = camera.counts()
        self.discards = {cause: count for cause, count in camera.discards().items() if count}
        assert sum(self.sizes) + sum(self.discards.values()) == self.counts["sightings"]
