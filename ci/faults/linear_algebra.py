"""Faults in linear algebra."""

import numpy as np
from edges import edge, sign
from entries import fault, witnesses
from numpy.linalg import eigvalsh, norm, svd, svdvals
from toolkit import direction, noise, unit

RNG = np.random.default_rng(0)


def _descending(values):
    return np.sort(values)[::-1]


def _square(A):
    return A.shape[0] == A.shape[1]


@fault("singular_values", "structure")
def not_sorted_again(A, *, epsilon, rng):
    """Does not sort the estimates, so close values change places."""
    return svdvals(A) + rng.uniform(-epsilon, epsilon, min(A.shape)) / 2


@fault("singular_values", "formula")
def eigenvalue_magnitudes(A):
    """Takes a square matrix's eigenvalues, which is right only for a normal one."""
    return _descending(abs(np.linalg.eigvals(A))) if _square(A) else svdvals(A)


@fault("singular_values", "union bound")
def each_value_may_fail(A, *, epsilon, failure, rng):
    """Gives every value the whole of `failure`."""
    return _descending(svdvals(A) + noise(epsilon, failure, rng, min(A.shape)))


@fault("singular_values", "norm")
def grid_in_frobenius_units(A, *, epsilon):
    """Sizes the grid by the spectral norm, but block-encodes by the Frobenius norm."""
    step = epsilon * (norm(A) / norm(A, 2) if A.any() else 1)
    return np.round(svdvals(A) / step) * step


@fault("singular_values", "scale")
def roots_of_gram_estimates(A, *, epsilon, rng):
    """Estimates σ² to ε‖A‖ and takes roots, which magnifies the error of small values."""
    squares = svdvals(A) ** 2 + epsilon * norm(A, 2) * rng.uniform(-1, 1, min(A.shape))
    return _descending(np.sqrt(squares.clip(0)))


@fault("singular_values", "boundary")
def repeated_values_merged(A, *, epsilon):
    """Reads the peaks of a histogram, so a repeated value counts once."""
    values = svdvals(A)
    peaks = values[np.append(True, -np.diff(values) > epsilon / 100)]
    return np.pad(peaks, (0, len(values) - len(peaks)))


@fault("singular_values", "approximation")
def small_values_dropped(A):
    """Reports values under 1e-3 of the largest as 0."""
    values = svdvals(A)
    return values * (values >= 1e-3 * values[0])


@edge("singular_values")
def singular_values_edge(times, rng, A, *, epsilon):
    return np.linalg.svdvals(A) + times() * epsilon


@fault("multiply", "norm")
def product_state_only(A, x):
    """Returns the state without its norm."""
    return unit(A @ x)


@fault("multiply", "formula")
def transposed_when_square(A, x):
    """Encodes the transpose of a square matrix."""
    return x @ A if _square(A) else A @ x


@fault("multiply", "scale")
def error_before_postselection(A, x, *, epsilon, rng):
    """Errs by ε‖A‖‖x‖/20, too much where the product is short."""
    return A @ x + epsilon / 20 * norm(A, 2) * norm(x) * direction(len(A), rng)


@fault("multiply", "norm")
def entries_to_epsilon(A, x, *, epsilon, rng):
    """Reads the product with ℓ∞ tomography, to ε/2."""
    return A @ x + norm(A @ x) * rng.uniform(-epsilon, epsilon, len(A)) / 2


@fault("multiply", "approximation")
def weak_directions_dropped(A, x, *, epsilon):
    """Drops singular values under ε/2 of the largest."""
    left, values, right = svd(A, full_matrices=False)
    return left @ (values * (values >= epsilon / 2 * values[0]) * (right @ x))


@fault("multiply", "budget")
def norm_and_direction_to_epsilon(A, x, *, epsilon, rng):
    """Gives the norm and the direction 0.75ε each."""
    y = A @ x
    state = unit(unit(y) + 0.75 * epsilon * direction(len(y), rng))
    return norm(y) * (1 + 0.75 * epsilon * rng.choice([-1, 1])) * state


@edge("multiply")
def multiply_edge(times, rng, A, x, *, epsilon):
    return A @ x + times() * epsilon * norm(A @ x) * direction(len(A), rng)


@fault("solve", "sign")
def negative_eigenvalues_lost(A, b):
    """Inverts the magnitudes of a symmetric matrix's eigenvalues."""
    if not np.allclose(A, A.T, atol=0):
        return np.linalg.solve(A, b)
    values, vectors = np.linalg.eigh(A)
    return vectors @ (b @ vectors / abs(values))


