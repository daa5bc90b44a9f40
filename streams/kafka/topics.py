"""The topics and consumer groups that an installation owns, and their creation."""

import logging
import time
from typing import NamedTuple

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient, ClusterMetadata, NewTopic

from streams.kafka.connection import CONNECT_SECONDS, connect
from streams.kafka.errors import ServiceError
from streams.kafka.settings import KafkaSettings
from streams.settings import IntakeSettings, ServiceSettings
from streams.sources import Sources

log = logging.getLogger(__name__)

# Chosen.
MAX_RECORD_BYTES = 16 << 20  # room for a camera's state, or for a dead letter that holds a large message
OUTPUT_PARTITIONS = 6

# Derived.
_MINUTE_MS = 60_000
_DAY_MS = 24 * 60 * _MINUTE_MS


class TopicSpec(NamedTuple):
    name: str
    partitions: int
    config: dict[str, int | str]


class Topics:
    def __init__(self, settings: ServiceSettings, intake: IntakeSettings | None = None) -> None:
        self.settings = settings
        self.sources = Sources(intake or IntakeSettings(), settings.source_prefix)
        prefix = settings.prefix
        self.assignments = f"{prefix}.assignments"
        self.anomalies = f"{prefix}.anomalies"
        self.incidents = f"{prefix}.incidents"
        self.notices = f"{prefix}.notices"
        self.routes = f"{prefix}.routes"
        self.doors = f"{prefix}.doors"
        self.journeys = f"{prefix}.journeys"
        self.counts = f"{prefix}.counts"
        self.occupancy = f"{prefix}.occupancy"
        self.views = f"{prefix}.views"
        self.dead_letters = f"{prefix}.dead-letters"
        self.replies = f"{prefix}.replies"
        self.by_camera = f"{prefix}.by-camera"
        self.changelog = f"{prefix}.state"
        self.intake_group = f"{prefix}.intake"
        self.camera_group = f"{prefix}.cameras"
        self.progress_group = f"{prefix}.progress"
        self.control_group = f"{prefix}.control"
        for own in self.needed():
            if self.sources.find(own.name):
                raise ServiceError(f"topics matches {own.name}: the worker would read its own topics")

    def needed(self, partitions: int | None = None) -> list[TopicSpec]:
        partitions = partitions or self.settings.partitions
        outputs = min(partitions, OUTPUT_PARTITIONS)
        large: dict[str, int | str] = {"max.message.bytes": MAX_RECORD_BYTES}
        # aiokafka reads these two, and has no codec for what a broker might recompress them to.
        internal = large | {"compression.type": "producer"}
        # Short segments, because the open one is never compacted and a new worker reads all that is left.
        compacted: dict[str, int | str] = {
            "cleanup.policy": "compact",
            "segment.ms": 2 * _MINUTE_MS,
            "segment.bytes": 2 * MAX_RECORD_BYTES,
            "min.cleanable.dirty.ratio": "0.2",
            "delete.retention.ms": 60 * _MINUTE_MS,
        }
        # A route's newest event must outlive a stale one that lands after it, until it is sent again.
        routes: dict[str, int | str] = {
            "cleanup.policy": "compact",
            "segment.ms": 60 * _MINUTE_MS,
            "min.compaction.lag.ms": 60 * _MINUTE_MS,
        }
        return [
            TopicSpec(self.by_camera, partitions, internal | _kept_for(days=3)),
            TopicSpec(self.changelog, partitions, internal | compacted),
            TopicSpec(self.assignments, outputs, {}),
            TopicSpec(self.anomalies, outputs, {}),
            TopicSpec(self.incidents, outputs, {}),
            TopicSpec(self.notices, outputs, {}),
            TopicSpec(self.routes, outputs, routes),
            TopicSpec(self.doors, outputs, routes),
            TopicSpec(self.journeys, outputs, {}),
            TopicSpec(self.counts, outputs, {}),
            TopicSpec(self.occupancy, outputs, {}),
            TopicSpec(self.views, 1, large | compacted),
            TopicSpec(self.dead_letters, 1, large | _kept_for(days=1)),
            TopicSpec(self.replies, 1, large | _kept_for(days=1)),
        ]


def _kept_for(days: int) -> dict[str, int | str]:
    return {
        "cleanup.policy": "delete",
        "retention.ms": days * _DAY_MS,
        "retention.bytes": -1,
        "segment.ms": days * _DAY_MS // 12,
    }


def prepare_cluster(kafka: KafkaSettings, topics: Topics) -> int:
    """Create the topics that are missing; with none missing, only ask for metadata.

    Returns how many partitions the internal topics have, whatever the setting says.
    """
    admin, metadata = connect(kafka)
    counts = _partition_counts(metadata)
    partitions = counts.get(topics.by_camera) or counts.get(topics.changelog)
    missing = [spec for spec in topics.needed(partitions) if spec.name not in counts]
    _create(admin, missing, topics.settings.replication_factor or min(3, len(metadata.brokers)))
    deadline = time.monotonic() + CONNECT_SECONDS
    while absent := [spec.name for spec in missing if not counts.get(spec.name)]:
        if time.monotonic() > deadline:
            raise ServiceError(f"The topic {absent[0]} exists, but Kafka does not show it. Check the worker's ACLs.")
        time.sleep(0.1)
        counts = _partition_counts(connect(kafka)[1])

    fewer, more = sorted((topics.by_camera, topics.changelog), key=counts.__getitem__)
    if counts[fewer] != counts[more]:
        raise ServiceError(
            f"{more} has {counts[more]} partitions and {fewer} has {counts[fewer]}, but they must match. This keeps "
            f"the models: kafka-topics.sh --alter --topic {fewer} --partitions {counts[more]}"
        )
    return counts[topics.by_camera]


def durability(copies: int) -> dict[str, int | str]:
    """With three copies, a write needs two, and a copy that lacks it never leads."""
    return {"min.insync.replicas": 2, "unclean.leader.election.enable": "false"} if copies >= 3 else {}


def _partition_counts(metadata: ClusterMetadata) -> dict[str, int]:
    return {name: len(topic.partitions) for name, topic in metadata.topics.items()}


def _create(admin: AdminClient, specs: list[TopicSpec], copies: int) -> None:
    if not specs:
        return
    durable = durability(copies)
    requests = [
        NewTopic(name, partitions, copies, config={key: str(value) for key, value in (config | durable).items()})
        for name, partitions, config in specs
    ]
    created = []
    for name, outcome in admin.create_topics(requests, request_timeout=60).items():
        try:
            outcome.result()
            created.append(name)
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:  # another worker was quicker
                raise ServiceError(
                    f"Cannot create the topic {name}: {error.args[0].str().rstrip('.')}. "
                    "`wayfield topics` prints the topics and ACLs for an administrator to create."
                ) from None
    if created:
        log.info("Created the topics %s", ", ".join(created))
