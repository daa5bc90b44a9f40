"""Passing many tracks through the models of their classes, where one model may judge for another."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

import numpy as np

from clustering.arrays import Array
from clustering.class_model import ClassModel, Judged
from clustering.learning import FIND_ROUTE, JUDGE
from clustering.results import UNKNOWN, Verdict
from clustering.track_columns import TrackColumns


def combined(routed: Verdict, judged: Verdict) -> Verdict:
    """The route that a track's own class found, and the anomalies that a related class did."""
    findings = tuple(one if one.kind == "wrong_way" else one._replace(route=routed.route) for one in judged.findings)
    return judged._replace(
        route=routed.route, confidence=routed.confidence, alternatives=routed.alternatives, findings=findings
    )


def take_in_turn(
    tracks: TrackColumns, work: Sequence[tuple[ClassModel, ClassModel, Array]], others: Sequence[Judged], learn: bool
) -> Iterator[Judged]:
    """`work` has each model, its judge and its entries. Results come in the order of the entries, with `others`."""
    if len(work) == 1 and work[0][0] is work[0][1] and not others:
        model, _, indices = work[0]
        return model.take_many(tracks, indices, learn, np.full(len(tracks.entries), FIND_ROUTE | JUDGE))
    jobs = defaultdict[ClassModel, Array](lambda: np.zeros(len(tracks.entries), np.int64))
    for model, judge, indices in work:
        if judge is not model:
            jobs[judge][indices[tracks.entries["is_journey"][indices] == 0]] = JUDGE
    is_shared = bool(jobs)  # judges are first in it, so that of two results for one entry, theirs comes first
    for model, judge, indices in work:
        jobs[model][indices] = FIND_ROUTE | JUDGE if judge is model else FIND_ROUTE
    results = {model: model.take_many(tracks, its.nonzero()[0], learn, its) for model, its in jobs.items()}
    in_order = heapq.merge(*results.values(), others, key=attrgetter("entry"))
    return _paired(in_order) if is_shared else in_order


def _paired(results: Iterable[Judged]) -> Iterator[Judged]:
    """An open track may have a result from either model, or both. Only a judge's result ever waits for the next."""
    waiting = None
    for one in results:
        if waiting and waiting.entry != one.entry:
            yield _join(Judged(waiting.entry, UNKNOWN), waiting)
            waiting = None
        if waiting:
            yield _join(one, waiting)
            waiting = None
        elif not one.has_route:
            waiting = one
        else:
            yield one
    if waiting:
        yield _join(Judged(waiting.entry, UNKNOWN), waiting)


def _join(routed: Judged, judged: Judged) -> Judged:
    if isinstance(routed.verdict, Exception):
        return routed
    verdict = judged.verdict
    return routed._replace(verdict=verdict if isinstance(verdict, Exception) else combined(routed.verdict, verdict))
