import signal
from collections import Counter

import msgspec

from streams.camera import Camera
from streams.events import Count, Journey
from streams.settings import CameraSettings
from tests.service.scenes import frames
from tools.installation import wait_for
from wayfield.files.opening import open_recording
from wayfield.files.settings import FileSettings

FLOW = ("start", "class", "route", "entry", "exit", "count", "travel_time")


def test_counts_through_a_crash_equal_those_of_the_same_recording_from_a_file(site, tmp_path):
    bodies = frames(1000)
    bodies += [{"t": bodies[-1]["t"] + 20 * n, "objects": []} for n in range(1, 30)]  # until the last interval is out
    bodies = [body | {"t": body["t"] + 1.7e9} for body in bodies]
    (tmp_path / "hall.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(bodies))
    camera = Camera("hall", CameraSettings(idle_timeout=60, count_interval=300))
    with open_recording(tmp_path / "hall.jsonl", FileSettings()) as recording:
        events = [event for batch in recording.batches() for event in camera.apply(batch)]
    counts, journeys = (
        [msgspec.to_builtins(one) for one in events if isinstance(one, kind)] for kind in (Count, Journey)
    )

    site.options |= {"idle_timeout": 60, "count_interval": 300, "checkpoint_seconds": 1}
    site.send("hall", bodies[: len(bodies) // 2])
    worker = site.start().ready()
    wait_for(lambda: worker.metric("wayfield_state_bytes"), "a snapshot")
    site.send("hall", bodies[len(bodies) // 2 :][:2000])
    worker.stop(signal.SIGKILL)
    site.send("hall", bodies[len(bodies) // 2 + 2000 :])
    site.start("b").ready()
    wait_for(lambda: len(site.events(site.topics.counts)) >= len(counts), "the counts")

    def rows(events):
        return Counter(tuple(map(event.get, FLOW)) for event in events)

    assert rows(site.events(site.topics.counts)) == rows(counts)
    assert sum(one["count"] for one in counts) == len(journeys) == len(site.events(site.topics.journeys)) > 900
