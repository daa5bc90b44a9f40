"""How a live route changes at a regrouping: its shape follows its proposal, and its weight its traffic."""

from clustering.arrays import Record
from clustering.clusters.ageing import HALF_LIFE_TRACKS
from clustering.geometry.lines import LINE_POINTS
from clustering.jit import kernel
from clustering.routes.band import measure_route

SETTLED_VOLUME = 100  # Tuned: a route with less follows sooner, since it is still poorly measured


@kernel
def follow_proposal(route: Record, proposal: Record, tracks_passed: int, wait: int) -> None:
    """A route takes about as many tracks to catch up as any other change must wait."""
    lag = wait * min(route.volume / SETTLED_VOLUME, 1.0)
    share = tracks_passed / (tracks_passed + lag) if lag > 0 else 1.0
    for i in range(LINE_POINTS):
        route.spread[i] += share * (proposal.spread[i] - route.spread[i])
        for axis in range(2):
            step = share * (proposal.line[i, axis] - route.line[i, axis])
            route.line[i, axis] += step
            route.drift[i, axis] += step
    for end in range(2):
        route.end_spread[end] += share * (proposal.end_spread[end] - route.end_spread[end])
    # A proposal's weight jumps whenever it takes in a neighbour, so a settled route goes by its own traffic.
    route.weight += share**2 * (proposal.weight - route.weight)
    route.log_seconds = proposal.log_seconds  # it plays no part in matching, so it need not be steady
    measure_route(route)


@kernel
def follow_traffic(route: Record, tracks_passed: int) -> None:
    """Weigh a route as a cluster is weighed, so that it keeps its share of the tracks even while it is not proposed."""
    taken = min(route.volume - route.regrouped_volume, tracks_passed)
    route.weight = max(route.weight * 0.5 ** (tracks_passed / HALF_LIFE_TRACKS) + taken, 1.0)
