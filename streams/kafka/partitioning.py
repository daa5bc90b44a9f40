"""How many partitions the cameras are spread over. It is fixed at the first start, so no camera parts from its model.

The answer is the first record of the changelog's first partition. Its key is unique, so compaction keeps it there.
"""

import logging
import uuid
import zlib
from contextlib import closing
from typing import Annotated, Any

import msgspec
from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from streams.kafka.connection import reader
from streams.kafka.errors import ServiceError
from streams.kafka.producer import Producer
from streams.kafka.settings import KafkaSettings
from streams.kafka.topics import Topics

log = logging.getLogger(__name__)

KEY_END = b"@layout"
_TIMEOUT_SECONDS = 60  # Chosen: a new topic may have no leader yet


class Partitioning(msgspec.Struct, tag="layout/1", array_like=True, frozen=True):
    id: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{12}$")]  # differs after a fresh start under the same prefix
    partitions: int


def partition_of(camera: str, partitions: int) -> int:
    """Where a camera's records and state live. Changing this would part every camera from its model."""
    return zlib.crc32(camera.encode()) % partitions


def read_partitioning(consumer: Consumer, topics: Topics, timeout: float) -> Partitioning:
    consumer.assign([TopicPartition(topics.changelog, 0, 0)])
    first: Any = consumer.poll(timeout)
    if first is None or first.error():
        raise ServiceError(f"Cannot read {topics.changelog}: {first.error().str() if first else 'no answer'}")
    try:
        return msgspec.msgpack.decode(first.value() or b"", type=Partitioning)
    except msgspec.DecodeError as error:
        raise ServiceError(
            f"Cannot read the first record of {topics.changelog}, and left it as it is: {error}. Either a newer "
            "version of wayfield wrote it, or the topic lost records because its cleanup.policy is not compact."
        ) from None


def agree_on_partitioning(kafka: KafkaSettings, topics: Topics, partitions: int) -> Partitioning:
    """Read it, or propose one if the changelog is empty. Of workers that start together, the first wins."""
    with closing(reader(kafka, topics.intake_group, wait_ms=50)) as consumer:
        try:
            _, end = consumer.get_watermark_offsets(TopicPartition(topics.changelog, 0), timeout=_TIMEOUT_SECONDS)
        except KafkaException as error:
            if error.args[0].code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
                raise ServiceError(f"Cannot read {topics.changelog}: {error.args[0].str()}") from None
            end = 0  # it is too new to have a leader; a needless proposal does no harm
        if not end:
            proposal, producer = Partitioning(uuid.uuid4().hex[:12], partitions), Producer(kafka)
            key = proposal.id.encode() + KEY_END
            producer.send(topics.changelog, key, msgspec.msgpack.encode(proposal), partition=0)
            producer.flush()
        partitioning = read_partitioning(consumer, topics, _TIMEOUT_SECONDS)
    if partitioning.partitions > partitions:
        raise ServiceError(
            f"The cameras use {partitioning.partitions} partitions, but {topics.changelog} has {partitions}."
        )
    if partitioning.partitions < partitions:
        log.warning(
            "The internal topics have grown to %d partitions. Cameras stay in the first %d, with their models.",
            *(partitions, partitioning.partitions),
        )
    return partitioning
