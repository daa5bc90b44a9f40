import pytest

from tools.installation import Installation


@pytest.fixture
def site(kafka, tmp_path):
    """An installation with no worker started yet. The workers' logs are shown if the test fails."""
    with Installation(kafka.address, tmp_path, partitions=4, session_seconds=6, idle_timeout=3) as installation:
        yield installation
    for worker in installation.workers:
        print(worker.log.read_text())
