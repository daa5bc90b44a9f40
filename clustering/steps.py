"""The kernels that Python calls: one for each track, and one for each periodic merge."""

from clustering.clusters import (
    age_clusters,
    calibrate,
    learn_cluster,
    merge_close_clusters,
    new_cluster,
    remove_cluster,
)
from clustering.frame import note_ends, reframe
from clustering.identity import adopt_routes
from clustering.jit import kernel
from clustering.layout import LINE_POINTS, Array, Record
from clustering.lines import length_of, locate_point_of, resampled
from clustering.matching import route_chances
from clustering.path import path_of
from clustering.rarity import rarity, remember
from clustering.routes import find_routes
from clustering.summary import sample_cluster

MIN_TRACK_LENGTH = 0.03
MIN_LEARNED_LENGTH = 0.08
LONGEST_CLUSTER = 50.0
YOUNG_MERGE_SHARE = 0.15  # a young model merges whenever it has grown by this share
MIN_ALTERNATIVE_CHANCE = 0.1


@kernel
def _match(header: Record, routes: Array, path: Array) -> tuple[int, float, int, int]:
    """The likeliest route's index and chance, then two more routes that fit. -1 stands for none."""
    if length_of(path) < MIN_TRACK_LENGTH:
        return -1, 0.0, -1, -1
    best, chances = route_chances(routes, header.routes, resampled(path, LINE_POINTS))
    second = third = -1
    for r in range(header.routes):
        if r != best and chances[r] >= MIN_ALTERNATIVE_CHANCE:
            if second < 0 or chances[r] > chances[second]:
                second, third = r, second
            elif third < 0 or chances[r] > chances[third]:
                third = r
    return best, chances[best] if best >= 0 else 0.0, second, third


@kernel
def likeliest_route(headers: Array, routes: Array, t: Array, x: Array, y: Array) -> int:
    return _match(headers[0], routes, path_of(headers[0], t, x, y))[0]


@kernel
def _distance_from_routes(header: Record, routes: Array, path: Array) -> float:
    line, least = resampled(path, LINE_POINTS), 1.0
    for r in range(header.routes):
        total = 0.0
        for i in range(0, LINE_POINTS, 3):
            side, _, cosine = locate_point_of(line, i, routes[r].line, float(routes[r].length))
            total += abs(side) + 0.1 * (1 - cosine)
        least = min(least, total / 5)
    return 100 * least * length_of(line)


@kernel
def take_track(
    headers: Array, rule_book: Array, clusters: Array, routes: Array, t: Array, x: Array, y: Array, learn: bool
) -> tuple[int, float, int, int, float, bool, bool]:
    """Judge a track, then perhaps learn it. Gives its match, its score, whether it is flagged and if a merge is due."""
    header, rules = headers[0], rule_book[0]
    path = path_of(header, t, x, y)
    route, confidence, second, third = _match(header, routes, path)
    amount = _distance_from_routes(header, routes, path) if route < 0 and len(path) > 1 else 0.0
    score = rarity(header.rarity, amount)
    flagged = header.tracks >= rules.warm_up_tracks and score > rules.flag_score
    if learn:
        remember(header.rarity, amount)
        note_ends(header, x, y)
        header.tracks += 1
        header.now = max(header.now, t[-1])
        if route >= 0:
            routes[route].volume += 1
            routes[route].used_at_track = header.tracks
        if header.scale == 0:
            reframe(header, clusters, routes)
            path = path_of(header, t, x, y)
        if length_of(path) >= MIN_LEARNED_LENGTH:
            single = new_cluster()
            sample_cluster(path, t[-1] - t[0], single[0])
            learn_cluster(header, rules, clusters, single)
    return route, confidence, second, third, score, flagged, header.tracks >= header.next_merge


@kernel
def merge_and_regroup(headers: Array, rule_book: Array, clusters: Array, routes: Array) -> tuple[Array, Array, Array]:
    """Tidy the clusters and adopt the routes that they now make. Gives what `adopt_routes` does."""
    header, rules = headers[0], rule_book[0]
    passed, header.merged_at = header.tracks - header.merged_at, header.tracks
    header.next_merge = header.tracks + min(max(int(header.tracks * YOUNG_MERGE_SHARE), 1), rules.merge_every)
    reframe(header, clusters, routes)
    for i in range(header.clusters - 1, -1, -1):
        if not MIN_TRACK_LENGTH < length_of(clusters[i].line) < LONGEST_CLUSTER:  # learned at a wrong scale
            remove_cluster(header, clusters, i)
    age_clusters(header, rules, clusters, passed)
    calibrate(header, clusters, passed)
    merge_close_clusters(header, rules, clusters)
    found = find_routes(clusters, header.clusters, rules.route_min_tracks)
    return adopt_routes(header, routes, found)
