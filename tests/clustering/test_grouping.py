import doctest
from itertools import combinations, product

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from clustering.grouping import grouping, ncut
from clustering.grouping.distances import BLOCK, Distances
from clustering.grouping.gaussian import describe
from clustering.grouping.greedy import greedy_labels
from clustering.grouping.grouping import group_tracks
from clustering.grouping.pieces import POINTS, cut
from clustering.grouping.settings import MAX_GREEDY_PIECES, MAX_PIECES, CannotGroup, GroupSettings
from clustering.track import Track

WAYS = [{"method": m, "similarity": s} for m, s in product(["greedy", "ncut"], ["euclidean", "dtw"])]
every_way = pytest.mark.parametrize("way", WAYS, ids=lambda way: "-".join(way.values()))
WEIGHTS = np.array([POINTS - 2, *[1] * (POINTS - 2), POINTS - 2]) / (3 * (POINTS - 2))
ROUTES = [
    [(0, 0), (100, 0)],
    [(100, 0), (0, 0)],  # the same ground, the other way
    [(0, 20), (100, 20)],  # the same shape, elsewhere
    [(0, 0), (50, 60), (100, 0)],  # the same doors, by another way
]


def walk(corners, steps=10):
    along = np.linspace(0, len(corners) - 1, steps * (len(corners) - 1) + 1)
    return Track(along, *(np.interp(along, range(len(corners)), column) for column in np.transpose(corners)))


def scene(counts=(120, 40, 15, 6)):
    rng = np.random.default_rng(0)
    truth = rng.permutation(np.repeat(range(len(ROUTES)), counts))
    return [walk(ROUTES[route] + rng.normal(0, 1.5, 2)) for route in truth], truth


def scribbles(count, seed):
    return np.random.default_rng(seed).normal(size=(count, POINTS, 2)).cumsum(axis=1)


def plain_warped(a, b):
    gaps = ((a[:, None] - b) ** 2).sum(axis=2)
    cost = np.full((POINTS + 1, POINTS + 1), np.inf)
    cost[0, 0] = 0
    for i, j in product(range(POINTS), repeat=2):
        cost[i + 1, j + 1] = gaps[i, j] + min(cost[i, j], cost[i, j + 1], cost[i + 1, j])
    ends = gaps[0, 0] + gaps[-1, -1]
    return WEIGHTS[0] * ends + WEIGHTS[1] * (cost[-1, -1] - ends)


def plain_greedy(count, variance):
    """The labels at each number of groups, from `count` down to 1."""
    groups = [[piece] for piece in range(count)]
    while True:
        yield len(groups), [next(min(group) for group in groups if piece in group) for piece in range(count)]
        if len(groups) == 1:
            return
        i, j = min(combinations(range(len(groups)), 2), key=lambda pair: variance(groups[pair[0]] + groups[pair[1]]))
        groups[i] += groups.pop(j)


@pytest.mark.parametrize("seed", range(4))
def test_greedy_merges_as_its_naive_twin_does(seed):
    points = scribbles(28, seed)
    for groups, labels in plain_greedy(28, lambda union: points[union].var(axis=0).sum(axis=1) @ WEIGHTS):
        assert greedy_labels(Distances(points, warp=False), groups).tolist() == labels


def test_greedy_with_warping_merges_as_its_naive_twin_does():
    points = scribbles(20, 0)
    squared = np.array([[plain_warped(a, b) for b in points] for a in points])
    for groups, labels in plain_greedy(20, lambda union: squared[np.ix_(union, union)].mean() / 2):
        assert greedy_labels(Distances(points, warp=True), groups).tolist() == labels


@pytest.mark.parametrize("first", [0, 5, BLOCK, BLOCK + 3])
def test_distances_match_their_plain_twins(first):
    points = scribbles(BLOCK + 9, 1)
    straight, warped = (Distances(points, warp).squared(2, first) for warp in (False, True))
    assert straight == pytest.approx(((points[first:] - points[2]) ** 2).sum(axis=2) @ WEIGHTS)
    assert warped == pytest.approx([plain_warped(points[2], other) for other in points[first:]])


def test_tracks_are_cut_at_corners_and_where_they_turn_back():
    straight, corner, back = [(0, 0), (99, 0)], [(0, 0), (99, 0), (99, 99)], [(0, 50), (99, 50), (40, 50)]
    pieces = cut([walk(straight), walk(corner), Track([7], [3], [4]), walk(back)])
    assert pieces.track.tolist() == [0, 1, 1, 2, 3, 3]
    assert list(zip(pieces.start, pieces.end, strict=True)) == [(0, 1), (0, 1), (1, 2), (7, 7), (0, 1), (1, 2)]
    assert pieces.points[2] == pytest.approx(np.linspace((99, 0), (99, 99), POINTS), abs=1e-3)
    assert pieces.points[3] == pytest.approx(np.tile((3, 4), (POINTS, 1)))
    assert cut([walk(corner), walk(back)], whole=True).track.tolist() == [0, 1]


