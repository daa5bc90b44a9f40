"""What a model does with each track, and at each periodic merge. These are the kernels that Python calls."""

from typing import NamedTuple

import numpy as np

from clustering.age import count_track
from clustering.anomalies.baseline import fade_baseline, rescale_baseline
from clustering.anomalies.detectors import DETECTORS, WRONG_WAY, Movement, detect, movement_of
from clustering.anomalies.scene_change import has_scene_changed, start_relearning
from clustering.anomalies.scoring import flag, learn_what_is_usual, overall_score
from clustering.arrays import Array
from clustering.clusters.clusterer import cluster_track, merge_periodically
from clustering.clusters.statistics import cluster_of, rescale_cluster
from clustering.geometry.lines import length_of
from clustering.geometry.path import PATH_STEP, path_of
from clustering.geometry.scale import follow_scene, note_ends
from clustering.ghosts import is_ghost
from clustering.jit import kernel
from clustering.model_state import Model, Tables, model_of
from clustering.routes.band import rescale_route
from clustering.routes.finding import find_routes
from clustering.routes.identity import Succession, adopt_routes
from clustering.routes.matching import match_route, route_gone_against
from clustering.state.tables import f8, i8, record_type

MIN_CLUSTERED_LENGTH = 0.08  # Tuned.

OUTCOME = record_type(
    route=i8(),  # this and the next two are rows of the route table, or -1
    second=i8(),
    third=i8(),
    confidence=f8(),
    score=f8(),
    warm=i8(),  # the model could have flagged it
    flagged=i8(),
    scene_changed=i8(),
    merge_is_due=i8(),
    index=i8(),  # of the track, among many
)


class Outcomes(NamedTuple):
    """Where kernels put what became of tracks."""

    table: Array
    detections: Array  # for each row of the table, a row for each detector; set only if the track is flagged
    progress: Array  # see `take_tracks`


TRACKS_TAKEN, OUTCOMES_FILLED = range(2)


@kernel
def take_track(tables: Tables, parameters: Array, t: Array, x: Array, y: Array, learn: bool, out: Outcomes) -> None:
    _take(model_of(tables, parameters), t, x, y, learn, out, 0)


@kernel
def take_tracks(
    tables: Tables, parameters: Array, entries: Array, points: Array, indices: Array, learn: bool, out: Outcomes
) -> None:
    """Take some of a TrackColumns' tracks, up to the first that calls for a merge.

    An open track is never learned, and has no outcome unless it is flagged. `out.progress` starts at 0, and says how
    far it has got, also if it fails.
    """
    model, progress = model_of(tables, parameters), out.progress
    for index in indices:
        progress[TRACKS_TAKEN] += 1
        entry, row = entries[index], progress[OUTCOMES_FILLED]
        span = slice(entry.first, entry.stop)
        t, x, y = points[0, span], points[1, span], points[2, span]
        if entry.ended or _would_flag(model, t, x, y):
            _take(model, t, x, y, learn and entry.ended != 0, out, row)
            out.table[row].index = index
            progress[OUTCOMES_FILLED] += 1
            if out.table[row].merge_is_due:
                return


@kernel
def likeliest_route(tables: Tables, t: Array, x: Array, y: Array) -> int:
    routes = tables.routes[: tables.route_header[0].live]
    return match_route(routes, path_of(tables.scale[0], t, x, y, PATH_STEP)).route


@kernel
def likeliest_routes(tables: Tables, entries: Array, points: Array, indices: Array) -> Array:
    routes = np.empty(len(indices), np.int64)
    for i in range(len(indices)):
        span = slice(entries[indices[i]].first, entries[indices[i]].stop)
        routes[i] = likeliest_route(tables, points[0, span], points[1, span], points[2, span])
    return routes


@kernel
def merge_and_regroup(tables: Tables, parameters: Array) -> Succession:
    """Tidy the clusters, and adopt the routes that they now make."""
    model = model_of(tables, parameters)
    age, clusters = model.age, model.clusters
    _follow_scene(model)
    passed, scene_since = age.tracks - clusters.header.merged_at_track, model.scene_change.whole_scene_changed_at_track
    fade_baseline(model.baseline, passed)
    merge_periodically(clusters, model.parameters, age, scene_since)
    found = find_routes(clusters.table, clusters.header.count, model.parameters.route_min_tracks)
    return adopt_routes(model.routes, model.parameters, age, scene_since, passed, found)


