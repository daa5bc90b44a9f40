"""The compiled clusterer against its plain twin."""

import numpy as np
import pytest

from clustering.class_model import rule_book
from clustering.clusters import age_clusters, learn_cluster, merge_close_clusters, new_cluster
from clustering.field import field_distance
from clustering.layout import CLUSTER, HEADER, MAX_CLUSTERS
from clustering.settings import ModelSettings
from clustering.summary import sample_cluster
from tests.clustering import twin


def random_paths(seed, count):
    rng = np.random.default_rng(seed)
    shapes = rng.uniform(-0.5, 0.5, (5, 4, 2))
    return [(shapes[rng.integers(5)] + rng.normal(0, 0.025, (4, 2))).astype(np.float32) for _ in range(count)]


def compiled_cluster(points):
    single = new_cluster()
    sample_cluster(np.c_[points, np.arange(len(points))].astype(np.float32), 1.0, single[0])
    return single


class Compiled:
    def __init__(self, **settings):
        self.header, self.rules = np.zeros(1, HEADER)[0], rule_book(ModelSettings(**settings))[0]
        self.table = np.zeros(MAX_CLUSTERS, CLUSTER)

    def learn(self, points):
        self.header["tracks"] += 1
        learn_cluster(self.header, self.rules, self.table, compiled_cluster(points))

    def assert_equals(self, plain):
        clusters = sorted(self.table[: self.header["clusters"]], key=lambda cluster: cluster["line"][0, 0])
        assert len(clusters) == len(plain)
        for fast, slow in zip(clusters, sorted(plain, key=lambda cluster: cluster.anchors[0, 0]), strict=True):
            vectors = np.c_[slow.positions, slow.headings, slow.weights]
            np.testing.assert_allclose(fast["vectors"].T[: fast["size"]], vectors, atol=1e-3)
            np.testing.assert_allclose(fast["line"], np.mean(slow.lines, axis=0), atol=1e-4)
            anchors = np.array(slow.lines)[:, ::6].reshape(-1, 6)
            np.testing.assert_allclose(fast["scatter"], np.cov(anchors.T, bias=True) * len(anchors), atol=1e-4)
            assert fast["weight"] == len(slow.lines) == pytest.approx(fast["offsets"].sum())
            assert self.header["tracks"] - fast["used_at_track"] == slow.age


def test_the_field_distance_is_exact_below_the_limit_and_never_undercuts_it():
    paths = random_paths(0, 14)
    for a in paths:
        for b in paths:
            exact = twin.delta(twin.cluster_of(a), twin.cluster_of(b))
            found = field_distance(compiled_cluster(a)[0], compiled_cluster(b)[0], 0.1)
            assert found == pytest.approx(exact, abs=1e-5) if exact < 0.1 else found >= 0.1


@pytest.mark.parametrize(("seed", "match_distance", "merge_distance"), [(1, 0.09, 0.12), (2, 0.12, 0.2), (3, 0.5, 0.7)])
def test_matching_and_merging_follow_the_twin(seed, match_distance, merge_distance):
    fast, slow = Compiled(match_distance=match_distance, merge_distance=merge_distance), []
    merged = 0
    for n, points in enumerate(random_paths(seed, 75), 1):
        fast.learn(points)
        twin.learn(slow, points, match_distance)
        if n % 25 == 0:
            fast.assert_equals(slow)
            merged += len(slow)
            merge_close_clusters(fast.header, fast.rules, fast.table)
            twin.merge_close(slow, merge_distance)
            merged -= len(slow)
            fast.assert_equals(slow)
    assert merged > 0 or match_distance == 0.5


def test_clusters_that_are_too_old_are_removed():
    fast, slow = Compiled(match_distance=0.08, retire_after_tracks=15), []
    for points in random_paths(4, 60):
        fast.learn(points)
        twin.learn(slow, points, 0.08)
    young = [cluster for cluster in slow if cluster.age <= 15]
    age_clusters(fast.header, fast.rules, fast.table, 0)
    assert 0 < len(young) < len(slow)
    fast.assert_equals(young)


def test_a_full_table_gives_up_a_stray_and_keeps_its_busy_cluster():
    fast, rng = Compiled(match_distance=0.05), np.random.default_rng(5)
    for _ in range(30):
        fast.learn(np.array([[0, 0], [0.5, 0.1]]))
    for _ in range(2 * MAX_CLUSTERS):
        fast.learn(rng.uniform(-0.5, 0.5, (3, 2)))
    assert fast.header["clusters"] == MAX_CLUSTERS
    assert fast.table["weight"].max() == 30
