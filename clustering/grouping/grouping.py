"""From tracks to groups."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from clustering.arrays import Array
from clustering.grouping.distances import Distances
from clustering.grouping.gaussian import Group, describe
from clustering.grouping.greedy import greedy_labels
from clustering.grouping.ncut import ncut_labels
from clustering.grouping.pieces import Pieces, cut
from clustering.grouping.settings import CannotGroup, GroupSettings, Method, Similarity
from clustering.track import Track


class Grouping(NamedTuple):
    pieces: Pieces
    labels: Array  # each piece's place in `groups`
    groups: list[Group]  # the largest first
    method: Method


def group_tracks(
    tracks: Iterable[Track],
    groups: int,
    *,
    method: Method | None = None,
    similarity: Similarity = "euclidean",
    whole: bool = False,
) -> Grouping:
    """Cut one camera's tracks at their turning points, unless `whole`, and gather the pieces into `groups` groups.

    With no `method`, merging is greedy up to its limit, and normalised cuts take larger sets. Raises CannotGroup,
    a ValueError, for more groups than pieces and for sizes past the limits.

    >>> tracks = [Track([0, 1], [0, 100], [y, y]) for y in (0, 1, 2, 50, 51)]
    >>> group_tracks(tracks, 2).labels.tolist()
    [0, 0, 0, 1, 1]
    """
    settings = GroupSettings(groups, method, similarity, whole)
    return group_pieces(cut(list(tracks), whole), settings)


def group_pieces(pieces: Pieces, settings: GroupSettings) -> Grouping:
    count = len(pieces.track)
    if settings.groups > count:
        unit = ("track" if settings.whole else "piece") + "s" * (count != 1)
        raise CannotGroup(
            f"Cannot make {settings.groups:,} groups out of {count:,} {unit}. Ask for no more groups than pieces."
        )
    method = settings.method_for(count)
    distances = Distances(pieces.points, warp=settings.similarity == "dtw", by_heading=not settings.whole)
    found = (greedy_labels if method == "greedy" else ncut_labels)(distances, settings.groups)
    _, firsts, found, sizes = np.unique(found, return_index=True, return_inverse=True, return_counts=True)
    labels = np.argsort(np.lexsort((firsts, -sizes)))[found]
    groups = [describe(pieces.points[labels == label]) for label in range(len(sizes))]
    return Grouping(pieces, labels, groups, method)
