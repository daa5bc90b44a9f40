"""What the worker publishes for others to read: events, dead letters, and replies to operators."""

import logging
import time
from collections import Counter

import msgspec

from streams.control.replies import Reply
from streams.events import (
    Anomaly,
    Assignment,
    Count,
    DoorEvent,
    Event,
    Incident,
    Journey,
    Notice,
    Occupancy,
    RouteEvent,
    SceneChange,
    Summary,
    event_id,
    event_key,
)
from streams.kafka.producer import Producer
from streams.kafka.topics import Topics
from streams.messages import MAX_MESSAGE_BYTES
from streams.output.headers import headers_of
from streams.output.siem import encode_as
from streams.service.cameras.stale_route_events import PLACE_HEADER
from streams.service.observing import metrics
from streams.settings import AlertFormat

log = logging.getLogger(__name__)

# Chosen: bad input must not flood the log or swell its dead letter.
_SECONDS_BETWEEN_WARNINGS = 60
_MAX_ERROR_LENGTH = 1000


class Origin(msgspec.Struct):
    camera: str
    topic: str
    partition: int
    offset: int


class DeadLetter(Origin):
    id: str
    cause: str
    error: str
    size: int
    value: bytes  # base64 in JSON; cut short if `size` is past the limit on messages


class Outputs:
    def __init__(self, producer: Producer, topics: Topics, alert_format: AlertFormat = "json") -> None:
        self._alert_format = alert_format
        self._producer = producer
        self._dead_letters = topics.dead_letters
        self._replies = topics.replies
        self._topics: dict[type[Event], str] = {
            Assignment: topics.assignments,
            Anomaly: topics.anomalies,
            Summary: topics.anomalies,
            SceneChange: topics.anomalies,
            Incident: topics.incidents,
            Notice: topics.notices,
            RouteEvent: topics.routes,
            DoorEvent: topics.doors,
            Journey: topics.journeys,
            Count: topics.counts,
            Occupancy: topics.occupancy,
        }
        self._sent = {kind: metrics.EVENTS.labels(kind.__struct_config__.tag) for kind in self._topics}
        self._warned_at: dict[str, float] = {}

    def publish(self, events: list[Event], place: str) -> None:
        """`place` names the record that caused them."""
        send, alert_format = self._producer.send, self._alert_format
        for number, event in enumerate(events):
            headers = headers_of(event, alert_format)
            if type(event) in (RouteEvent, DoorEvent):
                headers.append((PLACE_HEADER, f"{place}:{number}".encode()))
            elif type(event) is Notice:
                metrics.NOTICES.labels(event.cause).inc()
                log.warning("Camera %r: %r", event.camera, event.message)
            send(self._topics[type(event)], event_key(event), encode_as(event, alert_format), headers=headers)
        for kind, count in Counter(map(type, events)).items():
            self._sent[kind].inc(count)

    def reply(self, request_id: str, reply: Reply) -> None:
        self._producer.send(self._replies, request_id.encode(), msgspec.msgpack.encode(reply), partition=0)

    def dead_letter(self, origin: Origin, value: bytes | None, cause: str, error: str) -> None:
        value, error = value or b"", error[:_MAX_ERROR_LENGTH].encode(errors="replace").decode()
        place = (origin.camera, origin.topic, origin.partition, origin.offset)
        letter = DeadLetter(*place, event_id(*place, cause), cause, error, len(value), value[:MAX_MESSAGE_BYTES])
        self._producer.send(self._dead_letters, origin.camera.encode(), msgspec.json.encode(letter))
        metrics.DEAD_LETTERS.labels(cause).inc()
        now = time.monotonic()
        if cause not in self._warned_at or now - self._warned_at[cause] > _SECONDS_BETWEEN_WARNINGS:
            self._warned_at[cause] = now
            log.warning("Sent a message from %s to %s (%s): %r", origin.topic, self._dead_letters, cause, error)
