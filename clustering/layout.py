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
MAX_PINNED_ROUTES = 32
MAX_VECTORS = 48
LINE_POINTS = 13
ANCHORS = 6  # x and y of a line's start, middle and end
OFFSET_BINS = 33
RECENT_TRACKS = 128
RARITY_BINS = 64
GRID = 36
HEADINGS = 8
STAY_BINS = 12
ODDNESSES = 7
WRONG_WAY, OFF_ROUTE, U_TURN, WEAVING, TOO_FAST, LOITERING, KINK = range(ODDNESSES)

HEADER = np.dtype(
    [
        ("tracks", "i8"),  # seen so far; the clock by which clusters age
        ("merged_at", "i8"),
        ("next_merge", "i8"),
        ("now", "f8"),  # seconds for which the camera has been at work
        ("latest", "f8"),  # the latest time in a track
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
        ("normal_tracks", "f8"),  # the weight of the tracks in the norms
        ("credit", "f8", (ODDNESSES,)),  # flagged tracks that may enter each history
        ("flags", "f8", (ODDNESSES,)),  # a fading count of the flags for each oddness
        ("calm_at", "f8", (ODDNESSES,)),  # the last time that count was unremarkable
        ("strangeness", "f8"),  # see change.py
        ("strange_since", "i8"),
        ("changed_at", "i8"),  # the track at which the scene last changed; the warm-up counts from it
        ("swept_at", "i8"),  # the same, for a change to the whole scene
        ("ranks", "f4", (ODDNESSES, RARITY_BINS)),  # a history for each oddness; see rarity.py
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
        ("pinned", "i4"),  # it stays, however little it is used
        ("gone_against", "i4"),  # tracks that went the wrong way on it since one went the right way
        ("weight", "f4"),
        ("log_seconds", "f4"),
        ("length", "f4"),
        ("end_spread", "f4", (2,)),  # standard deviation along the line, of where tracks start and of where they end
        ("band", "f4", (5,)),  # see band.py
        ("line", "f4", (LINE_POINTS, 2)),
        ("spread", "f4", (LINE_POINTS,)),  # standard deviation across the line
    ]
)

NORM = np.dtype(  # one cell of the grid; each field is a sum over the tracks that crossed it
    [
        ("visits", "f4"),
        ("speeds", "f4"),
        ("squared_speeds", "f4"),
        ("bends", "f4"),
        ("reversals", "f4"),
        ("headings", "f4", (HEADINGS,)),
        ("stays", "f4", (STAY_BINS,)),  # those that stayed for at least 2, 4, 8... seconds
    ]
)

# The rest are not stored.
STEP = np.dtype(
    [("cell", "i4")]
    + [(name, "f4") for name in ("x", "y", "seconds", "heading", "speed", "turn", "evidence")]
    # What is usual there. `same` and `opposite` count the tracks that went this way and the other.
    + [
        (name, "f4")
        for name in ("visits", "same", "opposite", "reversals", "usual_speed", "speed_spread", "usual_turn")
    ]
)

ODDITY = np.dtype(
    [(name, "f8") for name in ("amount", "score", "x", "y", "seconds", "observed", "usual")]
    + [("first", "i4"), ("last", "i4"), ("route", "i4"), ("flagged", "?")]  # first and last are steps
)

JUDGED = np.dtype(  # a place in a lineup, then what `take_track` gives
    [("place", "i8"), ("route", "i8"), ("confidence", "f8"), ("second", "i8"), ("third", "i8"), ("score", "f8")]
    + [(name, "?") for name in ("flagged", "changed", "due")]
)
