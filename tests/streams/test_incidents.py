"""What is raised, and what is not."""

import random

import pytest

from streams.camera import Camera
from streams.control.commands import Command, Forbid, Freeze, Import, Mute, NameRoute, Refused, Reset, Review, Unmute
from streams.control.status import describe
from streams.events import SceneChange
from tests.streams.feed import EPOCH, batch
from tests.streams.hall import frames
from tests.streams.passage import (
    LEARNED_DAYS,
    LOWER,
    OSLO,
    UNUSED,
    UPPER,
    Passage,
    at,
    incidents_in,
    learned,
    opened,
    traffic,
    walker,
    whole,
)

DAY = LEARNED_DAYS
NINE = at(DAY, 9)


def order(passage, action):
    return incidents_in(passage.camera.apply(Command("passage", "", EPOCH, action)))


def in_pieces(sightings, seconds=30):
    return [
        [(t, f"{name} {n}", x, y) for t, name, x, y in sightings[n : n + 2 * seconds]]
        for n in range(0, len(sightings), 2 * seconds)
    ]


def crowd(start=NINE, size=20):
    return [piece for n in range(size) for piece in in_pieces(walker(start + 5 * n, stand=400 - 5 * n))]


def around(*walkers, hour=9):
    return [*traffic(DAY, hour - 0.25, hour + 0.5), *walkers]


HAPPENINGS = {
    "wrong_way": lambda: around(walker(NINE, back=True)),
    "trespass": lambda: around(walker(NINE, UNUSED)),
    "out_of_hours": lambda: [walker(at(DAY, 3))],
    "stalled": lambda: around(*in_pieces(walker(NINE, stand=300))),
    "crowding": lambda: around(*crowd()),
    "rush": lambda: around(*(walker(NINE + n / 4, speed=320) for n in range(60))),
    "slowdown": lambda: traffic(DAY, 8.75, 9) + traffic(DAY, 9, 9.25, speed=45) + traffic(DAY, 9.25, 9.5),
    "flow_stopped": lambda: traffic(DAY, 8.5, 9) + traffic(DAY, 9, 9.5, lanes=[UPPER]) + traffic(DAY, 9.5, 10),
}


def test_ordinary_days_and_the_end_of_summer_time_raise_only_the_first_reversal():
    (first,) = learned()[1]
    assert first.kind == "wrong_way" and 0 < first.time.timestamp() - EPOCH - at(0, 12) < 300
    assert Passage().send(traffic(DAY) + traffic(DAY + 1, 9, 13)) == []


@pytest.mark.parametrize("as_frames", [True, False])
@pytest.mark.parametrize("kind", HAPPENINGS)
def test_one_happening_is_one_incident(kind, as_frames):
    passage = Passage()
    first, *updates, last = events = passage.send(HAPPENINGS[kind](), as_frames) + passage.finish()
    assert [one.state for one in events] == ["opened", *["updated"] * len(updates), "closed"]
    assert {(one.kind, one.incident) for one in events} == {(kind, first.incident)}
    assert len({one.id for one in events}) == len(events) <= 9
    assert first.since <= first.time <= last.time and first.message.endswith(first.usual)
    assert first.since.timestamp() - EPOCH == pytest.approx(at(DAY, 3 if kind == "out_of_hours" else 9), abs=400)
    assert len(last.outline) == 4 and last.track_ids and last.paths
    assert last.count >= {"rush": 55, "crowding": 15}.get(kind, 1)
    assert passage.camera.open_incidents == []


@pytest.mark.parametrize("kind", ["rush", "crowding", "wrong_way"])
def test_batches_and_restarts_change_no_incident(kind):
    bodies, cut = frames(HAPPENINGS[kind]()), Passage()
    expected = incidents_in(Passage().camera.apply(batch(bodies, cut.camera.counts()["messages"])))
    found, rng, start = [], random.Random(0), 0
    while start < len(bodies):
        part, start = bodies[start : (stop := start + rng.choice([1, 3, 40, 150]))], stop
        found += incidents_in(cut.camera.apply(batch(part, cut.camera.counts()["messages"])))
        cut.camera = Camera.from_bytes(cut.camera.to_bytes(), OSLO)
    assert found == expected != []


