"""Defaults are right whatever the units, the far rows and the order of the rows.

Fits have no fixed seed unless two are compared. Quantum ones ask for a failure of 1e-12. A start
that leads k-means astray on these data has a chance under 1/20, and each fit takes the best of 8 or
is given its start, so the file's false-alarm rate is under 1e-8.
"""

import inspect

import numpy as np
import pytest
import sklearn.cluster
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import StratifiedKFold, cross_val_score

from qmlspec import quantum_sim, reference
from qmlspec.quantum_sim import bounded_noise, quantum_inspired

SURE = 1e-12
IRIS, SPECIES = load_iris(return_X_y=True)
WINE, CULTIVARS = load_wine(return_X_y=True)
TIMES = 1.7e9 + np.random.default_rng(0).uniform(0, 3e7, len(WINE))
LABELS = np.arange(90) % 3
NOISE = np.random.default_rng(0).normal(size=(90, 2))
BLOBS = 30 * np.eye(3, 2)[LABELS] + NOISE


def pair(name):
    quantum = "QMeans" if name == "KMeans" else f"Q{name}"
    return [getattr(reference, name), getattr(quantum_sim, quantum)]


def make(Model, *arguments, **settings):
    model = Model(*arguments, **settings)
    return model.set_params(failure=SURE) if hasattr(model, "failure") else model


def with_cell(X, value):
    X = X.astype(float)
    X[7, 0] = value
    return X


MIXTURES = [*pair("GaussianMixture"), *pair("PoissonMixture"), *pair("BernoulliMixture")]
means = pytest.mark.parametrize("Model", pair("KMeans"))
gaussians = pytest.mark.parametrize("Model", pair("GaussianMixture"))
slow = pytest.mark.parametrize("Model", pair("SFA"))
packages = pytest.mark.parametrize("package", [reference, quantum_sim])
unconverged = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@means
@pytest.mark.parametrize("value", [99999, 1e11])
def test_a_far_row_leaves_the_other_clusters_alone(Model, value):
    X = with_cell(IRIS, value)
    model = make(Model, 4, n_init=8).fit(X)
    assert model.inertia_ < 80
    assert np.all(model.cluster_centers_ > X.min(axis=0) - 0.01)
    assert np.all(model.cluster_centers_ < X.max(axis=0) + 0.01)


def test_a_row_beyond_float64_is_clustered_exactly_or_refused():
    X = with_cell(IRIS, 1e30)
    assert reference.KMeans(4, n_init=8).fit(X).inertia_ < 80
    for model in (quantum_sim.QMeans(4), quantum_sim.QGaussianMixture(4)):
        with pytest.raises(ValueError, match="float64"):
            model.fit(X)


@means
def test_a_wide_gap_does_not_end_a_slow_fit_early(Model):
    line = np.linspace(0, 1, 300)[:, None]
    X, start = np.vstack([line, line + 1e9]), [[0], [0.01], [0.02], [1e9], [1e9 + 0.01]]
    best = 300 * (1 / 9 + 1 / 4) / 12
    assert make(Model, 5, init=start).fit(X).inertia_ < 1.03 * best


@means
def test_a_cluster_that_loses_its_rows_starts_again(Model):
    model = make(Model, 3, init=[[30, 0], [0, 15], [900, 900]]).fit(BLOBS)
    assert adjusted_rand_score(LABELS, model.labels_) == 1


@means
def test_weights_are_scikit_learns(Model):
    weights = np.random.default_rng().exponential(size=90) * (np.arange(90) % 7 > 0)
    ours = make(Model, 3, init=BLOBS[:3]).fit(BLOBS, sample_weight=weights)
    peer = sklearn.cluster.KMeans(3, init=BLOBS[:3]).fit(BLOBS, sample_weight=weights)
    assert np.array_equal(ours.labels_, peer.labels_)
    assert_allclose(ours.cluster_centers_, peer.cluster_centers_, atol=0.01)
    assert_allclose([ours.inertia_, -ours.score(BLOBS, None, weights)], peer.inertia_, rtol=1e-3)


