"""State preparation from a QRAM: a binary tree of rotation angles, with signs at the leaves."""

import numpy as np
from numpy.typing import ArrayLike

from qmlspec.quantum_sim.device import Device, repeated
from qmlspec.reference.arguments import matrix, unit, vector
from qmlspec.reference.glossary import documented
from qmlspec.spec.arrays import Array, Meter, Rng


@documented
def prepare_state(
    x: ArrayLike, *, rng: Rng | None = None, size: int | None = None, meter: Meter | None = None
) -> Array:
    """The amplitudes of |x⟩, for one query. Nothing is measured, so nothing is random."""
    entries = unit(vector(x, "x"), "x")
    Device.of(rng, meter).charge(size or 1)
    return repeated(rotate(rotation_angles(entries))[: len(entries)], size).copy()


@documented
def prepare_matrix_state(
    V: ArrayLike, *, rng: Rng | None = None, size: int | None = None, meter: Meter | None = None
) -> Array:
    """The amplitudes of Σ‖vᵢ‖|i⟩|vᵢ⟩/‖V‖_F, for two queries: the row norms, then the rows."""
    rows = unit(matrix(V, "V"), "V")
    Device.of(rng, meter).charge(2 * (size or 1))
    index = rotate(rotation_angles(np.linalg.norm(rows, axis=1)))[: len(rows), None]
    return repeated(index * rotate(rotation_angles(rows))[:, : rows.shape[1]], size).copy()


def padded(vectors: Array) -> Array:
    """Zeros added on the last axis, up to a whole number of qubits, one at least."""
    length = vectors.shape[-1]
    zeros = np.zeros((*vectors.shape[:-1], (1 << max(length - 1, 1).bit_length()) - length))
    return np.concatenate([vectors, zeros], axis=-1)


def rotation_angles(vectors: Array) -> list[Array]:
    """The tree of each vector on the last axis, root first.

    A node with angle α sends cos α of its amplitude to its left child and sin α to its right.
    """
    levels, nodes = [], padded(vectors)
    while nodes.shape[-1] > 1:
        left, right = nodes[..., ::2], nodes[..., 1::2]
        levels.append(np.arctan2(right, left))
        nodes = np.hypot(left, right)
    return levels[::-1]


def rotate(levels: list[Array]) -> Array:
    """The amplitudes after applying a tree's rotations to |0…0⟩."""
    state = np.ones(levels[0].shape)
    for angles in levels:
        children = np.stack([state * np.cos(angles), state * np.sin(angles)], axis=-1)
        state = children.reshape(*angles.shape[:-1], -1)
    return state
