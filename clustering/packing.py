"""Records as bytes. Most of their words are zero, and leaving those out is far quicker than compressing."""

import numpy as np

from clustering.layout import Array


def pack(records: Array) -> list[bytes]:
    words = records.reshape(-1).view("<u4")
    present = words != 0
    return [np.packbits(present).tobytes(), words.compress(present).tobytes()]


def unpack(packed: list[bytes], records: Array) -> None:
    """Overwrite the records. Raises ValueError if the bytes are not of their size."""
    words = records.reshape(-1).view("<u4")
    present, values = np.unpackbits(np.frombuffer(packed[0], np.uint8)), np.frombuffer(packed[1], "<u4")
    places = np.flatnonzero(present.view(np.bool_))
    if len(packed[0]) != (len(words) + 7) // 8 or len(places) != len(values):
        raise ValueError("a table has the wrong size")
    words[:] = 0
    words[places] = values
