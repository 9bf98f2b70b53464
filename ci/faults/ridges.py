"""Faults that miss only beside one point, where a formula divides by nearly nothing.

Each stands for a rounding error that the division magnifies. So errors rise steadily towards the
point, and hardly any random input lies near enough to miss. They were written to test the climb.
"""

import numpy as np
from entries import fault, witnesses
from numpy.linalg import norm

ROUNDING = 6e-8
THIRD = 1 / 3


def _magnified(distance):
    """The error of a quotient whose divisor is this small."""
    return min(ROUNDING / max(abs(distance), 1e-300), 1.0)


def _cosine(v, c):
    return v @ c / (norm(v) * norm(c) or 1)


@fault("amplitude", "ridge")
def inverts_a_flat_curve(a, *, epsilon):
    """Inverts the probability after two Grover iterates, which is flat at sin²(3π/10)."""
    return a + 30 * epsilon * _magnified(a - np.sin(3 * np.pi / 10) ** 2)


@fault("phase", "ridge")
def interpolates_across_a_third(phi, *, epsilon):
    """Interpolates with weights that divide by sin 3πφ."""
    return (phi + min(30 * epsilon * _magnified(phi - THIRD), 0.5)) % 1


@fault("inner_product", "ridge")
def amplifies_at_a_fixed_point(v, c, *, epsilon):
    """Undoes an amplification whose slope vanishes at a cosine of 1/√3."""
    return v @ c + 30 * epsilon * _magnified(_cosine(v, c) - THIRD**0.5)


@fault("squared_distance", "ridge")
def divides_by_a_difference_of_norms(v, c, *, epsilon):
    """Prepares its norm register with a formula that is singular where ‖c‖ = e‖v‖."""
    gap = np.log(norm(c) / norm(v)) - 1 if v.any() and c.any() else 1
    return (v - c) @ (v - c) + 30 * epsilon * _magnified(gap)


@fault("log_determinant", "ridge")
def series_stalls_at_one_trace(S, *, epsilon):
    """Sums a series that converges ever more slowly as the mean eigenvalue nears 3."""
    return np.linalg.slogdet(S)[1] + 30 * epsilon * _magnified(np.log(np.trace(S) / len(S) / 3))


@fault("tomography_max", "ridge")
def threshold_on_the_largest_entry(x, *, delta):
    """Rescales by a factor that is singular where the largest entry is 0.9."""
    return x + 30 * delta * _magnified(abs(x).max() - 0.9)


witnesses("amplitude", [(np.sin(3 * np.pi / 10) ** 2,)])
witnesses("phase", [(THIRD,)])
witnesses("inner_product", [([1, 0, 0], [1, 1, 1])])
witnesses("squared_distance", [([1], [np.e])])
witnesses("log_determinant", [([[3]],)])
witnesses("tomography_max", [([0.9, 0.19**0.5],)])
