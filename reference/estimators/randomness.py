"""From scikit-learn's `random_state` to the generator that the algorithms take."""

import numpy as np
from sklearn.utils import check_random_state

from qmlspec.spec.arrays import Rng


def generator(random_state: object) -> Rng:
    """A generator is used as it is; anything else seeds a new one."""
    if isinstance(random_state, np.random.Generator):
        return random_state
    return np.random.default_rng(check_random_state(random_state).randint(2**31, size=4))


def seed(random_state: object) -> int:
    """One number drawn from any `random_state`, for what must be repeatable after the fit."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31 - 1))
    return int(check_random_state(random_state).randint(2**31 - 1))
