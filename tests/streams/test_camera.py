import random

import msgspec
import numpy as np
import pytest

from clustering.state.documents import UnreadableState
from streams.camera import Camera
from streams.events import Anomaly, Assignment, Notice, RouteEvent, SceneChange, Summary, encode_event
from streams.messages import TrackEnd
from streams.records import BatchBuilder
from tests.streams.feed import EPOCH, Fed, batch, frame, walk
from tests.streams.hall import LEARNED_BY, Hall, crossing, eventful, ordinary


def faulty_traffic(rng):
    bodies, t = [], 0.0
    for step in range(1200):
        t += rng.choices([0.2, 20, 100, 4000, -4000], [600, 2, 1, 1, 1])[0]
        objects = []
        for lane in range(8):
            number, along = divmod(step + 3 * lane, 20)
            x = along * 40 + rng.gauss(0, 3) + 900 * (rng.random() < 0.01)
            objects.append((f"{lane}-{number}", x, 100 + lane % 3 * 300 + rng.gauss(0, 3), rng.choice("aaab")))
        bodies.append(frame(t + rng.choices([0, -1, -9, 1e6], [200, 9, 2, 1])[0], *objects))
        if rng.random() < 0.02:
            bodies.append(rng.choice(bodies[-40:]))
            bodies.append({"track_id": step, "t": [EPOCH + t, EPOCH + t + 4], "x": [0, 700], "y": [100, 101]})
    return bodies


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("with_alerts", [False, True])
def test_batch_sizes_restarts_and_repeats_change_nothing(seed, with_alerts):
    rng = random.Random(seed)
    bodies = ordinary() + eventful(seed) if with_alerts else faulty_traffic(rng)
    steady, shaken = Camera("gate"), Camera("gate")
    expected = steady.apply(batch(bodies))
    events, start = [], 0
    while start < len(bodies):
        stop = start + rng.choice([1, 1, 2, 7, 60])
        events += shaken.apply(batch(bodies[start:stop], start))
        if rng.random() < 0.3:
            shaken = Camera.from_bytes(shaken.to_bytes())
        start = stop
    assert shaken.to_bytes() == steady.to_bytes()
    assert shaken.apply(batch(bodies[-50:], len(bodies) - 50)) == []
    assert shaken.counts()["repeats"] == 50
    events, expected = events + shaken.finish(), expected + steady.finish()
    assert list(map(encode_event, events)) == list(map(encode_event, expected))
    assert any(isinstance(event, RouteEvent) for event in events)
    if with_alerts:
        assert {Summary, SceneChange} <= set(map(type, events))
        assert any(isinstance(event, Anomaly) and event.live for event in events)
    assert len({event.id for event in events}) == len(events)
    used = sum(event.sightings for event in events if isinstance(event, Assignment))
    assert used + sum(shaken.discards().values()) == shaken.counts()["sightings"]


def test_a_topic_made_anew_is_no_repeat():
    camera = Camera("gate")
    camera.apply(batch(walk()))
    camera.apply(batch(walk(start=20), record_time=EPOCH + 20))
    assert camera.counts()["messages"] == 100


def test_silence_ends_tracks_unless_data_overtakes_the_tick():
    camera = Camera("gate")
    camera.apply(batch(walk()[:40]))
    stale = camera.tick_for(60)
    camera.apply(batch(walk()[40:], 40))
    assert camera.apply(stale) == []
    assert camera.tick_for(1) is None
    assert camera.apply(camera.tick_for(3)) == []
    assert camera.tick_for(11) is None
    assert camera.apply(camera.tick_for(13)) == Fed(walk()).assignments
    assert camera.tick_for(80) is None


def test_the_trackers_word_ends_a_track():
    camera, ending = Camera("gate"), BatchBuilder("gate")
    camera.apply(batch(walk()))
    ending.add([TrackEnd(EPOCH + 5, "a")], "tracks.gate", 0, 50, EPOCH + 5)
    camera.apply(ending.build())
    assert camera.apply(camera.tick_for(2)) == Fed(walk()).assignments


@pytest.mark.parametrize(
    ("data", "cause"), [(b"\x01\x02", "not a saved camera"), (msgspec.msgpack.encode({"version": 9}), "version 9")]
)
def test_unreadable_state_is_refused(data, cause):
    with pytest.raises(UnreadableState, match=cause):
        Camera.from_bytes(data)


@pytest.mark.parametrize("where", ["clustering.class_model.explain", "streams.pipeline.alert.stage.anomaly_of"])
def test_a_bug_that_one_track_meets_costs_only_that_track(monkeypatch, where):
    rng = random.Random(4)
    walks = [crossing(str(n), LEARNED_BY + 2 * n, rng, back=n == 90) for n in range(100)]
    bodies = [
        {"track_id": one[0][1], **dict(zip("txy", np.array(one)[:, [0, 2, 3]].astype(float).T.tolist(), strict=True))}
        for one in walks
    ]
    expected = Hall().send(bodies)
    monkeypatch.setattr(where, lambda *_: 1 / 0)
    events = Hall().send(bodies)
    (notice,) = (event for event in events if isinstance(event, Notice))
    assert notice.cause == "track_failed" and "track 90" in notice.message

    def others(events):
        return [event for event in events if getattr(event, "track_id", "90") != "90"]

    assert others(events) == others(expected) and len(others(events)) == 99


def test_strays_and_ghosts_do_not_change_how_tracks_are_split():
    def sizes(hall):
        leap = walk("leap", start=3000, dx=5) + walk("leap", start=3005, x=900, dx=5)
        shift = walk("shift", start=3020, dx=1) + walk("shift", start=3025, x=185, dx=1)
        events = hall.send(leap + shift) + hall.camera.finish()
        return [
            event.sightings
            for event in events
            if getattr(event, "track_id", None) in ("leap", "shift") and isinstance(event, Assignment)
        ]

    strayed, haunted = Hall(), Hall()
    strayed.send([body for n in range(3) for body in walk(f"stray {n}", 1100 + 10 * n, x=65535, y=65535)])
    haunted.send([frame(1100 + n / 2, (n, 600, 300)) for n in range(2500)])
    assert sizes(strayed) == sizes(haunted) == sizes(Hall()) == [50, 50, 100]
