"""The tables of a camera's rhythm. Positions are in the tracks' units, and lengths are shares of the scene."""

from typing import Annotated, NamedTuple

import numpy as np

from clustering.arrays import Array, Record
from clustering.state.tables import f4, f8, i4, i8, record_type

GRID = 32  # Derived: at ground.py's cell width, nearly one and a half scenes. It wraps round.
HEADINGS = 8  # Chosen: the points of the compass
DAYS = 28  # Chosen: four of each day of the week
SLOT_SECONDS, SLOTS, HOURS = 900, 96, 24  # Chosen: clocks only ever change on a quarter of an hour
SLOTS_IN_BIT = 3  # Derived: a day's slots then fit in 32 bits
MAX_CLASSES = 16  # Chosen: of those that are not related; each is a bit in a cell
UNCLASSIFIED = -1  # in place of a row of the classes
MAX_TRAILS = 16  # Chosen: with more odd tracks at once, one of them is whole
MAX_DOORS = 24  # Chosen: more than a concourse has

# What can be signalled. Those before MEASURES have a level for the whole view, whose daily peaks are kept.
SIGNALS, MEASURES = 10, 4
CROWD, IN_VIEW, RUNNING, SLOW, WRONG_WAY, NEW_GROUND, CLOSED, NEW_CLASS, STAY, DOOR_UNUSED = range(SIGNALS)

# A record is first this slot's and then the last one's, before it counts as usual. An incident can thus take back
# what led up to it.
STAGES = 3
CURRENT, PREVIOUS, USUAL = range(STAGES)

HEADER = record_type(
    scene_size=f8(),  # 0 until something has moved
    origin_x=f8(),
    origin_y=f8(),
    objects=i8(),  # that have been learned
    misfits=i8(),  # tracks in a row that saw the scene as of another size
    seconds=f8(),  # watched
    turned_at_seconds=f8(),  # this and the next say when the cells' bits last aged
    turned_at_objects=i8(),
    # The present slot.
    slot=i8(),  # since the epoch, in local time
    slot_start=f8(default=np.inf),  # in UTC
    trusted_slot=i8(),  # the latest, which a clock that is set far back does not change
    doubted_slots=i8(),  # since then
    arrivals=f8(),
    tainted=i8(),  # a bit for each signal whose incident keeps this slot from being learned
    withheld_until=f8(default=-np.inf),  # in UTC; the ways of tracks that end by then are not learned
    # What is usual in it.
    is_closed=i8(),
    hour_bit=i8(),
    near_hours=i8(),  # bits
    hour_share=f8(),  # of a day's objects
    usual_stay=f8(),  # seconds, on ground where nobody has stayed yet
    new_stays=f8(STAGES),  # the longest that were far longer than was usual at their places
    # Fading sums.
    in_view=f8(),  # seconds
    in_view_at=f8(),
    slow=f8(),  # tracks
    paced=f8(),
    paced_at=f8(),
)

CELL = record_type(
    headings=f4(HEADINGS),  # fading counts of tracks
    hours=i4(2, HEADINGS),  # a bit for each time of day at which a heading was used, in this fortnight and the last
    classes=i4(2),  # likewise, for each class that came here
    moves=f4(),
    log_speeds=f4(),
    stays=f4(STAGES),  # the longest, in seconds
    crowds=f4(STAGES),  # the most who stood round it
    standing=f4(),  # a fading sum of seconds
    standing_at=f8(),
)

CLASS = record_type(objects=f8(), on_known_ground=f8())  # the second counts those in a row

LEVEL = record_type(peaks=f8(2), usual=f8(), limit=f8(default=np.inf))  # a row for each measure

DAY = record_type(
    number=i8(),
    seen=i4(HOURS),  # the slots that were watched
    arrivals=f4(SLOTS),
    withheld=f4(SLOTS),  # those during an incident
    peaks=f4(HOURS, MEASURES),
)

DOOR_FLOW = record_type(  # two rows for each door: its entries, then its exits
    door=i8(),  # its number, or 0
    x=f8(),
    y=f8(),
    # Fading sums by kind of day and hour: its objects, and all objects.
    history=f4(2, 2, HOURS),
    objects=f8(),  # in this slot
    share=f8(),  # this and the next are the least that is usual now; 0 if that is unknown
    rate=f8(),
    cusum=f8(),
    since=f8(),  # when that was last 0
    objects_since=f8(),
)

TRAIL = record_type(  # see trails.py
    kind=i8(),
    start=f8(),  # this and the next tell its track
    start_x=f8(),
    end=f8(),
    x=f8(),
    y=f8(),
    length=f8(),
    since=f8(),
)

SIGNAL = record_type(
    excess=f8(),  # its size over its threshold, or 0
    observed=f8(),
    usual=f8(),
    x=f8(),
    y=f8(),
    since=f8(),  # on the camera's clock
    door=i8(),  # a row of the flows
    is_stale=i8(),  # an earlier preview showed all of it
)


class Tables(NamedTuple):
    header: Annotated[Array, HEADER, 1]
    cells: Annotated[Array, CELL, GRID * GRID]
    classes: Annotated[Array, CLASS, MAX_CLASSES]
    levels: Annotated[Array, LEVEL, MEASURES]
    days: Annotated[Array, DAY, DAYS]
    flows: Annotated[Array, DOOR_FLOW, 2 * MAX_DOORS]
    trails: Annotated[Array, TRAIL, MAX_TRAILS]


class Watching(NamedTuple):
    """The tables as kernels see them during one call."""

    header: Record
    cells: Array
    classes: Array
    levels: Array
    flows: Array
    trails: Array
    sensitivities: Array  # by signal; a threshold is divided by it
    signals: Array  # where they are put
