"""The mixture estimators. Classical and quantum ones meet the same tests."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import mixture
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from qmlspec.quantum_sim import QBernoulliMixture, QGaussianMixture, QPoissonMixture
from qmlspec.reference import BernoulliMixture, GaussianMixture, PoissonMixture

GAUSSIANS = [GaussianMixture, QGaussianMixture]
POISSONS = [PoissonMixture, QPoissonMixture]
BERNOULLIS = [BernoulliMixture, QBernoulliMixture]
TYPES = ["full", "tied", "diag", "spherical"]
CENTRES = np.array([[0.0, 0], [12, 0], [0, 12]])
LABELS = np.arange(150) % 3
BLOBS = CENTRES[LABELS] + np.random.default_rng(0).normal(size=(150, 2)) @ [[1, 0.5], [0, 0.6]]

either = pytest.mark.parametrize("Model", GAUSSIANS)
every_type = pytest.mark.parametrize("kind", TYPES)
unconverged = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@unconverged
@pytest.mark.parametrize("Model", GAUSSIANS + POISSONS + BERNOULLIS)
def test_scikit_learn_accepts_it(Model):
    results = check_estimator(Model(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 30


@unconverged
@either
@every_type
def test_five_steps_and_their_scores_are_scikit_learns(Model, kind):
    X = BLOBS + 3 * np.random.default_rng(1).normal(size=BLOBS.shape)
    precisions = {"full": [np.eye(2)] * 3, "tied": np.eye(2), "diag": np.ones((3, 2))}
    settings = {
        "covariance_type": kind,
        "weights_init": [0.2, 0.3, 0.5],
        "means_init": CENTRES,
        "precisions_init": np.array(precisions.get(kind, np.ones(3))),
        "reg_covar": 0.01,
        "max_iter": 5,
        "tol": 0,
    }
    ours, theirs = Model(3, **settings).fit(X), mixture.GaussianMixture(3, **settings).fit(X)
    tolerance = 1e-8 if Model is GaussianMixture else 0.03
    fitted = "weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_"
    for name in (*fitted, "lower_bound_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=tolerance, strict=True)
    for name in ("predict_proba", "score_samples", "score", "bic", "aic"):
        assert_allclose(
            getattr(ours, name)(X), getattr(theirs, name)(X), tolerance / 100, tolerance
        )


@every_type
def test_map_is_a_local_maximum_of_the_posterior(kind):
    X = BLOBS[:24] + 2 * np.random.default_rng(1).normal(size=(24, 2))
    scatter = {"diag": [2, 2], "spherical": 2}.get(kind, 2 * np.eye(2))
    model = GaussianMixture(
        3,
        covariance_type=kind,
        estimate="map",
        weight_concentration_prior=3,
        mean_prior=[1, 1],
        mean_precision_prior=0.5,
        degrees_of_freedom_prior=5,
        covariance_prior=scatter,
        reg_covar=0,
        tol=1e-13,
        max_iter=5000,
        random_state=0,
    ).fit(X)

    def log_posterior():
        total = len(X) * model.score(X) + stats.dirichlet.logpdf(model.weights_, [3] * 3)
        for j, mean in enumerate(model.means_):
            S = model.covariances_ if kind == "tied" else model.covariances_[j]
            S = S if S.ndim == 2 else S * np.eye(2)
            if kind in ("full", "tied"):
                total += stats.invwishart.logpdf(S, 5, 2 * np.eye(2))
            else:
                total += stats.invgamma.logpdf(np.diag(S), 2, scale=1).sum()
            total += stats.multivariate_normal.logpdf(mean, [1, 1], S / 0.5)
        return total

    best, rng = log_posterior(), np.random.default_rng(0)
    for name in ("weights_", "means_", "covariances_"):
        fitted = getattr(model, name)
        move = 1e-3 * rng.normal(size=fitted.shape)
        if name == "weights_":
            move -= move.mean()
        elif name == "covariances_" and kind in ("full", "tied"):
            move = move + move.mT
        for sign in (1, -1, 0):
            setattr(model, name, fitted + sign * move)
            assert sign == 0 or log_posterior() < best


@either
@pytest.mark.parametrize("start", ["kmeans", "k-means++", "random_from_data", "random"])
@unconverged
def test_every_start_finds_the_blobs(Model, start):
    tries = {"n_init": 12, "tol": 1e-5} if "random" in start else {"n_init": 3}
    model = Model(2, init_params=start, **tries, max_iter=40, random_state=0)
    X, labels = BLOBS[LABELS < 2][:20], LABELS[LABELS < 2][:20]
    assert adjusted_rand_score(labels, model.fit_predict(X)) == 1


@either
def test_a_frame_in_a_pipeline_in_a_search(Model):
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), Model(random_state=0))
    grid = {f"{Model.__name__.lower()}__n_components": [1, 2, 3]}
    best = GridSearchCV(pipeline, grid, cv=2).fit(pd.DataFrame(BLOBS, columns=["a", "b"]))
    assert best.best_estimator_[-1].n_components == 3
    assert best.best_estimator_[-1].feature_names_in_.tolist() == ["a", "b"]


@either
@pytest.mark.parametrize("kind", ["full", "diag"])
def test_the_condition_number_is_held(Model, kind):
    model = Model(3, covariance_type=kind, max_condition=50, random_state=0).fit(BLOBS * [1, 100])
    S = model.covariances_
    values = np.linalg.eigvalsh(S) if kind == "full" else S
    assert_allclose(values.max(axis=1) / values.min(axis=1), 50)


@every_type
def test_samples_have_the_models_moments(kind):
    """The tolerances are over 8 standard errors: a false alarm under 1e-12."""
    model = GaussianMixture(3, covariance_type=kind, random_state=0).fit(BLOBS)
    X, labels = model.sample(150_000)
    assert_allclose(np.bincount(labels) / len(X), model.weights_, atol=0.011)
    S = model.covariances_ if kind == "tied" else model.covariances_[1]
    assert_allclose(X[labels == 1].mean(axis=0), model.means_[1], atol=0.05)
    assert_allclose(np.cov(X[labels == 1].T), S if S.ndim == 2 else S * np.eye(2), atol=0.08)


@pytest.mark.parametrize("Model", POISSONS + BERNOULLIS)
@pytest.mark.parametrize("estimate", ["ml", "map"])
def test_counts_and_bits_are_recovered(Model, estimate):
    law, levels = (stats.poisson, [1, 9]) if Model in POISSONS else (stats.bernoulli, [0.1, 0.9])
    truth = np.repeat([levels, levels[::-1]], 10, axis=1)
    labels = np.arange(400) % 2
    X = law.rvs(truth[labels], random_state=0)
    model = Model(2, estimate=estimate, random_state=0).fit(X)
    assert adjusted_rand_score(labels, model.predict(X)) == 1
    rows, pseudo = X[model.predict(X) == 0], estimate == "map"
    expected = (rows.sum(axis=0) + pseudo * X.mean(axis=0)) / (len(rows) + pseudo)
    assert_allclose(model.means_[0], expected, atol=2.5e-3)
    densities = np.exp(law.logpmf(X[:, None], model.means_).sum(axis=2))
    assert_allclose(model.score_samples(X), np.log(densities @ model.weights_))
    assert model.lower_bound_ == pytest.approx(model.score(X), abs=0.01)
    assert model.sample(7)[0].shape == (7, 20)


@pytest.mark.parametrize("units", [1, 1e-6, 10.0 ** np.arange(-6, 7)])
def test_default_precisions_follow_an_unscaled_table(units):
    X, cultivars = load_wine(return_X_y=True)
    X = X * units
    start = {"means_init": [X[cultivars == j].mean(axis=0) for j in range(3)]}
    exact, quantum = (Model(3, **start, random_state=0).fit(X) for Model in GAUSSIANS)
    assert adjusted_rand_score(exact.predict(X), quantum.predict(X)) > 0.97
    assert quantum.score(X) == pytest.approx(exact.score(X), abs=0.02)


def test_queries_count_the_start_and_follow_the_shots():
    def spent(**settings):
        return QGaussianMixture(3, delta_mu=1e-3, random_state=0, **settings).fit(BLOBS).queries_

    assert spent() == spent() > 100 * spent(shot_scale=0.1) > 0
    assert spent(n_init=3) > 2 * spent()


@either
@unconverged
def test_a_warm_start_continues(Model):
    X, settings = np.sin(BLOBS), {"tol": 0, "random_state": 0}
    warm = Model(2, max_iter=2, warm_start=True, **settings).fit(X).fit(X)
    assert_allclose(warm.means_, Model(2, max_iter=4, **settings).fit(X).means_, atol=2e-3)


@either
@every_type
def test_no_variance_by_cancellation(Model, kind):
    noise = np.random.default_rng(0).normal(size=(500, 1))
    model = Model(covariance_type=kind).fit(noise + 1e8)
    assert_allclose(model.covariances_, noise.var(), rtol=0.01)
    model = Model(2, covariance_type=kind, reg_covar=0.1).fit(np.float32([[9999], [0]]))
    assert_allclose(model.covariances_, 0.1, rtol=0.01)


@either
def test_integers_are_not_truncated(Model):
    means = Model(2, random_state=0).fit([[1], [2], [10], [11]]).means_
    assert_allclose(np.sort(means.ravel()), [1.5, 10.5], atol=1e-3)


@either
def test_opposite_shifts_do_not_cancel_into_convergence(Model):
    X = [[1, 0.1], [1, 0.2], [0.1, 1], [0.2, 1]]
    means = Model(2, means_init=[[0.6, 0.5], [0.5, 0.6]]).fit(X).means_
    assert_allclose(means, [[1, 0.15], [0.15, 1]], atol=1e-4)


@pytest.mark.parametrize("Model", GAUSSIANS + POISSONS + BERNOULLIS)
def test_more_components_than_distinct_rows(Model):
    with pytest.warns(ConvergenceWarning, match="too few distinct rows"):
        model = Model(3, random_state=0).fit([[0], [0], [1], [1]])
    assert np.isfinite(model.means_).all()
    assert np.isfinite(model.score([[0], [1]]))


@either
def test_constant_and_repeated_columns(Model):
    X = np.column_stack([BLOBS, BLOBS[:, 0], np.full(len(BLOBS), 0.1)])
    assert adjusted_rand_score(LABELS, Model(3, random_state=0).fit_predict(X)) == 1


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (GaussianMixture(), [[np.nan], [1]], "NaN"),
        (GaussianMixture(), [[1e200], [1]], "rescale"),
        (GaussianMixture(), np.zeros((2, 20_000)), "diag"),
        (GaussianMixture(3), [[0], [1]], "n_samples=2"),
        (GaussianMixture(covariance_type="round"), BLOBS, "covariance_type"),
        (GaussianMixture(mean_prior=[0, 0]), BLOBS, 'estimate="map"'),
        (GaussianMixture(2, means_init=[[0, 0]]), BLOBS, "means_init"),
        (GaussianMixture(precisions_init=[-np.eye(2)]), BLOBS, "precisions_init"),
        (GaussianMixture(max_condition=0.5), BLOBS, "max_condition"),
        (GaussianMixture(2, reg_covar=0), [[0], [1]], "reg_covar"),
        (QGaussianMixture(delta_mu=0), BLOBS, "delta_mu"),
        (QGaussianMixture(shot_scale=-1), BLOBS, "shot_scale"),
        (QPoissonMixture(), [[-1], [1]], "Negative"),
        (QBernoulliMixture(binarize=None), [[2], [1]], "between 0 and 1"),
    ],
)
def test_bad_input_is_named(model, X, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X)
