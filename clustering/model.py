"""One camera's routes, learned a track at a time."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Self

import msgspec
import numpy as np

from clustering.arrays import Array
from clustering.class_model import ClassModel, Judged
from clustering.classes import OTHER_CLASS, choose_judges, merged_class
from clustering.learning import FIND_ROUTE, JUDGE
from clustering.parameters import parameters_of
from clustering.results import UNKNOWN, Census, Route, RouteChange, Stay, Verdict
from clustering.routes.ids import RouteIds, route_id
from clustering.settings import ModelSettings
from clustering.sharing import combined, take_in_turn
from clustering.state import documents
from clustering.state.documents import UnreadableState
from clustering.state.tables import StoredTables
from clustering.track import Track
from clustering.track_columns import TrackColumns

MAX_CLASSES = 12  # Chosen: more than trackers tell apart at a transport hub
MAX_PENDING_CHANGES = 1000  # Chosen: bounds the memory of a caller who never asks for them


class ModelState(msgspec.Struct):
    ids: RouteIds = msgspec.field(default_factory=RouteIds)
    classes: dict[str, StoredTables] = {}
    judges: dict[str, str] = {}  # for each class, the one whose model judges it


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
        self._parameters = parameters_of(self.settings)
        self._classes: dict[str, ClassModel] = {}
        self._judges: dict[str, str] = {}
        self._ids = RouteIds()
        self._changes: list[RouteChange] = []

    def assign(self, track: Track, ended: bool = True) -> Verdict:
        """Judge a track. Changes nothing. For one that has not `ended`, the route is the one that it is likely on."""
        model = self._model_of(track.object_class)
        return self._take(model, track, ended, False)[0] if model else UNKNOWN

    def update(self, track: Track) -> Verdict:
        """Judge a track as `assign` does, then learn from it."""
        model = self._model_of(track.object_class) or self._add_class(track.object_class)
        verdict, due, moved = self._take(model, track, True, True)
        if moved:
            self._announce(model)
        if due:
            self._regroup(model)
        return verdict

    def route_of(self, track: Track) -> str | None:
        """The same as `assign(track).route`, and quicker."""
        model = self._model_of(track.object_class)
        return model.route_of(track) if model else None

    def take_many(self, tracks: TrackColumns, indices: Array, learn: bool) -> Iterator[Judged]:
        """For the pipeline: learn what is usual from the tracks that have ended, and the routes from the journeys.

        It gives nothing for an open track that is neither flagged nor on a pinned route. It may have learned further
        than it has given, though never past a change of the routes, so `take_changes` is always in step.
        """
        while len(indices):
            by_model = self._by_model(tracks, indices)
            # Those of a class that has no model yet. To learn one may change which model takes the tracks after it.
            new = (
                [n for n in by_model[None].tolist() if tracks.entries[["ended", "is_journey"]].item(n) != (0, 0)]
                if None in by_model
                else []
            )
            if not (learn and new):
                yield from self._interleaved(tracks, by_model, new, learn)
                return
            yield from self._interleaved(tracks, self._by_model(tracks, indices[indices < new[0]]), [], learn)
            self._add_class(tracks.class_of(new[0]))
            indices = indices[indices >= new[0]]

    def routes_of(self, tracks: TrackColumns) -> list[str | None]:
        """For the pipeline: `route_of` for each track."""
        routes = np.full(len(tracks.entries), None)
        for model, indices in self._by_model(tracks, np.arange(len(routes))).items():
            if model:
                routes[indices] = model.routes_of(tracks, indices)
        return routes.tolist()

    def routes(self) -> list[Route]:
        """The present routes, class by class, busiest first."""
        return [route for model in self._classes.values() for route in model.routes()]

    def warming_classes(self) -> dict[str, float]:
        """Each class that is warming up, and how far it has got. Below 0.1 none of its tracks is flagged."""
        shares = {name: self._classes[judge].census().warm_up for name, judge in self._judges.items()}
        return {name: share for name, share in shares.items() if share < 1}

    def stays(self) -> list[Stay]:
        """Where objects stand."""
        return [stay for model in self._classes.values() for stay in model.stays()]

    def regroup(self) -> None:
        """Merge the clusters and work out the routes now, without waiting for the next periodic merge."""
        for model in list(self._classes.values()):
            if model.object_class in self._judges:
                self._regroup(model)

    def pin(self, route: str, pinned: bool = True) -> bool:
        """Keep a route however little it is used, or stop doing so. False if there is no such route."""
        return any(model.pin(route, pinned) for model in self._classes.values())

    def keep(self, route: str, kept: bool = True) -> bool:
        """Never merge a route away, or allow that again. It still retires if it closes. False if there is none."""
        return any(model.keep(route, kept) for model in self._classes.values())

    def reset(self) -> None:
        """Forget all that was learned. The routes retire, and their ids are not given out again."""
        self.replace_state(ModelState())

    def replace_with(self, data: bytes) -> dict[str, str]:
        """Take on a saved model, and give the id that each of its routes has here.

        A route that has had an id here gets it back. Any other keeps its own, unless this model has given that out.
        """
        return self.replace_state(RouteModel.from_bytes(data).state())

    def replace_state(self, state: ModelState) -> dict[str, str]:
        other = RouteModel.from_state(state, self.settings)
        before = self._known_routes()
        numbers = self._ids.adopt(other._ids, other._known_routes(), before)
        self._classes, self._judges = other._classes, other._judges
        for model in self._classes.values():
            model.renumber(numbers)
        after, known = self._known_routes(), {route.id for route in before.values()}
        self._changes += [RouteChange("retired", route) for number, route in before.items() if number not in after]
        self._changes += [RouteChange("updated" if route.id in known else "born", route) for route in self.routes()]
        return {route_id(old): route_id(new) for old, new in numbers.items()}

    def take_changes(self) -> list[RouteChange]:
        """What became of routes since the last call, oldest first. Only the latest 1,000 are kept, and not saved."""
        changes, self._changes = self._changes, []
        return changes

    def census(self) -> Census:
        parts = [model.census() for model in self._classes.values()]
        tracks, clusters, mature, routes = (sum(int(part[k]) for part in parts) for k in range(4))
        return Census(tracks, clusters, mature, routes, max((part.warm_up for part in parts), default=0.0))

    def state(self) -> ModelState:
        ids = RouteIds(self._ids.last, dict(self._ids.fingerprints))
        return ModelState(ids, {name: model.stored() for name, model in self._classes.items()}, dict(self._judges))

    @classmethod
    def from_state(cls, state: ModelState, settings: ModelSettings | None = None) -> Self:
        model = cls(settings)
        model._ids = RouteIds(state.ids.last, dict(state.ids.fingerprints))
        model._classes = {name: ClassModel(name, model._parameters, stored) for name, stored in state.classes.items()}
        if not all(model._ids.fingerprints.keys() >= set(one.numbers()) for one in model._classes.values()):
            raise ValueError("a route has an id that was never given out")
        model._choose_judges(state.judges)
        return model

    def to_bytes(self) -> bytes:
        """All that the model has learned. The settings are not part of it."""
        return documents.encode("route-model", self.state())

    @classmethod
    def from_bytes(cls, data: bytes, settings: ModelSettings | None = None) -> Self:
        """A model that carries on exactly where the saved one stood."""
        try:
            return cls.from_state(documents.decode("route-model", data, ModelState), settings)
        except ValueError as error:
            raise UnreadableState(f"The model cannot be opened: {error}.") from error

    def _model_of(self, object_class: str) -> ClassModel | None:
        model = self._classes.get(
            merged_class(object_class, self.settings) if self.settings.merge_classes else object_class
        )
        if model is None and len(self._classes) >= MAX_CLASSES:
            return self._classes.get(OTHER_CLASS)
        return model

    def _judge_of(self, model: ClassModel) -> ClassModel:
        return self._classes[self._judges.get(model.object_class, model.object_class)]

    def _choose_judges(self, so_far: dict[str, str]) -> None:
        tracks = {name: model.tracks for name, model in self._classes.items()}
        self._judges = choose_judges(so_far, tracks, self.settings)

    def _take(self, model: ClassModel, track: Track, ended: bool, learn: bool) -> tuple[Verdict, bool, bool]:
        if (judge := self._judge_of(model)) is model:
            return model.take(track, ended, learn, FIND_ROUTE | JUDGE)
        routed, due, moved = model.take(track, ended, learn, FIND_ROUTE)
        return combined(routed, judge.take(track, ended, learn, JUDGE)[0]), due, moved

    def _known_routes(self) -> dict[int, Route]:
        return {number: route for model in self._classes.values() for number, route in model.known_routes().items()}

    def _interleaved(
        self, tracks: TrackColumns, by_model: dict[ClassModel | None, Array], unjudged: list[int], learn: bool
    ) -> Iterator[Judged]:
        work = [(model, self._judge_of(model), indices) for model, indices in by_model.items() if model]
        for judged in take_in_turn(tracks, work, [Judged(index, UNKNOWN) for index in unjudged], learn):
            if judged.move:
                self._announce(self._classes[judged.move.object_class])
            if judged.merge_due_in:
                self._regroup(judged.merge_due_in)
            yield judged

    def _by_model(self, tracks: TrackColumns, indices: Array) -> dict[ClassModel | None, Array]:
        """The tracks that each model is to take."""
        classes = tracks.entries["object_class"][indices]
        present = set(classes.tolist())
        if len(present) == 1:
            return {self._model_of(tracks.names[present.pop()]): indices}
        chosen: dict[ClassModel | None, Array] = {}
        for number in present:
            model = self._model_of(tracks.names[number])
            chosen[model] = chosen[model] | (classes == number) if model in chosen else classes == number
        return {model: indices[mask] for model, mask in chosen.items()}

    def _add_class(self, object_class: str) -> ClassModel:
        name = merged_class(object_class, self.settings) if len(self._classes) < MAX_CLASSES else OTHER_CLASS
        self._classes[name] = ClassModel(name, self._parameters)
        self._choose_judges(self._judges)
        return self._classes[name]

    def _announce(self, model: ClassModel) -> None:
        self._changes += [RouteChange("updated", route) for route in model.routes()]

    def _regroup(self, model: ClassModel) -> None:
        with self.around_merge():
            self._changes += model.regroup(self._ids.new)
        for name in [name for name in self._classes if name not in self._judges]:  # the settings have merged it away
            self._changes += [RouteChange("retired", route) for route in self._classes.pop(name).routes()]
        del self._changes[:-MAX_PENDING_CHANGES]
        self._ids.forget_old(number for one in self._classes.values() for number in one.numbers())
