"""Bringing the live routes up to date, with hysteresis, so that an id keeps its meaning.

What a regrouping finds are only proposals. One that is a live route moves it a little. Any other becomes a route at
once if it fits none, and otherwise waits as a candidate. A route that is not proposed stays live, until it closes or
has been missing for long enough to be merged.
"""

from typing import NamedTuple

import numpy as np

from clustering.arrays import Array, Record
from clustering.jit import kernel
from clustering.routes.candidates import may_split, renew_candidates
from clustering.routes.ending import has_closed, make_room, may_merge
from clustering.routes.following import follow_proposal, follow_traffic
from clustering.routes.hysteresis import evidence_after, wait_at
from clustering.routes.matching import log_likelihood
from clustering.routes.pairing import pair_up
from clustering.routes.state import MAX_CANDIDATES, ROUTE, Routes


class Succession(NamedTuple):
    parents: Array  # for each row of the route table, the id of the route that a new one split from, or 0
    ended: Array  # the routes that are over
    heirs: Array  # for each of those, the row of the route that took over its traffic, or -1


@kernel
def adopt_routes(
    routes: Routes, parameters: Record, age: Record, scene_since: int, tracks_passed: int, proposals: Array
) -> Succession:
    """A new route has id 0. `scene_since` is the age at which the whole scene last changed."""
    header, table = routes
    old, wait = table[: header.live], wait_at(age.tracks - scene_since)
    choices = pair_up(old, proposals)
    _update(old, proposals, choices, age, tracks_passed, wait)
    unpaired = _unpaired(proposals, choices)
    candidates = renew_candidates(table[len(old) : len(old) + header.candidates], unpaired, tracks_passed)

    # From here on, the old routes and the candidates are rows of one table.
    rows = np.zeros(len(old) + len(candidates), ROUTE)
    live, proposed = np.zeros(len(rows), np.bool_), np.zeros(len(rows), np.bool_)
    parents, heirs = np.zeros(len(rows), np.int64), np.full(len(rows), -1)
    for r in range(len(old)):
        rows[r], proposed[r] = old[r], choices[r] >= 0
        live[r] = proposed[r] or not has_closed(old[r], parameters, age, scene_since)
    for c in range(len(candidates)):
        r = len(old) + c
        rows[r], proposed[r] = candidates[c], c < len(unpaired)
        parent = _likeliest(rows[r], old, live)
        due = proposed[r] and (parent < 0 or may_split(rows[r], wait))
        if due and make_room(rows, live, float(rows[r].weight)):
            _begin(rows[r], age)
            live[r], parents[r] = True, old[parent].id if parent >= 0 else 0
    for r in range(len(rows)):
        proposed[r] &= live[r]
    for r in range(len(old)):
        if live[r] and not proposed[r] and may_merge(rows[r], age.tracks - scene_since):
            heirs[r] = _likeliest(rows[r], rows, proposed)
            live[r] = heirs[r] < 0
    return _store(routes, rows, live, parents, heirs)


@kernel
def _update(routes: Array, proposals: Array, choices: Array, age: Record, tracks_passed: int, wait: int) -> None:
    for r in range(len(routes)):
        route = routes[r]
        follow_traffic(route, tracks_passed)
        if choices[r] >= 0:
            follow_proposal(route, proposals[choices[r]], tracks_passed, wait)
        route.evidence = evidence_after(route.evidence, choices[r] < 0, tracks_passed)
        if route.volume > route.regrouped_volume:
            route.used_at_seconds, route.regrouped_volume = age.seconds, route.volume


@kernel
def _unpaired(proposals: Array, choices: Array) -> Array:
    unpaired, count = np.zeros(len(proposals), ROUTE), 0
    for p in range(len(proposals)):
        if p not in choices:
            unpaired[count], count = proposals[p], count + 1
    return unpaired[:count]


@kernel
def _likeliest(route: Record, among: Array, eligible: Array) -> int:
    """The row that a track along the route's line would be assigned to, or -1."""
    best, most = -1, -np.inf
    for i in range(len(among)):
        likelihood = log_likelihood(among[i], route.line) if eligible[i] else -np.inf
        if likelihood > most:
            best, most = i, likelihood
    return best


@kernel
def _begin(route: Record, age: Record) -> None:
    route.volume = route.regrouped_volume = max(round(route.weight), 1)
    route.used_at_track, route.used_at_seconds, route.evidence = age.tracks, age.seconds, 0


@kernel
def _store(routes: Routes, rows: Array, live: Array, parents: Array, heirs: Array) -> Succession:
    """Fill the table with the live rows, busiest first, and then with the candidates that there is room for."""
    header, table = routes
    header.live, header.candidates = np.count_nonzero(live), 0
    places, parent_ids = _places(rows, live), np.zeros(len(table), np.int64)
    ended, heir_places, count = np.zeros(len(rows), ROUTE), np.zeros(len(rows), np.int64), 0
    for r in range(len(rows)):
        if live[r]:
            table[places[r]], parent_ids[places[r]] = rows[r], parents[r]
        elif rows[r].id:
            ended[count], heir_places[count] = rows[r], places[heirs[r]] if heirs[r] >= 0 else -1
            count += 1
        elif header.candidates < MAX_CANDIDATES:
            table[header.live + header.candidates] = rows[r]
            header.candidates += 1
    return Succession(parent_ids, ended[:count], heir_places[:count])


@kernel
def _places(rows: Array, live: Array) -> Array:
    """For each row, how many live ones go before it."""
    places = np.zeros(len(rows), np.int64)
    for r in range(len(rows)):
        for other in range(len(rows)):
            a, b = rows[other].weight, rows[r].weight
            places[r] += live[other] and (a > b or (a == b and other < r))
    return places
