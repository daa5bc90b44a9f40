"""One worker process: both stages, the HTTP server and a watchdog."""

import asyncio
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from aiokafka.errors import KafkaConnectionError

from clustering.settings import ModelSettings
from streams.camera import warm_up
from streams.service import http, local_state
from streams.service.backlog import Backlog
from streams.service.cameras import CameraStage
from streams.service.errors import ServiceError
from streams.service.faust_app import create_app
from streams.service.health import STALLED_SECONDS, Health
from streams.service.intake import Intake
from streams.service.partition import Setup
from streams.service.settings import KafkaSettings, ServiceSettings
from streams.service.ticker import Ticker
from streams.service.topics import Topics, prepare_cluster
from streams.settings import AlertSettings, CameraSettings

log = logging.getLogger(__name__)

STOP_SECONDS = 25  # inside the 30 that Kubernetes allows


def run_worker(
    kafka: KafkaSettings, service: ServiceSettings, camera: CameraSettings, model: ModelSettings, alerts: AlertSettings
) -> None:
    """Work until SIGTERM or SIGINT. Raises ServiceError if it cannot start or cannot go on."""
    health, topics = Health(), Topics(service)
    with local_state.locked(service.data_dir):
        http.serve(service.http_host, service.http_port, health)
        cluster = prepare_cluster(kafka, topics)
        folder = local_state.table_folder(cluster, topics)
        warm_up()  # before joining a group, where a long pause would hold up other workers
        log.info("Connected to %s. Metrics are at %s:%d/metrics", kafka.broker, service.http_host, service.http_port)

        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: health.stopping.set())
        threading.Thread(target=_watch, args=[health], name="watchdog", daemon=True).start()
        intake = Intake(kafka, topics, cluster.partitions, health)
        intake_thread = threading.Thread(target=health.stop_on_error()(intake.run), name="intake", daemon=True)
        intake_thread.start()
        with health.stop_on_error():
            asyncio.run(_run_cameras(kafka, topics, Setup(camera, model, cluster.partitions, alerts), folder, health))
        intake_thread.join()
    if health.failure:
        raise ServiceError(health.failure)
    log.info("Stopped")


async def _run_cameras(kafka: KafkaSettings, topics: Topics, setup: Setup, folder: Path, health: Health) -> None:
    app = create_app(kafka, topics.settings, setup.partitions, folder)
    stage = CameraStage(app, kafka, topics, setup, health)
    backlog = Backlog(kafka, topics)
    ticker = Ticker(stage.partitions, backlog, stage.producer, topics, health)

    async def guarded(work: Callable[[], Awaitable[None]]) -> None:
        with health.stop_on_error():
            await work()

    async def run_faust() -> None:
        try:
            await app.start()
        except KafkaConnectionError as error:
            raise ServiceError(f"Lost Kafka at {kafka.broker} while starting: {error}") from None
        while not app.crashed:
            await asyncio.sleep(0.5)
        raise ServiceError(f"Faust stopped: {app.crash_reason!r}")

    helpers = [asyncio.create_task(guarded(work)) for work in (run_faust, ticker.run)]
    await guarded(stage.run)
    await app.stop()  # leaves the group, so that another worker takes over at once
    for task in helpers:
        task.cancel()


def _watch(health: Health) -> None:
    """A stage that hangs cannot be asked to stop, so end the process. The next start replays from the checkpoint."""
    while not health.stopping.wait(5):
        if stalled := health.stalled(STALLED_SECONDS):
            health.fail(stalled)
    time.sleep(STOP_SECONDS)
    reason = health.failure or f"Could not save and stop in {STOP_SECONDS} s. The next start will replay the rest."
    print(f"Error: {reason}", file=sys.stderr, flush=True)
    os._exit(1)