@pytest.mark.parametrize("kind", HAPPENINGS)
def test_what_came_by_its_time_is_enough_to_open_it(kind):
    walkers, passage = HAPPENINGS[kind](), Passage()
    first, *_ = passage.send(walkers, True) + passage.finish()
    passage, until = Passage(), first.time.timestamp() - EPOCH
    cut = [[one for one in sightings if one[0] <= until] for sightings in walkers]
    assert (passage.send(cut, True) + passage.finish())[0] == first


def test_twenty_five_against_the_flow_are_one_incident_and_hide_no_other():
    passage = Passage()
    against = [walker(NINE + 4 * n, back=True) for n in range(25)]
    bodies = frames(around(*against, walker(NINE + 50, UNUSED), walker(NINE + 900, back=True)))
    events = passage.camera.apply(batch(bodies, passage.camera.counts()["messages"]))
    assert not any(isinstance(event, SceneChange) for event in events)
    assert opened(incidents_in(events)) == ["wrong_way", "trespass", "wrong_way"]
    closed = next(one for one in incidents_in(events) if (one.state, one.kind) == ("closed", "wrong_way"))
    assert (closed.count, closed.severity) == (25, "critical")


@pytest.mark.parametrize(("hour", "back"), [(9, True), (15, False)])
def test_a_lane_that_turns_round_is_one_way_at_each_hour(hour, back):
    assert opened(Passage().send(around(walker(at(DAY, hour), UPPER, back=back), hour=hour))) == ["wrong_way"]


def test_opening_hours_follow_the_local_clock():
    """In summer time, the same instants were an hour later in the day."""
    assert opened(Passage().send([walker(at(DAY, 5.1))])) == ["out_of_hours"]
    assert opened(Passage().send([walker(at(DAY, 21.9))])) == []


def test_a_class_that_does_not_belong():
    (event,) = Passage().send([walker(NINE)], object_class="car {0}")
    assert event.kind == "unusual_class" and event.message.startswith('1 track of the class "car {0}" came')
    assert Passage().send([walker(NINE)], object_class="Human") == []


def test_a_person_where_only_trains_go():
    passage = Passage(fresh=True)
    for n in range(600):
        passage.send([walker(60 * n)])
        passage.send([walker(60 * n + 30, UPPER)], object_class="train")
    assert opened(passage.send([walker(37_000, UPPER)])) == ["trespass"]


def test_three_staff_a_day_are_enough_to_tell_a_trespasser():
    passage = Passage(fresh=True)
    assert passage.send([walker(at(day, hour)) for day in range(12) for hour in (8, 12, 16)]) == []
    assert opened(passage.send([walker(at(12, 12), UNUSED)])) == ["trespass"]


def test_ghosts_a_poster_an_outage_and_a_holiday_are_no_incidents():
    rng, night = random.Random(0), at(DAY, 2)
    ghosts = [[(night + 60 * n + k / 2, f"ghost {n}", 30 * n + k, UNUSED) for k in range(3)] for n in range(30)]
    poster = in_pieces([(night + n / 2, "poster", rng.gauss(600, 1), rng.gauss(350, 1)) for n in range(2400)])
    days = traffic(DAY, 6, 9) + traffic(DAY, 11, 22) + traffic(DAY + 1)[::6]
    passage = Passage()
    assert passage.send(ghosts + poster, True) + passage.send(days) == []


def test_an_incident_stays_one_until_it_is_a_habit():
    passage, nights = Passage(), []
    for day in range(DAY, DAY + 6):
        nights.append(opened(passage.send([walker(at(day, 2)), *traffic(day, 6, 8)])))
    assert nights == [["out_of_hours"]] * 4 + [[]] * 2


