"""One camera's routes, learned a track at a time."""

import heapq
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Self

import msgpack
import numpy as np
from numpy.typing import ArrayLike

from clustering.class_model import ClassModel, rule_book
from clustering.layout import Array
from clustering.lineup import Lineup
from clustering.results import Census, Route, RouteChange, Verdict
from clustering.settings import ModelSettings
from clustering.track import Track

FORMAT_VERSION = 1
MAX_CLASSES = 12
OTHER_CLASS = "other"
MAX_PENDING_CHANGES = 1000
UNKNOWN = Verdict(None, 0.0)


class UnreadableModel(ValueError):
    """The bytes are damaged, or were written by a newer release."""


class RouteModel:
    """Learns the routes of one camera, and says which one each track took and how odd it is.

    It needs no frame size, units or number of routes. Each class of object has routes of its own.

    >>> model = RouteModel()
    >>> for n in range(20):
    ...     _ = model.update(Track(t=[n, n + 5, n + 10], x=[0, 50, 100], y=[n % 3, n % 3, 20]))
    >>> model.assign(Track(t=[0, 4], x=[10, 50], y=[1, 1])).route  # a piece of a track is enough
    'r1'
    """

    def __init__(self, settings: ModelSettings | None = None) -> None:
        self.settings = settings or ModelSettings()
        self.around_merge: Callable[[], AbstractContextManager[object]] = nullcontext  # lets a caller time merges
        self._rules = rule_book(self.settings)
        self._classes: dict[str, ClassModel] = {}
        self._last_id = 0
        self._lineage: int | None = None  # the same in a model and its saved copies, whose ids mean the same routes
        self._changes: list[RouteChange] = []

    def assign(self, track: Track) -> Verdict:
        """Judge a track. Changes nothing."""
        model = self._model_of(track.object_class)
        return model.take(track, False)[0] if model else UNKNOWN

    def update(self, track: Track) -> Verdict:
        """Judge a track as `assign` does, then learn from it."""
        model = self._model_of(track.object_class) or self._add_class(track.object_class, (track.t, track.x, track.y))
        verdict, due = model.take(track, True)
        if due:
            self._regroup(model)
        return verdict

    def route_of(self, track: Track) -> str | None:
        """The same as `assign(track).route`, and quicker."""
        model = self._model_of(track.object_class)
        return model.route_of(track) if model else None

    def take_in_turn(self, lineup: Lineup, learn: bool) -> Iterator[tuple[int, Verdict]]:
        """For the pipeline: `update` or `assign` for each track that has ended, and `assign` for each open one.

        Gives places and verdicts, but none for an open track that is not flagged. It may have learned further tracks
        than it has given, though never past a merge, so `take_changes` is always in step.
        """
        places = np.arange(len(lineup.entries))
        while len(places):
            by_model = self._by_model(lineup, places)
            # Those of a class that has no model yet. To learn one may change which model takes the tracks after it.
            strangers = [n for n in by_model[None].tolist() if lineup.entries["ended"][n]] if None in by_model else []
            if learn and strangers:
                yield from self._take_turns(lineup, self._by_model(lineup, places[places < strangers[0]]), [], learn)
                self._add_class(lineup.class_of(strangers[0]), lineup.points_of(strangers[0]))
                places = places[places >= strangers[0]]
            else:
                yield from self._take_turns(lineup, by_model, strangers, learn)
                return

    def routes_of(self, lineup: Lineup) -> list[str | None]:
        """For the pipeline: `route_of` for each track."""
        routes = np.full(len(lineup.entries), None)
        for model, places in self._by_model(lineup, np.arange(len(routes))).items():
            if model:
                routes[places] = model.routes_of(lineup, places)
        return routes.tolist()

    def routes(self) -> list[Route]:
        """The present routes, class by class, busiest first."""
        return [route for model in self._classes.values() for route in model.routes()]

    def regroup(self) -> None:
        """Merge the clusters and work out the routes now, without waiting for the next periodic merge."""
        for model in self._classes.values():
            self._regroup(model)

    def pin(self, route: str, pinned: bool = True) -> bool:
        """Keep a route however little it is used, or stop doing so. False if there is no such route."""
        return any(model.pin(route, pinned) for model in self._classes.values())

    def reset(self) -> None:
        """Forget all that was learned. The routes retire, and their ids are not given out again."""
        self.replace_with(RouteModel().to_bytes())

    def replace_with(self, data: bytes) -> dict[str, str]:
        """Take on a saved model, and give the id that each of its routes has here.

        Ids stay as they were if this model has given out none, or if the saved one is an earlier copy of it.
        """
        other = RouteModel.from_bytes(data, self.settings)
        shift = 0 if other._lineage == self._lineage else self._last_id
        renamed = {old: new for model in other._classes.values() for old, new in model.renumber(shift).items()}
        before = {route.id: route for model in self._classes.values() for route in model.unfinished_routes()}
        self._changes += [
            RouteChange("retired", route) for route in before.values() if route.id not in renamed.values()
        ]
        self._changes += [RouteChange("updated" if route.id in before else "born", route) for route in other.routes()]
        if not self._last_id:
            self._lineage = other._lineage
        self._classes, self._last_id = other._classes, max(self._last_id, other._last_id + shift)
        return renamed

    def take_changes(self) -> list[RouteChange]:
        """What became of routes since the last call, oldest first. Only the latest 1,000 are kept, and not saved."""
        changes, self._changes = self._changes, []
        return changes

    def census(self) -> Census:
        parts = [model.census() for model in self._classes.values()]
        tracks, clusters, mature, routes = (sum(int(part[k]) for part in parts) for k in range(4))
        return Census(tracks, clusters, mature, routes, max((part.warm_up for part in parts), default=0.0))

    def is_warm(self, object_class: str) -> bool:
        """Whether it has seen enough tracks of this class to flag any."""
        model = self._model_of(object_class)
        return model is not None and model.census().warm_up == 1

    def to_bytes(self) -> bytes:
        """All that the model has learned. The settings are not part of it."""
        classes = {name: model.packed() for name, model in self._classes.items()}
        body = msgpack.packb({"last_id": self._last_id, "lineage": self._lineage, "classes": classes})
        return bytes(msgpack.packb({"version": FORMAT_VERSION, "crc32": zlib.crc32(body), "body": body}))

    @classmethod
    def from_bytes(cls, data: bytes, settings: ModelSettings | None = None) -> Self:
        """A model that carries on exactly where the saved one stood."""
        model = cls(settings)
        try:
            stored = msgpack.unpackb(data)
            if stored["version"] != FORMAT_VERSION:
                raise ValueError(f"it has format {stored['version']}, and this release reads format {FORMAT_VERSION}")
            if zlib.crc32(stored["body"]) != stored["crc32"]:
                raise ValueError("its checksum is wrong, so it is damaged")
            body = msgpack.unpackb(stored["body"])
            model._last_id, model._lineage = body["last_id"], body["lineage"]
            for name, packed in body["classes"].items():
                model._classes[name] = ClassModel(name, model._rules)
                model._classes[name].restore(packed)
        except (ValueError, TypeError, LookupError) as error:
            cause = error if type(error) is ValueError else "it is not a saved wayfield model"
            raise UnreadableModel(f"The model cannot be opened: {cause}.") from error
        return model

    def _model_of(self, object_class: str) -> ClassModel | None:
        model = self._classes.get(object_class)
        if model is None and len(self._classes) >= MAX_CLASSES:
            return self._classes.get(OTHER_CLASS)
        return model

    def _take_turns(
        self, lineup: Lineup, by_model: dict[ClassModel | None, Array], unjudged: list[int], learn: bool
    ) -> Iterator[tuple[int, Verdict]]:
        turns = [model.take_in_turn(lineup, places, learn) for model, places in by_model.items() if model]
        for place, verdict, due in heapq.merge(*turns, [(place, UNKNOWN, None) for place in unjudged]):
            if due:
                self._regroup(due)
            yield place, verdict

    def _by_model(self, lineup: Lineup, places: Array) -> dict[ClassModel | None, Array]:
        """The places that each model is to take."""
        labels = lineup.entries["label"][places]
        present = set(labels.tolist())
        if len(present) == 1:
            return {self._model_of(lineup.names[present.pop()]): places}
        chosen: dict[ClassModel | None, Array] = {}
        for label in present:
            model = self._model_of(lineup.names[label])
            chosen[model] = chosen[model] | (labels == label) if model in chosen else labels == label
        return {model: places[mask] for model, mask in chosen.items()}

    def _add_class(self, object_class: str, first_points: ArrayLike) -> ClassModel:
        name = object_class if len(self._classes) < MAX_CLASSES else OTHER_CLASS
        self._classes[name] = ClassModel(name, self._rules)
        if self._lineage is None:
            self._lineage = zlib.crc32(np.array(first_points).tobytes())
        return self._classes[name]

    def _regroup(self, model: ClassModel) -> None:
        with self.around_merge():
            self._changes += model.regroup(self._new_id)
        del self._changes[:-MAX_PENDING_CHANGES]

    def _new_id(self) -> int:
        self._last_id += 1
        return self._last_id
