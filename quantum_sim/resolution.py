"""Where float64 runs out. The simulator refuses a promise that rounding alone could break."""

import numpy as np

from qmlspec.spec.arrays import Array

FINEST = 1e-14
"""The least error, as a share of the numbers that it is computed from, that is well above their
rounding."""
LARGEST = 1e75
"""Within this factor of 1, a product of four numbers neither overflows nor underflows."""


def check_resolution(name: str, error: float, size: float) -> None:
    """Refuse an `error` that is lost in the rounding of numbers of this `size`."""
    if not error >= FINEST * size:
        raise ValueError(
            f"{name} is {error:.3g}, but on this input float64 resolves only {FINEST * size:.3g}: "
            "ask for less precision, or rescale the input and leave out its extreme values"
        )


def check_magnitude(**arrays: Array) -> None:
    """Refuse an array that is not zero, but whose size float64 cannot compute with."""
    for name, array in arrays.items():
        largest = np.abs(array).max()
        if largest and not 1 / LARGEST <= largest <= LARGEST:
            raise ValueError(
                f"the largest entry of {name} is {largest:.3g}, but in float64 the simulator "
                f"needs it between {1 / LARGEST:g} and {LARGEST:g}: rescale it"
            )
