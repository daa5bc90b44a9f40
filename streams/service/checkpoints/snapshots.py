"""Cameras' saved states: a Faust table in RocksDB, restored from its changelog.

A snapshot is never overwritten. Its key is the camera and the offset of the last record that went into it, and the
highest offset wins. A key is deleted only after a higher one is acknowledged. So a worker that freezes, loses
its partition, wakes and saves can do no harm: what it writes is older than its successor's, or the same.
"""

from collections import defaultdict
from collections.abc import Generator
from typing import Any, NamedTuple

from confluent_kafka import KafkaError, Message, TopicPartition
from faust.types import TP

from streams.kafka import partitioning
from streams.kafka.connection import reader
from streams.kafka.errors import ServiceError
from streams.kafka.producer import Producer
from streams.kafka.settings import KafkaSettings
from streams.kafka.topics import Topics
from streams.service.faust import internals as faust_internals
from streams.service.observing import metrics

# Chosen: each step of a restore is short, so that it can be abandoned.
RESTORE_RECORDS = 64
RESTORE_SECONDS = 0.02


class Snapshot(NamedTuple):
    camera: str
    offset: int
    state: bytes

    @property
    def key(self) -> bytes:
        return f"{self.camera}@{self.offset}".encode()


class Snapshots:
    """We write the changelog ourselves, and the local table only after it. We read it back ourselves too.

    Faust's own table write does it the other way round, hides a failure, and makes the next recovery skip whatever
    another worker wrote in the meantime.
    """

    def __init__(self, table: Any, kafka: KafkaSettings, topics: Topics) -> None:
        self._table = table
        self._topic = topics.changelog
        self._keys: dict[int, dict[str, set[bytes]]] = {}
        self._outdated: list[tuple[int, bytes]] = []
        self._written: dict[int, list[Message]] = defaultdict(list)
        self._producer = Producer(kafka, on_written=self._on_written)
        self._reader = reader(kafka, topics.intake_group, wait_ms=20, ends=True)

    def restore(self, ends: dict[int, int]) -> Generator[int, None, None]:
        """Bring the local table up to these changelog offsets, and on to wherever each partition ends by then.

        After each short step it yields how many records it took, and may be abandoned.
        """
        behind = {partition for partition, end in ends.items() if self.restored_to(partition) < end}
        self._reader.assign([TopicPartition(self._topic, number, self.restored_to(number)) for number in behind])
        try:
            while behind:
                records: list[Any] = self._reader.consume(RESTORE_RECORDS, RESTORE_SECONDS)
                for record in records:
                    partition, error = record.partition(), record.error()
                    if not error:
                        faust_internals.store(self._table, partition, [(record.key(), record.value())], record.offset())
                    elif error.code() != KafkaError._PARTITION_EOF:
                        raise ServiceError(f"Cannot read {self._topic}: {error.str()}")
                    elif record.offset() >= ends[partition]:
                        behind.discard(partition)
                yield len(records)
        finally:
            self._reader.unassign()

    def restored_to(self, partition: int) -> int:
        """The offset of the first changelog record that the local table lacks."""
        offset = self._table.persisted_offset(TP(self._topic, partition))
        return 0 if offset is None else offset + 1

    def load(self, partition: int) -> list[Snapshot]:
        """The newest snapshot of each camera."""
        newest: dict[str, Snapshot] = {}
        keys = self._keys[partition] = defaultdict(set)
        for key, state in faust_internals.stored_items(self._table, partition):
            if key.endswith(partitioning.KEY_END):
                continue
            camera, _, offset = key.decode(errors="replace").rpartition("@")
            if not offset.isdecimal():
                raise ServiceError(f"{self._topic} has the key {key[:100]!r}, which this version did not write")
            keys[camera].add(key)
            if camera not in newest or int(offset) > newest[camera].offset:
                newest[camera] = Snapshot(camera, int(offset), state)
        return list(newest.values())

    def find(self, partition: int, camera: str, offset: int) -> Snapshot:
        """One that this worker loaded or saved."""
        state = faust_internals.stored_value(self._table, partition, Snapshot(camera, offset, b"").key)
        if state is None:  # see `flush`
            raise ServiceError(f"The local table lacks the snapshot of camera {camera!r}. The next start restores it.")
        return Snapshot(camera, offset, state)

    def save(self, partition: int, snapshots: list[Snapshot]) -> None:
        """Queue snapshots that are newer than any loaded or saved. They are safe once `flush` returns."""
        keys = self._keys[partition]
        for snapshot in snapshots:
            self._producer.send(self._topic, snapshot.key, snapshot.state, partition=partition)
            metrics.CHECKPOINT_BYTES.inc(len(snapshot.state))
            self._outdated += [(partition, older) for older in keys[snapshot.camera] - {snapshot.key}]
            keys[snapshot.camera] = {snapshot.key}

    def flush(self) -> None:
        self._producer.flush()
        while self._outdated:  # only now, or a refused snapshot could leave its camera with none
            partition, key = self._outdated.pop()
            self._producer.send(self._topic, key, None, partition=partition)
        self._producer.flush()
        while self._written:
            partition, records = self._written.popitem()
            last: Any = records[-1].offset()
            # If another worker wrote in between, leave the local table behind: the next recovery reads it all.
            if last + 1 - len(records) == self.restored_to(partition):
                items: list[Any] = [(record.key(), record.value()) for record in records]
                faust_internals.store(self._table, partition, items, last)

    def _on_written(self, record: Any) -> None:
        self._written[record.partition()].append(record)
