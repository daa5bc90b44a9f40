"""Which records a partition applies, whatever the consumer hands it."""

import json

import pytest

from clustering.settings import ModelSettings
from streams.formats import decode
from streams.kafka.partitioning import Partitioning
from streams.records import BatchBuilder, encode_record
from streams.service.cameras.live_camera import Setup
from streams.service.cameras.partition import Partition
from streams.settings import CameraSettings
from tests.service.scenes import whole_tracks
from tools.sample_state import Collected, as_stored

SETUP = Setup(CameraSettings(), ModelSettings(), Partitioning("0" * 12, partitions=4))


@pytest.fixture
def records():
    """Ten tracks, for the cameras a and b in turn."""
    made = []
    for offset, body in enumerate(whole_tracks(40)[:10]):
        batch = BatchBuilder("ab"[offset % 2])
        batch.add(decode(json.dumps(body).encode()), "tracks.shared", 0, offset, 0.0)
        made.append(as_stored(encode_record(batch.build()), offset))
    return made


def test_holes_and_repeats_change_nothing(records):
    straight, bumpy = Collected(), Collected()
    assert Partition(0, 0, [], SETUP, straight).apply(records)

    partition = Partition(0, 0, [], SETUP, bumpy)
    assert not partition.apply(records[:3] + records[5:])
    assert partition.next_offset == 3
    assert partition.apply(records)
    assert bumpy.events == straight.events != []


def test_half_a_checkpoint_replays_only_the_camera_that_was_not_saved(records):
    first, second = Collected(), Collected()
    partition = Partition(0, 0, [], SETUP, first)
    partition.apply(records)
    a, b = partition.take_snapshots()
    assert partition.take_snapshots() == []

    successor = Partition(0, 0, [a], SETUP, second)
    successor.apply(records)
    assert second.events == [event for event in first.events if event.camera == "b"]
    assert successor.take_snapshots() == [b]


def test_one_cameras_failure_does_not_stop_another(records):
    outputs = Collected()
    partition = Partition(0, 0, [], SETUP, outputs)
    partition.apply(records[:2])
    broken = partition.cameras["a"].pipeline
    broken.apply = broken.counts = broken.tick_for = lambda *_: 1 / 0
    assert partition.cameras["a"].figures() is None
    assert partition.cameras["a"].tick_for(60) is None
    assert partition.apply(records[2:])
    assert outputs.dead_letters == [("a", "camera_failed")] * 4
    assert partition.cameras["b"].pipeline.counts()["tracks"] == 5
