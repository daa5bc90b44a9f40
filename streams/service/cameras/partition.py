"""The live cameras of one partition of the internal topic."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import msgspec
import numpy as np
from aiokafka import ConsumerRecord

from clustering.settings import ModelSettings
from streams.camera import Camera, UnreadableState
from streams.control.commands import Action, Command, Import, Query, Refused
from streams.control.replies import CameraStatus, Reply
from streams.control.status import camera_status, describe
from streams.kafka.errors import ServiceError
from streams.kafka.partitioning import Partitioning
from streams.records import HEADER, Batch, Tick, decode_record
from streams.service.cameras.backlog import Source
from streams.service.checkpoints.snapshots import Snapshot
from streams.service.observing import metrics
from streams.service.observing.event_counts import EventCounts
from streams.service.observing.figures import Figures, figures_of
from streams.service.observing.views import Scene
from streams.service.outputs import Origin, Outputs
from streams.settings import AlertSettings, CameraSettings

log = logging.getLogger(__name__)

Answer = TypeVar("Answer")
_FAILED = "The camera failed on this request. The worker's log has the cause."


class _Saved(msgspec.Struct, tag="camera/1", array_like=True):
    sources: list[Source]
    state: bytes
    event_counts: EventCounts = msgspec.field(default_factory=EventCounts)


@dataclass(frozen=True)
class Setup:
    camera: CameraSettings
    model: ModelSettings
    partitioning: Partitioning
    alerts: AlertSettings = field(default_factory=AlertSettings)


@dataclass
class LiveCamera:
    pipeline: Camera
    offset: int = -1  # of the last record applied
    saved_offset: int = -1
    reported_offset: int | None = None
    reported_at: float = 0.0
    state_bytes: int = 0
    sources: set[Source] = field(default_factory=set)
    heard_at: float = field(default_factory=time.monotonic)
    failed_a_question: bool = False
    event_counts: EventCounts = field(default_factory=EventCounts)
    unpublished: Figures | None = None  # these three say what the pages still lack, and when they may have it
    scene_changed: bool = True
    publish_at: float = 0.0

    def __post_init__(self) -> None:
        self.pipeline.model.around_merge = metrics.MERGE_SECONDS.time

    def tick_for(self, quiet: float) -> Tick | None:
        return self._ask(lambda: self.pipeline.tick_for(quiet))

    def figures(self) -> Figures | None:
        return self._ask(lambda: figures_of(self.pipeline, self.event_counts, self.state_bytes))

    def scene(self) -> Scene | None:
        return self._ask(
            lambda: Scene(self.pipeline.frame_size, self.pipeline.model.routes(), self.event_counts.recent)
        )

    def status(self) -> CameraStatus | None:
        return self._ask(lambda: camera_status(self.pipeline))

    def describe(self, with_model: bool = False) -> Reply:
        return self._ask(lambda: describe(self.pipeline, with_model)) or Reply(refusal=_FAILED)

    def _ask(self, question: Callable[[], Answer]) -> Answer | None:
        """A bug that one camera meets must not stop the others."""
        try:
            return question()
        except Exception:
            if not self.failed_a_question:
                log.exception("Camera %r failed", self.pipeline.name)
            self.failed_a_question = True
            return None


class Partition:
    def __init__(self, number: int, offset: int, snapshots: list[Snapshot], setup: Setup, outputs: Outputs) -> None:
        self.number = number
        self.next_offset = self.committed_offset = offset
        self.end_offset = 0  # as last seen by a client other than Faust's, which may have stalled unseen
        self.unsaved_since: float | None = None
        self._timed_at = 0.0
        self._setup = setup
        self._outputs = outputs
        self.cameras = {snapshot.camera: self._restore(snapshot) for snapshot in snapshots}

    def apply(self, records: list[ConsumerRecord]) -> bool:
        """Apply each record once, in order. False means that some are missing: read again from `next_offset`."""
        now = time.monotonic()
        for record in records:
            if record.offset > self.next_offset:
                return False
            if record.offset == self.next_offset:
                self._apply(record, now)
                self.next_offset += 1
                self.unsaved_since = self.unsaved_since or now
        return True

    def take_snapshots(self) -> list[Snapshot]:
        """Of the cameras that changed since the last call."""
        snapshots = []
        for name, camera in self.cameras.items():
            if camera.offset > camera.saved_offset:
                saved = _Saved(sorted(camera.sources), camera.pipeline.to_bytes(), camera.event_counts)
                snapshots.append(Snapshot(name, camera.offset, msgspec.msgpack.encode(saved)))
                camera.saved_offset, camera.reported_offset = camera.offset, None
                camera.state_bytes = len(snapshots[-1].state)
        self.unsaved_since = None
        return snapshots

    def _apply(self, stored: ConsumerRecord, now: float) -> None:
        try:
            record = decode_record(stored.value or b"")
        except msgspec.DecodeError as error:
            raise ServiceError(
                f"Cannot read offset {stored.offset} of {stored.topic} [{self.number}]: {error}. "
                "A newer version of wayfield or another program wrote it."
            ) from None
        if isinstance(record, Query):
            self._outputs.reply(record.id, self._answer(record))
            return
        camera = self.cameras.get(record.camera)
        if camera is None:
            pipeline = Camera(record.camera, self._setup.camera, self._setup.model, self._setup.alerts)
            camera = self.cameras[record.camera] = LiveCamera(pipeline)
        if stored.offset <= camera.offset:
            return  # saved by a checkpoint that did not live to commit
        camera.offset = stored.offset
        if isinstance(record, Batch):
            camera.sources.update(record.sources)
            camera.heard_at, camera.event_counts.heard_at = now, stored.timestamp / 1000
            if self._timed_at != now:
                self._timed_at = now
                _observe_latency(record)
        refusal = None
        try:
            events = camera.pipeline.apply(record)
        except Refused as error:
            refusal = str(error)
        except (MemoryError, OSError):
            raise  # the machine's fault, so a replay may do better
        except Exception as error:  # a replay would fail here again, and hold up every other camera
            log.exception("Camera %r failed on a record", record.camera)
            origin = Origin(record.camera, stored.topic, self.number, stored.offset)
            self._outputs.dead_letter(origin, stored.value, "camera_failed", repr(error))
            refusal = _FAILED
        else:
            if events:
                camera.scene_changed |= camera.event_counts.add(events)
                self._outputs.publish(events, f"{self._setup.partitioning.id}:{self.number}:{stored.offset}")
        if isinstance(record, Command):
            log.info("Camera %r: %s: %s", record.camera, _in_words(record.action), refusal or "done")
            self._outputs.reply(record.id, Reply(refusal=refusal) if refusal else camera.describe())

    def _answer(self, query: Query) -> Reply:
        if query.camera is None:
            return Reply([status for camera in self.cameras.values() if (status := camera.status())])
        return self.cameras[query.camera].describe(query.model) if query.camera in self.cameras else Reply()

    def _restore(self, snapshot: Snapshot) -> LiveCamera:
        try:
            saved = msgspec.msgpack.decode(snapshot.state, type=_Saved)
            pipeline = Camera.from_bytes(saved.state, self._setup.camera, self._setup.model, self._setup.alerts)
        except (msgspec.DecodeError, UnreadableState) as error:
            raise ServiceError(
                f"Cannot read the saved state of camera {snapshot.camera!r}, and left it as it is: {error}. "
                "Run the version that wrote it, or start afresh with a new --prefix."
            ) from None
        return LiveCamera(
            pipeline,
            snapshot.offset,
            snapshot.offset,
            state_bytes=len(snapshot.state),
            sources=set(saved.sources),
            event_counts=saved.event_counts,
        )


def _in_words(action: Action) -> str:
    return "Import" if isinstance(action, Import) else repr(action)  # a model is long


def _observe_latency(batch: Batch) -> None:
    for sent_at in np.frombuffer(batch.headers, HEADER)["record_time"][:1].tolist():
        if sent_at > 0:  # a message may have no timestamp
            metrics.LATENCY_SECONDS.observe(max(0.0, time.time() - sent_at))
