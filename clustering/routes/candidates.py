"""Proposals that are no live route. They wait as candidates, and gather evidence for as long as they are found."""

import numpy as np

from clustering.arrays import Array, Record
from clustering.jit import kernel
from clustering.routes.hysteresis import evidence_after
from clustering.routes.pairing import pair_up
from clustering.routes.state import ROUTE

NEW_FLOW_GROWTH = 3.0  # Tuned.


@kernel
def renew_candidates(candidates: Array, proposals: Array, tracks_passed: int) -> Array:
    """The proposals, each with the evidence that it has gathered, then the lapsed candidates that have some left."""
    renewed, count = np.zeros(len(proposals) + len(candidates), ROUTE), len(proposals)
    for p in range(len(proposals)):
        renewed[p] = proposals[p]
        renewed[p].first_weight = proposals[p].weight
    choices = pair_up(candidates, proposals)
    for c in range(len(candidates)):
        evidence = evidence_after(candidates[c].evidence, choices[c] >= 0, tracks_passed)
        if choices[c] >= 0:
            renewed[choices[c]].evidence, renewed[choices[c]].first_weight = evidence, candidates[c].first_weight
        elif evidence > 0:
            renewed[count] = candidates[c]
            renewed[count].evidence = evidence
            count += 1
    return renewed[:count]


@kernel
def may_split(candidate: Record, wait: int) -> bool:
    """Whether a candidate that overlaps a live route has earned an id.

    A new flow is told by its growth. Old tracks that are only grouped in a new way are many from the start.
    """
    return bool(candidate.evidence >= wait or candidate.weight > NEW_FLOW_GROWTH * candidate.first_weight)
