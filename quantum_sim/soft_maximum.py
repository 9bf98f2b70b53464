"""The softmax, as the measurement law of a state."""

import numpy as np
from numpy.typing import ArrayLike

from qmlspec.quantum_sim.state_preparation import prepare_state
from qmlspec.reference.arguments import vector
from qmlspec.reference.glossary import documented
from qmlspec.spec.arrays import Array, Meter, Rng


@documented
def softmax(
    z: ArrayLike, *, rng: Rng | None = None, size: int | None = None, meter: Meter | None = None
) -> Array:
    """The outcome probabilities of the state whose amplitudes are proportional to exp(z/2)."""
    logits = vector(z, "z")
    return prepare_state(np.exp((logits - logits.max()) / 2), rng=rng, size=size, meter=meter) ** 2
