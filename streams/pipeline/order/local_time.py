"""Times that came with no zone, moved from a camera's local time to UTC."""

from datetime import UTC, datetime, tzinfo

import msgspec
import numpy as np

from streams.pipeline.order.clock import YEAR_2000, YEAR_2100
from streams.records import HEADER, Batch

QUARTER_HOUR = 900.0  # Derived: a zone's offset changes only on one of these


def in_utc(batch: Batch, zone: tzinfo) -> Batch:
    headers = np.frombuffer(batch.headers, HEADER).copy()
    local = headers["zoneless"] > 0
    if not local.any():
        return batch
    t, local_rows = np.frombuffer(batch.t).copy(), np.repeat(local, headers["rows"])
    t[local_rows] = _moved(t[local_rows], np.repeat(headers["record_time"], headers["rows"])[local_rows], zone)
    headers["t"][local] = _moved(headers["t"][local], headers["record_time"][local], zone)
    headers["zoneless"] = 0
    return msgspec.structs.replace(batch, headers=headers.tobytes(), t=t.tobytes())


def _moved(t: np.ndarray, record_time: np.ndarray, zone: tzinfo) -> np.ndarray:
    """In the hour that autumn repeats, Kafka's record time says which of the two is meant."""
    dated = (t >= YEAR_2000) & (t < YEAR_2100)
    quarters, places = np.unique(np.where(dated, t, YEAR_2000) // QUARTER_HOUR * QUARTER_HOUR, return_inverse=True)
    first, second = (t - dated * np.array([_offset(q, zone, fold) for q in quarters])[places] for fold in (0, 1))
    return np.where(abs(second - record_time) < abs(first - record_time), second, first)


def _offset(local: float, zone: tzinfo, fold: int) -> float:
    return local - datetime.fromtimestamp(local, UTC).replace(tzinfo=zone, fold=fold).timestamp()
