"""Quick tests of a whole track's packed numbers, for the decoders."""

import numpy as np

from clustering.jit import allocating_kernel, kernel
from streams.assembly.clock import in_seconds
from streams.messages import EARLIEST_TIME, LATEST_TIME, MAX_COORDINATE

OPENING_BRACKET = ord("[")


@allocating_kernel
def is_in_order(times: bytes) -> bool:
    return _never_goes_back(np.frombuffer(times))


@allocating_kernel
def is_plain(text: bytes, columns: bytes) -> bool:
    """Whether JSON holds just three flat lists, whose t, x and y are within their limits and in time order."""
    letters, numbers = np.frombuffer(text, np.uint8), np.frombuffer(columns)
    count, strays, lists = len(numbers) // 3, 0, 0
    for index in range(len(letters)):
        lists += letters[index] == OPENING_BRACKET
    for index in range(count):
        strays += not EARLIEST_TIME < numbers[index] < LATEST_TIME
    for index in range(count, len(numbers)):
        strays += not abs(numbers[index]) < MAX_COORDINATE
    return lists == 1 + 3 and not strays and _never_goes_back(numbers[:count])


@kernel
def _never_goes_back(t: np.ndarray) -> bool:
    steps_back = 0
    for index in range(1, len(t)):
        steps_back += in_seconds(t[index]) < in_seconds(t[index - 1])
    return not steps_back
