"""What assembly hands on, in the order in which it happened."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Seen(NamedTuple):
    """A track so far. As an outcome by itself, it has ended."""

    track_id: str
    object_class: str
    points: np.ndarray  # rows of t, x and y, thinned, on the camera's own clock
    sightings: int
    anchor: float  # added to the camera's time, gives UTC
    clock_steps: int  # before this track; after a step back, a time no longer names one instant
    age: float  # the camera's, when this became known


class Fault(NamedTuple):
    cause: str
    time: float
    age: float


class Looks:
    """Open tracks that are worth judging, as they stood. Only the few that prove odd are made into objects."""

    def __init__(self, looks: np.ndarray, points: np.ndarray, names: list[str]) -> None:
        self.points = points
        self._looks, self._names = looks, names
        self._spans = np.column_stack((looks["first"], looks["stop"]))
        self._labels = looks["label"]

    def screen(self, start: int, stop: int, test: Callable[[str, np.ndarray, np.ndarray], np.ndarray]) -> list[Seen]:
        """Those from `start` to `stop` that pass a test, which is given a class, the points and some tracks' spans."""
        spans, labels = self._spans[start:stop], self._labels[start:stop]
        classes = set(labels.tolist())
        if len(classes) == 1:
            passed = test(self._names[classes.pop()], self.points, spans)
        else:
            passed = np.zeros(len(spans), bool)
            for label in classes:
                chosen = labels == label
                passed[chosen] = test(self._names[label], self.points, spans[chosen])
        places = passed.nonzero()[0].tolist()
        return [seen_in(self._looks[start + place].item(), self.points, self._names) for place in places]


class Turn(NamedTuple):
    """The looks that come between two other outcomes."""

    looks: Looks
    start: int
    stop: int


Outcome = Seen | Fault | Turn


def seen_in(result: tuple, points: np.ndarray, names: list[str]) -> Seen:
    _, anchor, age, _, name, label, sightings, clock_steps, _, first, stop = result
    return Seen(names[name], names[label], points[:, first:stop], sightings, anchor, clock_steps, age)
