"""Positions against the frame: one scale whatever the resolution, and nothing from outside the picture."""

import numpy as np

from clustering.jit import kernel
from streams.assembly.queue import notify
from streams.assembly.rows import FRAME_SIZE_NOTICE, Struct

# How far past the frame, as a share of it, the foot of a box that is still partly in view may be.
MARGIN, MARGIN_BELOW = 0.1, 0.25

# A running share of moving objects that overflow a configured size.
OVERFLOW_MEMORY = 100.0
PAUSE_ABOVE, RESUME_BELOW = 0.3, 0.02
LEAST_MOVE = 0.005


@kernel
def scales(clock: Struct, header: Struct) -> tuple[float, float]:
    """Positions are kept in the camera's first frame size, configured or else stated."""
    width, height = header["width"], header["height"]
    if not (width > 0 and height > 0):
        width, height = clock.configured_width, clock.configured_height
    if not width:
        return 1.0, 1.0
    if not clock.width:
        clock.width, clock.height = clock.configured_width or width, clock.configured_height or height
    return clock.width / width, clock.height / height


@kernel
def is_out_of_frame(clock: Struct, tally: Struct, out: np.ndarray, header: Struct, row: Struct) -> bool:
    """While a configured size is plainly wrong, nothing is in frame: it could be neither judged nor learned."""
    stated = header["width"] > 0 and header["height"] > 0
    if not stated and not clock.configured_width:
        return False
    across, down = row.x / clock.width, row.y / clock.height
    if not stated:
        _watch_overflow(clock, across, down)
        if clock.paused:
            notify(clock, tally, out, FRAME_SIZE_NOTICE, row.t)
            return True
    return not (-MARGIN <= across <= 1 + MARGIN and -MARGIN <= down <= 1 + MARGIN_BELOW)


@kernel
def _watch_overflow(clock: Struct, across: float, down: float) -> None:
    overflows = across > 1 + MARGIN or down > 1 + MARGIN_BELOW
    if overflows:  # a car parked over the edge counts once
        if abs(across - clock.overflow_x) + abs(down - clock.overflow_y) < LEAST_MOVE:
            return
        clock.overflow_x, clock.overflow_y = across, down
    clock.overflow += (overflows - clock.overflow) / OVERFLOW_MEMORY
    clock.paused = clock.overflow > (RESUME_BELOW if clock.paused else PAUSE_ABOVE)
