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
    count, strays, lists = len(numbers) // 3, 0, np.int32(0)  # narrow, so that more letters are tested at once
    for index in range(len(letters)):
        lists = np.int32(lists + (letters[index] == OPENING_BRACKET))
    for index in range(count):
        strays += not EARLIEST_TIME < numbers[index] < LATEST_TIME
    positions = numbers[count:]
    for index in range(len(positions)):
        strays += not abs(positions[index]) < MAX_COORDINATE
    return bool(lists == 1 + 3) and not strays and _never_goes_back(numbers[:count])


@kernel
def _never_goes_back(t: np.ndarray) -> bool:
    latest = -np.inf
    for index in range(len(t)):
        earlier, latest = latest, in_seconds(t[index])
        if latest < earlier:
            return False
    return True
