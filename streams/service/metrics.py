"""Every metric of the worker, declared once."""

from collections.abc import Iterator
from typing import NamedTuple

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

disable_created_metrics()
REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(f"wayfield_{name}", meaning, labels, registry=REGISTRY)


def _gauge(name: str, meaning: str, *labels: str) -> Gauge:
    return Gauge(f"wayfield_{name}", meaning, labels, registry=REGISTRY)


SOURCE_MESSAGES = _counter("source_messages", "Messages read from the cameras' topics.")
DEAD_LETTERS = _counter("dead_letters", "Messages sent to the dead-letter topic.", "cause")
EVENTS = _counter("events", "Events sent, those sent again after a fault included.", "type")
NOTICES = _counter("notices", "Notices that something is wrong with a camera's input.", "cause")
RETENTION_LOSSES = _counter("retention_losses", "Times that Kafka had deleted input before it was read.", "stage")
PARTITIONS = _gauge("partitions", "Partitions of the internal topic that this worker is working on.")
LAG = _gauge("lag_records", "Records in those partitions that are still to be applied.")
PAUSED_SOURCES = _gauge("paused_sources", "Source partitions held back because their camera is flooding.")
UNSAVED_SECONDS = _gauge("unsaved_seconds", "Age of the oldest work that no checkpoint holds yet.")
CHECKPOINT_BYTES = _counter("checkpoint_bytes", "Bytes of camera state written to the changelog.")
CHECKPOINT_SECONDS = Histogram("wayfield_checkpoint_seconds", "Time that a checkpoint took.", registry=REGISTRY)


class CameraFigures(NamedTuple):
    messages: int
    sightings: int
    tracks: int
    open_tracks: int
    clusters: int
    routes: int
    warm_up_ratio: float
    state_bytes: int
    last_sighting_timestamp_seconds: float | None
    discards: dict[str, int]


_CAMERA_SERIES = {
    "messages": (CounterMetricFamily, "Messages that the camera has taken."),
    "sightings": (CounterMetricFamily, "Sightings that the camera has taken."),
    "tracks": (CounterMetricFamily, "Tracks that have ended."),
    "open_tracks": (GaugeMetricFamily, "Tracks that have not ended yet."),
    "clusters": (GaugeMetricFamily, "Clusters in the camera's model."),
    "routes": (GaugeMetricFamily, "Routes in the camera's model."),
    "warm_up_ratio": (GaugeMetricFamily, "From 0 to 1; the camera flags nothing below 1."),
    "state_bytes": (GaugeMetricFamily, "Size of the camera's last snapshot."),
    "last_sighting_timestamp_seconds": (GaugeMetricFamily, "Time of the latest sighting, by the camera's clock."),
}

# The camera stage replaces whole entries, so a scrape never touches a live model or waits for one.
CAMERAS: dict[str, CameraFigures] = {}


class _CameraCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        cameras = CAMERAS.copy()
        for name, (kind, meaning) in _CAMERA_SERIES.items():
            family = kind(f"wayfield_{name}", meaning, labels=["camera"])
            for camera, figures in cameras.items():
                if (value := getattr(figures, name)) is not None:
                    family.add_metric([camera], value)
            yield family
        discards = CounterMetricFamily("wayfield_discards", "Input that was left out.", labels=["camera", "cause"])
        for camera, figures in cameras.items():
            for cause, count in figures.discards.items():
                discards.add_metric([camera, cause], count)
        yield discards


REGISTRY.register(_CameraCollector())
