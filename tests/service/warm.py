"""Imported once by the fork server, so that no worker forked from it has to import or load the kernels."""

import streams.service.worker  # noqa: F401
from streams.camera import warm_up

warm_up()
