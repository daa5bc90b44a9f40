"""The records that the kernels work on. They are also the stored state, so a change here is a new format.

Lengths are in scene units: the scene is centred on 0 and is about 1 across (see frame.py).
"""

from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
Record = Any  # one element of a structured array; kernels read its fields as attributes

MAX_CLUSTERS = 192
MAX_ROUTES = 96
MAX_DORMANT_ROUTES = 32
MAX_VECTORS = 48
LINE_POINTS = 13
ANCHORS = 6  # x and y of a line's start, middle and end
OFFSET_BINS = 33
RECENT_TRACKS = 128
RARITY_BINS = 64

HEADER = np.dtype(
    [
        ("tracks", "i8"),  # seen so far; the clock by which clusters age
        ("merged_at", "i8"),
        ("next_merge", "i8"),
        ("now", "f8"),  # the latest event time
        ("origin_x", "f8"),
        ("origin_y", "f8"),
        ("scale", "f8"),  # the scene's size in the tracks' units; 0 until something has moved
        ("coarseness", "f8"),  # multiplies the learned match distance; above 1 in scenes too varied for the table
        ("crowding", "f8"),  # multiplies the learned merge distance; above 1 while the table has too little room
        ("clusters", "i8"),
        ("routes", "i8"),
        ("dormant_routes", "i8"),  # they follow the live ones in the table; see identity.py
        ("evictions", "i8"),  # since the last merge
        ("recent", "f8", (RECENT_TRACKS * 2, 2)),  # where the latest tracks began and ended, in their own units
        ("rarity", "f4", (RARITY_BINS,)),  # see rarity.py
    ]
)

RULES = np.dtype(
    [
        ("match_distance", "f8"),  # negative: learned
        ("merge_distance", "f8"),  # negative: follows the match distance
        ("merge_every", "i8"),
        ("route_min_tracks", "f8"),
        ("retire_after_tracks", "i8"),
        ("retire_after_seconds", "f8"),
        ("warm_up_tracks", "i8"),
        ("flag_score", "f8"),
    ]
)

CLUSTER = np.dtype(
    [
        ("used_at_track", "i8"),
        ("used_at_time", "f8"),
        ("weight", "f4"),  # tracks, slowly fading
        ("size", "i4"),  # vectors in use
        ("group", "i4"),  # at the last regrouping; 0 if it was in no route
        ("lanes", "i4"),  # of that group
        ("log_seconds", "f4"),  # mean log of the travel time
        ("offset_centre", "f4"),  # where the mean line now lies in `offsets`
        ("line", "f4", (LINE_POINTS, 2)),  # the mean track
        ("sideways", "f4", (LINE_POINTS,)),  # summed squares of the tracks' offsets from it
        ("scatter", "f4", (ANCHORS, ANCHORS)),  # of the tracks' anchors
        ("offsets", "f4", (OFFSET_BINS,)),  # histogram of each track's mean offset, in which lanes show
        ("vectors", "f4", (5, MAX_VECTORS)),  # the field; rows are X, Y, HEADING_X, HEADING_Y, WEIGHT
    ]
)
X, Y, HEADING_X, HEADING_Y, WEIGHT = range(5)

ROUTE = np.dtype(
    [
        ("id", "i8"),
        ("volume", "i8"),
        ("announced_volume", "i8"),
        ("used_at_track", "i8"),
        ("weight", "f4"),
        ("log_seconds", "f4"),
        ("length", "f4"),
        ("end_spread", "f4", (2,)),  # standard deviation along the line, of where tracks start and of where they end
        ("band", "f4", (5,)),  # see band.py
        ("line", "f4", (LINE_POINTS, 2)),
        ("spread", "f4", (LINE_POINTS,)),  # standard deviation across the line
    ]
)
