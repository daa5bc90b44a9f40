"""The scene's size, as the diagonal of the box that recent movement has covered. Units are unknown, so assembly
measures lengths as shares of it.
"""

import numpy as np

from clustering.arrays import Record
from clustering.geometry.lines import norm
from clustering.jit import kernel
from clustering.state.tables import f8, i8, record_type

TRACKS_TO_KNOW_SCENE = 20  # Chosen: by then some track has crossed it
FIRST_RESTART, TRACKS_TO_FORGET_SCENE = 10, 1000  # Chosen: the box lasts twice as long each time, up to this

# Chosen. A stray is further outside the box than the scene is large. The box takes them in once they are common.
STRAY_MEMORY = 64.0  # tracks
COMMON_STRAYS = 0.2

GHOST_REACH = 0.03  # Chosen: a track that moves less and does not travel shows nothing of the scene

EXTENT = record_type(
    left=f8(default=np.inf),
    top=f8(default=np.inf),
    right=f8(default=-np.inf),
    bottom=f8(default=-np.inf),
    span=f8(),  # its diagonal
    earlier_span=f8(),  # of the box before this one
    tracks=i8(),
    restart_at=i8(default=FIRST_RESTART),
    stray_share=f8(),  # of the recent tracks
)


@kernel
def cover(extent: Record, x: float, y: float) -> None:
    inside = extent.left <= x <= extent.right and extent.top <= y <= extent.bottom
    if not inside and (extent.stray_share > COMMON_STRAYS or not _is_stray(extent, x, y)):
        extent.left, extent.right = min(extent.left, x), max(extent.right, x)
        extent.top, extent.bottom = min(extent.top, y), max(extent.bottom, y)
        extent.span = norm(extent.right - extent.left, extent.bottom - extent.top)


@kernel
def count_track(extent: Record, track: Record, reach: float, travels: bool) -> None:
    """`reach` is how far it ever was from its end. The box starts afresh now and then, to forget wild positions."""
    if not travels and reach <= GHOST_REACH * covered_size(extent):
        return
    stray = _is_stray(extent, track.x, track.y)
    extent.stray_share += (stray - extent.stray_share) / STRAY_MEMORY
    extent.tracks += not stray
    if not stray and extent.tracks >= extent.restart_at:
        extent.restart_at = extent.tracks + min(extent.tracks, TRACKS_TO_FORGET_SCENE)
        extent.earlier_span, extent.span = extent.span, 0.0
        extent.left = extent.right = track.x
        extent.top = extent.bottom = track.y


@kernel
def _is_stray(extent: Record, x: float, y: float) -> bool:
    outside = max(extent.left - x, x - extent.right, extent.top - y, y - extent.bottom)
    return bool(extent.tracks >= TRACKS_TO_KNOW_SCENE and outside > covered_size(extent))


@kernel
def covered_size(extent: Record) -> float:
    return float(max(extent.span, extent.earlier_span))


@kernel
def likely_size(extent: Record, track: Record) -> float:
    """At first the box may hold nothing but one object's jitter, and the distance from the origin is a better guess."""
    if extent.tracks < TRACKS_TO_KNOW_SCENE:
        return float(max(extent.span, norm(track.x, track.y)))
    return covered_size(extent)
