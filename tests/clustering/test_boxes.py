"""What boxes add: a ruler, a shape, and a warning when they are cut."""

import numpy as np
import pytest

from tests.clustering.walks import trained
from wayfield import RouteModel, Track

FRAME_BOTTOM = 720


class Hall:
    """People cross it in all directions. They look 40 pixels high at the back, and 220 at the front."""

    def __init__(self, seed=0):
        self.rng, self.now = np.random.default_rng(seed), 0.0

    def walk(self, rows=None, pace=0.8, size=1.0, aspect=0.4, stand=0, lies=False, hidden=0.0):
        """`hidden` is the share of its height that a barrier hides while it stands."""
        rng, x = self.rng, [100.0]
        first, last = rows or rng.uniform(150, 800, 2)
        pace *= rng.uniform(0.9, 1.1)
        while x[-1] < 1200:
            x.append(x[-1] + pace * np.interp(x[-1], [100, 1200], [first, last]) * 0.3 / 10)
        middle = len(x) // 2
        x = np.array(x[:middle] + [x[middle]] * (10 * stand) + x[middle:])
        y = np.interp(x, [100, 1200], [first, last])
        height = size * 0.3 * y
        width, still = aspect * height, slice(middle, middle + 10 * stand)
        if lies:
            width[still], height[still] = 0.9 * height[still], 0.35 * height[still]
        cut = np.maximum(y - FRAME_BOTTOM, 0)
        cut[still] += hidden * height[still]
        self.now += 8
        noisy = [one + rng.normal(0, 0.01, len(x)) * height for one in (x, y - cut, width, height - cut)]
        return Track(self.now + np.arange(len(x)) / 10, *noisy[:2], width=noisy[2], height=noisy[3])


@pytest.fixture(scope="module")
def saved():
    hall = Hall()
    return trained(hall.walk() for _ in range(500)).to_bytes()


@pytest.fixture
def model(saved):
    return RouteModel.from_bytes(saved)


@pytest.mark.parametrize("row", [230, 650])
def test_forty_tracks_are_enough_to_tell_a_runner_near_or_far(row):
    hall = Hall()
    model = trained(hall.walk() for _ in range(40))
    assert model.assign(hall.walk((row, row))).anomaly is None
    (finding,) = model.assign(hall.walk((row, row), pace=2.7)).findings
    assert (finding.kind, finding.severity) == ("too_fast", "medium")
    assert float(finding.evidence.split()[1]) == pytest.approx(3.2, abs=0.6)


@pytest.mark.parametrize(("seconds", "severity"), [(8, "medium"), (40, "high"), (150, "critical")])
def test_someone_lies_down(model, seconds, severity):
    track = Hall(1).walk((400, 400), stand=seconds, lies=True)
    first, *others = model.assign(track).findings
    assert (first.kind, first.severity) == ("lying_down", severity)
    assert (first.x, first.y) == pytest.approx((650, 400), abs=15)
    assert {other.kind for other in others} <= {"loitering"}


@pytest.mark.parametrize(("odd", "words"), [({"aspect": 0.9}, "as if riding"), ({"size": 2.6}, "as large as is usual")])
def test_odd_shapes(model, odd, words):
    (finding,) = model.assign(Hall(1).walk((400, 400), **odd)).findings
    assert finding.kind == "odd_shape" and words in finding.evidence


@pytest.mark.parametrize("seed", range(3))
def test_a_cut_box_and_a_child_are_not_odd(model, seed):
    hall = Hall(seed + 1)
    tracks = {f"{hidden} hidden": hall.walk((400, 400), stand=6, hidden=hidden) for hidden in (0.3, 0.5, 0.7)}
    tracks["along the frame's edge"] = hall.walk((850, 870))
    tracks["a child"] = hall.walk((400, 500), size=0.6)
    flickering = hall.walk((400, 400))
    lost = 55 * (np.arange(len(flickering)) // 7 % 2)
    tracks["legs come and go"] = Track(
        flickering.t, flickering.x, flickering.y - lost, width=flickering.width, height=flickering.height - lost
    )
    assert {name: model.assign(track).anomaly for name, track in tracks.items()} == dict.fromkeys(tracks)


def test_a_cars_box_is_no_ruler():
    hall = Hall()
    model = trained(hall.walk(aspect=1.5) for _ in range(300))
    assert model.assign(hall.walk((400, 400), aspect=3)).anomaly is None


def test_a_track_without_boxes_is_judged_by_its_points(model):
    track = Hall(1).walk((400, 400), pace=3.5)
    assert model.assign(Track(track.t, track.x, track.y)).anomaly == "too_fast"


@pytest.mark.parametrize(
    ("sizes", "cause"),
    [({"width": [1, 1]}, "height must have a value"), ({"width": [1, np.nan], "height": [1, 1]}, "width must hold")],
)
def test_bad_sizes_are_refused(sizes, cause):
    with pytest.raises(ValueError, match=cause):
        Track([0, 1], [0, 1], [0, 1], **sizes)


def test_one_who_walks_with_a_flat_box_is_not_lying(model):
    """As at the side of a fisheye's view."""
    track = Hall(1).walk((400, 400), stand=30)
    turned = Track(track.t, track.x, track.y, width=track.height, height=track.width)
    assert "lying_down" not in {finding.kind for finding in model.assign(turned).findings}


def test_a_box_that_is_a_line_is_no_box(model):
    track = Hall(1).walk((400, 400))
    assert model.update(Track(track.t, track.x, track.y, width=track.width, height=track.height * 1e-40)).score < 2
