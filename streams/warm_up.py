"""Compiles or loads the pipeline's kernels, so that the first real record does not wait for them."""

import msgspec

from streams.camera import Camera
from streams.formats import decode
from streams.messages import Frame
from streams.records import BatchBuilder


def warm_up() -> None:
    camera, batch = Camera(""), BatchBuilder("")
    steps = list(range(12))
    for n in range(250):
        body = {"track_id": n, "t": [n + t for t in steps], "x": steps, "y": [n % 2 * 9 + n / 1e3] * 12}
        batch.add(decode((msgspec.json if n else msgspec.msgpack).encode(body)), "", 0, n, 0.0)
    batch.add([Frame(0.0, ["1"], [""], [0.0], [0.0])], "", 0, 250, 0.0)
    camera.apply(batch.build())
    camera.tick_for(60.0)
    camera.finish()
    camera.doors.of([0.0], [0.0])
    camera.doors.at(0.0, 0.0)
    camera.tick_for(60.0)