@every_way
def test_routes_of_very_different_volumes_are_found_largest_first(way):
    tracks, truth = scene()
    assert group_tracks(tracks, 4, whole=True, **way).labels.tolist() == truth.tolist()


@every_way
@pytest.mark.parametrize("scale", [0.01, 100])
def test_turning_shifting_and_scaling_change_nothing(way, scale):
    tracks, _ = scene()
    places = [(track.x + 1j * track.y) * scale * np.exp(0.7j) + 5e6 for track in tracks]
    moved = [Track(track.t, place.real, place.imag) for track, place in zip(tracks, places, strict=True)]
    assert group_tracks(moved, 5, **way).labels.tolist() == group_tracks(tracks, 5, **way).labels.tolist()


@every_way
def test_short_pieces_that_face_opposite_ways_are_kept_apart(way):
    forth = [walk([(x, 0), (x + 8, 0)]) for x in range(20)]
    back = [walk([(x + 8, 0), (x, 0)]) for x in range(20)]
    far = [walk([(100, y), (100, y + 40)]) for y in np.linspace(0, 3, 20)]
    assert group_tracks(forth + back + far, 3, **way).labels.tolist() == [0] * 20 + [1] * 20 + [2] * 20


def test_cuts_place_the_pieces_outside_their_sample(monkeypatch):
    monkeypatch.setattr(ncut, "SAMPLE", 10)
    monkeypatch.setattr(ncut, "CHUNK", 50)
    tracks, truth = scene()
    assert group_tracks(tracks, 4, method="ncut", whole=True).labels.tolist() == truth.tolist()


def test_cuts_find_routes_that_share_no_landmark():
    rng = np.random.default_rng(0)
    truth = np.repeat(range(5), 200)
    tracks = [walk(np.array(ROUTES[0]) + rng.normal(0, 3, (2, 2)) + 60 * route, steps=1) for route in truth]
    assert adjusted_rand_score(truth, group_tracks(tracks, 5, method="ncut").labels) == 1


@every_way
@pytest.mark.parametrize(("count", "groups"), [(1, 1), (2, 1), (2, 2), (3, 2), (9, 8), (9, 9), (40, 1)])
def test_there_are_exactly_as_many_groups_as_asked_for(way, count, groups):
    result = group_tracks([walk([(0, y), (50, y)]) for y in range(count)], groups, **way)
    assert [group.size for group in result.groups] == np.bincount(result.labels).tolist()
    assert len(result.groups) == groups


def test_equal_pieces():
    tracks = [Track([0], [1], [1])] * 5 + [Track([0], [9], [9])] * 3
    assert group_tracks(tracks, 2, method="ncut").labels.tolist() == [0] * 5 + [1] * 3
    assert [group.spread for group in group_tracks(tracks, 4).groups] == [0] * 4
    with pytest.raises(CannotGroup, match="only 2 of the pieces differ"):
        group_tracks(tracks, 3, method="ncut")


def test_a_group_is_described_by_its_mean_and_principal_components():
    points = scribbles(60, 0)
    group = describe(points)
    rows = group.components.reshape(len(group.components), -1)
    assert group.mean == pytest.approx(points.mean(axis=0))
    assert rows.T * group.deviations**2 @ rows == pytest.approx(np.cov(points.reshape(60, -1).T, bias=True))
    assert rows @ rows.T == pytest.approx(np.eye(len(rows)))
    assert (np.diff(group.explained) <= 0).all()
    assert [len(describe(points[:count]).components) for count in (1, 2, 3)] == [0, 1, 2]


@pytest.mark.parametrize(
    ("tracks", "asked", "cause"),
    [
        (3, {"groups": 4}, "4 groups out of 3 pieces"),
        (0, {"groups": 1}, "out of 0 pieces"),
        (3, {"groups": 0}, "at least 1"),
        (3, {"groups": 1.5}, "whole number"),
        (3, {"groups": 2, "method": "ward"}, "'greedy' or 'ncut'"),
        (3, {"groups": 2, "similarity": "cosine"}, "'euclidean' or 'dtw'"),
        (400, {"groups": 301, "method": "ncut"}, "at most 300 groups"),
        (MAX_GREEDY_PIECES + 1, {"groups": 2, "method": "greedy"}, "Use the method ncut"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(tracks, asked, cause):
    with pytest.raises(CannotGroup, match=cause):
        group_tracks([walk(ROUTES[0])] * tracks, **asked)


def test_the_default_method_follows_the_size():
    settings = GroupSettings(5)
    assert [settings.method_for(pieces) for pieces in (MAX_GREEDY_PIECES, MAX_GREEDY_PIECES + 1)] == ["greedy", "ncut"]
    with pytest.raises(CannotGroup, match="shorter recording"):
        settings.method_for(MAX_PIECES + 1)


def test_the_docstring_example():
    assert doctest.testmod(grouping) == (0, 2)
