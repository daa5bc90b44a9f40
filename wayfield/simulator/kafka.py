"""Sends a simulation to Kafka, as its trackers would."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

from confluent_kafka import KafkaError, Producer
from confluent_kafka.admin import NewTopic

from streams.kafka.connection import connect
from streams.kafka.errors import ServiceError
from streams.kafka.settings import KafkaSettings
from wayfield.simulator.formats import Writer
from wayfield.simulator.messages import Message


def paced(messages: Iterable[Message], start: float, speed_up: float) -> Iterator[Message]:
    """Hold each message until it is due, on a clock that reads `start` now and runs `speed_up` times as fast."""
    began = time.monotonic()
    for message in messages:
        wait = began + (message.time - start) / speed_up - time.monotonic()
        if wait > 0:
            time.sleep(wait)
        yield message


def create_topics(kafka: KafkaSettings, names: Iterable[str]) -> None:
    admin, cluster = connect(kafka)
    missing = [NewTopic(name, num_partitions=1) for name in names if name not in cluster.topics]
    for name, outcome in (admin.create_topics(missing, request_timeout=60) if missing else {}).items():
        failure = outcome.exception()
        if failure and failure.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
            raise ServiceError(f"Cannot create the topic {name}: {failure.args[0].str()}")


def send(config: dict[str, Any], prefix: str, messages: Iterable[Message], writer: Writer) -> None:
    """Return once Kafka has taken every message."""

    def check(failure: KafkaError | None, message: Any) -> None:
        if failure:
            raise ServiceError(f"Kafka did not take a message for {message.topic()}: {failure.str()}")

    reports = {"on_delivery": check, "delivery.report.only.error": True, "message.timeout.ms": 60_000}
    producer = Producer(config | reports | {"enable.idempotence": True, "log_level": 2})
    for camera, value in ((message.camera, value) for message in messages for value in writer.write(message)):
        while True:
            try:
                producer.produce(prefix + camera, value, camera)
                break
            except BufferError:
                producer.poll(0.05)
        producer.poll(0)
    # Without a report for each success, one long flush would sleep out its whole time.
    while producer.flush(0.05):
        pass
