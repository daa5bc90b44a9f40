"""Carrying route ids from one regrouping to the next.

A route that a regrouping no longer finds lies dormant for a while before it is declared over. If it turns up again
in that time it has its id back, so that a borderline route is not a stream of new ones.
"""

import numpy as np

from clustering.jit import allocating_kernel, kernel
from clustering.layout import MAX_DORMANT_ROUTES, ROUTE, Array, Record
from clustering.matching import log_likelihood
from clustering.summary import anchor_distance

DORMANT_TRACKS = 1500
SAME_LINE = 0.003  # a route that has moved less is the same one, without further comparing
ALIKE_LINES = 0.08  # as near as a dormant route must be to wake


@allocating_kernel
def adopt_routes(header: Record, routes: Array, found: Array) -> tuple[Array, Array, Array]:
    """Put the routes just found in the table, with the ids that they inherit. A new one has id 0.

    Gives the id of the route that each new one split from (or 0), the routes that are over, and the index of the
    route that took over each one's traffic (or -1).
    """
    old = routes[: header.routes + header.dormant_routes].copy()
    lives_on, parents = _inherit_ids(old, header.routes, found), np.zeros(len(routes), np.int64)
    for n in range(len(found)):
        route = found[n]
        if not route.id:
            parent = _likeliest(route, old[: header.routes])
            parents[n] = old[parent].id if parent >= 0 else 0
            route.volume, route.used_at_track = max(round(route.weight), 1), header.tracks
        routes[n] = route
    header.routes, header.dormant_routes = len(found), 0
    for o in range(len(old)):
        if old[o].pinned and not lives_on[o]:
            routes[header.routes], lives_on[o] = old[o], True
            header.routes += 1
    ended, heirs, count = np.zeros(len(old), ROUTE), np.zeros(len(old), np.int64), 0
    for o in range(len(old)):
        if lives_on[o]:
            continue
        unused = header.tracks - old[o].used_at_track
        if unused < min(DORMANT_TRACKS, header.tracks // 3) and header.dormant_routes < MAX_DORMANT_ROUTES:
            routes[header.routes + header.dormant_routes] = old[o]
            header.dormant_routes += 1
        else:
            ended[count], heirs[count] = old[o], _likeliest(old[o], found)
            count += 1
    return parents, ended[:count], heirs[:count]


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


@allocating_kernel
def _inherit_ids(old: Array, live: int, new: Array) -> Array:
    """Hand on ids, the best claim first, and say which old routes live on.

    A claim is as good as the two routes are alike in traffic, so an id follows the larger part of a split or merge.
    """
    links, claims = np.zeros((len(old) + len(new), 2), np.int64), np.zeros(len(old) + len(new))
    for n in range(len(new)):
        links[len(old) + n, 0], links[len(old) + n, 1] = _likeliest(new[n], old[:live]), n
    for o in range(len(old)):
        links[o, 0], links[o, 1] = o, _likeliest(old[o], new)
    for k in range(len(links)):
        o, n = links[k, 0], links[k, 1]
        if o >= 0 and n >= 0:
            claims[k] = min(old[o].weight, new[n].weight) / max(old[o].weight, new[n].weight)
            if o >= live:  # a dormant route never outbids a live one
                claims[k] *= 1e-6 * (anchor_distance(old[o].line, new[n].line) < ALIKE_LINES**2)
            elif claims[k] > 0.5 and links[o, 1] == n and links[len(old) + n, 0] == o:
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
        was, now = old[links[best, 0]], new[links[best, 1]]
        if not lives_on[links[best, 0]] and not now.id:
            lives_on[links[best, 0]] = True
            now.id, now.volume, now.announced_volume = was.id, was.volume, was.announced_volume
            now.used_at_track, now.gone_against, now.pinned = was.used_at_track, was.gone_against, was.pinned
