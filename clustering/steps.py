"""The kernels that Python calls: for a track, for a lineup of them, and for the periodic merge."""

import numpy as np

from clustering.change import watch_for_change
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
from clustering.jit import allocating_kernel, kernel
from clustering.judging import flag, is_warm, learn_norms, measure, overall_score
from clustering.layout import LINE_POINTS, ODDNESSES, WRONG_WAY, Array, Record
from clustering.lines import length_of, resampled, rounded
from clustering.matching import route_chances
from clustering.norms import NORMS_HALF_LIFE, fade_norms
from clustering.path import PATH_STEP, path_of
from clustering.routes import find_routes
from clustering.summary import sample_cluster

MIN_TRACK_LENGTH = 0.03
MIN_LEARNED_LENGTH = 0.08
LONGEST_CLUSTER = 50.0
YOUNG_MERGE_SHARE = 0.12  # a young model merges whenever it has grown by this share
MIN_ALTERNATIVE_CHANCE = 0.1
CLOCK_RESET = 3600.0  # seconds; tracks arrive out of order by less
LONGEST_SILENCE = 86_400.0


@allocating_kernel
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
    return best, rounded(chances[best]) if best >= 0 else 0.0, second, third


@allocating_kernel
def likeliest_route(headers: Array, routes: Array, t: Array, x: Array, y: Array) -> int:
    return _match(headers[0], routes, path_of(headers[0], t, x, y, PATH_STEP))[0]


@kernel
def likeliest_routes(
    headers: Array, routes: Array, entries: Array, points: Array, places: Array, likeliest: Array
) -> None:
    for i in range(len(places)):
        span = slice(entries[places[i]].first, entries[places[i]].stop)
        likeliest[i] = likeliest_route(headers, routes, points[0, span], points[1, span], points[2, span])


@allocating_kernel
def _route_gone_against(header: Record, routes: Array, steps: Array, oddity: Record) -> int:
    back = np.zeros((oddity.last - oddity.first + 1, 5), np.float32)
    for i in range(len(back)):
        back[i, 0], back[i, 1] = steps[oddity.last - i].x, steps[oddity.last - i].y
    return _match(header, routes, back)[0]


@kernel
def _keep_time(header: Record, time: float) -> None:
    """Add up the time that passes, so that a clock which is reset or wildly wrong neither stops nor ages the model."""
    step = time - header.latest
    if step > 0 or step < -CLOCK_RESET:
        header.now += min(max(step, 0.0), LONGEST_SILENCE) if header.tracks > 1 else 0.0
        header.latest = time


@allocating_kernel
def take_track(
    headers: Array,
    rule_book: Array,
    clusters: Array,
    routes: Array,
    norms: Array,
    findings: Array,
    t: Array,
    x: Array,
    y: Array,
    learn: bool,
) -> tuple[int, float, int, int, float, bool, bool, bool]:
    """Judge a track, then perhaps learn it.

    Gives its match (see `_match`), its score, whether it is flagged (if so, `findings` says why), whether the scene
    changed with it, and whether a merge is due.
    """
    header, rules = headers[0], rule_book[0]
    path = path_of(header, t, x, y, PATH_STEP)
    route, confidence, second, third = _match(header, routes, path)
    oddities, steps, stays = measure(header, norms, path, t, x, y)
    flagged = flag(header, rules, oddities)
    score = overall_score(header, path, oddities)
    if flagged:
        for k in range(ODDNESSES):
            oddity = oddities[k]
            against = k == WRONG_WAY and len(steps) > 0  # an object that only stands has no steps
            oddity.route = _route_gone_against(header, routes, steps, oddity) if against else route
            oddity.x, oddity.y = header.origin_x + oddity.x * header.scale, header.origin_y + oddity.y * header.scale
            findings[k] = oddity
    changed = False
    if learn:
        note_ends(header, x, y)
        header.tracks += 1
        _keep_time(header, t[-1])
        if header.scale == 0:
            reframe(header, clusters, routes, norms)
            path = path_of(header, t, x, y, PATH_STEP)
        else:
            learn_norms(header, rules, norms, oddities, steps, stays)
        if len(steps):
            changed = watch_for_change(header, routes, norms, oddities, route)
        if route >= 0:
            routes[route].volume += 1
            routes[route].used_at_track = header.tracks
        if length_of(path) >= MIN_LEARNED_LENGTH:
            single = new_cluster()
            sample_cluster(path, t[-1] - t[0], single[0])
            learn_cluster(header, rules, clusters, single)
    return route, confidence, second, third, score, flagged, changed, learn and header.tracks >= header.next_merge


@kernel
def take_in_turn(
    headers: Array,
    rule_book: Array,
    clusters: Array,
    routes: Array,
    norms: Array,
    findings: Array,
    entries: Array,
    points: Array,
    places: Array,
    learn: bool,
    judged: Array,
) -> tuple[int, int]:
    """Take a lineup's tracks at some places, up to the first that is flagged, changes the scene or calls for a merge.

    An open track is never learned, and is left out unless it is flagged. Gives how many entries of `judged`
    it filled, and how many places it got through.
    """
    count = 0
    for taken in range(len(places)):
        entry = entries[places[taken]]
        span = slice(entry.first, entry.stop)
        t, x, y = points[0, span], points[1, span], points[2, span]
        if not entry.ended and not _would_flag(headers[0], rule_book[0], norms, t, x, y):
            continue
        one, count = judged[count], count + 1
        one.place = places[taken]
        one.route, one.confidence, one.second, one.third, one.score, one.flagged, one.changed, one.due = take_track(
            headers, rule_book, clusters, routes, norms, findings, t, x, y, learn and entry.ended != 0
        )
        # Stop just short of the warm-up's end too, or the tracks before it would seem to have met a warm model.
        nearly_warm = headers[0].tracks - headers[0].changed_at == rule_book[0].warm_up_tracks - 1
        if one.flagged or one.changed or one.due or nearly_warm:
            return count, taken + 1
    return count, len(places)


@allocating_kernel
def _would_flag(header: Record, rules: Record, norms: Array, t: Array, x: Array, y: Array) -> bool:
    if not is_warm(header, rules):
        return False
    return flag(header, rules, measure(header, norms, path_of(header, t, x, y, PATH_STEP), t, x, y)[0])


@allocating_kernel
def merge_and_regroup(
    headers: Array, rule_book: Array, clusters: Array, routes: Array, norms: Array
) -> tuple[Array, Array, Array]:
    """Tidy the clusters and adopt the routes that they now make. Gives what `adopt_routes` does."""
    header, rules = headers[0], rule_book[0]
    passed, header.merged_at = header.tracks - header.merged_at, header.tracks
    header.next_merge = header.tracks + min(max(int(header.tracks * YOUNG_MERGE_SHARE), 1), rules.merge_every)
    reframe(header, clusters, routes, norms)
    fading = 0.5 ** (passed / NORMS_HALF_LIFE)
    fade_norms(norms, fading)
    header.normal_tracks *= fading
    for i in range(header.clusters - 1, -1, -1):
        if not MIN_TRACK_LENGTH < length_of(clusters[i].line) < LONGEST_CLUSTER:  # learned at a wrong scale
            remove_cluster(header, clusters, i)
    age_clusters(header, rules, clusters, passed)
    calibrate(header, clusters, passed)
    merge_close_clusters(header, rules, clusters)
    found = find_routes(clusters, header.clusters, rules.route_min_tracks)
    return adopt_routes(header, routes, found)
