"""Faults in the Frobenius classifier."""

import numpy as np
from edges import edge, worst_within
from entries import fault, witnesses
from numpy.linalg import norm
from toolkit import column, frobenius_scores, median_runs

RNG = np.random.default_rng(0)


def _class_means(values, labels):
    return np.array([values[labels == label].mean(axis=0) for label in np.unique(labels)])


@fault("frobenius_label", "structure")
def position_for_label(V, labels, x):
    """Returns the class's position and not its label."""
    return frobenius_scores(V, labels, x)[1].argmin()


@fault("frobenius_label", "formula")
def nearest_class_mean(V, labels, x):
    """Ignores how widely each class is spread."""
    return np.unique(labels)[norm(_class_means(V, labels) - x, axis=1).argmin()]


@fault("frobenius_label", "norm")
def distances_not_normalised(V, labels, x):
    """Compares mean squared distances without their divisors."""
    return np.unique(labels)[_class_means(norm(V - x, axis=1) ** 2, labels).argmin()]


@fault("frobenius_label", "formula")
def query_counted_once(V, labels, x):
    """Divides by ‖Vₚ‖² + ‖x‖², without the class's size on x."""
    inside = labels == np.unique(labels)[:, None]
    total = inside @ norm(V, axis=1) ** 2 + x @ x
    return np.unique(labels)[(inside @ norm(V - x, axis=1) ** 2 / (total + 1e-300)).argmin()]


@fault("frobenius_label", "scale")
def each_score_to_epsilon(V, labels, x, *, epsilon, rng):
    """Estimates each Fₚ to ε, which gives a label within 2ε."""
    classes, scores = frobenius_scores(V, labels, x)
    return classes[(scores + rng.uniform(-epsilon, epsilon, len(scores))).argmin()]


@fault("frobenius_label", "budget")
def thousand_shots(V, labels, x, *, failure, rng):
    """Takes 1,000 shots a run, whatever ε is."""
    classes, scores = frobenius_scores(V, labels, x)
    return classes[rng.binomial(1000 * median_runs(failure), scores.clip(0, 1)).argmin()]


@edge("frobenius_label")
def frobenius_label_edge(times, rng, V, labels, x, *, epsilon):
    classes, scores = frobenius_scores(V, labels, x)
    return classes[worst_within(scores, times() * epsilon)]


CLASSES = np.repeat([3, 7, 9], [20, 6, 4])
witnesses(
    "frobenius_label",
    [
        (RNG.normal(size=(30, 2)) * (1 + CLASSES[:, None] % 3), CLASSES, RNG.normal(size=2))
        for _ in range(8)
    ]
    + [(column(1, other), [4, 2], [1]) for other in (0.97, 0.496)],
)
