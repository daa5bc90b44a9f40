"""The online peer: River's DBSTREAM on eight points of each track. Unlike wayfield it is told the scene's size."""

import numpy as np
from river.cluster import DBSTREAM

POINTS = 8
THRESHOLD = 0.12  # of the scene's diagonal


def river_routes(tracks, diagonal: float) -> list[int]:
    """Assign each track, then learn it."""
    model = DBSTREAM(clustering_threshold=THRESHOLD, fading_factor=0.0005, cleanup_interval=50)
    shares, routes = np.linspace(0, 1, POINTS), []
    for _, x, y in tracks:
        along = np.concatenate([[0], np.hypot(x[1:] - x[:-1], y[1:] - y[:-1]).cumsum()])
        stops = shares * along[-1]
        shape = np.concatenate([np.interp(stops, along, x), np.interp(stops, along, y)]) / (diagonal * POINTS**0.5)
        features = dict(enumerate(shape.tolist()))
        routes.append(model.predict_one(features))
        model.learn_one(features)
    return routes
