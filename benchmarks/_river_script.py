"""What a user might write instead of `wayfield run`: pandas and River, giving only each track's route."""

import sys

import numpy as np
import pandas as pd

from benchmarks._river import river_routes

log = pd.read_csv(sys.argv[1]).sort_values(["track_id", "t"])
ids, starts = np.unique(log["track_id"].to_numpy(), return_index=True)
tracks = np.split(log[["t", "x", "y"]].to_numpy(float), starts[1:])
order = np.argsort([track[-1, 0] for track in tracks])
routes = river_routes((tracks[n].T for n in order), np.hypot(np.ptp(log["x"]), np.ptp(log["y"])))
pd.DataFrame({"track_id": ids[order], "route": routes}).to_csv(sys.argv[2], index=False)
