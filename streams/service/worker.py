"""One worker process: both stages, the HTTP server and a watchdog."""

import asyncio
import gc
import logging
import os
import signal
import threading
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from aiokafka.errors import KafkaConnectionError

from clustering.settings import ModelSettings
from streams.service import http, local_state
from streams.service.backlog import Backlog
from streams.service.cameras import CameraStage
from streams.service.connection import Unreachable
from streams.service.errors import ServiceError
from streams.service.faust_app import create_app
from streams.service.health import STAGES, Health
from streams.service.intake import Intake
from streams.service.layout import agree_on_layout
from streams.service.partition import Setup
from streams.service.route_keeper import RouteKeeper
from streams.service.settings import KafkaSettings, ServiceSettings
from streams.service.ticker import Ticker
from streams.service.topics import Topics, prepare_cluster
from streams.service.views import Views
from streams.service.watchdog import STOP_SECONDS, watch
from streams.settings import AlertSettings, CameraSettings, IntakeSettings
from streams.warm_up import warm_up

log = logging.getLogger(__name__)


def run_worker(
    kafka: KafkaSettings,
    service: ServiceSettings,
    camera: CameraSettings,
    model: ModelSettings,
    alerts: AlertSettings,
    sources: IntakeSettings,
    pages: http.Pages,
) -> None:
    """Work until SIGTERM or SIGINT. Raises ServiceError if it cannot start or cannot go on."""
    health, topics = Health(), Topics(service, sources)
    with local_state.locked(service.data_dir):
        _on_stop_signal(lambda: os._exit(0))  # there is nothing to save yet
        views = Views(kafka, topics)
        http.serve(service.http_host, service.http_port, health, views, pages)
        partitions = _wait_for_cluster(kafka, topics, health)
        setup = Setup(camera, model, agree_on_layout(kafka, topics, partitions), alerts)
        views.layout_id = setup.layout.id
        folder = local_state.table_folder(service, setup.layout)
        warm_up()  # before joining a group, where a long pause would hold up other workers
        gc.freeze()  # Faust collects garbage at each rebalance, and would spend seconds on the compiler's objects
        log.info(
            "Connected to %s. Maps and metrics are at http://%s:%d", kafka.broker, service.http_host, service.http_port
        )

        _on_stop_signal(health.stopping.set)
        _start("watchdog", lambda: watch(health), health)
        intake = _start("intake", Intake(kafka, topics, setup.layout.partitions, health).run, health)
        with health.stop_on_error():
            asyncio.run(_run_cameras(kafka, topics, setup, partitions, folder, health))
        intake.join()
    if health.failure:
        raise ServiceError(health.failure)
    log.info("Stopped")


def _wait_for_cluster(kafka: KafkaSettings, topics: Topics, health: Health) -> int:
    """Kafka may be starting too."""
    patience = topics.settings.connect_seconds
    deadline, told = time.monotonic() + patience, False
    health.waiting("kafka", "no answer from the brokers")
    while True:
        try:
            return prepare_cluster(kafka, topics)
        except Unreachable as error:
            if time.monotonic() > deadline:
                raise
            if not told:
                log.warning("%s Trying for up to %g s.", error, patience)
            told = True
        for stage in STAGES:
            health.moved(stage)


def _on_stop_signal(action: Callable[[], None]) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: action())


def _start(name: str, work: Callable[[], None], health: Health) -> threading.Thread:
    thread = threading.Thread(target=health.stop_on_error()(work), name=name, daemon=True)
    thread.start()
    return thread


async def _run_cameras(
    kafka: KafkaSettings, topics: Topics, setup: Setup, partitions: int, folder: Path, health: Health
) -> None:
    app = create_app(kafka, topics.settings, partitions, folder)
    stage = CameraStage(app, kafka, topics, setup, health)
    ticker = Ticker(stage.partitions, Backlog(kafka, topics), stage.producer, topics, health)
    keeper = _start("routes", RouteKeeper(kafka, topics, setup.layout.id, stage.partitions, health).run, health)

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
    keeper.join(STOP_SECONDS / 5)
