import json
import random
from collections import Counter

import msgspec
import numpy as np
import pytest

from clustering.results import RouteChange, Verdict
from clustering.settings import ModelSettings
from streams.camera import Camera
from streams.control.commands import Command, Forbid, Freeze, Import, Mute, NameRoute, Refused, Reset, Unmute
from streams.control.model_file import decode_model
from streams.events import Alert, Anomaly, Assignment, Incident, RouteEvent, Summary
from streams.output.siem import encode_as
from streams.pipeline.label.labels import RouteLabels
from streams.settings import AlertSettings
from tests.streams.feed import EPOCH, batch
from tests.streams.hall import LEARNED_BY, Hall, crossing, eventful, frames, traffic

NAME = 'Gate 3 → "B" <b>=|\\'


def order(camera, action):
    return camera.apply(Command(camera.name, "id", EPOCH, action))


def lane(camera, y):
    return min(camera.model.routes(), key=lambda route: abs(route.line[0][1] - y) - route.volume / 10).id


def walkers(camera, count, start=LEARNED_BY, record_time=None, **options):
    bodies = frames(traffic(start, count, random.Random(5), **options))
    return camera.apply(batch(bodies, camera.counts()["messages"], record_time=record_time)) + camera.finish()


def of(kind, events):
    return [event for event in events if isinstance(event, kind)]


def test_a_name_is_in_every_kind_of_event_and_format():
    camera = Hall().camera
    route = lane(camera, 200)
    (announced,) = order(camera, NameRoute(route, NAME))
    assert (announced.route, announced.name, announced.forbidden) == (route, NAME, False)
    assert order(camera, Forbid(route))[0].forbidden
    events = walkers(camera, 1, lane=200)
    alert = of(Anomaly, events)[-1]
    assert of(Assignment, events)[-1].route_name == alert.route_name == NAME
    assert NAME in alert.message
    assert json.loads(encode_as(alert, "ecs"))["wayfield"]["route_name"] == NAME
    assert json.loads(encode_as(alert, "ocsf"))["unmapped"]["route_name"] == NAME
    assert 'cs5=Gate 3 → "B" <b>\\=|\\\\ ' in encode_as(alert, "cef").decode()


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (NameRoute("r99", "x"), "has no route 'r99'. Its routes are r"),
        (Forbid("r99"), "has no route"),
        (NameRoute("r1", "x" * 81), "the limit is 80"),
        (NameRoute("r1", "two\nlines"), "one line"),
        (Import(b"track_id,t,x,y"), "not a wayfield model"),
    ],
)
def test_a_refused_command_changes_nothing(action, message):
    camera = Hall().camera
    before = camera.to_bytes()
    with pytest.raises(Refused, match=message):
        order(camera, action)
    assert camera.to_bytes() == before


def test_a_forbidden_route_alerts_through_warm_up_with_no_budget_and_stays_bounded():
    camera = Camera("gate", None, ModelSettings(warm_up_tracks=10_000), AlertSettings(alerts_per_hour=0))
    walkers(camera, 100, start=0)
    order(camera, Forbid(route := lane(camera, 200)))
    events = walkers(camera, 600, start=300)
    took = [event for event in of(Assignment, events) if event.anomaly]
    alerts = of(Anomaly, events)
    assert {event.anomaly for event in took} == {"forbidden_route"}
    assert all(y < 350 for alert in alerts for _, y in alert.path)
    assert {(alert.kind, alert.severity) for alert in alerts} == {("forbidden_route", "high")}
    assert 270 < len(took) < 330
    assert 75 <= sum(alert.route == route for alert in alerts) <= 81  # an hour's worth, and one a minute for 20 minutes
    assert len(alerts) + sum(event.held_back["forbidden_route"] for event in of(Summary, events)) == len(took)


