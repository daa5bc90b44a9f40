"""From version 1, which stored raw records and unnamed lists, to named fields and a state for each stage.

Each record is described as version 1 laid it out, but with the names that its fields have in version 2.
"""

import zlib
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from clustering.arrays import Array
from clustering.state.tables import StoredTable, as_stored, store_table


def _record(*fields: tuple[Any, ...]) -> np.dtype:
    """Each of `fields` is some names, their type and perhaps their shape."""
    return np.dtype([(name, *rest) for names, *rest in fields for name in names.split()])


_HEADER = _record(
    ("tracks merged_at_track next_merge_at_track", "<i8"),
    ("seconds latest_time origin_x origin_y breadth match_factor merge_factor", "<f8"),
    ("count live dormant evictions", "<i8"),
    ("recent_ends", "<f8", (256, 2)),
    ("baseline_tracks", "<f8"),
    ("tokens recent_flags calm_at_seconds", "<f8", (7,)),
    ("cusum", "<f8"),
    ("cusum_since_track changed_at_track whole_scene_changed_at_track", "<i8"),
    ("history", "<f4", (7, 64)),
)
_CLUSTER = _record(
    ("used_at_track", "<i8"),
    ("used_at_seconds", "<f8"),
    ("weight", "<f4"),
    ("vector_count group lanes", "<i4"),
    ("log_seconds offset_centre", "<f4"),
    ("line", "<f4", (13, 2)),
    ("squared_offsets", "<f4", (13,)),
    ("scatter", "<f4", (6, 6)),
    ("offsets", "<f4", (33,)),
    ("vectors", "<f4", (5, 48)),
)
_ROUTE = _record(
    ("id volume announced_volume used_at_track", "<i8"),
    ("pinned wrong_way_run", "<i4"),
    ("weight log_seconds length", "<f4"),
    ("end_spread", "<f4", (2,)),
    ("band", "<f4", (5,)),
    ("line", "<f4", (13, 2)),
    ("spread", "<f4", (13,)),
)
_CELL = _record(
    ("visits speeds squared_speeds bends reversals", "<f4"), ("headings", "<f4", (8,)), ("stays", "<f4", (12,))
)
_CLOCK = _record(
    ("window newest newest_record_time released time_offset untracked_since width height time record_time", "<f8"),
    ("earliest sampled_at replay_from configured_width configured_height overflow overflow_x overflow_y", "<f8"),
    ("newest_partition rows distinct_times head tail emitted recent_count sample_count paused", "<i8"),
    ("recent samples", "<i8", (1024,)),
)
_SCENE = _record(
    ("idle_timeout frame_time unused interval time_offset left top right bottom span earlier_span", "<f8"),
    ("elapsed elapsed_until", "<f8"),
    ("max_open open_tracks tracks clock_steps stepped_back watched results result_points looks", "<i8"),
)
_TALLY = _record(
    ("messages repeats sightings tracks short_tracks splits evictions", "<i8"),
    ("untracked invalid out_of_frame duplicate late clock_outlier id_twice spike", "<i8"),
    ("noticed_at", "<f8", (8,)),
)
_ROW = _record(("t x y", "<f8"), ("name object_class", "<i4"), ("kind", "u1"))
_OPEN_TRACK = _record(
    ("t x y last_seen speed drift_x drift_y interval frame_gap pending_x pending_y", "<f8"),
    ("previewed_at previewed_x previewed_y moved_at travelled", "<f8"),
    ("name point_count sightings pending pending_class", "<i8"),
    ("classes votes", "<i8", (3,)),
)
_POINT = _record(("t x y", "<f8"))


def as_document(kind: str, stored: Any) -> Any:
    """Version 1 wrapped each kind of state in its own way. Anything else is returned as it is."""
    if kind == "route-model" and stored.keys() == {"version", "crc32", "body"}:
        return stored | {"format": "wayfield-route-model"}
    if (kind == "camera" and "assembly" in stored) or (kind == "snapshot" and isinstance(stored, list)):
        body = msgspec.msgpack.encode(stored)
        return {"version": 1, "format": f"wayfield-{kind}", "crc32": zlib.crc32(body), "body": body}
    return stored


def _snapshot(old: list[Any]) -> dict[str, Any]:
    _, sources, camera, tally = old
    counts = _named("heard_at flows unrouted anomalies alerts scene_changes recent", tally)
    alert = "time kind severity score message track_id route spot path"
    counts["recent"] = [_named(alert, one) for one in counts["recent"]]
    return {"sources": sources, "camera": _camera(msgspec.msgpack.decode(camera)), "event_counts": counts}


