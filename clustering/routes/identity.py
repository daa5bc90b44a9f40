"""Carrying route ids from one regrouping to the next.

A route that a regrouping no longer finds lies dormant for a while before it is declared over. If it turns up again
in that time it has its id back, so that a borderline route is not a stream of new ones.
"""

from typing import NamedTuple

import numpy as np

from clustering.arrays import Array, Record
from clustering.geometry.lines import anchor_distance
from clustering.jit import kernel
from clustering.routes.matching import log_likelihood
from clustering.routes.state import MAX_DORMANT_ROUTES, ROUTE, Routes

# Tuned.
DORMANT_TRACKS = 1500
SAME_LINE = 0.003  # a route that has moved less is the same one, without further comparing
ALIKE_LINES = 0.08  # as near as a dormant route must be to wake

OLD, NEW = range(2)  # the columns of a link between routes


class Succession(NamedTuple):
    parents: Array  # for each row of the route table, the id of the route that a new one split from, or 0
    ended: Array  # the routes that are over
    heirs: Array  # for each of those, the row of the route that took over its traffic, or -1


@kernel
def adopt_routes(routes: Routes, tracks: int, found: Array) -> Succession:
    """Put the routes just found in the table, with the ids that they inherit. A new one has id 0."""
    header, table = routes
    old = table[: header.live + header.dormant].copy()
    lives_on, parents = _inherit_ids(old, header.live, found), np.zeros(len(table), np.int64)
    for n in range(len(found)):
        route = found[n]
        if not route.id:
            parent = _likeliest(route, old[: header.live])
            parents[n] = old[parent].id if parent >= 0 else 0
            route.volume, route.used_at_track = max(round(route.weight), 1), tracks
        table[n] = route
    header.live, header.dormant = len(found), 0
    for o in range(len(old)):
        if old[o].pinned and not lives_on[o]:
            table[header.live], lives_on[o] = old[o], True
            header.live += 1
    ended, heirs, count = np.zeros(len(old), ROUTE), np.zeros(len(old), np.int64), 0
    for o in range(len(old)):
        if lives_on[o]:
            continue
        if tracks - old[o].used_at_track < min(DORMANT_TRACKS, tracks // 3) and header.dormant < MAX_DORMANT_ROUTES:
            table[header.live + header.dormant] = old[o]
            header.dormant += 1
        else:
            ended[count], heirs[count] = old[o], _likeliest(old[o], found)
            count += 1
    return Succession(parents, ended[:count], heirs[:count])


@kernel
def _likeliest(route: Record, among: Array) -> int:
    for i in range(len(among)):
        if anchor_distance(route.line, among[i].line) < SAME_LINE**2:
            return i
    best, most = -1, -np.inf
    for i in range(len(among)):
        likelihood = log_likelihood(among[i], route.line)
        if likelihood > most:
            best, most = i, likelihood
    return best


@kernel
def _inherit_ids(old: Array, live: int, new: Array) -> Array:
    """Hand on ids, the best claim first, and say which old routes live on.

    A claim is as good as the two routes are alike in traffic, so an id follows the larger part of a split or merge.
    """
    links, claims = np.zeros((len(old) + len(new), 2), np.int64), np.zeros(len(old) + len(new))
    for n in range(len(new)):
        links[len(old) + n, OLD], links[len(old) + n, NEW] = _likeliest(new[n], old[:live]), n
    for o in range(len(old)):
        links[o, OLD], links[o, NEW] = o, _likeliest(old[o], new)
    for k in range(len(links)):
        o, n = links[k, OLD], links[k, NEW]
        if o >= 0 and n >= 0:
            claims[k] = min(old[o].weight, new[n].weight) / max(old[o].weight, new[n].weight)
            if o >= live:  # a dormant route never outbids a live one
                claims[k] *= 1e-6 * (anchor_distance(old[o].line, new[n].line) < ALIKE_LINES**2)
            elif claims[k] > 0.5 and links[o, NEW] == n and links[len(old) + n, OLD] == o:
                claims[k] += 1  # each is the other's choice, so no neighbour's split or merge may take the id
    lives_on = np.zeros(len(old), np.bool_)
    while True:
        best, most = -1, 0.0
        for k in range(len(claims)):
            if claims[k] > most:
                best, most = k, claims[k]
        if best < 0:
            return lives_on
        claims[best] = 0.0
        was, now = old[links[best, OLD]], new[links[best, NEW]]
        if not lives_on[links[best, OLD]] and not now.id:
            lives_on[links[best, OLD]] = True
            now.id, now.volume, now.announced_volume = was.id, was.volume, was.announced_volume
            now.used_at_track, now.wrong_way_run, now.pinned = was.used_at_track, was.wrong_way_run, was.pinned
