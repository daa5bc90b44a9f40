from types import SimpleNamespace

import pytest

from streams.kafka.errors import ServiceError
from streams.kafka.topics import Topics
from streams.messages import UnreadableMessage
from streams.settings import IntakeSettings, ServiceSettings
from streams.sources import Sources

TOPICS = {
    "raw": "deepstream-minimal",
    "ds.*": "deepstream-minimal",
    "ds.by-topic": "deepstream-minimal, topic",
    "mqtt": "axis-frames,key",
    "bridge": "axis-frames,header:device",
    "bare": "axis-frames",
}
SOURCES = Sources(IntakeSettings(topics=TOPICS), "tracks.")
MINIMAL = b'{"@timestamp": "2026-05-04T10:15:30Z", "sensorId": "%s", "objects": []}'
AXIS = b'{"timestamp": "2026-05-04T10:15:30Z", "channel_id": %d}'


def camera_of(topic, value, key=None, headers=None):
    return SOURCES.find(topic).read(SimpleNamespace(value=lambda: value, key=lambda: key, headers=lambda: headers))[0]


def test_where_the_name_comes_from():
    assert camera_of("tracks.gate", b'{"t": 1, "objects": []}', b"17") == "gate"
    assert camera_of("raw", MINIMAL % b"gate") == camera_of("ds.yard", MINIMAL % b"gate") == "gate"
    assert (camera_of("ds.yard", MINIMAL % b"0"), camera_of("raw", MINIMAL % b"0")) == ("yard", "0")
    assert camera_of("ds.by-topic", MINIMAL % b"gate") == "ds.by-topic"
    assert camera_of("mqtt", AXIS % 1, b'"axis/gate"') == "axis/gate"
    assert camera_of("bridge", AXIS % 2, headers=[("device", b"rtsp://root:hunter2@gate")]) == "gate/2"
    assert [SOURCES.find(topic) for topic in ("rawer", "tracks.", "dsXyard")] == [None] * 3


@pytest.mark.parametrize(("topic", "key"), [("bare", b"gate"), ("mqtt", None), ("mqtt", b"\xff"), ("bridge", b"gate")])
def test_no_camera_is_a_dead_letter(topic, key):
    with pytest.raises(UnreadableMessage, match="camera_from") as refusal:
        camera_of(topic, AXIS % 1, key)
    assert refusal.value.cause == "no_camera"


def test_another_format_names_the_setting():
    with pytest.raises(UnreadableMessage, match="--topics raw=axis-frames") as refusal:
        camera_of("raw", AXIS % 1)
    assert refusal.value.cause == "wrong_format"


@pytest.mark.parametrize("topics", [{"a": "axis"}, {"a": "onvif,value"}, {"a b": "onvif"}, {"*.*": "onvif"}])
def test_bad_topics_are_refused(topics):
    with pytest.raises(ValueError, match=r"topics|camera_from"):
        IntakeSettings(topics=topics)


def test_the_worker_never_reads_its_own_topics():
    with pytest.raises(ServiceError, match="its own topics"):
        Topics(ServiceSettings(), IntakeSettings(topics={"*": "wayfield"}))