def _camera(old: dict[str, Any]) -> dict[str, Any]:
    names, sources, *records, waiting, tracks, points = old["assembly"]
    clock, scene, tally = map(np.frombuffer, records, (_CLOCK, _SCENE, _TALLY))
    last_notices = _table(time=tally["noticed_at"][0])
    rows = np.frombuffer(waiting, _ROW)
    order = {
        "tables": {
            "clock": _part(clock, "newest newest_record_time newest_partition released time_offset untracked_since"),
            "suspects": _part(clock, "rows distinct_times earliest time record_time"),
            "replays": _part(clock, "recent recent_count samples sample_count sampled_at replay_from"),
            "framing": _part(clock, "width height overflow overflow_x overflow_y paused"),
            "counters": _part(
                tally, "messages repeats sightings untracked invalid out_of_frame duplicate late clock_outlier"
            ),
            "last_notices": last_notices,
        },
        "waiting": _table(
            **{name: rows[name] for name in ("t", "x", "y", "name", "object_class")}, kind=rows["kind"].astype("<i4")
        ),
        "names": names,
        "sources": [_named("topic partition offset record_time", source) for source in sources],
    }
    counted = {name: tally[name] for name in ("tracks", "short_tracks", "splits", "evictions", "id_twice", "spike")}
    box = {name: scene[name] for name in ("left", "top", "right", "bottom", "span", "earlier_span", "tracks")}
    assemble = {
        "tables": {
            "timing": _part(scene, "frame_time interval time_offset clock_steps elapsed elapsed_until stepped_back"),
            "extent": _table(**box, restart_at=scene["tracks"] // 1000 * 1000 + 1000),
            "counters": _table(open_tracks=scene["open_tracks"], **counted),
            "last_notices": last_notices,
        },
        "tracks": _plain(np.frombuffer(tracks, _OPEN_TRACK)),
        "points": _plain(np.frombuffer(points, _POINT)),
        "names": names,
    }
    stages = {
        "order": order,
        "assemble": assemble,
        "judge": {"model": _wrapped_route_model(old["model"]), "frozen": old["frozen"]},
        "label": old["marks"],
        "publish": {"serial": old["serial"], "last_track_time": old["last_track_time"]},
        "alert": _alerts(old["alerts"]) | {"elapsed": scene["elapsed"].item()},
    }
    return {"name": old["name"], "stages": stages}


def _alerts(old: list[Any]) -> dict[str, Any]:
    (ordinary, _, recent), held_back, cases, scene_change_told, mutes, forbidden = old
    bucket = "owed spent_at"
    return {
        "budget": {"ordinary": _named(bucket, ordinary), "recent": recent},
        "forbidden": {route: _named(bucket, one) for route, one in forbidden.items()},
        "held_back": _named("number counts score since until surge due surge_told latest", held_back),
        "mutes": _named("until counts", mutes),
        "open_findings": {
            track: {kind: _named("score sent summary muted", case) for kind, case in kinds.items()}
            for track, kinds in cases.items()
        },
        "scene_change_told": scene_change_told,
    }


def _model_file(old: dict[str, Any]) -> dict[str, Any]:
    model = _wrapped_route_model(old["model"])
    return {"camera": old["camera"], "frame_size": old["frame_size"], "model": model, "labels": old["marks"]}


def _wrapped_route_model(data: bytes) -> dict[str, Any]:
    stored = msgspec.msgpack.decode(data)
    if zlib.crc32(stored["body"]) != stored["crc32"]:
        raise ValueError("its checksum is wrong")
    return _route_model(msgspec.msgpack.decode(stored["body"]))


def _route_model(old: dict[str, Any]) -> dict[str, Any]:
    """Version 1 kept no fingerprints, so each route gets one from its line as it stands."""
    classes, fingerprints = {}, dict[int, int]()
    for name, tables in old["classes"].items():
        header = _unpacked(tables["header"], _HEADER, 1)
        routes = _unpacked(tables["routes"], _ROUTE, header["live"].item() + header["dormant"].item())
        fingerprints |= {int(one["id"]): zlib.crc32(one["line"].tobytes(), int(one["id"])) for one in routes}
        cells = _unpacked(tables["norms"], _CELL, 36 * 36)
        stay_bins = np.count_nonzero(
            cells["stays"].sum(axis=0)
        )  # they double from 2 s, and a stay fills all up to its own
        classes[name] = {
            "age": _part(header, "tracks seconds latest_time"),
            "route_age": _part(header, "tracks seconds latest_time"),
            "scale": _part(header, "origin_x origin_y breadth recent_ends tracks"),
            "cluster_header": _part(
                header, "count merged_at_track next_merge_at_track evictions match_factor merge_factor"
            ),
            "clusters": _plain(_unpacked(tables["clusters"], _CLUSTER, header["count"].item())),
            "route_header": _table(live=header["live"] + header["dormant"]),  # their ends were never announced
            "routes": _plain(routes),
            "baseline_header": _table(
                tracks=header["baseline_tracks"],
                faded_at_track=header["merged_at_track"],
                longest_stay=np.array([2.0 ** (stay_bins + 1)]),
            ),
            "baseline": _plain(cells),
            "ranks": _table(
                **{name: header[name][0] for name in ("history", "tokens", "recent_flags", "calm_at_seconds")}
            ),
            "scene_change": _part(header, "cusum cusum_since_track changed_at_track whole_scene_changed_at_track"),
        }
    return {"ids": {"last": old["last_id"], "fingerprints": fingerprints}, "classes": classes}


def _named(names: str, values: list[Any]) -> dict[str, Any]:
    return dict(zip(names.split(), values, strict=True))


def _unpacked(packed: list[bytes], record: np.dtype, rows: int) -> Array:
    fields: Any = [(name, record[name].base.str, record[name].shape) for name in record.names or ()]
    return as_stored(StoredTable(fields, rows, *packed))


def _part(table: Array, names: str) -> dict[str, Any]:
    return _table(**{name: table[name] for name in names.split()})


def _table(**columns: Array) -> dict[str, Any]:
    rows = len(next(iter(columns.values())))
    table = np.zeros(rows, [(name, column.dtype, column.shape[1:]) for name, column in columns.items()])
    for name, column in columns.items():
        table[name] = column
    return _plain(table)


def _plain(table: Array) -> dict[str, Any]:
    return msgspec.structs.asdict(store_table(table))


STEPS: dict[str, Callable[[Any], Any]] = {
    "route-model": _route_model,
    "model": _model_file,
    "camera": _camera,
    "snapshot": _snapshot,
}
