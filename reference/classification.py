"""The Frobenius-distance classifier: the class whose rows are, on average, nearest."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from qmlspec.reference.arguments import class_labels, matrix, vector
from qmlspec.reference.contract import exact
from qmlspec.spec.arrays import Array


@dataclass(frozen=True)
class Classes:
    """All that the classifier needs to know of the labelled rows."""

    labels: Array
    means: Array
    mean_squared_norms: Array

    @classmethod
    def of(cls, V: ArrayLike, labels: ArrayLike) -> Self:
        V = matrix(V, "V")
        labels = class_labels(labels, len(V))
        names, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        sums = np.zeros((len(names), V.shape[1]))
        np.add.at(sums, codes, V)
        squares = np.bincount(codes, np.einsum("ij,ij->i", V, V))
        return cls(names, sums / sizes[:, None], squares / sizes)

    def distances(self, x: Array) -> Array:
        """Fₚ = ½ − x·mₚ/(‖x‖² + meanₚ‖xᵢ‖²) for each class, of one point or of each row."""
        norms = np.sum(x * x, axis=-1, keepdims=True) + self.mean_squared_norms
        return np.asarray(np.clip(0.5 - x @ self.means.T / np.where(norms > 0, norms, 1), 0, 1))


def classes_and_point(V: ArrayLike, labels: ArrayLike, x: ArrayLike) -> tuple[Classes, Array]:
    """Both scaled by one power of two, which changes no Fₚ and keeps the squares in range."""
    rows = matrix(V, "V")
    point = vector(x, "x", rows.shape[1])
    exponent = -np.frexp(max(np.abs(rows).max(), np.abs(point).max()))[1]
    return Classes.of(np.ldexp(rows, exponent), labels), np.ldexp(point, exponent)


@exact
def frobenius_label(V: ArrayLike, labels: ArrayLike, x: ArrayLike) -> Any:
    """The label of the class at the least Frobenius distance from x."""
    classes, point = classes_and_point(V, labels, x)
    return classes.labels.item(classes.distances(point).argmin())
