"""A camera in a worker: its pipeline, how far it has got, and what the pages have yet to hear of it."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import msgspec

from clustering.settings import ModelSettings
from clustering.state import documents
from clustering.state.documents import UnreadableState
from streams.camera import Camera, CameraState
from streams.control.replies import CameraStatus, Reply
from streams.control.status import camera_status, describe
from streams.kafka.errors import ServiceError
from streams.kafka.partitioning import Partitioning
from streams.records import Tick
from streams.service.cameras.backlog import Source
from streams.service.checkpoints.snapshots import Snapshot
from streams.service.observing import metrics
from streams.service.observing.event_counts import EventCounts
from streams.service.observing.figures import Figures, figures_of
from streams.service.observing.views import Scene
from streams.settings import AlertSettings, CameraSettings

log = logging.getLogger(__name__)

Answer = TypeVar("Answer")
FAILED = "The camera failed on this request. The worker's log has the cause."


class SnapshotState(msgspec.Struct):
    camera: CameraState
    sources: list[Source] = []
    event_counts: EventCounts = msgspec.field(default_factory=EventCounts)


@dataclass(frozen=True)
class Setup:
    camera: CameraSettings
    model: ModelSettings
    partitioning: Partitioning
    alerts: AlertSettings = field(default_factory=AlertSettings)

    def new_camera(self, name: str) -> "LiveCamera":
        return LiveCamera(Camera(name, self.camera, self.model, self.alerts))

    def pipeline_from(self, data: bytes) -> Camera:
        return Camera.from_bytes(data, self.camera, self.model, self.alerts)

    def restore(self, snapshot: Snapshot) -> "LiveCamera":
        try:
            saved = documents.decode("snapshot", snapshot.state, SnapshotState)
            pipeline = Camera(snapshot.camera, self.camera, self.model, self.alerts).load(saved.camera)
        except UnreadableState as error:
            raise ServiceError(
                f"Cannot read the saved state of camera {snapshot.camera!r}, and left it as it is: {error}. "
                "Run the version that wrote it, or start afresh with a new --prefix."
            ) from None
        offset, size = snapshot.offset, len(snapshot.state)
        return LiveCamera(pipeline, offset, offset, size, set(saved.sources), saved.event_counts)


@dataclass
class LiveCamera:
    pipeline: Camera
    offset: int = -1  # of the last record applied
    saved_offset: int = -1
    state_bytes: int = 0
    sources: set[Source] = field(default_factory=set)
    event_counts: EventCounts = field(default_factory=EventCounts)
    heard_at: float = field(default_factory=time.monotonic)
    guarded_until: float = 0.0  # see Partition
    failed_a_question: bool = False
    reported_offset: int | None = None
    reported_at: float = 0.0
    unpublished: Figures | None = None  # these three say what the pages still lack, and when they may have it
    scene_is_stale: bool = True
    publish_at: float = 0.0

    def __post_init__(self) -> None:
        self.use(self.pipeline)

    def use(self, pipeline: Camera) -> None:
        self.pipeline, pipeline.model.around_merge = pipeline, metrics.MERGE_SECONDS.time

    def snapshot(self) -> Snapshot:
        state = SnapshotState(self.pipeline.save(), sorted(self.sources), self.event_counts)
        return Snapshot(self.pipeline.name, self.offset, documents.encode("snapshot", state))

    def tick_for(self, quiet: float) -> Tick | None:
        return self._ask(lambda: self.pipeline.tick_for(quiet))

    def figures(self) -> Figures | None:
        return self._ask(lambda: figures_of(self.pipeline, self.event_counts, self.state_bytes))

    def scene(self) -> Scene | None:
        camera, alerts = self.pipeline, self.event_counts.recent
        return self._ask(
            lambda: Scene(camera.frame_size, camera.model.routes(), alerts, camera.doors.doors(), camera.open_incidents)
        )

    def status(self) -> CameraStatus | None:
        return self._ask(lambda: camera_status(self.pipeline))

    def describe(self, with_model: bool = False) -> Reply:
        return self._ask(lambda: describe(self.pipeline, with_model)) or Reply(refusal=FAILED)

    def _ask(self, question: Callable[[], Answer]) -> Answer | None:
        """A bug that one camera meets must not stop the others."""
        try:
            return question()
        except Exception:
            if not self.failed_a_question:
                log.exception("Camera %r failed", self.pipeline.name)
            self.failed_a_question = True
            return None