def test_a_forbidden_route_outlives_disuse_until_it_is_allowed():
    camera = Camera("gate", None, ModelSettings(retire_after_tracks=100))
    walkers(camera, 60, start=0)
    order(camera, Forbid(route := lane(camera, 200)))
    walkers(camera, 500, start=200, lane=500)
    assert [alert.kind for alert in of(Anomaly, walkers(camera, 1, start=1300, lane=200))][:1] == ["forbidden_route"]
    order(camera, Forbid(route, False))
    assert "forbidden_route" not in [alert.kind for alert in of(Anomaly, walkers(camera, 1, start=1400, lane=200))]


@pytest.mark.parametrize(
    ("confidence", "alternatives", "alerts"), [(0.9, ("r3",), True), (0.6, ("r3",), False), (0.5, ("r2",), True)]
)
def test_a_doubtful_fragment_alerts_only_if_all_its_routes_are_forbidden(confidence, alternatives, alerts):
    verdict = RouteLabels(forbidden=["r1", "r2"]).judge(Verdict("r1", 0.1, confidence, alternatives), np.zeros((3, 1)))
    assert bool(verdict.findings) == alerts


def test_labels_follow_splits():
    model = Hall().camera.model
    first = model.routes()[0]
    labels = RouteLabels({"r91": "Staff"}, ["r91"])
    labels.inherit([RouteChange("split", first, "r91")], model)
    assert labels.names == {"r91": "Staff", first.id: "Staff"}
    assert labels.forbidden == [first.id, "r91"]
    labels.forbid("r91", False, model)
    assert labels.forbidden == []


@pytest.mark.parametrize("flow", [{"lane": 330}, {"lane": 20}, {"lane": 200, "back": True}])
def test_a_new_flow_near_a_forbidden_route_is_not_forbidden(flow):
    camera = Hall().camera
    order(camera, Forbid(lane(camera, 200)))
    camera.finish()
    assignments = of(Assignment, walkers(camera, 150, **flow))
    assert assignments[-1].route
    assert "forbidden_route" not in {event.anomaly for event in assignments}


def test_muted_alerts_are_counted_once_and_spend_nothing():
    generous = AlertSettings(alerts_per_hour=1_000_000)
    loud, quiet = Hall(generous), Hall()
    order(quiet.camera, Mute(["all"], EPOCH + 1e6))
    told = loud.send(eventful()) + loud.camera.finish()
    expected = Counter(alert.kind for alert in of(Alert, told) if not getattr(alert, "updates", None))
    expected.update(incident.kind for incident in of(Incident, told) if incident.state == "opened")
    assert of(Alert | Incident, quiet.send(eventful()) + quiet.camera.finish()) == []
    assert quiet.camera.muted == expected and expected["scene_change"] and expected["too_fast"] > 10
    with pytest.raises(Refused, match="whole camera"):
        order(quiet.camera, Unmute(["too_fast"]))
    order(quiet.camera, Unmute([]))
    assert quiet.camera.mutes == {}


def test_a_mute_of_one_kind_ends_by_kafkas_clock():
    camera, rng, until = Hall().camera, random.Random(3), EPOCH + 9000
    order(camera, Mute(["wrong_way"], until))

    def kinds(start, record_time):
        bodies = frames([crossing("a", start, rng, back=True), crossing("b", start, rng, speed=200)])
        events = camera.apply(batch(bodies, camera.counts()["messages"], record_time=record_time)) + camera.finish()
        return {alert.kind for alert in of(Anomaly, events)}

    assert kinds(LEARNED_BY, until - 1) == {"too_fast"}
    assert "wrong_way" in kinds(LEARNED_BY + 100, until)
    assert (camera.muted, camera.mutes) == ({"wrong_way": 2}, {})  # the anomaly, and its incident


def test_a_frozen_camera_judges_but_does_not_learn():
    camera = Hall().camera
    order(camera, Freeze())
    before = camera.model.to_bytes()
    assert {event.anomaly for event in of(Assignment, walkers(camera, 80, back=True))[-80:]} == {"wrong_way"}
    assert camera.model.to_bytes() == before
    order(camera, Freeze(False))
    walkers(camera, 1, start=2000)
    assert camera.model.to_bytes() != before


