"""Reads the cameras' topics, decodes, and re-keys by camera into the internal topic.

It keeps no state and has a consumer group of its own, so a new topic never disturbs the models. Offsets are committed
only after what was made of them is written. A crash therefore causes repeats, which each camera drops by source offset.
"""

import contextlib
import functools
import logging
import time
from collections.abc import Callable
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicPartition

from streams.kafka.errors import ServiceError
from streams.kafka.partitioning import partition_of
from streams.kafka.producer import Producer
from streams.kafka.settings import KafkaSettings
from streams.kafka.topics import Topics
from streams.messages import UnreadableMessage
from streams.records import BatchBuilder, encode_record
from streams.service.cameras.backlog import Source
from streams.service.intake.backpressure import REVIEW_SECONDS, Backpressure
from streams.service.intake.recreated_topics import TopicIds
from streams.service.observing import metrics
from streams.service.observing.health import Health
from streams.service.outputs import Origin, Outputs
from streams.sources import SourceTopic

log = logging.getLogger(__name__)

# Latency paid for fuller batches: the broker gathers messages, and then we do.
# Tuned: on the latency from frame to event at half load.
FETCH_SECONDS = 0.08
GATHER_SECONDS = 0.005

# Chosen.
GATHER_MESSAGES = 5000
BATCH_BYTES = 256 << 10  # a camera's batch is sent once it is this large
COMMIT_SECONDS = 0.5  # about how much is forwarded again after a crash
NEW_TOPIC_SECONDS = 5  # how soon a new topic is noticed


