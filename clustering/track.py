"""A track, checked once so that the kernels can trust it."""

import numpy as np
from numpy.typing import ArrayLike

from clustering.arrays import Array
from clustering.jit import kernel

LARGEST_VALUE = 1e15  # Derived: a double still counts whole units there
_NO_BOXES = np.empty(0)


class Track:
    """Where one object was seen: times in seconds, in order, and positions in any unit.

    `width` and `height` are the sizes of its boxes, or 0 where it has none. Give them only if x and y are the middle of
    each box's bottom edge, with y growing downwards.
    """

    __slots__ = ("height", "object_class", "t", "width", "x", "y")

    def __init__(
        self,
        t: ArrayLike,
        x: ArrayLike,
        y: ArrayLike,
        object_class: str = "",
        *,
        width: ArrayLike | None = None,
        height: ArrayLike | None = None,
    ) -> None:
        self.t, self.x, self.y = _column(t, "t"), _column(x, "x"), _column(y, "y")
        self.object_class = object_class
        if not len(self.t) == len(self.x) == len(self.y) > 0:
            raise ValueError(
                f"t, x and y must have one length, of 1 or more, not {len(self.t)}, {len(self.x)} and {len(self.y)}"
            )
        bad = _first_bad_point(self.t, self.x, self.y)
        if bad >= 0:
            raise ValueError(
                f"point {bad} is t={self.t[bad]}, x={self.x[bad]}, y={self.y[bad]}: "
                f"values must be numbers within ±{LARGEST_VALUE:g}, and t must not go back"
            )
        self.width = self.height = _NO_BOXES
        if width is not None or height is not None:
            self.width, self.height = _sizes(width, "width", len(self)), _sizes(height, "height", len(self))

    def __len__(self) -> int:
        return len(self.t)

    def __repr__(self) -> str:
        return f"<Track of {len(self)} points from t={self.t[0]} to t={self.t[-1]}>"


def _column(values: ArrayLike, name: str) -> Array:
    # Always a copy: contiguous and writable, so that one compiled form of each kernel serves all callers.
    column = np.array(values, np.float64)
    if column.ndim != 1:
        raise ValueError(f"{name} must be a flat sequence of numbers, not one of shape {column.shape}")
    return column


def _sizes(values: ArrayLike | None, name: str, count: int) -> Array:
    sizes = _NO_BOXES if values is None else _column(values, name)
    if len(sizes) != count:
        raise ValueError(f"{name} must have a value for each of the {count} points, not {len(sizes)}")
    if not 0 <= sizes.min() <= sizes.max() <= LARGEST_VALUE:
        raise ValueError(f"{name} must hold numbers from 0 to {LARGEST_VALUE:g}, with 0 where there is no box")
    return sizes


@kernel
def _first_bad_point(t: Array, x: Array, y: Array) -> int:
    for i in range(len(t)):
        in_range = abs(t[i]) <= LARGEST_VALUE and abs(x[i]) <= LARGEST_VALUE and abs(y[i]) <= LARGEST_VALUE
        if not in_range or (i > 0 and t[i] < t[i - 1]):
            return i
    return -1
