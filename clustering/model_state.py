"""All the state of one class's model: as the tables that Python keeps and stores, and as kernels see it."""

from typing import Annotated, NamedTuple

import numpy as np

from clustering.age import AGE
from clustering.anomalies.detection import DETECTORS
from clustering.anomalies.state import BASELINE_HEADER, CELL, GRID, RANKS, SCENE_CHANGE, USUAL_BODY, Baseline
from clustering.arrays import Array, Record
from clustering.clusters.state import CLUSTER, CLUSTER_HEADER, MAX_CLUSTERS, MAX_VECTORS, Clusters
from clustering.geometry.scale import SCALE
from clustering.jit import inlined
from clustering.routes.shift import SHIFT
from clustering.routes.state import (
    MAX_CANDIDATES,
    MAX_LIVE_ROUTES,
    MAX_PINNED_ROUTES,
    ROUTE,
    ROUTE_HEADER,
    ROUTE_ROWS,
    Routes,
)
from clustering.state.tables import StoredTables, load_tables


class Tables(NamedTuple):
    """Each is stored under its name here. Arrays cross from Python to a kernel far quicker than single records do."""

    age: Annotated[Array, AGE, 1]
    route_age: Annotated[Array, AGE, 1]
    scale: Annotated[Array, SCALE, 1]
    cluster_header: Annotated[Array, CLUSTER_HEADER, 1]
    clusters: Annotated[Array, CLUSTER, MAX_CLUSTERS]
    route_header: Annotated[Array, ROUTE_HEADER, 1]
    routes: Annotated[Array, ROUTE, ROUTE_ROWS]
    baseline_header: Annotated[Array, BASELINE_HEADER, 1]
    baseline: Annotated[Array, CELL, GRID * GRID]
    bodies: Annotated[Array, USUAL_BODY, 1]
    ranks: Annotated[Array, RANKS, DETECTORS]
    scene_change: Annotated[Array, SCENE_CHANGE, 1]
    shift: Annotated[Array, SHIFT, 1]


class Model(NamedTuple):
    parameters: Record
    age: Record
    route_age: Record
    scale: Record
    clusters: Clusters
    routes: Routes
    baseline: Baseline
    ranks: Array
    scene_change: Record
    shift: Record


@inlined
def model_of(tables: Tables, parameters: Array) -> Model:
    return Model(
        parameters[0],
        tables.age[0],
        tables.route_age[0],
        tables.scale[0],
        Clusters(tables.cluster_header[0], tables.clusters),
        Routes(tables.route_header[0], tables.routes),
        Baseline(tables.baseline_header[0], tables.baseline, tables.bodies[0]),
        tables.ranks,
        tables.scene_change[0],
        tables.shift[0],
    )


def load_model(stored: StoredTables) -> Tables:
    """With nothing stored, a new model's. Raises ValueError for values that no model could have."""
    tables = load_tables(Tables, stored)
    if stored and not _is_sound(tables):
        raise ValueError("its values are out of range")
    return tables


def in_use(tables: Tables) -> Tables:
    """Without the spare rows."""
    routes = tables.route_header["live"][0] + tables.route_header["candidates"][0]
    return tables._replace(clusters=tables.clusters[: tables.cluster_header["count"][0]], routes=tables.routes[:routes])


def _is_sound(tables: Tables) -> bool:
    """The kernels turn these values into indices, and check no bounds."""
    used = in_use(tables)
    return bool(
        min(used.age["tracks"][0], used.route_age["tracks"][0]) >= 0
        and 0 <= used.shift["run"][0] <= used.shift["tracks"][0]
        and 0 <= used.cluster_header["count"][0] <= MAX_CLUSTERS
        and 0 <= used.route_header["live"][0] <= MAX_LIVE_ROUTES
        and 0 <= used.route_header["candidates"][0] <= MAX_CANDIDATES
        and ((used.clusters["vector_count"] >= 1) & (used.clusters["vector_count"] <= MAX_VECTORS)).all()
        and np.count_nonzero(used.routes["pinned"]) <= MAX_PINNED_ROUTES
        and all(np.isfinite(table[name]).all() for table in used for name in table.dtype.names or ())
    )
