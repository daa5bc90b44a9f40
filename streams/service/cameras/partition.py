"""The live cameras of one partition of the internal topic."""

import logging
import time
from collections.abc import Callable

import msgspec
import numpy as np
from aiokafka import ConsumerRecord

from streams.control.commands import Action, Command, Import, Query, Refused
from streams.control.replies import Reply
from streams.kafka.errors import ServiceError
from streams.records import HEADER, Batch, decode_record
from streams.service.cameras.live_camera import FAILED, LiveCamera, Setup
from streams.service.checkpoints.snapshots import Snapshot
from streams.service.observing import metrics
from streams.service.outputs import Origin, Outputs

log = logging.getLogger(__name__)


GUARD_SECONDS = 600.0  # Chosen: a camera that has failed is likely to fail again soon

Saved = Callable[[str, int], Snapshot]  # a camera's snapshot at an offset


class Partition:
    """A record counts wholly or not at all.

    Copying a camera before each record would cost more than the record does. So one that fails goes back to its
    snapshot and takes its records again, guarded: now it is copied before each, and the one that fails is undone.
    """

    def __init__(
        self, number: int, offset: int, snapshots: list[Snapshot], saved: Saved, setup: Setup, outputs: Outputs
    ) -> None:
        self.number = number
        self.next_offset = self.committed_offset = offset
        self.end_offset = 0  # as last seen by a client other than Faust's, which may have stalled unseen
        self.unsaved_since: float | None = None
        self._timed_at = 0.0
        self._saved = saved
        self._setup = setup
        self._outputs = outputs
        self.cameras = {snapshot.camera: setup.restore(snapshot) for snapshot in snapshots}

    def apply(self, records: list[ConsumerRecord]) -> bool:
        """Apply each record once, in order. False means that it needs others first: read again from `next_offset`."""
        now = time.monotonic()
        for record in records:
            if record.offset > self.next_offset:
                return False
            if record.offset == self.next_offset:
                if not self._apply(record, now):
                    self.next_offset = self.committed_offset
                    return False
                self.next_offset += 1
                self.unsaved_since = self.unsaved_since or now
        return True

    def take_snapshots(self) -> list[Snapshot]:
        """Of the cameras that changed since the last call."""
        snapshots = []
        for camera in self.cameras.values():
            if camera.offset > camera.saved_offset:
                snapshots.append(camera.snapshot())
                camera.saved_offset, camera.reported_offset = camera.offset, None
                camera.state_bytes = len(snapshots[-1].state)
        self.unsaved_since = None
        return snapshots

    def _apply(self, stored: ConsumerRecord, now: float) -> bool:
        """False if its camera has gone back to its snapshot."""
        try:
            record = decode_record(stored.value or b"")
        except msgspec.DecodeError as error:
            raise ServiceError(
                f"Cannot read offset {stored.offset} of {stored.topic} [{self.number}]: {error}. "
                "A newer version of wayfield or another program wrote it."
            ) from None
        if isinstance(record, Query):
            self._outputs.reply(record.id, self._answer(record))
            return True
        camera = self.cameras.get(record.camera)
        if camera is None:
            camera = self.cameras[record.camera] = self._setup.new_camera(record.camera)
        if stored.offset <= camera.offset:
            return True  # saved by a checkpoint that did not live to commit
        camera.offset = stored.offset
        if isinstance(record, Batch):
            camera.sources.update(record.sources)
            camera.heard_at, camera.event_counts.heard_at = now, stored.timestamp / 1000
            if self._timed_at != now:
                self._timed_at = now
                _observe_latency(record)
        refusal, undo = None, camera.pipeline.to_bytes() if now < camera.guarded_until else None
        try:
            events = camera.pipeline.apply(record)
        except Refused as error:
            refusal = str(error)
        except (MemoryError, OSError):
            raise  # the machine's fault, so a replay may do better
        except Exception as error:  # stopping would hold up every other camera, and a replay would fail here again
            camera.guarded_until = now + GUARD_SECONDS
            if undo is None:
                self._go_back_to_snapshot(camera)
                return False
            camera.use(self._setup.pipeline_from(undo))
            log.exception("Camera %r failed on a record", record.camera)
            origin = Origin(record.camera, stored.topic, self.number, stored.offset)
            self._outputs.dead_letter(origin, stored.value, "camera_failed", repr(error))
            refusal = FAILED
        else:
            if events:
                camera.scene_is_stale |= camera.event_counts.add(events, stored.timestamp / 1000)
                self._outputs.publish(events, f"{self._setup.partitioning.id}:{self.number}:{stored.offset}")
        if isinstance(record, Command):
            log.info("Camera %r: %s: %s", record.camera, _in_words(record.action), refusal or "done")
            self._outputs.reply(record.id, Reply(refusal=refusal) if refusal else camera.describe())
        return True

    def _go_back_to_snapshot(self, camera: LiveCamera) -> None:
        name, offset = camera.pipeline.name, camera.saved_offset
        log.warning("Camera %r failed, and takes its records again from its last snapshot", name)
        self.cameras[name] = (
            self._setup.restore(self._saved(name, offset)) if offset >= 0 else self._setup.new_camera(name)
        )
        self.cameras[name].guarded_until = camera.guarded_until

    def _answer(self, query: Query) -> Reply:
        if query.camera is None:
            return Reply([status for camera in self.cameras.values() if (status := camera.status())])
        return self.cameras[query.camera].describe(query.model) if query.camera in self.cameras else Reply()


def _in_words(action: Action) -> str:
    return "Import" if isinstance(action, Import) else repr(action)  # a model is long


def _observe_latency(batch: Batch) -> None:
    for sent_at in np.frombuffer(batch.headers, HEADER)["record_time"][:1].tolist():
        if sent_at > 0:  # a message may have no timestamp
            metrics.LATENCY_SECONDS.observe(max(0.0, time.time() - sent_at))
