"""Describes a group by its mean and its principal components."""

from typing import NamedTuple

import numpy as np

from clustering.arrays import Array


class Group(NamedTuple):
    """`mean + deviations[k] * components[k]` lies one standard deviation along component k. In the tracks' units."""

    size: int  # pieces
    mean: Array  # (points, 2)
    components: Array  # (components, points, 2), each of length 1, the widest first
    deviations: Array

    @property
    def spread(self) -> float:
        """The root mean square distance from the pieces' points to the mean's."""
        return float(np.sqrt((self.deviations**2).sum() / len(self.mean)))

    @property
    def explained(self) -> Array:
        """Each component's share of the variance."""
        return self.deviations**2 / (self.deviations**2).sum()


def describe(points: Array) -> Group:
    """Leaves out the components along which nothing varies, so a lone piece has none."""
    offsets = points - points[0]  # exactly zero for equal pieces, as offsets from a rounded mean are not
    shift = offsets.mean(axis=0)
    rows = (offsets - shift).reshape(len(points), -1)
    variances, vectors = np.linalg.eigh(rows.T @ rows / len(rows))
    kept = np.flatnonzero(variances > 1e-10 * variances[-1])[::-1]
    return Group(len(points), points[0] + shift, vectors.T[kept].reshape(-1, *shift.shape), np.sqrt(variances[kept]))
