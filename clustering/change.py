"""Noticing that a scene has changed, as when a camera is moved or an escalator reversed, and starting to relearn."""

from clustering.jit import kernel
from clustering.layout import OFF_ROUTE, WRONG_WAY, Array, Record
from clustering.norms import fade_norms
from clustering.summary import multiply

STRANGE_TRACKS = 25.0  # that many more than...
STRANGE_SHARE = 0.15  # ...this share of the traffic go where or how nobody did: the scene has changed
SWEEPING_SHARE = 0.5  # if more than this share did, the old routes are probably gone
TRACKS_AGAINST = 15  # in a row against one route, with none going its way: the route has been reversed
TRACKS_KEPT = 30.0  # the weight that the old norms keep


@kernel
def watch_for_change(header: Record, routes: Array, norms: Array, oddities: Array, route: int) -> bool:
    """Count a track that has been judged and assigned. Says whether the scene changed with it."""
    wrong_way, reversed_route = oddities[WRONG_WAY], False
    if wrong_way.flagged and wrong_way.route >= 0:
        routes[wrong_way.route].gone_against += 1
        reversed_route = routes[wrong_way.route].gone_against >= TRACKS_AGAINST
    elif route >= 0:
        routes[route].gone_against = 0
    header.strangeness += (wrong_way.flagged or oddities[OFF_ROUTE].flagged) - STRANGE_SHARE
    if header.strangeness <= 0:
        header.strangeness, header.strange_since = 0.0, header.tracks
    if header.strangeness < STRANGE_TRACKS and not reversed_route:
        return False
    if header.strangeness / max(header.tracks - header.strange_since, 1) + STRANGE_SHARE > SWEEPING_SHARE:
        header.swept_at = header.tracks
    header.changed_at, header.strangeness = header.tracks, 0.0
    fade_norms(norms, min(TRACKS_KEPT / header.normal_tracks, 1.0))
    header.normal_tracks = 0.0
    multiply(header.ranks, 0.0)
    for r in range(header.routes):
        routes[r].gone_against = 0
    return True
