"""What is kept of the routes. Lengths are in scene units."""

from typing import NamedTuple

from clustering.arrays import Array, Record
from clustering.geometry.lines import LINE_POINTS
from clustering.state.tables import f4, f8, i4, i8, record_type

# Chosen: more than an operator could look through.
MAX_ROUTES = 96  # besides those that are kept or pinned
MAX_LIVE_ROUTES = 160
MAX_PINNED_ROUTES = 32
MAX_CANDIDATES = 48
ROUTE_ROWS = MAX_LIVE_ROUTES + MAX_CANDIDATES

ROUTE = record_type(
    id=i8(),
    volume=i8(),
    announced_volume=i8(),
    regrouped_volume=i8(),  # at the last regrouping
    used_at_track=i8(),
    used_at_seconds=f8(),  # the model's age at the first regrouping after that
    evidence=i8(),  # in tracks: for a candidate, that it is a route; for a live route, that it is none
    pinned=i4(),  # it stays, however little it is used
    kept=i4(),  # it stays until its flow closes
    weight=f4(),
    first_weight=f4(),  # when it was first proposed
    log_seconds=f4(),
    length=f4(),
    end_spread=f4(2),  # standard deviation along the line, of where tracks start and of where they end
    band=f4(5),  # see band.py
    line=f4(LINE_POINTS, 2),
    drift=f4(LINE_POINTS, 2),  # how far the line has moved since the route was born
    spread=f4(LINE_POINTS),  # standard deviation across the line
)

ROUTE_HEADER = record_type(live=i8(), candidates=i8())


class Routes(NamedTuple):
    header: Record
    table: Array  # the live routes, then the candidates (see candidates.py)