@kernel
def _take(model: Model, t: Array, x: Array, y: Array, learn: bool, out: Outcomes, row: int) -> None:
    """Judge a track, and only then learn it, so that it cannot vouch for itself."""
    outcome, movement = out.table[row], movement_of(model.scale, model.baseline, t, x, y)
    match = match_route(_live_routes(model), movement.path)
    outcome.route, outcome.confidence, outcome.second, outcome.third = match
    detections = detect(model.baseline, movement)
    outcome.warm = _is_warm(model)
    outcome.flagged = flag(model.ranks, model.parameters.flag_score if outcome.warm else np.inf, detections)
    outcome.score = overall_score(model.ranks, detections)
    if outcome.flagged:
        _locate(model, movement, detections, match.route)
        for k in range(DETECTORS):
            out.detections[row, k] = detections[k]
    outcome.scene_changed = learn and _learn(model, movement, detections, match.route, x, y)
    outcome.merge_is_due = learn and model.age.tracks >= max(model.clusters.header.next_merge_at_track, 1)


@kernel
def _learn(model: Model, movement: Movement, detections: Array, route: int, x: Array, y: Array) -> bool:
    """Says whether the scene changed with this track."""
    age, routes, t, path = model.age, _live_routes(model), movement.t, movement.path
    ghost = is_ghost(path, t, x, y)
    # Until there are routes the scale may be far out, and make real tracks look like ghosts.
    if ghost and (len(routes) or (x[0] == x[-1] and y[0] == y[-1])):
        return False
    note_ends(model.scale, x, y)
    if ghost or model.scale.breadth == 0:
        _follow_scene(model)
        path = path_of(model.scale, t, x, y, PATH_STEP)
        if is_ghost(path, t, x, y):
            return False
        count_track(age, t[-1])
    else:
        count_track(age, t[-1])
        learn_what_is_usual(model.baseline, model.ranks, model.parameters, age, movement, detections)
    changed = len(movement.steps) > 0 and has_scene_changed(model.scene_change, age.tracks, routes, detections, route)
    if changed:
        start_relearning(model.scene_change, age.tracks, routes, model.baseline, model.ranks)
    if route >= 0:
        routes[route].volume += 1
        routes[route].used_at_track = age.tracks
    if length_of(path) >= MIN_CLUSTERED_LENGTH:
        cluster_track(model.clusters, model.parameters, age, cluster_of(path, t[-1] - t[0], age))
    return changed


@kernel
def _would_flag(model: Model, t: Array, x: Array, y: Array) -> bool:
    if not _is_warm(model):
        return False
    detections = detect(model.baseline, movement_of(model.scale, model.baseline, t, x, y))
    return flag(model.ranks, model.parameters.flag_score, detections)


@kernel
def _locate(model: Model, movement: Movement, detections: Array, route: int) -> None:
    """Give each detection the route concerned, and its position in the track's own units."""
    scale = model.scale
    for k in range(DETECTORS):
        detection = detections[k]
        detection.route = route
        if k == WRONG_WAY and len(movement.steps):  # an object that only stands has no steps
            stretch = movement.steps[detection.first : detection.last + 1]
            detection.route = route_gone_against(_live_routes(model), stretch)
        detection.x = scale.origin_x + detection.x * scale.breadth
        detection.y = scale.origin_y + detection.y * scale.breadth


@kernel
def _follow_scene(model: Model) -> None:
    """If the scene's measure has drifted, move all that has been learned to match."""
    drifted, rescaling = follow_scene(model.scale, model.age.tracks, _live_routes(model))
    if drifted:
        for i in range(model.clusters.header.count):
            rescale_cluster(model.clusters.table[i], rescaling)
        for i in range(model.routes.header.live + model.routes.header.candidates):
            rescale_route(model.routes.table[i], rescaling)
        rescale_baseline(model.baseline, rescaling)


@kernel
def _is_warm(model: Model) -> bool:
    return bool(model.age.tracks - model.scene_change.changed_at_track >= model.parameters.warm_up_tracks)


@kernel
def _live_routes(model: Model) -> Array:
    return model.routes.table[: model.routes.header.live]
