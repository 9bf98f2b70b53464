"""Implementations that sit just inside or just outside each promise.

An edge function takes `times`, `rng` and the operation's arguments, and errs by `times()` the
bound. From it come `OPERATION_over` (1.05 times the bound), `OPERATION_often` (three times the
allowed rate of misses) and `OPERATION_allowed` (0.99 of the bound, and gross misses exactly as
often as allowed: correct). With `parts`, it errs by `times(PART)` each part's bound, and there is
an `OPERATION_PART_over` too. A promise of a law calls `over`, `often` and `allowed` itself.
"""

import numpy as np
from entries import enter
from numpy.linalg import norm

GROSS = 10
GLITCHES = 0.1
"""The rate of gross misses in `often` where the promise allows none at all."""
OVER = "Errs by 1.05 times the bound."
OFTEN = "Misses three times as often as allowed, or one call in ten where no miss is."
ALLOWED = "Errs by 0.99 of the bound, and misses grossly exactly as often as allowed."
EDGES = {}
"""Each operation's edge function, and its parts."""


def edge(operation, parts=()):
    """Declare an operation's edge function."""

    def declare(function):
        EDGES[operation], home = (function, parts), function.__globals__
        over(operation, variant(function, 1.05), home=home)
        often(operation, variant(function, 0.99, 3), home=home)
        allowed(operation, variant(function, 0.99, 1), home=home)
        for part in parts:
            text = f"Errs by 1.05 times the bound on the {part}."
            _add(operation, f"{part}_over", variant(function, 1.05, only=part), text, home)
        return function

    return declare


def variant(function, ratio, misses=0, only=None):
    """Errs by `ratio` times the bound, and grossly `misses` times as often as is allowed."""

    def implementation(*data, rng=None, failure=None, **precisions):
        rng = np.random.default_rng(rng)
        rate = GLITCHES * (misses > 1) if failure is None else misses * failure
        size = GROSS if rng.random() < rate else ratio
        return function(lambda part=None: size * (only in (None, part)), rng, *data, **precisions)

    return implementation


def over(operation, implementation, description=OVER, home=None):
    _add(operation, "over", implementation, description, home)


def often(operation, implementation, description=OFTEN, home=None):
    _add(operation, "often", implementation, description, home)


def allowed(operation, implementation, description=ALLOWED, home=None):
    _add(operation, "allowed", implementation, description, home)


def _add(operation, suffix, implementation, description, home):
    """Enter it, and name it among the globals `home` of its file, where the harness looks."""
    home = home or implementation.__globals__
    name, kind = f"{operation}_{suffix}", f"edge, {suffix.split('_')[-1]}"
    conforms = suffix == "allowed"
    home[name] = enter(
        home["__file__"], name, operation, kind, description, conforms, implementation
    )


def sign(rng):
    return 1 if rng.random() < 0.5 else -1


def worst_within(scores, bound):
    excess = scores - scores.min(axis=-1, keepdims=True)
    return np.where(excess <= bound, excess, -1).argmax(axis=-1)


def towards(start, end, distance):
    """Moves along a segment, and so stays inside a convex set."""
    lengths = norm(end - start, axis=-1, keepdims=True)
    return start + (end - start) * np.minimum(distance / lengths.clip(1e-300), 1)


def moved_weights(weights, distance):
    return towards(weights, np.eye(len(weights))[weights.argmin()], distance)
