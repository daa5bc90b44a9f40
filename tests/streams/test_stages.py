"""A stage that is added as the architecture page says gets all that it needs."""

import random

import msgspec

from streams.camera import Camera
from streams.pipeline.block import TRACK
from streams.pipeline.stage import Stage
from streams.settings import CameraSettings
from tests.streams.feed import batch, frame, walk
from tests.streams.hall import ordinary

OSLO = CameraSettings(time_zone=("Europe/Oslo",))


class Watched(msgspec.Struct):
    tracks_by_hour: dict[int, int] = {}
    previews: int = 0
    moments: int = 0
    longest_quiet: float = 0.0


class Watch(Stage[Watched]):
    name = "watch"

    def __init__(self):
        self.state = Watched()

    def process(self, block):
        self.state.previews += sum(not block.track_at(entry).ended for entry in block.entries_of(TRACK))
        block.walk(self._on_track, self._on_moment)
        return (block,)

    def wants_tick(self, quiet):
        return quiet > 6000

    def _on_track(self, block, track):
        hour = block.local_time(track.end).hour
        self.state.tracks_by_hour[hour] = self.state.tracks_by_hour.get(hour, 0) + track.ended
        return ()

    def _on_moment(self, block, moment):
        self.state.moments += 1
        self.state.longest_quiet = max(self.state.longest_quiet, moment.quiet)
        return ()


class WatchedCamera(Camera):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.stages.append(Watch())


def test_it_sees_open_tracks_the_time_of_day_and_time_passing_with_nothing_in_view():
    camera = WatchedCamera("gate", OSLO)
    camera.apply(batch(walk() + [frame(t) for t in range(5, 100)]))
    state = camera.stages[-1].state
    assert state.tracks_by_hour == {5: 1}  # it is 03:06 in UTC
    assert state.previews > 3 and state.moments >= 97
    camera.apply(camera.tick_for(2000))
    assert camera.tick_for(5999) is None
    camera.apply(camera.tick_for(6001))
    assert state.longest_quiet == 6001


def test_it_starts_afresh_in_older_state_and_is_then_saved_whatever_the_batches():
    bodies, rng, before = ordinary(), random.Random(0), Camera("gate")
    before.apply(batch(bodies[:500]))
    steady, shaken = (WatchedCamera.from_bytes(before.to_bytes()) for _ in range(2))
    assert steady.stages[-1].state == Watched()
    steady.apply(batch(bodies[500:], 500))
    start = 500
    while start < len(bodies):
        stop = start + rng.choice([1, 30, 200])
        shaken.apply(batch(bodies[start:stop], start))
        shaken, start = WatchedCamera.from_bytes(shaken.to_bytes()), stop
    assert shaken.stages[-1].state == steady.stages[-1].state != Watched()
    assert Camera.from_bytes(shaken.to_bytes()).counts() == steady.counts()  # a worker that lacks it carries on
