import random
from collections import Counter

import pytest

from streams.camera import Camera
from streams.events import Alert, Anomaly, Assignment, SceneChange, Summary
from streams.pipeline.alert.budget import Budget
from streams.settings import AlertSettings
from tests.streams.feed import EPOCH, batch, frame
from tests.streams.hall import LEARNED_BY, Hall, crossing, eventful, frames, traffic

NO_LIMIT = AlertSettings(alerts_per_hour=1e6)
NO_ALERTS = AlertSettings(alerts_per_hour=0, extreme_alerts_per_hour=0)


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def going_back(name="back", start=LEARNED_BY):
    return crossing(name, start, random.Random(0), back=True)


def whole(sightings):
    t, names, x, y = zip(*sightings, strict=True)
    return {"track_id": names[0], "t": [EPOCH + time for time in t], "x": x, "y": y}


def test_a_wrong_way_is_alerted_early_and_again_when_it_is_much_worse():
    hall, bodies = Hall(), frames([going_back()])
    third = len(bodies) // 3
    (alert,) = only(Alert, hall.send(bodies[:third]))
    assert (alert.track_id, alert.kind, alert.live, alert.severity) == ("back", "wrong_way", True, "medium")
    assert alert.message.startswith("Track back went the wrong way for 2 s")
    later = hall.send(bodies[third:]) + hall.camera.finish()
    (worse,) = only(Alert, later)
    assert (worse.severity, worse.updates, alert.updates) == ("high", alert.id, None) and worse.id != alert.id
    assert (only(Assignment, later)[-1].id, only(Assignment, later)[-1].anomaly) == (alert.assignment, "wrong_way")


def test_what_was_alerted_stays_flagged():
    rng = random.Random(0)
    first = crossing("first", LEARNED_BY, rng, stand=40, lane=200)
    hall = Hall(NO_LIMIT)
    events = hall.send(frames([first[:110]]))
    assert [alert.kind for alert in only(Anomaly, events)] == ["loitering"]
    hall.camera.model.reset()  # so that the whole track, judged afresh, is not odd
    (assignment,) = only(Assignment, hall.send(frames([first[110:]])) + hall.camera.finish())
    assert assignment.anomaly == "loitering" and assignment.score >= only(Anomaly, events)[0].score


@pytest.mark.parametrize("as_frames", [True, False])
def test_someone_who_stands_under_twenty_ids_is_one_loiterer(as_frames):
    sightings = crossing("", LEARNED_BY, random.Random(0), stand=620)
    pieces = [[(t, f"id {n}", x, y) for t, _, x, y in sightings[n : n + 62]] for n in range(0, len(sightings), 66)]
    hall = Hall()
    events = hall.send(frames(pieces) if as_frames else list(map(whole, pieces))) + hall.camera.finish()
    alerts = only(Anomaly, events)
    assert len(pieces) == 20
    assert [(alert.kind, alert.severity) for alert in alerts] == [
        ("loitering", one) for one in ("low", "medium", "high")
    ]
    assert [alert.updates for alert in alerts] == [None, alerts[0].id, alerts[1].id]
    assert "stayed for 10 min" in alerts[-1].message


def test_people_who_stop_at_one_place_in_turn_are_not_one_loiterer():
    rng = random.Random(0)
    stops = [crossing(str(n), LEARNED_BY + 9 * n, rng, stand=7, lane=200) for n in range(40)]
    hall = Hall(NO_LIMIT)
    assert only(Anomaly, hall.send(frames(stops)) + hall.camera.finish()) == []


def test_the_strong_are_told_after_a_panic_and_the_slight_are_not():
    rng, start = random.Random(3), LEARNED_BY
    crowd = [crossing(str(n), start + n / 2, rng, speed=240) for n in range(200)]
    later = [going_back(start=start + 400), crossing("sprinter", start + 430, rng, speed=420)]
    hall = Hall()
    alerts = only(Anomaly, hall.send(frames([*crowd, *later, crossing("slight", start + 460, rng, stand=20)])))
    assert {"back", "sprinter"} == {alert.track_id for alert in alerts if not alert.track_id.isdigit()}
    assert 30 <= sum(alert.track_id.isdigit() for alert in alerts) <= 35


def test_a_loiterer_is_alerted_while_still_standing():
    sightings = crossing("still", LEARNED_BY, random.Random(0), stand=120)
    (alert,) = only(Alert, Hall().send(frames([sightings[:-100]])))
    assert (alert.kind, alert.live) == ("loitering", True)


def test_a_whole_track_is_alerted_at_its_end():
    (alert,) = only(Alert, Hall().send([whole(going_back())]))
    assert (alert.kind, alert.live, len(alert.path)) == ("wrong_way", False, len(going_back()))


