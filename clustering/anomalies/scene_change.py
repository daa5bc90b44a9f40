"""Noticing that a scene has changed, as when a camera is turned, and starting to relearn.

The test is a CUSUM of the tracks that are flagged for going where nobody did. Going the wrong way does not count.
"""

from clustering.anomalies.baseline import fade_cells
from clustering.anomalies.bodies import forget_perspective
from clustering.anomalies.detection import NEW_GROUND, OFF_ROUTE, WRONG_WAY
from clustering.anomalies.state import Baseline
from clustering.arrays import Array, Record
from clustering.geometry.lines import multiply
from clustering.jit import kernel

# Tuned.
CUSUM_ALLOWANCE = 0.15  # the share of the tracks that may be so flagged for ever
CUSUM_THRESHOLD = 25.0  # the scene has changed once this many more than that have been
WHOLE_SCENE_SHARE = 0.5  # if more than this share were, the old routes are probably gone
TRACKS_KEPT = 30.0  # the weight that the old baseline keeps


@kernel
def has_scene_changed(change: Record, tracks: int, detections: Array) -> bool:
    """Count a track that has been judged."""
    is_elsewhere = detections[OFF_ROUTE].flagged or detections[NEW_GROUND].flagged
    is_against = 2 * detections[WRONG_WAY].observed >= detections[OFF_ROUTE].observed > 0
    change.cusum += (is_elsewhere and not is_against) - CUSUM_ALLOWANCE
    if change.cusum <= 0:
        change.cusum, change.cusum_since_track = 0.0, tracks
    return bool(change.cusum >= CUSUM_THRESHOLD)


@kernel
def start_relearning(change: Record, tracks: int, journeys: int, baseline: Baseline, ranks: Array) -> None:
    if change.cusum / max(tracks - change.cusum_since_track, 1) + CUSUM_ALLOWANCE > WHOLE_SCENE_SHARE:
        change.whole_scene_changed_at_track = journeys
    change.changed_at_track, change.cusum = tracks, 0.0
    fade_cells(baseline.cells, TRACKS_KEPT / max(baseline.header.tracks, TRACKS_KEPT))
    baseline.header.tracks = 0.0
    forget_perspective(baseline.bodies)
    for k in range(len(ranks)):
        multiply(ranks[k].history, 0.0)