def test_a_new_timetable_is_told_once():
    passage = Passage()
    assert [opened(passage.send(traffic(day, 4, 8))) for day in (DAY, DAY + 1)] == [["out_of_hours"], []]


def test_what_an_operator_calls_real_never_becomes_a_habit():
    passage = Passage()
    (first,) = passage.send([walker(at(DAY, 2))])
    order(passage, Review(first.incident[:8], True))
    nights = [opened(passage.send([walker(at(day, 2))])) for day in range(DAY + 1, DAY + 8)]
    assert nights == [["out_of_hours"]] * 7


def test_what_an_operator_calls_normal_closes_and_is_not_raised_there_again():
    passage = Passage()
    (first,) = passage.send([walker(NINE, UNUSED)])
    assert [one.state for one in order(passage, Review(first.incident, False))] == ["closed"]
    assert describe(passage.camera).incidents[-1].review == "normal"
    assert passage.send([walker(at(DAY, 15), UNUSED)]) == []
    assert opened(passage.send([walker(at(DAY, 16), -100)])) == ["trespass"]
    with pytest.raises(Refused, match="None of the camera's recent incidents"):
        order(passage, Review("xyz", False))


def test_sensitivity_goes_by_camera_and_kind():
    short, long = walker(NINE, back=True)[:4], walker(NINE, back=True)
    assert Passage().send([short]) == []
    assert opened(Passage(sensitivity=("pass*/wrong_way=3", "*=0")).send([short])) == ["wrong_way"]
    assert Passage(sensitivity=("wrong_way=0",)).send([long]) == []
    assert opened(Passage(sensitivity=("gate/*=0", "rush=0")).send([long])) == ["wrong_way"]


def test_an_incident_that_outlasts_a_mute_opens_then():
    passage = Passage()
    order(passage, Mute(["trespass"], EPOCH + 1e9))
    assert passage.send([walker(NINE, UNUSED), walker(NINE + 10, UNUSED)]) == []
    assert passage.camera.muted["trespass"] == 1
    order(passage, Unmute([]))
    assert opened(passage.send([walker(NINE + 20)])) == ["trespass"]
    order(passage, Mute(["all"], EPOCH + 1e9))
    assert [one.state for one in passage.finish()] == ["closed"]


def test_silence_closes_an_incident():
    passage = Passage()
    passage.send([walker(NINE, UNUSED)])
    events = [
        incidents_in(passage.camera.apply(tick)) for quiet in (60, 80) if (tick := passage.camera.tick_for(quiet))
    ]
    assert [one.state for one in events[-1]] == ["closed"] and not any(events[:-1])


def test_the_model_file_carries_the_rhythm_and_a_reset_forgets_it():
    passage, night = Passage(fresh=True), [walker(at(60, 3))]
    order(passage, Import(Passage().camera.export()))
    assert opened(passage.send([*night, walker(at(60, 9), back=True)])) == ["out_of_hours", "wrong_way"]
    order(passage, Reset())
    assert opened(passage.send([walker(at(61, 3)), walker(at(61, 9), back=True)])) == []


def test_a_frozen_camera_learns_no_rhythm():
    passage = Passage()
    order(passage, Freeze())
    assert [opened(passage.send(traffic(day, 4, 7))) for day in (DAY, DAY + 1)] == [["out_of_hours"]] * 2


def test_a_forbidden_route_is_an_incident_with_its_name():
    passage = Passage()
    route = next(one.id for one in passage.camera.model.routes() if abs(one.line[0][1] - LOWER) < 50)
    order(passage, Forbid(route))
    order(passage, NameRoute(route, "Staff only"))
    (event,) = passage.send([walker(NINE)], True)
    assert (event.kind, event.route) == ("forbidden_route", route) and 'on "Staff only"' in event.message


def test_a_nudged_camera_is_one_incident():
    shifted = [[(t, name, x + 30, y + 90) for t, name, x, y in one] for one in traffic(DAY, 9, 11)]
    assert opened(Passage().send(traffic(DAY, 8, 9) + shifted)) == ["camera_moved"]


