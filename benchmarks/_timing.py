"""Timing two ways of doing one job, in turn, so that the machine's moods fall on both."""

import statistics
import time
from collections.abc import Callable, Sequence


def cpu_seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def spread(values: Sequence[float], digits: int = 1) -> str:
    """The median, then the least and the greatest."""
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f}–{max(values):.{digits}f})"