@pytest.mark.parametrize(("tracks", "kinds"), [(15, set()), (150, {"wrong_way"})])
def test_only_the_first_few_tracks_go_unwatched(tracks, kinds):
    camera, crossings = Camera("gate"), [*traffic(0, tracks, random.Random(1)), going_back(start=2 * tracks + 40)]
    events = camera.apply(batch(frames(crossings))) + camera.finish()
    assert {alert.kind for alert in only(Alert, events)} == kinds
    assert only(Assignment, events)[-1].watched == bool(kinds)
    assert camera.model.warming_classes() == {"": (tracks + 1) / 200}


def test_the_budget_changes_no_verdict_and_loses_no_count():
    free, none, usual = (
        hall.send(eventful()) + hall.camera.finish() for hall in map(Hall, (NO_LIMIT, NO_ALERTS, None))
    )
    assert only(Assignment, free) == only(Assignment, none) == only(Assignment, usual)
    alerts = [(alert.track_id, alert.kind) for alert in only(Anomaly, free) if not alert.updates]
    assert len(set(alerts)) == len(alerts) > 50
    assert {(a.track_id, a.anomaly) for a in only(Assignment, free) if a.anomaly} <= set(alerts)
    assert only(Summary, free) == only(Anomaly, none) == []
    held = sum((Counter(summary.held_back) for summary in only(Summary, none)), Counter())
    assert held == Counter(kind for _, kind in alerts)
    assert 3 <= len(only(Anomaly, usual)) < len(only(Anomaly, free))


def test_a_running_crowd_is_summed_up_while_it_runs():
    rng = random.Random(3)
    crowd = [crossing(str(n), LEARNED_BY + n / 2, rng, speed=200) for n in range(90)]
    hall = Hall()
    (surge,) = only(Summary, hall.send(frames(crowd)[:80]))
    assert (surge.kind, surge.severity, list(surge.held_back)) == ("surge", "high", ["too_fast"])


@pytest.mark.parametrize("as_frames", [True, False])
def test_silence_brings_the_summary(as_frames):
    hall = Hall(NO_ALERTS)
    events = hall.send(frames([going_back()]) if as_frames else [whole(going_back())])
    if tick := hall.camera.tick_for(60):
        events += hall.camera.apply(tick)
    assert only(Alert, events) == []
    (summary,) = only(Alert, hall.camera.apply(hall.camera.tick_for(130)))
    assert (summary.kind, summary.held_back) == ("summary", {"wrong_way": 1})
    assert only(Alert, hall.camera.apply(hall.camera.tick_for(2000))) == []
    assert hall.camera.tick_for(10_000) is None


def test_empty_frames_bring_the_summary_in_an_hour():
    hall = Hall(NO_ALERTS)
    hall.send(frames([going_back()]))
    assert only(Summary, hall.send([frame(LEARNED_BY + t) for t in range(30, 3500, 10)])) == []
    assert len(only(Summary, hall.send([frame(LEARNED_BY + t) for t in range(3500, 3700, 10)]))) == 1


def test_a_turned_camera_gives_one_scene_change_and_then_few_alerts():
    events = Hall(NO_LIMIT).send(eventful())
    (change,) = only(SceneChange, events)
    assert len(only(Anomaly, events[events.index(change) :])) <= 2


def test_a_clock_that_jumps_to_and_fro_earns_no_alerts():
    hall = Hall(AlertSettings(alerts_per_hour=0, extreme_score=0, extreme_alerts_per_hour=1))
    events = hall.send([whole(going_back(str(n), LEARNED_BY + n - n % 2 * 7200)) for n in range(10)])
    assert sum(bool(assignment.anomaly) for assignment in only(Assignment, events)) == 10
    assert len(only(Anomaly, events)) == 1


def spend(arrivals, budget=None):
    budget, settings, sent = budget or Budget(), AlertSettings(alerts_per_hour=6), []
    for age, score in arrivals:
        if budget.spend(score, age, settings):
            sent.append(score)
        budget.remember(score, age, settings)
    return sent


def flags(per_hour, hours=200):
    rng, count = random.Random(0), round(per_hour * hours)
    return sorted((rng.uniform(0, hours * 3600), 2 + rng.expovariate(2.3)) for _ in range(count))


@pytest.mark.parametrize("per_hour", [20, 100])
def test_a_busy_camera_spends_about_its_budget_on_the_rarest(per_hour):
    arrivals = flags(per_hour)
    sent, ranked = spend(arrivals), sorted((score for _, score in arrivals), reverse=True)
    assert 5 <= len(sent) / 200 <= 6.5
    assert len(set(sent) & set(ranked[:600])) > 0.85 * 600  # first come would get 30% at best
    assert len(set(sent) & set(ranked[:1200])) > 0.75 * len(sent)


def test_a_quiet_camera_holds_nothing_back_even_after_a_crowd():
    assert len(spend(flags(1.5))) >= 0.99 * 300
    budget = Budget()
    assert len(spend([(9000 + n / 10, 5 + n / 100) for n in range(500)], budget)) == 6
    assert spend([(9000 + 1200, 2.1)], budget) == [2.1]
