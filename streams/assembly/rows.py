"""What the two stages share: the stream of rows between them, the running totals and the notices."""

from typing import Any

import numpy as np

from clustering.jit import kernel

Struct = Any  # one element of an array with a `layout`; kernels change it in place


def layout(floats: str, integers: str, *arrays: tuple[str, str, int]) -> np.dtype:
    fields = [(name, "<f8") for name in floats.split()] + [(name, "<i8") for name in integers.split()]
    return np.dtype((np.record, [*fields, *arrays]))


# A name travels as its number in the camera's table.
NO_NAME = 0

# Rows of the first three kinds that have one time make a frame.
SIGHTING = 0
END = 1  # of the track `name`
EMPTY = 2  # a frame with nothing to track, which still moves the clock
FIRST_POINT = 3  # of a whole track
NEXT_POINT = 4
SILENCE = 5  # no frame came up to `t`
CLOCK_STEP = 6  # no track goes on past this row
ANCHOR = 7  # from here on, adding `x` turns the camera's time into UTC
NOTICE = 8  # `name` is a place in NOTICES

ROW = np.dtype(
    (np.record, [("t", "<f8"), ("x", "<f8"), ("y", "<f8"), ("name", "<i4"), ("label", "<i4"), ("kind", "u1")])
)

NOTICES = {
    "untracked": "For a minute no object has had a track id. Check that the tracker is switched on.",
    "clock_step": "The camera's clock stepped. Open tracks were ended, and the routes are kept.",
    "clock_outlier": "Sightings whose time was far from their neighbours' were left out.",
    "clock_ahead": "The camera's time runs ahead of Kafka's record time. Check its clock and time zone.",
    "unkeyed": "Frames came too late from another partition. Key the messages by camera.",
    "too_many_tracks": "Too many tracks are open, so some were ended early. Check that the tracker keeps its ids.",
    "no_time_zone": "The camera's times state no zone, and are read as UTC. If they are local, set time_zone.",
    "frame_size": "Many objects are outside the configured frame, so nothing is judged or learned. Correct frame_size.",
}
UNTRACKED_NOTICE, STEP_NOTICE, OUTLIER_NOTICE, AHEAD_NOTICE, UNKEYED_NOTICE, CROWDED_NOTICE = range(6)
ZONE_NOTICE, FRAME_SIZE_NOTICE = range(6, len(NOTICES))
NOTICE_INTERVAL = 600.0

COUNTS = ("messages", "repeats", "sightings", "tracks", "short_tracks", "splits", "evictions")
DISCARDS = ("untracked", "invalid", "out_of_frame", "duplicate", "late", "clock_outlier", "id_twice", "spike")
TALLY = layout("", " ".join(COUNTS + DISCARDS), ("noticed_at", "<f8", len(NOTICES)))


@kernel
def notice_is_due(tally: Struct, notice: int, t: float) -> bool:
    if abs(t - tally.noticed_at[notice]) < NOTICE_INTERVAL:
        return False
    tally.noticed_at[notice] = t
    return True