def test_reset_retires_the_routes_and_an_export_brings_them_back():
    camera = Hall().camera
    route, ids = lane(camera, 200), {route.id for route in camera.model.routes()}
    for action in (NameRoute(route, NAME), Forbid(route), Freeze()):
        order(camera, action)
    saved = camera.export()
    retired = {event.route: event.name for event in of(RouteEvent, order(camera, Reset())) if event.change == "retired"}
    assert ids <= retired.keys() and retired[route] == NAME
    assert (camera.route_names, camera.forbidden_routes, camera.frozen, camera.model.routes()) == ({}, [], False, [])
    order(camera, Import(saved))
    assert (camera.route_names, camera.forbidden_routes) == ({route: NAME}, [route])


def test_labels_are_renumbered_with_another_cameras_routes():
    donor, camera = Hall().camera, Camera("other")
    for action in (NameRoute(lane(donor, 200), NAME), Forbid(lane(donor, 200))):
        order(donor, action)
    walkers(camera, 60, back=True)
    order(camera, NameRoute(lane(camera, 500), "Gone"))
    events = of(RouteEvent, order(camera, Import(donor.export())))
    route = lane(camera, 200)
    assert route != lane(donor, 200)
    assert (camera.route_names, camera.forbidden_routes) == ({route: NAME}, [route])
    assert {(event.change, event.name) for event in events if event.name} == {("retired", "Gone"), ("born", NAME)}


def test_an_imported_model_keeps_its_frame_size():
    def send(camera, scale):
        walks = [
            [(t, name, x * scale, y * scale) for t, name, x, y in walk] for walk in traffic(0, 60, random.Random(1))
        ]
        bodies = [body | {"width": 1280 * scale, "height": 720 * scale} for body in frames(walks)]
        return of(Assignment, camera.apply(batch(bodies)) + camera.finish())

    small, large, fresh = Camera("a"), Camera("b"), Camera("c")
    send(small, 1), send(large, 2)
    with pytest.raises(Refused, match="1280x720, but this camera's are 2560x1440"):
        order(large, Import(small.export()))
    order(fresh, Import(small.export())), order(fresh, Freeze())
    assert sum(bool(event.route) for event in send(fresh, 2)) > 55


def test_a_damaged_or_newer_file_is_refused():
    data = Hall().camera.export()
    newer = msgspec.msgpack.encode(msgspec.msgpack.decode(data) | {"version": 9, "oldest_reader": 9})
    for bad, message in ((newer, "version 9"), (data[:-9], "cut short"), (data[:-9] + b"123456789", "checksum")):
        with pytest.raises(Refused, match=message):
            decode_model(bad)


def test_a_restored_camera_obeys_as_one_that_never_stopped():
    steady, restarted, bodies = Hall(), Hall(), eventful()
    route = lane(steady.camera, 200)
    actions = [NameRoute(route, NAME), Forbid(route), Mute(["too_fast"], EPOCH + 250), Freeze(), Freeze(False), Reset()]
    for number, action in enumerate(actions):
        part = bodies[number * 250 :][:250]
        assert order(steady.camera, action) == order(restarted.camera, action)
        restarted.camera = Camera.from_bytes(restarted.camera.to_bytes())
        assert steady.send(part) == restarted.send(part)
    assert steady.camera.to_bytes() == restarted.camera.to_bytes()


def test_a_mute_ends_at_the_same_message_whatever_the_batches():
    def alerts(size):
        camera, bodies, events = Hall().camera, eventful(), []
        first = camera.counts()["messages"]
        order(camera, Mute(["all"], EPOCH + (first + 200) / 10))  # record times step by a tenth of a second
        for start in range(0, len(bodies), size):
            events += camera.apply(batch(bodies[start : start + size], first + start))
        return of(Alert, events), camera.muted

    singly, muted = alerts(1)
    assert (singly, muted) == alerts(100_000)
    assert muted["wrong_way"] == 2 and "too_fast" in {alert.kind for alert in singly}
