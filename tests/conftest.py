import os

import pytest

from tools.kafka import Kafka, missing_tools


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """One real Kafka for the whole run; `kafka.address` is its HOST:PORT. Tests keep apart by topic prefix."""
    if reason := missing_tools():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    broker = Kafka(tmp_path_factory.mktemp("kafka"))
    broker.start()
    yield broker
    broker.stop()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`make test-fast` leaves out the tests that are marked `servers`."""
    for item in items:
        if "kafka" in item.fixturenames or item.path.parent.name in ("deploy", "monitoring"):
            item.add_marker("servers")
