"""What is kept for judging tracks: the baseline, each detector's ranks, and the signs of a change of scene."""

from typing import NamedTuple

from clustering.arrays import Array, Record
from clustering.state.tables import f4, f8, i8, record_type

GRID = 36  # Derived: cells of the baseline's size cover the scene, and a tenth more on each side
HEADINGS = 8  # Chosen: the points of the compass
STAY_BINS = 12  # Derived: doubling from 2 s, they reach past an hour
RARITY_BINS = 64  # Derived: at rarity.py's spacing, they reach an amount of over 100
HISTOGRAM_BINS = 64  # Chosen: see bodies.py

CELL = record_type(  # each field is a sum over the tracks that crossed the cell, and all must be f4
    visits=f4(),
    speeds=f4(),
    squared_speeds=f4(),
    bends=f4(),
    reversals=f4(),
    ends=f4(),  # those that began or ended here
    headings=f4(HEADINGS),
    stays=f4(STAY_BINS),  # those that stayed for at least 2, 4, 8... seconds
)

BASELINE_HEADER = record_type(
    tracks=f8(),  # the weight of those in the cells
    faded_at_track=i8(),
    untrodden_share=f8(),  # of recent tracks' steps
    longest_stay=f8(),  # seconds
    recent_stay=f8(),  # this and the next are stays that will count for it soon
    earlier_stay=f8(),
    stays_aged_at=f8(),
    tracks_of_others=i8(),  # those of related classes, in all
)

USUAL_BODY = record_type(
    tracks=f8(),  # these five are fading sums, which fit a box's height to the row of its foot
    rows=f8(),
    squared_rows=f8(),
    heights=f8(),
    products=f8(),
    lowest_row=f8(),  # that feet reach, which is the frame's edge if objects leave there
    aspects=f4(HISTOGRAM_BINS),
    aspect=f8(),  # the median of width over height
    flat_share=f8(),  # of the boxes of those who move
    moving=f8(),  # the tracks in `paces`
    paces=f4(HISTOGRAM_BINS),  # each one's top speed, in its own heights a second
    pace=f8(),  # their median
    brisk_pace=f8(),
)

RANKS = record_type(  # a row for each detector
    history=f4(RARITY_BINS),  # see rarity.py
    tokens=f8(),  # flagged tracks that may enter the history
    recent_flags=f8(),  # a fading count
    calm_at_seconds=f8(),  # the model's age when that count was last unremarkable
)

SCENE_CHANGE = record_type(
    cusum=f8(),
    cusum_since_track=i8(),
    changed_at_track=i8(),  # the warm-up counts from here
    whole_scene_changed_at_track=i8(),  # by the routes' age
)


class Baseline(NamedTuple):
    header: Record
    cells: Array
    bodies: Record
