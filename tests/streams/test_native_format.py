import json
import random

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streams.camera import Camera
from streams.formats import decode
from streams.messages import MAX_MESSAGE_BYTES, Frame, UnreadableMessage
from streams.records import BatchBuilder

FRAME = {"t": 5, "camera": "gate", "new": {}, "objects": [{"track_id": 17, "class": "person", "x": 1, "y": 2.5}]}
TRACK = {"track_id": "17", "t": [1, 2, 3], "x": [1, 2, 3], "y": [4, 5, 6], "width": 640, "height": 480}
ENCODERS = [lambda body: json.dumps(body).encode(), msgpack.packb]


@pytest.mark.parametrize("encode", ENCODERS)
def test_a_bad_object_or_point_costs_only_itself(encode):
    assert decode(encode(FRAME)) == [Frame(5, ("17",), ("person",), (1,), (2.5,), camera="gate")]
    (frame,) = decode(encode(FRAME | {"objects": [{"x": float("nan"), "y": 1}, *FRAME["objects"]]}))
    assert frame.track_ids == ("17",) and "object 0" in frame.fault
    (track,) = decode(encode(TRACK | {"x": [1, None, 3]}))
    assert list(track.y) == [4, 6] and "point 1" in track.fault


def read(data):
    try:
        (track,) = decode(data)
    except UnreadableMessage as refusal:
        return refusal.cause
    return [list(column) for column in (track.t, track.x, track.y)], track.fault


NUMBERS = st.floats(-1e6, 1e6) | st.integers(-(2**63), 2**64 - 1) | st.floats(allow_nan=False, allow_infinity=False)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(*[NUMBERS | st.sampled_from([None, True, "7", [], [1, 2, 3, 4]])] * 3), min_size=1, max_size=3)
)
def test_json_and_msgpack_give_the_same_track(points):
    body = {"track_id": 1} | dict(zip("txy", map(list, zip(*points, strict=True)), strict=True))
    assert read(ENCODERS[0](body)) == read(ENCODERS[1](body))


@pytest.mark.parametrize("encode", ENCODERS)
def test_points_are_put_in_time_order_whatever_their_units(encode):
    t = 1_777_000_000
    (_, x, _), fault = read(encode(TRACK | {"t": [t, t + 2, (t + 1) * 1000]}))
    assert (x, fault) == ([1, 3, 2], "")
    assert read(encode(TRACK | {"t": [2, 1, 1]}))[0] == [[1, 1, 2], [2, 3, 1], [5, 6, 4]]


@pytest.mark.parametrize("column", [[[1], [2], [3]], [[1, 2], [], 3]])
def test_nested_lists_are_no_points(column):
    assert read(ENCODERS[0](TRACK | {"x": column})) == read(ENCODERS[1](TRACK | {"x": column}))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (None, "empty"),
        (b"online", "malformed"),
        (b'{"t": 1, "obj', "malformed"),
        (b'{"objects": []}', "invalid"),
        (b'{"track_id": 1, "t": [1], "x": [1, 2], "y": [1]}', "invalid"),
        (b'{"track_id": "\\ud800", "t": [1], "x": [1], "y": [1]}', "invalid"),
        pytest.param(b"[" * 100_000, "too_large", id="deep"),
        pytest.param(b" " * (MAX_MESSAGE_BYTES + 1), "too_large", id="large"),
    ],
)
def test_unreadable_messages_name_their_cause(data, cause):
    with pytest.raises(UnreadableMessage) as refusal:
        decode(data)
    assert refusal.value.cause == cause


def test_damaged_messages_are_used_or_refused():
    rng, builder, refused = random.Random(0), BatchBuilder("gate"), 0
    for offset in range(4000):
        data = bytearray(rng.choice(ENCODERS)(rng.choice([FRAME, TRACK])))
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            builder.add(decode(bytes(data)), "tracks.gate", 0, offset, 1e9)
        except UnreadableMessage:
            refused += 1
    camera = Camera("gate")
    camera.apply(builder.build())
    camera.finish()
    assert camera.counts()["messages"] == 4000 - refused > 100
