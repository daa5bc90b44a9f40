"""One camera's model of one class of object: the kernels' arrays, and their results as Python values."""

import math
from collections.abc import Callable, Iterator
from typing import Self

import numpy as np

from clustering.explaining import explain
from clustering.layout import (
    CLUSTER,
    GRID,
    HEADER,
    JUDGED,
    MAX_CLUSTERS,
    MAX_DORMANT_ROUTES,
    MAX_PINNED_ROUTES,
    MAX_ROUTES,
    MAX_VECTORS,
    NORM,
    ODDITY,
    ODDNESSES,
    ROUTE,
    RULES,
    Array,
    Record,
)
from clustering.lineup import Lineup
from clustering.packing import pack, unpack
from clustering.results import Census, Route, RouteChange, Verdict
from clustering.settings import ModelSettings
from clustering.steps import likeliest_route, likeliest_routes, merge_and_regroup, take_in_turn, take_track
from clustering.track import Track

SPREADS_IN_WIDTH = 4  # two on each side hold about 95% of the tracks
# A route is announced again once its volume has grown by this share, or by this many tracks.
ANNOUNCE_SHARE, ANNOUNCE_TRACKS = 0.5, 1000


def rule_book(settings: ModelSettings) -> Array:
    book = np.zeros(1, RULES)
    book["match_distance"] = -1 if settings.match_distance is None else settings.match_distance
    book["merge_distance"] = -1 if settings.merge_distance is None else settings.merge_distance
    book["merge_every"] = settings.merge_every
    book["route_min_tracks"] = settings.route_min_tracks
    book["retire_after_tracks"] = settings.retire_after_tracks
    book["retire_after_seconds"] = settings.retire_after_days * 86_400
    book["warm_up_tracks"] = settings.warm_up_tracks
    book["flag_score"] = -math.log10(settings.flag_share) if settings.flag_share else math.inf
    return book


def route_id(number: int) -> str:
    return f"r{number}"


