"""What an operator has said about a camera's routes and doors: their names, and which routes are forbidden."""

from collections import ChainMap
from collections.abc import Collection, Mapping, Sequence
from typing import cast

import msgspec
import numpy as np

from clustering.model import RouteModel
from clustering.results import DoorChange, Finding, Kind, RouteChange, Verdict
from streams.control.commands import Refused, check_name
from streams.events import FORBIDDEN

SURE = 0.8  # Chosen: a track that may have taken an allowed route needs this confidence to count as forbidden


class RouteLabels(msgspec.Struct):
    names: dict[str, str] = {}  # by route id
    forbidden: list[str] = []
    # Routes that are forbidden because they split from another, and that other. These are not pinned.
    # The rest of the forbidden ones are pinned in the model, so they neither retire nor merge away.
    parts: dict[str, str] = {}
    door_names: dict[str, str] = {}
    names_by_doors: dict[str, str] = {}  # of the routes whose entry and exit both have names

    def all_names(self) -> Mapping[str, str]:
        """Of routes and doors. A route's own name comes before the one that its doors give it."""
        return ChainMap(self.names, self.names_by_doors, self.door_names) if self.door_names else self.names

    def name_door(self, door: str, name: str) -> None:
        check_name(name)
        self.door_names = {other: text for other, text in (self.door_names | {door: name}).items() if text}

    def follow_doors(self, changes: Sequence[DoorChange], route_doors: Mapping[str, tuple[str | None, ...]]) -> None:
        ended = {door.id for change, door, _ in changes if change in ("merged", "retired")}
        names = {door: name for door, name in self.door_names.items() if door not in ended}
        self.names_by_doors = {
            route: f"{names[entry]} to {names[exit]}"
            for route, (entry, exit) in sorted(route_doors.items())
            if entry in names and exit in names
        }

    def name(self, route: str, name: str, model: RouteModel) -> None:
        check_name(name)
        model.keep(route, bool(name))
        if name:
            self.names[route] = name
        else:
            self.names.pop(route, None)

    def forbid(self, route: str, forbidden: bool, model: RouteModel) -> set[str]:
        """Returns the routes concerned: to allow one is to allow its parts."""
        try:
            model.pin(route, forbidden)
        except ValueError as error:
            raise Refused(f"Too many routes are forbidden: {error}. Allow one of them first.") from None
        changed = {route} if forbidden else {route, *(part for part, whole in self.parts.items() if whole == route)}
        self.forbidden = sorted(set(self.forbidden) | changed if forbidden else set(self.forbidden) - changed)
        self.parts = {part: whole for part, whole in self.parts.items() if part not in changed}
        return changed

    def inherit(self, changes: Sequence[RouteChange], model: RouteModel) -> None:
        """A part of a forbidden route is forbidden, under its name."""
        for change, route, other in changes:
            if change == "split" and other and other in self.forbidden:
                self.forbidden = sorted([*self.forbidden, route.id])
                self.parts[route.id] = self.parts.get(other, other)
                if other in self.names:
                    self.name(route.id, self.names[other], model)

    def keep_named(self, model: RouteModel) -> None:
        """For a model from a file or a snapshot, which may not know which of its routes are named."""
        for route in model.routes():
            model.keep(route.id, route.id in self.names)

    def drop(self, routes: Collection[str]) -> None:
        self.names = {route: name for route, name in self.names.items() if route not in routes}
        self.door_names = {door: name for door, name in self.door_names.items() if door not in routes}
        self.names_by_doors = {route: name for route, name in self.names_by_doors.items() if route not in routes}
        self.forbidden = [route for route in self.forbidden if route not in routes]
        self.parts = {part: whole for part, whole in self.parts.items() if part not in routes}

    def replace_with(self, other: "RouteLabels", ids: dict[str, str]) -> None:
        """Take on a saved model's labels, under its routes' new ids. The rest go as their routes retire."""
        self.drop(set(ids.values()))
        self.names |= {ids[route]: name for route, name in other.names.items() if route in ids}
        self.door_names |= {ids[door]: name for door, name in other.door_names.items() if door in ids}
        self.forbidden = sorted(self.forbidden + [ids[route] for route in other.forbidden if route in ids])
        self.parts |= {ids[part]: ids[whole] for part, whole in other.parts.items() if part in ids and whole in ids}

    def judge(self, verdict: Verdict, points: np.ndarray) -> Verdict:
        """The verdict on a track, with a first finding added if it is on a forbidden route."""
        if verdict.route not in self.forbidden:
            return verdict
        all_forbidden = verdict.alternatives and all(other in self.forbidden for other in verdict.alternatives)
        if verdict.confidence < SURE and not all_forbidden:
            return verdict
        t, x, y = points[:3, points.shape[1] // 2].tolist()
        finding = Finding(
            cast(Kind, FORBIDDEN), verdict.score, t, x, y, "took a forbidden route", verdict.route, "high"
        )
        return verdict._replace(findings=(finding, *verdict.findings))
