"""The compiled clusterer against its plain twin."""

import numpy as np
import pytest

from clustering.clusters.ageing import age_clusters
from clustering.clusters.clusterer import cluster_track, merge_closest_pairs
from clustering.clusters.field import field_distance
from clustering.clusters.state import MAX_CLUSTERS, Clusters
from clustering.clusters.statistics import cluster_of
from clustering.model_state import load_model
from clustering.parameters import parameters_of
from clustering.settings import ModelSettings
from tests.clustering import twin


def random_paths(seed, count):
    rng = np.random.default_rng(seed)
    shapes = rng.uniform(-0.5, 0.5, (5, 4, 2))
    return [(shapes[rng.integers(5)] + rng.normal(0, 0.025, (4, 2))).astype(np.float32) for _ in range(count)]


def compiled_cluster(points, age=None):
    path = np.c_[points, np.arange(len(points))].astype(np.float32)
    return cluster_of(path, 1.0, load_model({}).age[0] if age is None else age)


class Compiled:
    def __init__(self, **settings):
        tables, self.parameters = load_model({}), parameters_of(ModelSettings(**settings))[0]
        self.header, self.table, self.age = tables.cluster_header[0], tables.clusters, tables.age[0]
        self.clusters = Clusters(self.header, self.table)

    def learn(self, points):
        self.age["tracks"] += 1
        cluster_track(self.clusters, self.parameters, self.age, compiled_cluster(points, self.age))

    def assert_equals(self, plain):
        clusters = sorted(self.table[: self.header["count"]], key=lambda cluster: cluster["line"][0, 0])
        assert len(clusters) == len(plain)
        for fast, slow in zip(clusters, sorted(plain, key=lambda cluster: cluster.anchors[0, 0]), strict=True):
            vectors = np.c_[slow.positions, slow.headings, slow.weights]
            np.testing.assert_allclose(fast["vectors"].T[: fast["vector_count"]], vectors, atol=1e-3)
            np.testing.assert_allclose(fast["line"], np.mean(slow.lines, axis=0), atol=1e-4)
            anchors = np.array(slow.lines)[:, ::6].reshape(-1, 6)
            np.testing.assert_allclose(fast["scatter"], np.cov(anchors.T, bias=True) * len(anchors), atol=1e-4)
            assert fast["weight"] == len(slow.lines) == pytest.approx(fast["offsets"].sum())
            assert self.age["tracks"] - fast["used_at_track"] == slow.age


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
            merge_closest_pairs(fast.clusters, merge_distance)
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
    fast.header["merged_at_track"] = fast.age["tracks"]  # so that nothing fades
    age_clusters(fast.clusters, fast.parameters, fast.age, 0)
    assert 0 < len(young) < len(slow)
    fast.assert_equals(young)


def test_a_full_table_gives_up_a_stray_and_keeps_its_busy_cluster():
    fast, rng = Compiled(match_distance=0.05), np.random.default_rng(5)
    for _ in range(30):
        fast.learn(np.array([[0, 0], [0.5, 0.1]]))
    for _ in range(2 * MAX_CLUSTERS):
        fast.learn(rng.uniform(-0.5, 0.5, (3, 2)))
    assert fast.header["count"] == MAX_CLUSTERS
    assert fast.table["weight"].max() == 30
