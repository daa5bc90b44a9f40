"""When a route is over: it closes, is merged, or is displaced from a full table."""

from clustering.arrays import Array, Record
from clustering.jit import kernel
from clustering.routes.finding import MIN_ROUTE_LENGTH
from clustering.routes.hysteresis import merge_wait_at
from clustering.routes.state import MAX_LIVE_ROUTES, MAX_ROUTES

DISPLACING_WEIGHT = 2.0  # Chosen: times that of the route displaced, so that two never take turns
SHRUNKEN_LENGTH = MIN_ROUTE_LENGTH / 2  # Chosen: a shorter route was learned at a wrong scale


@kernel
def has_closed(route: Record, parameters: Record, age: Record, scene_since: int) -> bool:
    """It must be unused by the calendar too, unless it is of a scene that has gone and nobody wants it kept."""
    if route.pinned:
        return False
    unused = age.tracks - route.used_at_track > parameters.retire_after_tracks
    if unused and age.seconds - route.used_at_seconds > parameters.retire_after_seconds:
        return True
    return bool(not route.kept and (route.length < SHRUNKEN_LENGTH or (unused and route.used_at_track < scene_since)))


@kernel
def may_merge(route: Record, age_in_tracks: int) -> bool:
    """The wait is that of the age at which it went missing. Today's would outrun the evidence against a mistake."""
    wait = merge_wait_at(max(age_in_tracks - route.evidence, 0))
    return bool(route.evidence >= wait and not (route.kept or route.pinned))


@kernel
def make_room(routes: Array, live: Array, weight: float) -> bool:
    """Whether a new route of this weight can go live. In a full table it may displace the lightest."""
    count, ordinary, lightest = 0, 0, -1
    for r in range(len(routes)):
        count += live[r]
        if live[r] and not (routes[r].kept or routes[r].pinned):
            ordinary += 1
            if lightest < 0 or routes[r].weight < routes[lightest].weight:
                lightest = r
    if count < MAX_LIVE_ROUTES and ordinary < MAX_ROUTES:
        return True
    if lightest < 0 or weight < DISPLACING_WEIGHT * routes[lightest].weight:
        return False
    live[lightest] = False
    return True
