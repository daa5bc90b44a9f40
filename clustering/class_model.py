"""One camera's model of one class of object: the kernels' tables, and their results as Python values."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from clustering.anomalies.baseline import CELL_WIDTH, cell_centres, long_stays
from clustering.anomalies.detection import DETECTION, DETECTORS
from clustering.anomalies.explaining import explain
from clustering.anomalies.scoring import warm_up_of
from clustering.arrays import Array, Record
from clustering.learning import (
    JUDGE,
    OUTCOME,
    Outcomes,
    likeliest_route,
    likeliest_routes,
    merge_and_regroup,
    take_track,
    take_tracks,
)
from clustering.model_state import in_use, load_model
from clustering.results import Census, Move, Route, RouteChange, Stay, Verdict
from clustering.routes.ids import route_id
from clustering.routes.state import MAX_PINNED_ROUTES
from clustering.state.tables import StoredTables, store_tables
from clustering.track import Track
from clustering.track_columns import TrackColumns

SPREADS_IN_WIDTH = 4  # Derived: two on each side hold about 95% of the tracks
# Chosen: a route is announced again once its volume has grown by this share, or by this many tracks.
ANNOUNCE_SHARE, ANNOUNCE_TRACKS = 0.5, 1000


class Judged(NamedTuple):
    """One track of many."""

    entry: int
    verdict: Verdict | Exception  # a track that cannot be judged does not stop the others
    merge_due_in: "ClassModel | None" = None
    move: Move | None = None  # that this track showed
    has_route: bool = True  # or else the model only judged it, for a related class


def _room_for(tracks: int) -> Outcomes:
    return Outcomes(np.empty(tracks, OUTCOME), np.empty((tracks, DETECTORS), DETECTION), np.zeros(2, np.int64))


class ClassModel:
    def __init__(self, object_class: str, parameters: Array, stored: StoredTables | None = None) -> None:
        self.object_class = object_class
        self._parameters = parameters
        self._tables = load_model(stored or {})
        self._outcome = _room_for(1)
        self._name_routes()

    def take(self, track: Track, ended: bool, learn: bool, jobs: int) -> tuple[Verdict, bool, bool]:
        """The verdict, whether it is time to regroup, and whether the view has moved."""
        out, columns = self._outcome, (track.t, track.x, track.y, track.width, track.height)
        take_track(self._tables, self._parameters, *columns, ended, learn, jobs, out)
        *match, score, watched, flagged, scene_changed, merge_is_due, moved, _ = out.table.item(0)
        findings = explain(out.detections[0], float(track.t[0]), self._ids) if flagged else ()
        return self._verdict(match, score, findings, scene_changed, watched), merge_is_due, moved

    def take_many(self, tracks: TrackColumns, indices: Array, learn: bool, jobs: Array) -> Iterator[Judged]:
        """Where a merge is due, regroup before asking for the next."""
        out = _room_for(len(indices))
        while len(indices):
            failure, out.progress[:] = None, 0
            try:
                take_tracks(self._tables, self._parameters, tracks.entries, tracks.points, indices, learn, jobs, out)
            except (ArithmeticError, ValueError, LookupError) as error:
                if not out.progress.any():  # no track is to blame
                    raise
                failure = error
            taken, filled = out.progress.tolist()
            for row, (*match, score, watched, flagged, changed, due, moved, index) in enumerate(
                out.table[:filled].tolist()
            ):
                verdict: Verdict | Exception
                try:
                    start = float(tracks.points_of(index)[0, 0]) if flagged else 0.0
                    findings = explain(out.detections[row], start, self._ids) if flagged else ()
                    verdict = self._verdict(match, score, findings, changed, watched)
                except Exception as error:
                    verdict = error
                yield Judged(
                    index, verdict, self if due else None, self._move() if moved else None, jobs.item(index) != JUDGE
                )
            if failure:
                index = int(indices[taken - 1])
                yield Judged(index, failure, has_route=jobs.item(index) != JUDGE)
            indices = indices[taken:]

    def route_of(self, track: Track) -> str | None:
        route = likeliest_route(self._tables, track.t, track.x, track.y)
        return self._ids[route] if route >= 0 else None

    def routes_of(self, tracks: TrackColumns, indices: Array) -> list[str | None]:
        routes = likeliest_routes(self._tables, tracks.entries, tracks.points, indices)
        return [self._ids[route] if route >= 0 else None for route in routes.tolist()]

    def regroup(self, new_id: Callable[[Record], int]) -> list[RouteChange]:
        """Merge the clusters, adopt the routes that they now make, and say what changed."""
        parents, ended, heirs = merge_and_regroup(self._tables, self._parameters)
        routes = self._live_routes()
        ids, volumes, announced = routes["id"], routes["volume"], routes["announced_volume"]
        changes = []
        for n in (volumes - announced >= np.minimum(announced * ANNOUNCE_SHARE, ANNOUNCE_TRACKS)).nonzero()[0].tolist():
            announced[n] = volumes[n]
            if ids[n]:
                changes.append(RouteChange("updated", self._describe(routes[n])))
                continue
            ids[n] = new_id(routes[n])
            if parents[n]:
                changes.append(RouteChange("split", self._describe(routes[n]), route_id(parents[n])))
            else:
                changes.append(RouteChange("born", self._describe(routes[n])))
        for route, heir in zip(ended, heirs.tolist(), strict=True):
            if heir >= 0:
                changes.append(RouteChange("merged", self._describe(route), route_id(ids[heir])))
            else:
                changes.append(RouteChange("retired", self._describe(route)))
        self._name_routes()
        return changes

    def routes(self) -> list[Route]:
        return [self._describe(route) for route in self._live_routes()]

    def known_routes(self) -> dict[int, Route]:
        """The live routes, by number."""
        return {int(route["id"]): self._describe(route) for route in self._live_routes()}

    def numbers(self) -> list[int]:
        return self._live_routes()["id"].tolist()

    def pin(self, route: str, pinned: bool) -> bool:
        if route not in self._ids:
            return False
        pins, index = self._live_routes()["pinned"], self._ids.index(route)
        if pinned and pins.sum() - pins[index] >= MAX_PINNED_ROUTES:
            raise ValueError(f"no more than {MAX_PINNED_ROUTES} routes of a class can be pinned")
        pins[index] = pinned
        return True

    def keep(self, route: str, kept: bool) -> bool:
        if route in self._ids:
            self._live_routes()["kept"][self._ids.index(route)] = kept
        return route in self._ids

    def renumber(self, numbers: dict[int, int]) -> None:
        self._live_routes()["id"] = [numbers[number] for number in self.numbers()]
        self._name_routes()

    def stays(self) -> list[Stay]:
        scale, (cells, seconds) = self._tables.scale[0], long_stays(self._tables.baseline)
        x, y = (
            scale[f"origin_{axis}"] + scale["breadth"] * at for axis, at in zip("xy", cell_centres(cells), strict=True)
        )
        return [
            Stay(*place, float(scale["breadth"] * CELL_WIDTH))
            for place in zip(x.tolist(), y.tolist(), seconds.tolist(), strict=True)
        ]

    def census(self) -> Census:
        tables, parameters = self._tables, self._parameters[0]
        weights = tables.clusters["weight"][: tables.cluster_header["count"][0]]
        mature = int(np.count_nonzero(weights >= parameters["route_min_tracks"]))
        warm_up = warm_up_of(parameters, tables.age[0], tables.scene_change[0])
        return Census(self.tracks, len(weights), mature, len(self._ids), warm_up)

    @property
    def tracks(self) -> int:
        """Those of its own class that it has learned."""
        return int(self._tables.age["tracks"][0] - self._tables.baseline_header["tracks_of_others"][0])

    def stored(self) -> StoredTables:
        return store_tables(in_use(self._tables))

    def _move(self) -> Move:
        return Move(self.object_class, *self._tables.shift[["moved_x", "moved_y", "moved_at"]].item(0))

    def _verdict(
        self, match: list[Any], score: float, findings: tuple[Any, ...], changed: int, watched: int
    ) -> Verdict:
        ids, (route, second, third, confidence) = self._ids, match
        alternatives = () if second < 0 else (ids[second],) if third < 0 else (ids[second], ids[third])
        return Verdict(
            ids[route] if route >= 0 else None, score, confidence, alternatives, findings, changed > 0, watched > 0
        )

    def _live_routes(self) -> Array:
        return self._tables.routes[: self._tables.route_header["live"][0]]

    def _name_routes(self) -> None:
        self._ids = [route_id(number) for number in self._live_routes()["id"].tolist()]

    def _describe(self, route: Record) -> Route:
        scale = self._tables.scale
        breadth, x0, y0 = scale["breadth"].item(), scale["origin_x"].item(), scale["origin_y"].item()
        return Route(
            route_id(route["id"]),
            self.object_class,
            tuple([(x0 + breadth * x, y0 + breadth * y) for x, y in route["line"].tolist()]),
            tuple([SPREADS_IN_WIDTH * breadth * spread for spread in route["spread"].tolist()]),
            int(route["volume"]),
            round(math.exp(route["log_seconds"]), 3),
        )