class Intake:
    def __init__(self, kafka: KafkaSettings, topics: Topics, partitions: int, health: Health) -> None:
        self._topics = topics
        self._find_source: Callable[[str], Any] = functools.cache(topics.sources.find)
        self._cameras: set[str] = set()
        self._partitions = partitions
        self._health = health
        self._producer = Producer(kafka)
        self._outputs = Outputs(self._producer, topics)
        self._builders: dict[str, BatchBuilder] = {}
        self._next_offsets: dict[Source, int] = {}
        self._assigned: set[Source] = set()
        self._uncommitted: set[Source] = set()
        self._consumer = Consumer(
            kafka.client_config()
            | {
                "group.id": topics.intake_group,
                "enable.auto.commit": False,
                "enable.auto.offset.store": False,
                # Its offset steps over transaction markers, so a source that is caught up also shows no lag.
                "enable.partition.eof": True,
                "auto.offset.reset": "earliest",
                "partition.assignment.strategy": "cooperative-sticky",
                "session.timeout.ms": int(topics.settings.session_seconds * 1000),
                "heartbeat.interval.ms": 1000,
                "topic.metadata.refresh.interval.ms": NEW_TOPIC_SECONDS * 1000,
                "metadata.max.age.ms": 900_000,
                "fetch.wait.max.ms": int(FETCH_SECONDS * 1000),
                "fetch.min.bytes": 512 << 10,
                "fetch.queue.backoff.ms": 20,
                "queued.max.messages.kbytes": 32 << 10,
                "logger": logging.getLogger("kafka"),
            }
        )
        self._topic_ids = TopicIds(kafka)
        self._backpressure = Backpressure(kafka, topics, self._consumer)

    def run(self) -> None:
        self._consumer.subscribe(self._topics.sources.expressions, on_assign=self._on_assign, on_revoke=self._on_revoke)
        self._health.waiting("intake", None)
        committed_at = 0.0
        while not self._health.stopping.is_set():
            if polled := self._consumer.consume(1, REVIEW_SECONDS if self._backpressure.holding else COMMIT_SECONDS):
                self._forward(self._rewind_recreated(polled + self._consumer.consume(GATHER_MESSAGES, GATHER_SECONDS)))
            if time.monotonic() - committed_at >= COMMIT_SECONDS:
                self._commit()
                committed_at = time.monotonic()
            self._backpressure.review()
            self._health.moved("intake")
        self._commit()
        self._consumer.close()

    def _rewind_recreated(self, polled: list[Any]) -> list[Any]:
        """Go back to the beginning of each topic that was made anew. Returns what came from the others."""
        names = {source.topic() for source in polled}
        recreated = self._topic_ids.recreated_among({name for name in names if name and not name.startswith("^")})
        if not recreated:
            return polled
        log.warning("Deleted and made anew, so read from the beginning: %s", ", ".join(sorted(recreated)))
        places = [place for place in self._assigned if place[0] in recreated]
        for place in places:
            self._consumer.seek(TopicPartition(*place, OFFSET_BEGINNING))
            self._next_offsets[place] = 0
        self._uncommitted.update(places)
        return [source for source in polled if source.topic() not in recreated]

    def _forward(self, polled: list[Any]) -> None:
        count = 0
        for record in polled:
            if record.error():
                self._on_condition(record)
                continue
            count += 1
            topic, partition, offset = record.topic(), record.partition(), record.offset()
            self._take(record, self._find_source(topic), partition, offset)
            self._advance((topic, partition), offset, offset + 1)
        for builder in self._builders.values():
            self._send(builder)
        self._builders.clear()
        metrics.SOURCE_MESSAGES.inc(count)

    def _take(self, record: Any, source: SourceTopic, partition: int, offset: int) -> None:
        camera, cause, fault = source.camera, "partly_invalid", ""
        try:
            named, messages = source.read(record)
            if not messages:
                return
            camera, builder = named, self._builders.get(named) or self._new_builder(named)
        except UnreadableMessage as error:
            cause, fault = error.cause, str(error)
        except Exception as error:  # a decoder's bug must not stop every camera at this message for ever
            cause, fault = "decoder_failed", type(error).__name__  # its text could quote the message
        else:
            builder.add(messages, source.name, partition, offset, record.timestamp()[1] / 1000)
            if builder.size >= BATCH_BYTES:
                self._send(self._builders.pop(camera))
            for message in messages:
                fault = fault or message.fault
        if fault:
            origin = Origin(camera, source.name, partition, offset)
            self._outputs.dead_letter(origin, record.value(), cause, fault)

    def _new_builder(self, camera: str) -> BatchBuilder:
        if camera not in self._cameras and len(self._cameras) >= self._topics.sources.max_cameras:
            raise UnreadableMessage(
                "too_many_cameras",
                f"this worker has taken in {len(self._cameras):,} cameras. Check camera_from, or raise max_cameras",
            )
        self._cameras.add(camera)
        return self._builders.setdefault(camera, BatchBuilder(camera))

    def _send(self, builder: BatchBuilder) -> None:
        partition = partition_of(builder.camera, self._partitions)
        batch = builder.build()
        record = encode_record(batch)
        self._backpressure.forwarded(builder.camera, batch.sources, partition, len(record))
        self._producer.send(self._topics.by_camera, builder.camera.encode(), record, partition=partition)

    def _commit(self) -> None:
        self._producer.flush()
        if self._uncommitted:
            offsets = [TopicPartition(*place, self._next_offsets[place]) for place in self._uncommitted]
            try:
                self._consumer.commit(offsets=offsets, asynchronous=False)
                self._uncommitted.clear()
            except KafkaException as error:
                log.debug("Commit put off: %s", error)

    def _on_assign(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self._assigned |= {(place.topic, place.partition) for place in partitions}
        if names := sorted({place.topic for place in partitions}):
            self._topic_ids.learn(names)
            with contextlib.suppress(KafkaException):  # needed only to notice lost input
                for place in consumer.committed(partitions, timeout=10):
                    if place.offset >= 0:
                        self._next_offsets[place.topic, place.partition] = place.offset
            log.info("Reading %s%s", ", ".join(names[:5]), f" and {len(names) - 5} more" if len(names) > 5 else "")

    def _on_revoke(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self._commit()
        for place in partitions:
            self._assigned.discard((place.topic, place.partition))
            self._uncommitted.discard((place.topic, place.partition))
            self._next_offsets.pop((place.topic, place.partition), None)

    def _on_condition(self, source: Any) -> None:
        error, place = source.error(), (source.topic(), source.partition())
        if error.code() == KafkaError._PARTITION_EOF:
            self._advance(place, source.offset(), source.offset())
        elif error.fatal() or error.code() == KafkaError.GROUP_AUTHORIZATION_FAILED:
            raise ServiceError(f"Cannot read the cameras' topics: {error.str()}")
        elif error.code() == KafkaError.UNKNOWN_TOPIC_OR_PART and place[0].startswith("^"):
            log.info("No topic matches %s yet", self._topics.sources.pattern_of(place[0]))
        else:
            log.warning("Reading %s: %s", place[0] or "the cameras' topics", error.str())

    def _advance(self, place: Source, offset: int, next_offset: int) -> None:
        if place not in self._assigned:
            return  # revoked in the same poll: a commit now could undo the new owner's
        expected = self._next_offsets.get(place, offset)
        if offset > expected:  # compaction and transactions leave holes too, but not before the topic's start
            first, _ = self._consumer.get_watermark_offsets(TopicPartition(*place), cached=True)
            if (lost := min(first, offset) - expected) > 0:
                metrics.RETENTION_LOSSES.labels("intake").inc()
                log.error("INPUT LOST: Kafka deleted %d messages of %s [%d] before they were read", lost, *place)
        self._next_offsets[place] = next_offset
        self._uncommitted.add(place)
