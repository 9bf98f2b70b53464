"""A lemma of your own, and another bound on a built-in operation. docs/your-spec.md explains."""

import numpy as np

from qmlspec.spec import OPERATIONS, Part, Within, operation


@operation(
    takes={"P": Part("nd"), "Q": Part("qd")},
    returns={"estimate": Part()},
    precisions={"epsilon": 1.0},
)
def mean_kernel(P, Q):
    """The mean Gaussian kernel between two samples."""
    return np.exp(-((P[:, None] - Q) ** 2).sum(axis=2)).mean()


@mean_kernel.claim("Hoeffding's inequality")
def additive_error(case, estimate, exact):
    """|estimate − exact| ≤ ε, except with probability Δ."""
    return Within(abs(estimate - exact), case.epsilon)


@OPERATIONS["inner_product"].claim("the library's manual")
def scaled_error(case, estimate, exact):
    """|estimate − v·c| ≤ ε·max(1, |v·c|), except with probability Δ."""
    return Within(abs(estimate - exact), case.epsilon * max(1, abs(exact)))