@means
def test_seeds_follow_the_weights(Model):
    X, weights = [[0], [1], [10], [100]], [1, 1, 1, 1e-12]
    model = make(Model, 3, n_init=8).fit(X, sample_weight=weights)
    assert_allclose(np.sort(model.cluster_centers_.ravel()), [0, 1, 10], atol=0.01)


def test_weights_are_refused_where_they_are_wrong_or_would_be_ignored():
    class Own(reference.KMeans):
        def step(self, V, centroids, rng):
            return reference.kmeans_step(V, centroids)

    for model, weights in ((Own(1), [1, 2]), (reference.KMeans(1), [1, -1])):
        with pytest.raises(ValueError, match="sample_weight"):
            model.fit([[0], [1]], sample_weight=weights)


@gaussians
@pytest.mark.parametrize("kind", ["full", "tied", "diag"])
@pytest.mark.parametrize("estimate", ["ml", "map"])
def test_a_columns_units_change_no_mixture(Model, kind, estimate):
    units = 2.0 ** np.array([-30, 0, 0, 30])  # powers of two round nothing
    model = make(Model, 3, covariance_type=kind, estimate=estimate, random_state=0)
    plain, scaled = clone(model).fit(IRIS), model.fit(IRIS * units)
    assert_allclose(scaled.reg_covar_, plain.reg_covar_ * units**2)
    assert_allclose(scaled.means_, plain.means_ * units, rtol=1e-3)
    assert scaled.score(IRIS * units) == pytest.approx(plain.score(IRIS), abs=1e-3)


@gaussians
@pytest.mark.parametrize("estimate", ["ml", "map"])
def test_a_far_row_widens_no_other_component(Model, estimate):
    model = make(Model, 4, estimate=estimate, n_init=8).fit(with_cell(BLOBS, 1e9))
    assert adjusted_rand_score(LABELS, model.predict(BLOBS)) == 1
    assert model.covariances_[model.predict(BLOBS[:3])].max() < 10


@pytest.mark.parametrize("Model", pair("PoissonMixture"))
def test_a_far_count_draws_no_other_rate_to_itself(Model):
    X = with_cell(np.array([[1], [2], [50], [51]] * 10), 1e6)
    assert make(Model, 3, estimate="map", n_init=8).fit(X).means_.min() < 3


@gaussians
@pytest.mark.parametrize("gap", [1e8, 1e12])
def test_clusters_far_apart_keep_their_variances(Model, gap):
    X = gap * np.eye(3, 2)[LABELS] + NOISE
    model = make(Model, 3, means_init=X[:3]).fit(X)
    wanted = [np.cov(NOISE[j::3].T, bias=True) for j in range(3)]
    assert_allclose(model.covariances_, wanted, atol=0.01)


@packages
def test_a_large_column_raises_no_other_variance_in_a_fit(package):
    X = np.column_stack([BLOBS, TIMES[:90]])
    covariances = [np.cov(X[j::3].T, bias=True) for j in range(3)]
    start = np.full(3, 1 / 3), X[:3], covariances
    found = package.em_fit(X, *start, delta_theta=0.01, delta_mu=0.01, failure=SURE)[2]
    assert_allclose(np.einsum("kii->ki", found), np.einsum("kii->ki", covariances), rtol=0.02)


@unconverged
@pytest.mark.parametrize("Model", MIXTURES)
def test_one_warm_step_at_a_time_converges(Model):
    model = make(Model, 2, warm_start=True, max_iter=1)
    X = np.round(np.abs(BLOBS))
    assert not model.fit(X).converged_
    assert any(model.fit(X).converged_ for _ in range(200))


@pytest.mark.parametrize("Model", [*MIXTURES, *pair("KMeans"), *pair("SFA")])
def test_a_subclass_may_have_other_parameters(Model):
    class Own(Model):
        def __init__(self, count=2, own_prior=1):
            super().__init__(count)
            self.count, self.own_prior = count, own_prior

    X = np.round(np.abs(BLOBS))
    assert clone(Own()).fit(X, LABELS).predict(X).shape == (90,)


