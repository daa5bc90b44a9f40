"""Carrying route ids from one regrouping to the next."""

import numpy as np

from clustering.jit import kernel
from clustering.layout import Array
from clustering.matching import route_chances


@kernel
def _likeliest(routes: Array, among: Array) -> Array:
    choices = np.empty(len(routes), np.int64)
    for i in range(len(routes)):
        choices[i] = route_chances(among, len(among), routes[i].line)[0]
    return choices


@kernel
def inherit_ids(old: Array, new: Array) -> tuple[Array, Array, Array]:
    """Give each old id to the largest new route that descends from it; the larger of two merged routes gives its id.

    A new route left without keeps id 0. Returns each new route's parent and each old route's heir (or -1), and which
    old ids live on.
    """
    parent, heir = _likeliest(new, old), _likeliest(old, new)
    lives_on = np.zeros(len(old), np.bool_)
    while True:
        best_old, best_new, most = -1, -1, 0.0
        for k in range(len(old) + len(new)):
            o, n = (k, heir[k]) if k < len(old) else (parent[k - len(old)], k - len(old))
            if o >= 0 and n >= 0 and not lives_on[o] and not new[n].id:
                # A route that stayed as it was must not lose its id to a busier neighbour's split or merge.
                mutual = heir[o] == n and parent[n] == o
                likeness = min(old[o].weight, new[n].weight) / max(old[o].weight, new[n].weight)
                claim = likeness + (1.0 if mutual and likeness > 0.5 else 0.0)
                if claim > most:
                    best_old, best_new, most = o, n, claim
        if best_old < 0:
            return parent, heir, lives_on
        lives_on[best_old] = True
        was, now = old[best_old], new[best_new]
        now.id, now.volume, now.announced_volume = was.id, was.volume, was.announced_volume
