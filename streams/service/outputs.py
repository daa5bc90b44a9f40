"""What the worker publishes for others to read: events, dead letters, and replies to operators."""

import logging
import time
from typing import Any

import msgspec

from streams.alerts.headers import headers_of
from streams.alerts.siem import encode_as
from streams.control.replies import Reply
from streams.events import Anomaly, Assignment, Event, Notice, RouteEvent, SceneChange, Summary, event_id, event_key
from streams.messages import MAX_MESSAGE_BYTES
from streams.service import metrics
from streams.service.producer import Producer
from streams.service.route_keeper import PLACE_HEADER
from streams.service.topics import Topics
from streams.settings import AlertFormat

log = logging.getLogger(__name__)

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
        self._destinations: dict[type, tuple[str, Any]] = {
            Assignment: (topics.assignments, metrics.EVENTS.labels("assignment")),
            Anomaly: (topics.anomalies, metrics.EVENTS.labels("anomaly")),
            Summary: (topics.anomalies, metrics.EVENTS.labels("summary")),
            SceneChange: (topics.anomalies, metrics.EVENTS.labels("scene_change")),
            Notice: (topics.notices, metrics.EVENTS.labels("notice")),
            RouteEvent: (topics.routes, metrics.EVENTS.labels("route")),
        }
        self._warned_at: dict[str, float] = {}

    def publish(self, events: list[Event], place: str) -> None:
        """`place` names the record that caused them."""
        for number, event in enumerate(events):
            if isinstance(event, Notice):
                metrics.NOTICES.labels(event.cause).inc()
                log.warning("Camera %r: %r", event.camera, event.message)
            topic, sent = self._destinations[type(event)]
            value, headers = encode_as(event, self._alert_format), headers_of(event, self._alert_format)
            if isinstance(event, RouteEvent):
                headers = [*headers, (PLACE_HEADER, f"{place}:{number}")]
            self._producer.send(topic, event_key(event), value, headers=headers)
            sent.inc()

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
