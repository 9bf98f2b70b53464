"""Time series, and rows in classes."""

from typing import Any

import numpy as np

from qmlspec.conformance.inputs import shapes
from qmlspec.conformance.inputs.generator import Edges, builds
from qmlspec.conformance.inputs.real import Real
from qmlspec.conformance.inputs.recipe import Recipe, Unavailable
from qmlspec.conformance.inputs.workload import Workload
from qmlspec.spec import slow_feature_analysis as spec
from qmlspec.spec.arrays import Array
from qmlspec.spec.case import Case
from qmlspec.spec.operations import Operation
from qmlspec.spec.outcomes import length
from qmlspec.spec.slow_feature_analysis import relative_spectrum

UNEQUAL_CLASSES = [[1, 0], [-1, 0]] * 4 + [[3, 1], [3, -1]]
SLOW_FEATURES_EDGES: Edges = [
    ([[1], [2], [4]], None, 1),
    ([[1, 1], [2, -1], [3, 1], [4, -1]], None, 1),
    ([[1, 1], [2, -1], [5, 2], [6, -1]], [0, 0, 1, 1], 1),
    ([[1, 1], [2, -1], [3, 1], [4, -1]], None, 2),
    ([[1, 1, 1], [2, 2, -1], [3, 3, 1], [4, 4, -1]], None, 1),
    ([[1, 5], [2, 5], [4, 5]], None, 1),
    (UNEQUAL_CLASSES, [0] * 8 + [1] * 2, 1),
    ([[1], [2]], None, 1),
    ([[1], [1], [2]], [3, 3, 7], 1),
]


@builds(spec.slow_features, SLOW_FEATURES_EDGES, corpus="06caada40b84")
def signals(operation: Operation[Any], recipe: Recipe, workload: Workload) -> Case:
    X, labels = _walk(recipe, workload) if isinstance(workload, Real) else _signals(recipe)
    rank = int(np.sum(relative_spectrum(operation.case(X, labels, 1)) > 1e-3))
    usual = [k for k in (1, 1, 1, 2, 2, 3, 4, rank // 2, rank - 1, rank) if 1 <= k <= rank]
    if not usual:
        raise Unavailable
    return recipe.case(operation, X, labels, recipe.size("components", usual=usual))


def _walk(recipe: Recipe, table: Real) -> tuple[Array, Array | None]:
    columns = table.pick_columns(recipe)
    among = table.pick_classes(recipe, 10)[1]
    rows = np.sort(table.pick_rows(recipe, among, 2 * columns, least=min(columns + 2, len(among))))
    if len(rows) < 2:
        raise Unavailable
    if recipe.knob("classes") < 0.7:
        return table.features[rows, :columns], table.labels[rows]
    # As a time series: a walk through one class after another.
    return table.features[rows[table.labels[rows].argsort(kind="stable")], :columns], None


def _signals(recipe: Recipe) -> tuple[Array, Array | None]:
    dimension = recipe.size("dimension", most=recipe.work**0.5)
    rows = recipe.size(
        "rows",
        least=2 if recipe.knob("wide") < 0.15 else dimension + 2,
        most=recipe.work / dimension / 2,
    )
    spare = min(recipe.pick("redundant", (0, 0, 0, 1, 1, 2)), dimension - 1)
    sources, labels = (_classes if recipe.knob("classes") < 0.5 else _series)(
        recipe, rows, dimension - spare
    )
    X = _mixed(recipe, sources - sources.mean(axis=0))
    for _ in range(spare):
        combination = X @ recipe.rng.normal(size=X.shape[1]) / X.shape[1]
        column = recipe.pick(
            "spare",
            (X[:, 0], -2 * X[:, -1], combination, np.zeros(rows), np.full(rows, abs(X).max())),
        )
        X = np.insert(X, recipe.rng.integers(X.shape[1] + 1), column, axis=1)
    offset = recipe.pick("centred", (0, 1, 1)) * recipe.between(
        "offset", 0.1, 10 if spare or rows <= dimension else 1e6
    )
    X = X + offset * abs(X).max() * shapes.direction(recipe, dimension, "mean")
    least = min(max(0.02, 2e-3 * offset), 999)
    return shapes.scaled(X, float(length(X).max()), recipe.norm("row norm", least)), labels


def _series(recipe: Recipe, rows: int, count: int) -> tuple[Array, None]:
    rng, time = recipe.rng, np.arange(rows)[:, None] / rows
    noise, index = rng.normal(size=(rows, count)), np.arange(count)
    waves = np.sin(
        np.pi * time * rng.uniform(0.5, rows / 1.5 + 1, count) + rng.uniform(0, 7, count)
    )
    kinds = (
        lambda: waves,
        lambda: waves + 0.2 * noise,
        lambda: noise,
        lambda: noise.cumsum(axis=0),
        lambda: noise.cumsum(axis=0) + noise * rng.uniform(0, rows**0.5, count),
        lambda: np.where(index == 0, time, waves),  # a drift: its differences have no zero mean
        lambda: waves + time * rng.normal(size=count) * 5,
        lambda: np.cos(np.pi * (index // 2 + 1) * 2 * (time + 0.5 / rows) - index % 2 * np.pi / 2),
        lambda: np.where(
            index == 0, (-1) ** np.arange(rows)[:, None], np.sign(waves) + 0.01 * noise
        ),
    )
    return recipe.make("signal", kinds), None


def _classes(recipe: Recipe, rows: int, dimension: int) -> tuple[Array, Array]:
    rng, count = recipe.rng, min(recipe.pick("class count", (1, 2, 2, 3, 3, 4, 6, 10)), rows - 1)
    shares = recipe.pick("balance", (1.0, 1.0, 0.6, 0.2)) ** np.arange(count)
    labels = (
        np.arange(rows) % count
        if shares[-1] == 1
        else rng.choice(count, rows, p=shares / shares.sum())
    )
    labels[:count] = np.arange(count)
    labels = np.sort(labels) if recipe.knob("sorted") < 0.5 else rng.permutation(labels)
    noise = rng.normal(size=(rows, dimension)) * rng.uniform(0.2, 2, (count, dimension))[labels]
    sources = rng.normal(size=(count, dimension))[labels] + noise * recipe.between(
        "spread", 0.02, 3
    )
    names = recipe.pick(
        "names", (np.arange(count), np.arange(count), rng.permutation(3 * count) + 1)
    )
    return sources, names[labels]


def _mixed(recipe: Recipe, sources: Array) -> Array:
    """The sources as they are, or mixed so that they have a chosen condition number."""
    if recipe.knob("mixed") < 0.2:
        return sources
    basis, values, _ = np.linalg.svd(sources, full_matrices=False)
    rank, columns = max(int(np.sum(values > 1e-6 * values[0])), 1), sources.shape[1]
    mixing = shapes.orthonormal(recipe.rng, columns, rank).T
    scales = recipe.rng.permutation(shapes.spectrum(recipe, rank, recipe.condition(990)))
    white = basis[:, :rank] @ shapes.orthonormal(recipe.rng, rank, rank)
    return np.asarray(
        white * scales @ (mixing if recipe.knob("mixed") < 0.8 else np.eye(rank, columns))
    )
