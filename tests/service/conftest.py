import pytest

from tests.service.forked import Fork
from tools.installation import Installation


@pytest.fixture
def site(kafka, tmp_path):
    """An installation with no worker started yet. The workers' logs are shown if the test fails."""
    with Installation(kafka.address, tmp_path, Fork(), partitions=4, session_seconds=4, idle_timeout=3) as installation:
        yield installation
    for worker in installation.workers:
        print(worker.log.read_text())
