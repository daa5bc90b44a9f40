"""Ends a worker that hangs. The next start replays from the checkpoint."""

import faulthandler
import os
import sys
import time

from streams.service.observing.health import Health

# Chosen.
STALLED_SECONDS = 360.0  # above the producer's ACK_TIMEOUT_SECONDS, whose error names the cause
STOP_SECONDS = 25.0  # inside the 30 that Kubernetes allows
CHECK_SECONDS = 1.0


def watch(health: Health) -> None:
    while not health.stopping.wait(CHECK_SECONDS):
        # Compiled code that never lets go of the interpreter would stop this thread too, but not this timer.
        faulthandler.dump_traceback_later(STALLED_SECONDS + 2 * STOP_SECONDS, exit=True)
        if stalled := health.stalled(STALLED_SECONDS):
            health.fail(stalled)
    time.sleep(STOP_SECONDS)
    reason = health.failure or f"Could not save and stop in {STOP_SECONDS:g} s. The next start will replay the rest."
    print(f"Error: {reason}", file=sys.stderr, flush=True)
    os._exit(1)