def boxed(sightings, lying=range(0)):
    sizes = [(110, 40) if t in lying else (48, 120) for t, *_ in sightings]
    return whole(sightings) | dict(zip(("box_width", "box_height"), zip(*sizes, strict=True), strict=True))


@pytest.mark.parametrize("id_lasts", [1000, 15])
def test_someone_who_lies_down_is_one_incident(id_lasts):
    camera, sightings = Camera("hall"), walker(4300, stand=150)
    lying = {t for t, *_ in sightings[11:308]}
    bodies = [boxed(walker(7 * n)) for n in range(600)] + [boxed(one, lying) for one in in_pieces(sightings, id_lasts)]
    event, *_ = events = incidents_in(camera.apply(batch(bodies)))
    assert (event.kind, event.severity) == ("stalled", "critical") and "lay on the ground" in event.message
    assert opened(events) == ["stalled"]


@pytest.mark.parametrize(("kind", "options"), [("trespass", {"lane": UNUSED}), ("wrong_way", {"back": True})])
def test_a_way_is_added_up_over_short_pieces_and_not_learned(kind, options):
    passage = Passage()
    assert opened(passage.send(in_pieces(walker(NINE, speed=20, **options), 6), True)) == [kind]
    assert opened(passage.send([walker(NINE + 3600, **options)], True)) == [kind]


def test_what_is_parked_overnight_is_not_out_of_hours_and_hides_no_intruder():
    passage = Passage(sensitivity=("stalled=0",))
    parked = walker(at(DAY, 21.9), stand=5 * 3600)[:-12]
    (first, *_) = passage.send([parked[:11] + parked[11::10], walker(at(DAY, 26), UPPER)], True)
    assert first.kind == "out_of_hours" and "since 02:00" in first.message


def test_two_who_stall_apart_are_two_incidents():
    second = [(t, name, x + 250, y) for t, name, x, y in walker(NINE + 200, stand=300)[:-6]]
    assert opened(Passage().send([walker(NINE, stand=600), second], True)) == ["stalled", "stalled"]


def test_a_crowd_that_was_normal_does_not_excuse_a_far_larger_one():
    passage = Passage(sensitivity=("flow_stopped=0",))
    order(passage, Review(passage.send(crowd(size=12), True)[0].incident, False))
    assert opened(passage.send(crowd(at(DAY + 1, 9), 12), True)) == []
    assert "crowding" in opened(passage.send(crowd(at(DAY + 2, 9), 40), True))


def test_a_path_that_opens_is_soon_learned():
    passage, walkers = Passage(), [walker(NINE + 360 * n, UNUSED) for n in range(60)]
    assert opened(passage.send(traffic(DAY, 9, 15) + walkers)) == ["trespass"] * 4
    assert opened(passage.send([walker(at(DAY + 1, 9), UNUSED)])) == []


def test_a_clock_that_falls_far_back_neither_raises_nor_teaches():
    passage = Passage()
    assert opened(passage.send(traffic(DAY, 9, 10)) + passage.send(traffic(-2800, 2, 4))) == []
    assert opened(passage.send([*traffic(DAY, 12, 13), walker(at(DAY + 1, 3))])) == ["out_of_hours"]


@pytest.mark.parametrize(("closed", "kinds"), [((4, 5), []), ((4, 5, 11, 12), ["out_of_hours"])])
def test_one_silent_weekend_is_an_outage_and_two_are_a_closure(closed, kinds):
    passage = Passage(fresh=True)
    for day in range(18):
        if day not in closed and (day < 11 or len(closed) > 2):
            passage.send(traffic(day, 9, 11))
    assert opened(passage.send([walker(at(closed[-1] + 6, 10))])) == kinds


def test_a_corner_that_is_cut_every_few_hours_is_a_habit():
    passage, against = Passage(), [walker(at(DAY, 6.5 + 2.2 * n), back=True) for n in range(7)]
    assert opened(passage.send(traffic(DAY) + against)) == ["wrong_way"] * 4
