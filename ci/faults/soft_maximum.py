"""Faults in softmax."""

import numpy as np
from edges import edge
from entries import fault, witnesses
from toolkit import softmax


def _normalised(weights):
    return weights / weights.sum()


@fault("softmax", "rounding")
def unshifted(z):
    """Exponentiates the logits as they are, and overflows."""
    return _normalised(np.exp(z))


@fault("softmax", "rounding")
def shifted_by_mean(z):
    """Subtracts the mean logit and not the largest."""
    return _normalised(np.exp(z - z.mean()))


@fault("softmax", "boundary")
def maximum_starts_at_zero(z):
    """The running maximum starts at 0, so very negative logits all underflow."""
    return _normalised(np.exp(z - z.max(initial=0)))


@fault("softmax", "rounding")
def single_precision(z):
    """Works in float32."""
    return softmax(z.astype(np.float32))


@fault("softmax", "regularisation")
def clipped_logits(z):
    """Avoids overflow by clipping the logits to ±700."""
    return softmax(z.clip(-700, 700))


@fault("softmax", "regularisation")
def guarded_divisor(z):
    """Adds 1e-8 to the divisor."""
    weights = np.exp(z - z.max())
    return weights / (weights.sum() + 1e-8)


@fault("softmax", "approximation")
def pruned_terms(z):
    """Skips logits more than 18 below the largest."""
    return softmax(np.where(z < z.max() - 18, -np.inf, z))


@edge("softmax")
def softmax_edge(times, rng, z):
    p = softmax(z)
    return p - times() * 1e-9 * (np.arange(len(z)) == z.argmax())


witnesses("softmax", [(z,) for z in ([0.3, 1.7], [1e4, -1e4], [-900, -901], [800, 801], [0, -19])])
