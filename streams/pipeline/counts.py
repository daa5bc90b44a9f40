"""A camera's running totals. Several stages may add to one."""

from collections.abc import Sequence

from streams.pipeline.stage import Stage

COUNTS = ("messages", "repeats", "sightings", "tracks", "short_tracks", "splits", "evictions")
# Sightings that were left out, by cause. Every other sighting ends up in a track.
DISCARDS = ("untracked", "invalid", "out_of_frame", "duplicate", "late", "clock_outlier", "id_twice", "spike")


def totals(stages: Sequence[Stage], names: Sequence[str]) -> dict[str, int]:
    found = dict.fromkeys(names, 0)
    for stage in stages:
        for name, count in stage.counts().items():
            if name in found:
                found[name] += count
    return found
