"""Gives a Python caller's tracks to a camera's pipeline."""

from clustering.track import Track
from streams.camera import Camera
from streams.events import Event
from streams.formats.parsing import require_at_most, text
from streams.formats.whole_tracks import columns_of
from streams.messages import MAX_TRACK_POINTS, WholeTrack
from streams.records import BatchBuilder


def feed(camera: Camera, track_id: str | int, track: Track) -> list[Event]:
    require_at_most(track, MAX_TRACK_POINTS, "points")
    boxes = (track.width, track.height) if len(track.width) else ()
    columns = columns_of(*(column.tolist() for column in (track.t, track.x, track.y, *boxes)))
    batch, offset = BatchBuilder(camera.name), camera.counts()["messages"] + 1
    batch.add([WholeTrack(text(track_id), text(track.object_class), *columns)], "", 0, offset, 0.0)
    return camera.apply(batch.build())
