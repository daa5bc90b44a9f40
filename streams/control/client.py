"""The operator's end: writes a command or a query to the internal topic, and waits for the worker's reply."""

import time
import uuid
from typing import Any

import msgspec
from confluent_kafka import KafkaException, TopicPartition

from streams.control.commands import Action, Command, Query, Refused
from streams.control.replies import CameraStatus, Reply
from streams.kafka.connection import CONNECT_SECONDS, connect, reader
from streams.kafka.errors import ServiceError
from streams.kafka.partitioning import partition_of, read_partitioning
from streams.kafka.producer import Producer
from streams.kafka.settings import KafkaSettings
from streams.kafka.topics import Topics
from streams.records import encode_record


class ControlClient:
    """Its methods raise ServiceError if there is no answer within `timeout` seconds."""

    def __init__(self, kafka: KafkaSettings, topics: Topics, timeout: float) -> None:
        self._topics, self._timeout = topics, timeout
        _, metadata = connect(kafka)
        for name in (topics.by_camera, topics.changelog, topics.replies):
            if name not in metadata.topics:
                raise ServiceError(
                    f"Kafka at {kafka.broker} shows no topic {name}. Either no worker has run with "
                    f"--prefix {topics.settings.prefix}, or this user lacks the rights that `wayfield topics` prints."
                )
        self._producer = Producer(kafka)
        self._consumer = reader(kafka, topics.control_group, wait_ms=50)
        try:
            self._partitions = read_partitioning(self._consumer, topics, CONNECT_SECONDS).partitions
            _, end = self._consumer.get_watermark_offsets(TopicPartition(topics.replies, 0), timeout=CONNECT_SECONDS)
        except KafkaException as error:
            raise ServiceError(f"Cannot read {topics.replies}: {error.args[0].str()}") from None
        self._consumer.assign([TopicPartition(topics.replies, 0, end)])

    def close(self) -> None:
        self._consumer.close()

    def cameras(self) -> list[CameraStatus]:
        replies = self._ask({number: Query(None, uuid.uuid4().hex) for number in range(self._partitions)})
        return sorted((camera for reply in replies for camera in reply.cameras), key=lambda status: status.camera)

    def look_up(self, camera: str, model: bool = False) -> Reply:
        return self._ask({partition_of(camera, self._partitions): Query(camera, uuid.uuid4().hex, model)})[0]

    def order(self, camera: str, action: Action) -> Reply:
        """The camera as it stands afterwards. One that does not exist is created."""
        command = Command(camera, uuid.uuid4().hex, time.time(), action)
        return self._ask({partition_of(camera, self._partitions): command})[0]

    def _ask(self, requests: dict[int, Command | Query]) -> list[Reply]:
        for partition, request in requests.items():
            key = (request.camera or "").encode()
            self._producer.send(self._topics.by_camera, key, encode_record(request), partition=partition)
        waiting, replies = {request.id.encode() for request in requests.values()}, []
        deadline = time.monotonic() + self._timeout
        while waiting:
            self._producer.check()
            if time.monotonic() > deadline:
                raise ServiceError(self._no_answer(list(requests.values()), len(waiting)))
            record: Any = self._consumer.poll(0.1)
            if record is not None and record.error():
                raise ServiceError(f"Cannot read {self._topics.replies}: {record.error().str()}")
            if record is not None and record.key() in waiting:
                waiting.remove(record.key())
                replies.append(msgspec.msgpack.decode(record.value(), type=Reply))
                if replies[-1].refusal:
                    raise Refused(replies[-1].refusal)
        return replies

    def _no_answer(self, requests: list[Command | Query], missing: int) -> str:
        share = f" for {missing} of {len(requests)} partitions" if missing < len(requests) else ""
        outcome = (
            "The command was sent, and takes effect when a worker reaches it."
            if isinstance(requests[0], Command)
            else "Nothing was changed."
        )
        return (
            f"No worker answered{share} within {self._timeout:g} s. {outcome} Check that one is running with "
            f"--prefix {self._topics.settings.prefix}; if it is working through a backlog, raise --wait."
        )
