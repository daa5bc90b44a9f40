"""What is kept of the routes. Lengths are in scene units."""

from typing import NamedTuple

from clustering.arrays import Array, Record
from clustering.geometry.lines import LINE_POINTS
from clustering.state.tables import f4, i4, i8, record_type

# Chosen: more than an operator could look through.
MAX_ROUTES = 96
MAX_DORMANT_ROUTES = 32
MAX_PINNED_ROUTES = 32
ROUTE_ROWS = MAX_ROUTES + MAX_PINNED_ROUTES + MAX_DORMANT_ROUTES

ROUTE = record_type(
    id=i8(),
    volume=i8(),
    announced_volume=i8(),
    used_at_track=i8(),
    pinned=i4(),  # it stays, however little it is used
    wrong_way_run=i4(),  # tracks that went the wrong way on it since one went the right way
    weight=f4(),
    log_seconds=f4(),
    length=f4(),
    end_spread=f4(2),  # standard deviation along the line, of where tracks start and of where they end
    band=f4(5),  # see band.py
    line=f4(LINE_POINTS, 2),
    spread=f4(LINE_POINTS),  # standard deviation across the line
)

ROUTE_HEADER = record_type(live=i8(), dormant=i8())


class Routes(NamedTuple):
    header: Record
    table: Array  # the live routes, then the dormant ones (see identity.py)