@pytest.mark.parametrize("Model", [*MIXTURES, *pair("KMeans"), quantum_sim.QSFA])
@pytest.mark.parametrize("source", [np.random.default_rng, np.random.RandomState, int])
def test_any_random_state_settles_a_fit(Model, source):
    X = np.round(np.abs(BLOBS))
    first, second = (Model(2, random_state=source(5)).fit(X, LABELS) for _ in range(2))
    assert first.score(X, LABELS) == second.score(X, LABELS)


@packages
@pytest.mark.parametrize("unit", [1, 1e9])
def test_a_unix_time_hides_no_column(package, unit):
    X = np.column_stack([WINE, unit * TIMES])
    found = package.slow_features(X, CULTIVARS, 2, epsilon=1e-3, failure=SURE)
    wanted = reference.slow_features((X - X.mean(axis=0)) / X.std(axis=0), CULTIVARS, 2)
    assert subspace_angles(found, wanted).max() < 3e-3


@packages
def test_the_difference_of_two_large_columns_is_a_signal(package):
    X = np.column_stack([TIMES, TIMES + CULTIVARS, 3 * TIMES])
    found = package.slow_features(X, CULTIVARS, 1, epsilon=1e-3, failure=SURE)
    assert abs(np.corrcoef(found[:, 0], CULTIVARS)[0, 1]) > 0.999
    assert [reference.SFA(degree=degree).fit(X).rank_ for degree in (1, 2)] == [2, 5]


def test_the_rounding_of_float32_is_no_signal():
    X = np.float32(np.column_stack([IRIS, 2.54 * IRIS[:, 0]]))
    assert reference.SFA().fit(X).rank_ == 4


@slow
def test_cross_validation_stratifies_classes_and_not_time(Model):
    model = make(Model) if Model is reference.SFA else make(Model, random_state=0)
    scores = cross_val_score(model, IRIS, SPECIES, cv=3)
    assert_allclose(scores, cross_val_score(model, IRIS, SPECIES, cv=StratifiedKFold(3)))
    assert scores.mean() > 0.6
    assert not is_classifier(Model(neighbours="time"))


@pytest.mark.parametrize("package", [reference, quantum_sim, bounded_noise])
@pytest.mark.parametrize("labels", [[2.5, 2.25], ["a", "b"], [2**62 + 1, 2**62], [True, False]])
@pytest.mark.parametrize("size", [1, 1e-200, 1e200])
def test_a_label_comes_back_as_it_was_given(package, labels, size):
    V, settings = [[size], [-size]], {"epsilon": 0.1, "failure": SURE}
    assert package.frobenius_label(V, labels, [size], **settings) == labels[0]
    with pytest.raises(ValueError, match="NaN"):
        package.frobenius_label(V, [np.nan, 1], [size], **settings)


def test_the_reference_refuses_what_has_no_answer():
    with pytest.raises(ValueError, match=r"[Ss]ingular"):
        reference.solve(np.arange(1, 10).reshape(3, 3) / 10, [1, 0, 0])
    with pytest.raises(ValueError, match="singular"):
        reference.log_determinant([[1, 1], [1, 1 + 2e-16]])
    with pytest.raises(ValueError, match="symmetric"):
        reference.em_step(np.eye(2), [1], [[0, 0]], [[[1, 5], [0, 1]]])


@pytest.mark.parametrize("package", [reference, quantum_sim, bounded_noise, quantum_inspired])
def test_every_public_parameter_is_explained(package):
    for name in package.__all__:
        public = getattr(package, name)
        owners = public.__mro__ if inspect.isclass(public) else [public]
        text = "\n".join(owner.__doc__ or "" for owner in owners)
        listed = [line.partition(" : ")[0].strip() for line in text.splitlines() if " : " in line]
        assert set(inspect.signature(public).parameters) <= set(", ".join(listed).split(", ")), name
