"""Closes the tracks of cameras that have fallen silent."""

import asyncio
import logging
import time

from confluent_kafka import KafkaException

from streams.kafka.producer import Producer
from streams.kafka.topics import Topics
from streams.records import encode_record
from streams.service.cameras.backlog import Backlog
from streams.service.cameras.partition import Partition
from streams.service.observing.health import Health

log = logging.getLogger(__name__)

# Chosen.
TICK_SECONDS = 1.0  # between checks for silent cameras
PING_SECONDS = 5.0  # between checks that Kafka still answers


class Ticker:
    """The wall clock reaches a camera only as a tick in the internal topic, so a replay sees the same silences.

    A tick covers only time for which the camera's sources are known to be forwarded, and is void if data overtakes it.
    """

    def __init__(
        self, partitions: dict[int, Partition], backlog: Backlog, producer: Producer, topics: Topics, health: Health
    ) -> None:
        self._partitions = partitions
        self._backlog = backlog
        self._producer = producer
        self._topic = topics.by_camera
        self._health = health
        self._reachable = True
        self._unreachable_at = 0.0

    async def run(self) -> None:
        # In an outage, a checkpoint holds up the event loop until Kafka is back, so only a thread can notice.
        await asyncio.gather(asyncio.to_thread(self._keep_pinging), self._keep_ticking())

    def _keep_pinging(self) -> None:
        answered_at = 0.0
        while not self._health.stopping.is_set():
            if not self._reachable or time.monotonic() - answered_at > PING_SECONDS:
                try:
                    self._ping()
                except KafkaException as error:
                    self._note_outage(error)
                else:
                    if not self._reachable:
                        log.info("Kafka answers again")
                    answered_at, self._reachable = time.monotonic(), True
            self._health.waiting("kafka", None if self._reachable else "no answer from the brokers")
            self._health.stopping.wait(TICK_SECONDS)

    async def _keep_ticking(self) -> None:
        while not self._health.stopping.is_set():
            try:
                if self._reachable:
                    await self._tick()
            except KafkaException as error:
                self._note_outage(error)
            await asyncio.sleep(TICK_SECONDS)

    def _note_outage(self, error: KafkaException) -> None:
        if self._reachable:
            log.warning("Kafka does not answer; waiting for it: %s", error.args[0].str())
        # Trackers cannot write either, so an outage is not silence.
        self._unreachable_at, self._reachable = time.monotonic(), False

    def _ping(self) -> None:
        partitions = self._partitions.copy()
        for number, end in self._backlog.internal_ends(list(partitions)).items():
            partitions[number].end_offset = end

    async def _tick(self) -> None:
        now = time.monotonic()
        silent = [
            (partition, name, camera)
            for partition in self._partitions.values()
            for name, camera in partition.cameras.items()
            if now - camera.heard_at >= TICK_SECONDS and camera.tick_for(now - camera.heard_at)
        ]
        if not silent:
            return
        sources = {source for _, _, camera in silent for source in camera.sources}
        forwarded = await asyncio.to_thread(self._backlog.forwarded_until, sources)
        for partition, name, camera in silent:
            if self._partitions.get(partition.number) is partition and camera.sources <= forwarded.keys():
                until = min(forwarded[source] for source in camera.sources)
                quiet = until - max(camera.heard_at, self._unreachable_at)
                if quiet > 0 and (tick := camera.tick_for(quiet)):
                    self._producer.send(self._topic, name.encode(), encode_record(tick), partition=partition.number)
