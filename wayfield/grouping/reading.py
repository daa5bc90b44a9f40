"""A file's tracks, read and assembled as `wayfield run` does it, and cut into pieces."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clustering.grouping.pieces import Pieces, cut
from clustering.grouping.settings import MAX_PIECES, CannotGroup, GroupSettings
from clustering.track import Track
from streams.assembly.assembler import Assembler
from streams.assembly.outcomes import Fault, Outcome, Seen, seen_in
from streams.assembly.rows import NOTICES
from streams.records import Batch
from streams.settings import CameraSettings
from wayfield.files.opening import open_recording
from wayfield.files.settings import FileSettings

SHOWN_PROBLEMS = 5


class CutFile(NamedTuple):
    pieces: dict[str, Pieces]  # by camera
    track_ids: dict[str, list[str]]
    notes: list[str]


def read_pieces(source: Path, settings: GroupSettings, assembly: CameraSettings, reading: FileSettings) -> CutFile:
    """Raises CannotGroup as soon as a limit is passed. Only one camera's tracks are held at a time."""
    result, discards, total = CutFile({}, {}, []), Counter[str](), 0
    with open_recording(source, reading) as recording:
        result.notes.extend(recording.notes)
        if recording.bad_rows:
            result.notes.extend([f"Bad rows skipped: {recording.bad_rows:,}.", *recording.problems[:SHOWN_PROBLEMS]])
        for camera, batches in groupby(recording.batches(), lambda batch: batch.camera):
            assembler, tracks, causes = Assembler(assembly, camera=camera), [], set()
            for outcome in _outcomes(assembler, batches):
                if isinstance(outcome, Fault):
                    causes.add(outcome.cause)
                    continue
                t, x, y = outcome.points
                tracks.append((outcome.track_id, Track(t + outcome.anchor, x, y)))
                settings.method_for(len(tracks))
                total += 1
                if total > MAX_PIECES:
                    raise CannotGroup(f"{source} has over {MAX_PIECES:,} tracks, which is the limit. Split the file.")
            result.track_ids[camera] = [track_id for track_id, _ in tracks]
            result.pieces[camera] = cut([track for _, track in tracks], settings.whole)
            settings.method_for(len(result.pieces[camera].track))
            result.notes.extend(f"Camera {camera!r}: {NOTICES[cause]}" for cause in sorted(causes))
            discards.update(assembler.discards())
    if left_out := [f"{count:,} {cause.replace('_', ' ')}" for cause, count in discards.items() if count]:
        result.notes.append(f"Sightings left out: {', '.join(left_out)}.")
    return result


def _outcomes(assembler: Assembler, batches: Iterable[Batch]) -> Iterator[Seen | Fault]:
    for batch in batches:
        yield from _singly(assembler.take(batch))
    yield from _singly(assembler.fall_silent(np.inf))


def _singly(outcomes: list[Outcome]) -> Iterator[Seen | Fault]:
    for outcome in outcomes:
        if isinstance(outcome, Fault):
            yield outcome
        else:
            yield from (seen_in(outcome, place) for place in range(len(outcome.entries)))
