"""The scene's size, as the diagonal of the box that recent movement has covered. Units are unknown, so assembly
measures lengths as shares of it.
"""

import numpy as np

from clustering.arrays import Record
from clustering.geometry.lines import norm
from clustering.jit import kernel
from clustering.state.tables import f8, i8, record_type

TRACKS_TO_KNOW_SCENE = 20  # Chosen: by then some track has crossed it
TRACKS_TO_FORGET_SCENE = 1000  # Chosen: enough to cover it again

EXTENT = record_type(
    left=f8(default=np.inf),
    top=f8(default=np.inf),
    right=f8(default=-np.inf),
    bottom=f8(default=-np.inf),
    span=f8(),  # its diagonal
    earlier_span=f8(),  # of the box before this one
    tracks=i8(),
)


@kernel
def cover(extent: Record, x: float, y: float) -> None:
    if not (extent.left <= x <= extent.right and extent.top <= y <= extent.bottom):
        extent.left, extent.right = min(extent.left, x), max(extent.right, x)
        extent.top, extent.bottom = min(extent.top, y), max(extent.bottom, y)
        extent.span = norm(extent.right - extent.left, extent.bottom - extent.top)


@kernel
def count_track(extent: Record) -> None:
    """The box starts afresh now and then, so that wild positions are forgotten."""
    extent.tracks += 1
    if extent.tracks % TRACKS_TO_FORGET_SCENE == 0:
        extent.earlier_span, extent.span = extent.span, 0.0
        extent.left = extent.top = np.inf
        extent.right = extent.bottom = -np.inf


@kernel
def covered_size(extent: Record) -> float:
    return float(max(extent.span, extent.earlier_span))


@kernel
def likely_size(extent: Record, track: Record) -> float:
    """At first the box may hold nothing but one object's jitter, and the distance from the origin is a better guess."""
    if extent.tracks < TRACKS_TO_KNOW_SCENE:
        return float(max(extent.span, norm(track.x, track.y)))
    return covered_size(extent)
