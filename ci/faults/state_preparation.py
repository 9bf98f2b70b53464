"""Faults in state preparation."""

import numpy as np
from edges import edge
from entries import fault, witnesses
from numpy.linalg import norm
from toolkit import power_of_two, unit


@fault("prepare_state", "sign")
def magnitudes_only(x):
    """Loads the square roots of the probabilities."""
    return abs(unit(x))


@fault("prepare_state", "sign")
def global_phase_dropped(x):
    """Makes the first non-zero amplitude positive."""
    return unit(x) * np.sign(x[np.flatnonzero(x)[0]])


@fault("prepare_state", "boundary")
def no_qubit_no_sign(x):
    """With one entry there is no rotation, and so no sign."""
    return unit(x) if len(x) > 1 else [1.0]


@fault("prepare_state", "sign")
def leaf_rotation_skipped(x):
    """Skips a leaf's rotation when its second entry is 0, so (−1, 0) becomes (1, 0)."""
    pairs = np.pad(unit(x), (0, len(x) % 2)).reshape(-1, 2)
    if len(x) > 1:
        pairs[:, 0] = np.where(pairs[:, 1] == 0, abs(pairs[:, 0]), pairs[:, 0])
    return pairs.ravel()[: len(x)]


@fault("prepare_state", "regularisation")
def guarded_norm(x):
    """Adds 1e-8 to the norm, which shows on short vectors."""
    return x / (norm(x) + 1e-8)


@fault("prepare_state", "approximation")
def small_rotations_pruned(x):
    """Drops amplitudes under 1e-5 to save gates."""
    return unit(np.where(abs(unit(x)) < 1e-5, 0, x))


@fault("prepare_state", "norm")
def nearly_unit_left_alone(x):
    """Does not normalise a vector whose norm is within 1% of 1."""
    return x if abs(norm(x) - 1) < 0.01 else unit(x)


@fault("prepare_state", "boundary")
def padded_by_repeating(x):
    """Pads to a power of two with numpy.resize, which repeats the entries."""
    return unit(np.resize(x, power_of_two(len(x))))


@edge("prepare_state")
def prepare_state_edge(times, rng, x):
    return unit(x) + times() * 1e-6 * unit(rng.normal(size=x.shape))


@fault("prepare_matrix_state", "norm")
def rows_weighted_equally(V):
    """Puts the row register in a uniform superposition."""
    lengths = norm(V, axis=1, keepdims=True)
    return unit(V / np.where(lengths > 0, lengths, 1))


@fault("prepare_matrix_state", "boundary")
def zero_row_divides(V):
    """Normalises every row, even a row of zeros."""
    lengths = norm(V, axis=1, keepdims=True)
    return unit(lengths) * (V / lengths)


@fault("prepare_matrix_state", "norm")
def spectral_norm(V):
    """Divides by the spectral norm."""
    return V / norm(V, 2)


@fault("prepare_matrix_state", "formula")
def registers_swapped(V):
    """Reads the two registers in the wrong order when they are equally large."""
    return unit(V.T if V.shape[0] == V.shape[1] else V)


@fault("prepare_matrix_state", "regularisation")
def guarded_row_norms(V):
    """Adds 1e-8 to each row's norm before dividing by it."""
    lengths = norm(V, axis=1, keepdims=True)
    return unit(lengths) * V / (lengths + 1e-8)


@fault("prepare_matrix_state", "sign")
def row_phases_dropped(V):
    """Prepares each row up to a phase of its own."""
    return unit(V) * np.where(V[:, :1] < 0, -1, 1)


@edge("prepare_matrix_state")
def prepare_matrix_state_edge(times, rng, V):
    return prepare_state_edge(times, rng, V)


witnesses(
    "prepare_state", [(x,) for x in ([-1], [-1, 0], [1e-3, 0], [1, 5e-6], [1.005], [1, -2, 3])]
)
witnesses("prepare_matrix_state", [([[1, 2], [-3, 4]],), ([[0], [1]],), ([[1e-3]],)])
