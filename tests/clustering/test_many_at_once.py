"""Taking many tracks at once gives what taking them one at a time does."""

import numpy as np
import pytest

from clustering.model import MAX_CLASSES, OTHER_CLASS
from clustering.track_columns import TrackColumns
from streams.pipeline.block import ENTRY
from tests.clustering.walks import EAST, SOUTH, WEST, Walker, trained
from wayfield import ModelSettings, RouteModel

SETTINGS = ModelSettings(warm_up_tracks=80, related_classes=("0+2", "3+4+5"))


def as_columns(tracks, ended, is_journey=False):
    names = sorted({track.object_class for track in tracks})
    entries = np.zeros(len(tracks), ENTRY)
    entries["is_journey"] = is_journey
    entries["stop"] = np.cumsum([len(track) for track in tracks])
    entries["first"][1:], entries["ended"] = entries["stop"][:-1], ended
    entries["object_class"] = [names.index(track.object_class) for track in tracks]
    return TrackColumns(
        entries, np.hstack([[track.t, track.x, track.y, *np.zeros((2, len(track)))] for track in tracks]), names
    )


def verdicts(model, columns, learn):
    return (judged[:2] for judged in model.take_many(columns, np.arange(len(columns.entries)), learn))


def mixed_traffic(classes, count):
    walker = Walker(classes)
    rng = walker.rng
    shapes = [EAST[::-1] if n > 900 and n % 20 == 0 else [EAST, WEST, SOUTH][rng.integers(3)] for n in range(count)]
    tracks = [walker.walk(shape, object_class=str(rng.integers(classes) * (rng.random() < 0.5))) for shape in shapes]
    return tracks, rng.random(count) < 0.6


@pytest.mark.parametrize("classes", [1, 3, MAX_CLASSES + 5])
def test_verdicts_changes_and_state_are_the_same(classes):
    tracks, ended = mixed_traffic(classes, 1500)
    columns = as_columns(tracks, ended, ~ended & (np.arange(len(tracks)) % 4 > 0))

    def taken(size):
        model, starts = RouteModel(SETTINGS), range(0, len(tracks), size)
        parts = [np.arange(len(tracks))[start : start + size] for start in starts]
        given = [
            (*judged[:2], judged.move, model.take_changes())
            for part in parts
            for judged in model.take_many(columns, part, True)
        ]
        return given, model.to_bytes()

    singly, state = taken(1)
    assert any(verdict.findings and not ended[place] for place, verdict, _, _ in singly)
    assert any(changes for *_, changes in singly)
    assert taken(300) == (singly, state)


def test_an_open_track_is_not_judged_as_other_before_the_classes_are_full():
    walker = Walker()
    tracks = [walker.walk(EAST, object_class=str(n)) for n in range(MAX_CLASSES - 2)]
    tracks += walker.traffic([EAST], 300, object_class=OTHER_CLASS)
    wrong_way, last_class = walker.walk(EAST[::-1], object_class="dog"), walker.walk(EAST, object_class="cat")
    columns = as_columns([wrong_way, last_class, wrong_way], [False, True, False])
    assert [place for place, _ in verdicts(trained(tracks), columns, learn=True)] == [1, 2]


def test_without_learning_nothing_changes_and_unknown_classes_get_no_route():
    tracks, _ = mixed_traffic(3, 400)
    model = RouteModel(SETTINGS)
    for track in tracks:
        if track.object_class != "1":
            model.update(track)
    saved, columns = model.to_bytes(), as_columns(tracks, True)
    assert list(verdicts(model, columns, learn=False)) == list(enumerate(map(model.assign, tracks)))
    assert model.routes_of(columns) == list(map(model.route_of, tracks))
    assert model.to_bytes() == saved
