"""The tracks that benchmarks run on: simulated ones, and public scenes if WAYFIELD_SCENES names their folder."""

import itertools
import math
import os
from pathlib import Path

import numpy as np
import pandas as pd

from wayfield.simulator import Hub, simulate

Columns = tuple[np.ndarray, np.ndarray, np.ndarray]  # t, x, y


def public_scene_files(*names: str) -> dict[str, Path]:
    """Each scene's log, NAME/tracks.csv.gz with the columns track_id, t, x and y."""
    folder = os.environ.get("WAYFIELD_SCENES")
    if not folder:
        print(f"Skipping {' and '.join(names)}: set WAYFIELD_SCENES to the folder that holds them.")
        return {}
    return {name: Path(folder, name, "tracks.csv.gz") for name in names}


def read_tracks(path: Path) -> list[Columns]:
    tracks = [
        tuple(rows[["t", "x", "y"]].to_numpy(float).T.copy()) for _, rows in pd.read_csv(path).groupby("track_id")
    ]
    return sorted(tracks, key=lambda track: track[0][-1])


def simulated_tracks(layout: str, count: int, seed: int) -> list[Columns]:
    tracks = simulate(Hub(cameras=1, layouts=(layout,), seed=seed, hours=math.inf))
    return [(track.t, track.x, track.y) for track in itertools.islice(tracks, count)]
