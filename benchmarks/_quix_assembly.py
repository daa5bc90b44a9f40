"""Quix Streams turning DeepStream's minimal frames into finished tracks, in its state store. There is no model.

Quix encodes a value at each write, so only a track's latest points are rewritten; earlier ones lie in chunks.
"""

import sys
from datetime import datetime

from quixstreams import Application, State

IDLE_SECONDS = 10.0
CHUNK_POINTS = 8


def assemble(frame: dict, state: State) -> list[dict]:
    now = datetime.fromisoformat(frame["@timestamp"]).timestamp()
    tracks = state.get("open", {})
    for entry in frame["objects"]:
        track_id, left, _, right, bottom, label = entry.split("|")[:6]
        track = tracks.get(track_id) or tracks.setdefault(track_id, {"class": label, "chunks": 0, "points": []})
        track["seen"] = now
        track["points"] += now, (float(left) + float(right)) / 2, float(bottom)
        if len(track["points"]) == 3 * CHUNK_POINTS:
            state.set(f"{track_id}/{track['chunks']}", track["points"])
            track["chunks"], track["points"] = track["chunks"] + 1, []
    finished = []
    for track_id in [name for name, track in tracks.items() if now - track["seen"] > IDLE_SECONDS]:
        track, points = tracks.pop(track_id), []
        for chunk in range(track["chunks"]):
            points += state.get(f"{track_id}/{chunk}")
            state.delete(f"{track_id}/{chunk}")
        finished.append({"track_id": track_id, "class": track["class"], "points": points + track["points"]})
    state.set("open", tracks)
    return finished


def main(broker: str, source: str, output: str, folder: str) -> None:
    app = Application(broker, consumer_group=output, auto_offset_reset="earliest", state_dir=folder)
    app.dataframe(app.topic(source)).apply(assemble, stateful=True, expand=True).to_topic(app.topic(output))
    app.run()


if __name__ == "__main__":
    main(*sys.argv[1:5])
