"""Quick tests of a whole track's packed numbers, for the decoders."""

import numpy as np

from clustering.jit import allocating_kernel, kernel
from streams.assembly.clock import in_seconds
from streams.messages import EARLIEST_TIME, LATEST_TIME, MAX_COORDINATE


@allocating_kernel
def is_in_order(times: bytes) -> bool:
    return _never_goes_back(np.frombuffer(times))


@allocating_kernel
def is_plain(columns: bytes) -> bool:
    """Whether t, x and y, one after another, are all within their limits, and the times in order."""
    numbers = np.frombuffer(columns)
    count, strays = len(numbers) // 3, 0
    for index in range(count):
        strays += not EARLIEST_TIME < numbers[index] < LATEST_TIME
    for index in range(count, len(numbers)):
        strays += not abs(numbers[index]) < MAX_COORDINATE
    return not strays and _never_goes_back(numbers[:count])


@kernel
def _never_goes_back(t: np.ndarray) -> bool:
    steps_back = 0
    for index in range(1, len(t)):
        steps_back += in_seconds(t[index]) < in_seconds(t[index - 1])
    return not steps_back
