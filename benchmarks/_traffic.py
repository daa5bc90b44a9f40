"""What the Kafka benchmarks send. Simulating is slow, so the cameras take a few scenes in turn."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple, get_args

from wayfield.simulator import Hub
from wayfield.simulator.formats import writer_for
from wayfield.simulator.hub import LayoutName
from wayfield.simulator.messages import Message, frame_messages, track_messages

LAYOUTS = get_args(LayoutName)
SEED = 97
OBJECTS = 20
FRAME_RATE = 15
FRAMES_START = 1.78e9  # later than any of the whole tracks
_PLACEHOLDER = "CAMERA"


class Sent(NamedTuple):
    camera: str
    value: bytes


def whole_tracks(cameras: int, each: int, frame_rate: float = 5) -> list[Sent]:
    return list(_for_cameras([_tracks(layout, each, frame_rate) for layout in LAYOUTS], cameras))


def deepstream_frames(cameras: int, each: int) -> list[Sent]:
    """Frames of exactly OBJECTS objects, in the scenes of `whole_tracks`."""
    return list(_for_cameras([_frames(layout, each) for layout in LAYOUTS], cameras))


def _for_cameras(scenes: list[list[bytes]], cameras: int) -> Iterator[Sent]:
    names = [f"camera-{number}" for number in range(cameras)]
    for values in zip(*scenes, strict=True):
        for number, name in enumerate(names):
            yield Sent(name, values[number % len(values)].replace(_PLACEHOLDER.encode(), name.encode()))


def _hub(layout: str, **settings) -> Hub:
    return Hub(cameras=1, layouts=(layout,), seed=SEED, hours=math.inf, **settings)


@cache
def _tracks(layout: str, count: int, frame_rate: float) -> list[bytes]:
    write = writer_for("wayfield", "tracks", named=True).write
    messages = islice(track_messages(_hub(layout, frame_rate=frame_rate, unix_start=FRAMES_START - 1e6)), count)
    return [write(message._replace(camera=_PLACEHOLDER))[0] for message in messages]


@cache
def _frames(layout: str, count: int) -> list[bytes]:
    # As many arrivals as keep a few more than OBJECTS in view.
    visits = [message.body["t"] for message in islice(track_messages(_hub(layout)), 200)]
    arrivals = 1.4 * OBJECTS * 3600 * len(visits) / sum(t[-1] - t[0] for t in visits)
    hub = _hub(layout, frame_rate=FRAME_RATE, tracks_per_hour=arrivals, unix_start=FRAMES_START, anomalies_after=0)
    full = (
        Message(t, _PLACEHOLDER, body | {"objects": body["objects"][:OBJECTS]})
        for t, _, body in frame_messages(hub, boxes=True)
        if len(body["objects"]) >= OBJECTS
    )
    return [writer_for("deepstream-minimal").write(message)[0] for message in islice(full, count)]