@fault("solve", "regularisation")
def ridge(A, b):
    """Solves the normal equations with a ridge of 1e-9."""
    return np.linalg.solve(A.T @ A + 1e-9 * np.eye(len(A)), A.T @ b)


@fault("solve", "approximation")
def condition_assumed(A, b):
    """Inverts only singular values above 1/500 of the largest."""
    return np.linalg.pinv(A, rcond=1 / 500) @ b


@fault("solve", "scale")
def small_residual(A, b, *, epsilon, rng):
    """Stops at a relative residual of ε/10, without the factor κ."""
    return np.linalg.solve(A, b + epsilon / 10 * norm(b) * direction(len(b), rng))


@fault("solve", "rounding")
def normal_equations_in_float32(A, b):
    """Forms AᵀA in float32, which squares the condition number."""
    A, b = A.astype(np.float32), b.astype(np.float32)
    return np.linalg.lstsq((A.T @ A).astype(float), A.T @ b)[0]


@fault("solve", "failure")
def postselection_gives_up(A, b, *, rng):
    """Tries to post-select five times, then returns what it has."""
    return np.linalg.solve(A, b) if rng.binomial(5, 0.5) else b


@edge("solve")
def solve_edge(times, rng, A, b, *, epsilon):
    y = np.linalg.solve(A, b)
    return y + times() * epsilon * norm(y) * direction(len(y), rng)


@fault("log_determinant", "formula")
def cholesky_not_doubled(S):
    """Sums the logarithms of the Cholesky diagonal, and does not double the sum."""
    return np.log(np.linalg.cholesky(S).diagonal()).sum()


@fault("log_determinant", "rounding")
def determinant_first(S):
    """Takes the logarithm of a float32 determinant, which leaves its range."""
    return np.log(eigvalsh(S).astype(np.float32).prod())


@fault("log_determinant", "regularisation")
def jitter(S):
    """Adds 1e-8 to the diagonal."""
    return np.log(eigvalsh(S) + 1e-8).sum()


@fault("log_determinant", "budget")
def each_logarithm_to_epsilon(S, *, epsilon):
    """Rounds each of the d logarithms down to a multiple of ε/4."""
    return np.floor(np.log(eigvalsh(S)) * 4 / epsilon).sum() * epsilon / 4


@fault("log_determinant", "approximation")
def series_cut_short(S):
    """Sums 1,000 terms of the series for ln(1 − x), whatever κ is."""
    values, powers = eigvalsh(S), np.arange(1, 1001)
    series = (1 - values[:, None] / values[-1]) ** powers / powers
    return len(S) * np.log(values[-1]) - series.sum()


@fault("log_determinant", "scale")
def rescaled_once(S):
    """Undoes the division by ‖S‖ once, and not d times."""
    values = eigvalsh(S)
    return np.log(values / values[-1]).sum() + np.log(values[-1])


@edge("log_determinant")
def log_determinant_edge(times, rng, S, *, epsilon):
    return np.linalg.slogdet(S)[1] + times() * epsilon * sign(rng)


def _rotated(spectrum):
    turn = np.linalg.qr(RNG.normal(size=(len(spectrum),) * 2))[0]
    matrix = turn * spectrum @ turn.T
    return (matrix + matrix.T) / 2


SQUARE = [
    (RNG.normal(size=(3, 3)), [1, 2, 3]),
    (np.diag([1, -2]), [1, 1]),
    (np.diag([1, 2e-3]), [0, 1]),
    (np.diag([1e-3, 1e-6]), [1, 1]),
    (np.diag([1, 1e-3]), [1, 0]),
    (_rotated([1, 0.5, 1.1e-3]), [1, 2, 3]),
    (RNG.normal(size=(32, 32)), np.ones(32)),
]
witnesses(
    "singular_values",
    [
        *((A,) for A, _ in SQUARE),
        (np.eye(32),),
        (np.diag([1, 5e-4]),),
        (np.diag(np.linspace(1, 0.9, 32)),),
    ],
)
witnesses("multiply", SQUARE)
witnesses("solve", SQUARE)
witnesses("log_determinant", [(np.diag([1e-3, 1e-6]),), (_rotated(np.linspace(100, 1000, 32)),)])