class ClassModel:
    def __init__(self, object_class: str, rules: Array) -> None:
        self.object_class = object_class
        self._rules = rules
        self._header = np.zeros(1, HEADER)
        self._clusters = np.zeros(MAX_CLUSTERS, CLUSTER)
        self._routes = np.zeros(MAX_ROUTES + MAX_PINNED_ROUTES + MAX_DORMANT_ROUTES, ROUTE)
        self._norms = np.zeros(GRID * GRID, NORM)
        self._arrays = self._header, rules, self._clusters, self._routes, self._norms
        self._oddities = np.zeros(ODDNESSES, ODDITY)
        self._header["coarseness"] = 1
        self._name_routes()

    def take(self, track: Track, learn: bool) -> tuple[Verdict, bool]:
        """The verdict, and whether it is time to regroup."""
        route, confidence, second, third, score, flagged, changed, due = take_track(
            *self._arrays, self._oddities, track.t, track.x, track.y, learn
        )
        return self._verdict(route, confidence, second, third, score, changed, track.t if flagged else None), due

    def take_in_turn(self, lineup: Lineup, places: Array, learn: bool) -> Iterator[tuple[int, Verdict, Self | None]]:
        """Each place that has a verdict. Where this model comes with it, regroup it before asking for the next."""
        judged, tracks = np.empty(len(places), JUDGED), (lineup.entries, lineup.points)
        while len(places):
            count, taken = take_in_turn(*self._arrays, self._oddities, *tracks, places, learn, judged)
            places = places[taken:]
            for place, route, confidence, second, third, score, flagged, changed, due in judged[:count].tolist():
                t = lineup.points_of(place)[0] if flagged else None
                yield place, self._verdict(route, confidence, second, third, score, changed, t), self if due else None

    def routes_of(self, lineup: Lineup, places: Array) -> list[str | None]:
        routes = np.empty_like(places)
        likeliest_routes(self._header, self._routes, lineup.entries, lineup.points, places, routes)
        return [self._ids[route] if route >= 0 else None for route in routes.tolist()]

    def route_of(self, track: Track) -> str | None:
        route = likeliest_route(self._header, self._routes, track.t, track.x, track.y)
        return self._ids[route] if route >= 0 else None

    def regroup(self, new_id: Callable[[], int]) -> list[RouteChange]:
        """Merge the clusters, adopt the routes that they now make, and say what changed."""
        parents, ended, heirs = merge_and_regroup(*self._arrays)
        routes = self._live_routes()
        ids, volumes, announced = routes["id"], routes["volume"], routes["announced_volume"]
        changes = []
        for n in (volumes - announced >= np.minimum(announced * ANNOUNCE_SHARE, ANNOUNCE_TRACKS)).nonzero()[0].tolist():
            announced[n] = volumes[n]
            if ids[n]:
                changes.append(RouteChange("updated", self._describe(routes[n])))
                continue
            ids[n] = new_id()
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

    def unfinished_routes(self) -> list[Route]:
        """The live routes, and the dormant ones whose end has not been announced."""
        return [self._describe(route) for route in self._known_routes()]

    def pin(self, route: str, pinned: bool) -> bool:
        if route not in self._ids:
            return False
        pins, index = self._live_routes()["pinned"], self._ids.index(route)
        if pinned and pins.sum() - pins[index] >= MAX_PINNED_ROUTES:
            raise ValueError(f"no more than {MAX_PINNED_ROUTES} routes of a class can be pinned")
        pins[index] = pinned
        return True

    def renumber(self, shift: int) -> dict[str, str]:
        ids = self._known_routes()["id"]
        renamed = {route_id(number): route_id(number + shift) for number in ids.tolist()}
        ids += shift
        self._name_routes()
        return renamed

    def census(self) -> Census:
        header, rules = self._header[0], self._rules[0]
        weights = self._clusters["weight"][: header["clusters"]]
        tracks, mature = int(header["tracks"]), int(np.count_nonzero(weights >= rules["route_min_tracks"]))
        warm_up = (tracks - int(header["changed_at"])) / max(int(rules["warm_up_tracks"]), 1)
        return Census(tracks, len(weights), mature, len(self._ids), min(warm_up, 1.0))

    def packed(self) -> dict[str, list[bytes]]:
        return {name: pack(table) for name, table in self._tables()}

    def restore(self, packed: dict[str, list[bytes]]) -> None:
        """Take on what `packed` gave. Only for a new model."""
        unpack(packed["header"], self._header)
        header = self._header[0]
        limits = {
            "clusters": MAX_CLUSTERS,
            "routes": MAX_ROUTES + MAX_PINNED_ROUTES,
            "dormant_routes": MAX_DORMANT_ROUTES,
        }
        if not all(0 <= header[name] <= limit for name, limit in limits.items()):
            raise ValueError("its counts are out of range")
        for name, table in self._tables()[1:]:
            unpack(packed[name], table)
        if not self._is_sound():
            raise ValueError("its values are out of range")
        self._name_routes()

    def _verdict(
        self, route: int, confidence: float, second: int, third: int, score: float, changed: bool, t: Array | None
    ) -> Verdict:
        """`t` is the track's times if it was flagged."""
        ids = self._ids
        alternatives = () if second < 0 else (ids[second],) if third < 0 else (ids[second], ids[third])
        findings = () if t is None else explain(self._oddities, float(t[0]), ids)
        return Verdict(ids[route] if route >= 0 else None, score, confidence, alternatives, findings, changed)

    def _is_sound(self) -> bool:
        """The kernels turn these values into indices, and check no bounds."""
        tables = dict(self._tables())
        sizes = tables["clusters"]["size"]
        return bool(
            self._header["tracks"][0] >= 0
            and ((sizes >= 1) & (sizes <= MAX_VECTORS)).all()
            and np.count_nonzero(tables["routes"]["pinned"]) <= MAX_PINNED_ROUTES
            and all(np.isfinite(table[name]).all() for table in tables.values() for name in table.dtype.names or ())
        )

    def _tables(self) -> list[tuple[str, Array]]:
        return [
            ("header", self._header),
            ("clusters", self._clusters[: self._header["clusters"][0]]),
            ("routes", self._known_routes()),
            ("norms", self._norms),
        ]

    def _live_routes(self) -> Array:
        return self._routes[: self._header["routes"][0]]

    def _known_routes(self) -> Array:
        return self._routes[: self._header["routes"][0] + self._header["dormant_routes"][0]]

    def _name_routes(self) -> None:
        self._ids = [route_id(number) for number in self._live_routes()["id"].tolist()]

    def _describe(self, route: Record) -> Route:
        header = self._header[0]
        scale, x0, y0 = float(header["scale"]), float(header["origin_x"]), float(header["origin_y"])
        return Route(
            route_id(route["id"]),
            self.object_class,
            tuple([(x0 + scale * x, y0 + scale * y) for x, y in route["line"].tolist()]),
            tuple([SPREADS_IN_WIDTH * scale * spread for spread in route["spread"].tolist()]),
            int(route["volume"]),
            round(math.exp(route["log_seconds"]), 3),
        )
