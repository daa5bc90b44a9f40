import os
import shutil

import pytest

from tests.service.conftest import site  # noqa: F401


@pytest.fixture(scope="session")
def program():
    """Finds a program. Without it the test is skipped or, in CI, fails."""
    return lambda name: shutil.which(name) or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}")
