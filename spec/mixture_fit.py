"""A whole fit of a Gaussian mixture, on data so separated that its end is certain."""

import numpy as np

from qmlspec.spec import mixtures
from qmlspec.spec.arrays import Array
from qmlspec.spec.case import per_case
from qmlspec.spec.claims import RIVAL
from qmlspec.spec.domain import root_eta
from qmlspec.spec.mixtures import (
    MixtureStep,
    Model,
    em_step,
    log_joint,
    mahalanobis,
    mean_log_likelihood,
)
from qmlspec.spec.operations import operation
from qmlspec.spec.outcomes import NO_ANSWER, Within
from qmlspec.spec.sources import CONTRACT, DERIVED

CHAPTER = 10
LONGEST_FIT = 8
LEAST_VARIANCE = 2e-3
"""Fit loops floor eigenvalues, commonly at up to 1e-3. That must not move the fixed point."""
LEAST_LOG_ODDS = 20


def em_path(V: Array, *start: Array) -> list[Model]:
    """The models from the start to the fixed point; empty if it is slow or degenerate."""
    path = [start]
    for _ in range(LONGEST_FIT):
        model = em_step.exact(V, *path[-1])
        if np.linalg.eigvalsh(model[2]).min() < LEAST_VARIANCE:
            break
        if len(path) > 1 and _moved(path[-1], model) < 1e-12:
            return path
        path.append(model)
    return []


def _moved(old: Model, new: Model) -> float:
    return float(max(abs(before - after).max() for before, after in zip(old, new, strict=True)))


@per_case
def _path(case: MixtureStep) -> list[Model]:
    return em_path(*case.data.values())


def log_joint_drift(case: MixtureStep) -> Array | None:
    """The most that errors within the bounds can change each ln θⱼ N(vᵢ) at the fixed point."""
    weights, means, covariances = _path(case)[-1]
    least = np.linalg.eigvalsh(covariances)[:, 0]
    stretch = case.delta_mu * root_eta(case) / least
    if stretch.max() > 0.5 or case.delta_theta > weights.min() / 2:
        return None
    distance = np.sqrt(mahalanobis(case.V, means, covariances))
    quadratic = (distance + case.delta_mu / np.sqrt(least)) ** 2 / (1 - stretch) - distance**2
    volume = np.sqrt(means.shape[1]) * stretch / (1 - stretch)
    return np.asarray((quadratic + volume) / 2 - np.log1p(-case.delta_theta / weights))


def separated(case: MixtureStep) -> bool:
    """EM ends within 8 steps, with eigenvalues of 2e-3 or more. Every row keeps its likeliest
    component throughout, and ends with log-odds of 20 that no error within the bounds can
    lower further. Until the end is reached, each step gains 0.1 in mean log-likelihood."""
    path = _path(case)
    drift = log_joint_drift(case) if path else None
    if drift is None:
        return False
    logits = [log_joint(case.V, *model) for model in path]
    own = logits[-1].argmax(axis=1)[:, None] == np.arange(len(case.weights))
    worst = np.where(own, logits[-1] - drift, logits[-1] + drift)
    if any(_least_odds(step, own) < 1 for step in logits) or (
        _least_odds(worst, own) < LEAST_LOG_ODDS
    ):
        return False
    gains = np.diff([np.logaddexp.reduce(step, axis=1).mean() for step in logits])
    unfinished = [_moved(model, path[-1]) > 1e-9 for model in path[1:]]
    return bool(np.all(gains[unfinished] >= 0.1))


def _least_odds(logits: Array, own: Array) -> float:
    return float(np.min(logits[own] - np.where(own, -np.inf, logits).max(axis=1)))


@operation(
    takes=MixtureStep,
    **mixtures.MIXTURE,
    returns=mixtures.MODEL,
    precisions=mixtures.EM_PRECISIONS,
    requirements=[*mixtures.REQUIREMENTS, separated],
)
def em_fit(V: Array, weights: Array, means: Array, covariances: Array) -> Model:
    """The fixed point that exact EM reaches from the given model."""
    return em_path(V, weights, means, covariances)[-1]


for part in (mixtures.weights, mixtures.means, mixtures.covariances):
    em_fit.claim(DERIVED, metric=True)(part)
em_fit.always(CONTRACT)(mixtures.valid_model)
em_fit.joint()
em_fit.agreement()


def _usable(model: Model) -> bool:
    return bool(model[0].min() > 0 and np.linalg.eigvalsh(model[2]).min() > 1e-12)


@em_fit.claim(DERIVED, pairing=RIVAL)
def same_likelihood(case: MixtureStep, first: Model, second: Model) -> Within | None:
    """Two fits' mean log-likelihoods differ by at most twice what the bounds can move it from
    the fixed point's, except with probability 2Δ."""
    drift = log_joint_drift(case)
    if drift is None:
        return None
    own = log_joint(case.V, *case.exact).argmax(axis=1)
    # The other components add at most k·exp(−20) to a row's log-likelihood.
    bound = drift[np.arange(len(own)), own].mean() + len(case.weights) * np.exp(-LEAST_LOG_ODDS)
    gaps = [
        abs(mean_log_likelihood.exact(case.V, *a) - mean_log_likelihood.exact(case.V, *b))
        if _usable(a) and _usable(b)
        else NO_ANSWER
        for a, b in zip(zip(*first, strict=True), zip(*second, strict=True), strict=True)
    ]
    return Within(np.array(gaps), 2 * bound)


@em_fit.claim(DERIVED, pairing=RIVAL)
def same_clustering(case: MixtureStep, first: Model, second: Model) -> Within:
    """Two fits give every row the same likeliest component, and so are equally accurate, except
    with probability 2Δ."""
    differences = [
        np.sum(log_joint(case.V, *a).argmax(axis=1) != log_joint(case.V, *b).argmax(axis=1))
        if _usable(a) and _usable(b)
        else len(case.V)
        for a, b in zip(zip(*first, strict=True), zip(*second, strict=True), strict=True)
    ]
    return Within(np.array(differences), 0.0)
