"""Generated input, and what a run without faults makes of it."""

import json
from collections import defaultdict

from streams.camera import Camera
from streams.events import encode_event
from streams.records import decode_record
from streams.settings import CameraSettings
from wayfield.simulator import Hub
from wayfield.simulator.messages import frame_messages, track_messages


def _hub(tracks, seed):
    return Hub(cameras=1, seed=seed, hours=tracks / 3000, tracks_per_hour=3000, daily_rhythm=False)


def whole_tracks(about, seed=1):
    return [message.body for message in track_messages(_hub(about, seed))]


def frames(about_tracks, seed=1):
    return [message.body for message in frame_messages(_hub(about_tracks, seed))]


def replay(site):
    """Apply the internal topic once, in this process. Returns the cameras, and their events by id."""
    settings = CameraSettings(idle_timeout=site.options["idle_timeout"])
    cameras, events = {}, {}
    for stored in site.records(site.topics.by_camera):
        record = decode_record(stored.value())
        if record.camera not in cameras:
            cameras[record.camera] = Camera(record.camera, settings)
        for event in cameras[record.camera].apply(record):
            events[event.id] = json.loads(encode_event(event))
    return cameras, events


def published(site):
    topics = (site.topics.assignments, site.topics.anomalies, site.topics.routes, site.topics.notices)
    return {event["id"]: event for topic in topics for event in site.events(topic)}


def saved_snapshots(site):
    """The changelog as compaction would leave it: camera -> offset -> value."""
    latest = {record.key().decode(): record.value() for record in site.records(site.topics.changelog)}
    snapshots = defaultdict(dict)
    for key, value in latest.items():
        if value is not None:
            camera, _, offset = key.rpartition("@")
            snapshots[camera][int(offset)] = value
    return snapshots
