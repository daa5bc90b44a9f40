"""What the clusterer keeps. Lengths are in scene units."""

from typing import NamedTuple

from clustering.arrays import Array, Record
from clustering.geometry.lines import ANCHORS, LINE_POINTS
from clustering.state.tables import f4, f8, i4, i8, record_type

MAX_CLUSTERS = 192  # Chosen: with the two below, it holds a model to about 200 KB
MAX_VECTORS = 48
OFFSET_BINS = 33

# The rows of a cluster's `vectors` after X and Y.
VECTOR_ROWS = 5
HEADING_X, HEADING_Y, WEIGHT = range(2, VECTOR_ROWS)

CLUSTER = record_type(
    used_at_track=i8(),  # the model's age when it last took a track
    used_at_seconds=f8(),
    weight=f4(),  # tracks, slowly fading
    vector_count=i4(),
    group=i4(),  # at the last regrouping; 0 if it was in no route
    lanes=i4(),  # of that group
    log_seconds=f4(),  # mean log of the travel time
    offset_centre=f4(),  # where the mean line now lies in `offsets`
    line=f4(LINE_POINTS, 2),  # the mean track
    squared_offsets=f4(LINE_POINTS),  # of the tracks from it, summed
    scatter=f4(ANCHORS, ANCHORS),  # of the tracks' anchors
    offsets=f4(OFFSET_BINS),  # histogram of each track's mean offset, in which lanes show
    vectors=f4(VECTOR_ROWS, MAX_VECTORS),  # the field
)

CLUSTER_HEADER = record_type(
    count=i8(),
    merged_at_track=i8(),
    next_merge_at_track=i8(),
    evictions=i8(),  # since the last merge
    match_factor=f8(default=1),  # multiplies the learned c_d; above 1 in scenes too varied for the table
    merge_factor=f8(),  # multiplies the learned c_m; above 1 while the table has too little room
)


class Clusters(NamedTuple):
    header: Record
    table: Array  # the first `header.count` rows are in use
