"""The fastest ways found to do each table job, by a package or by hand. Values are in nats.

Inputs are column-major: row-major input slows
fast-select 4 to 10 times. Needs fast-select, polars-ds, ennemi and scikit-learn.
"""

from concurrent.futures import ThreadPoolExecutor

import ennemi
import fast_select
import numpy as np
import polars as pl
import polars_ds as pds
from scipy.spatial import cKDTree
from scipy.special import digamma, xlogy
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression


def ennemi_lags(X, y, lags):
    """Bare estimates, indexed [lag, column], on every core."""
    return np.asarray(ennemi.estimate_mi(y, X, lag=lags))


def discrete(n, p, levels, classes=4):
    """int8 codes; each column copies a hidden cause of y with probability 0 to 0.5."""
    rng = np.random.default_rng(0)
    hidden = rng.integers(0, max(levels, classes), n, dtype=np.int8)
    X = np.empty((n, p), np.int8, order="F")
    for j, share in enumerate(rng.permutation(np.linspace(0, 0.5, p))):
        X[:, j] = np.where(rng.random(n) < share, hidden % levels, rng.integers(0, levels, n))
    return X, hidden % classes


def continuous(n, p):
    """Gaussian columns with correlation 0.9 down to 0; the first has MI 0.8304."""
    rng = np.random.default_rng(0)
    rho, y = np.linspace(0.9, 0, p), rng.standard_normal(n)
    return np.asfortranarray(y[:, None] * rho + rng.standard_normal((n, p)) * np.sqrt(1 - rho**2)), y


def mixed(n, p):
    """Gaussian columns shifted by a 3-class target; the first has MI 0.6191."""
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, n)
    return np.asfortranarray(y[:, None] * np.linspace(2, 0, p) + rng.standard_normal((n, p))), y


def conditional(n):
    """Gaussian x, y, z with I(x; y | z) = 0.2231."""
    z, a, b = np.random.default_rng(0).standard_normal((3, n))
    return z + a, z + 0.6 * a + 0.8 * b, z


def _per_column(score, X):
    with ThreadPoolExecutor(2) as pool:
        return np.array(list(pool.map(score, X.T)))


def _pair(x, y):
    return fast_select.calculate_mi_single_pair(x, y, backend="cpu", unit="nat")


def _mrmr(scores, X, y, k=20):
    relevance, redundancy = scores(X, y), 0.0
    chosen = [int(relevance.argmax())]
    while len(chosen) < k:
        redundancy = redundancy + scores(X, X[:, chosen[-1]])
        gain = relevance - redundancy / len(chosen)
        gain[chosen] = -np.inf
        chosen.append(int(gain.argmax()))
    return chosen


def _neighbour_radius(points, k):
    points = points / points.std(0)
    tree = cKDTree(points, balanced_tree=False)
    points = points[tree.indices]
    return points, tree.query(points, [k + 1], p=np.inf, workers=2)[0][:, 0] * (1 - 1e-9)


def _mean_digamma(values, radius):
    order = np.argsort(values)
    v, r = values[order], radius[order]
    return digamma(np.searchsorted(v, v + r, "right") - np.searchsorted(v, v - r)).mean()


def a_fast_select(X, y):
    return _per_column(lambda x: _pair(x, y), X)


def a_sklearn(X, y):
    return mutual_info_classif(X, y, discrete_features=True)


def b_gemm(X, _y):
    """All joint counts from a one-hot product; the last level comes from the margins."""
    (n, p), m = X.shape, int(X.max())
    levels, gram = np.arange(m, dtype=X.dtype)[:, None], np.zeros((p * m, p * m))
    for start in range(0, n, 8192):
        hot = (X[start : start + 8192].T[:, None] == levels).reshape(p * m, -1).astype(np.float32)
        gram += hot @ hot.T
    counts = np.diag(gram).reshape(p, m)
    joint = np.empty((p, m + 1, p, m + 1))
    joint[:, :m, :, :m] = gram.reshape(p, m, p, m)
    joint[:, :m, :, m] = counts[:, :, None] - joint[:, :m, :, :m].sum(3)
    counts = np.c_[counts, n - counts.sum(1)]
    joint[:, m] = counts - joint[:, :m].sum(1)
    margin = xlogy(counts, counts).sum(1)
    return (xlogy(joint, joint).sum((1, 3)) - margin[:, None] - margin) / n + np.log(n)


def b_fast_select(X, y):
    """The diagonal is 0, not the entropy."""
    return fast_select.calculate_mi_matrices(X, y, backend="cpu", unit="nat")[1]


def b_sklearn(X, _y):
    return [a_sklearn(X[:, j + 1 :], X[:, j]) for j in range(X.shape[1] - 1)]


def c_scipy_ksg(X, y, k=3):
    """Hand-written KSG for data without ties; agrees with scikit-learn."""

    def score(x):
        points, radius = _neighbour_radius(np.c_[x, y], k)
        return digamma(k) + digamma(len(y)) - sum(_mean_digamma(v, radius) for v in points.T)

    return _per_column(score, X)


def c_polars_ds(X, y):
    """Copula entropy: a different estimator from KSG; biased low at small n, inf on ties."""
    frame = pl.DataFrame({**{f"x{j}": x for j, x in enumerate(X.T)}, "y": y})
    names = frame.columns[:-1]
    return frame.select(pds.query_copula_entropy(c, "y", parallel=True).alias(c) for c in names).row(0)


def c_sklearn(X, y):
    return mutual_info_regression(X, y, random_state=0, n_jobs=min(2, X.shape[1]))


def d_numpy_ross(X, y, k=3):
    """Hand-written Ross estimator on sorted columns, for data without ties."""

    def score(x):
        order = np.argsort(x)
        x, labels, total = x[order], y[order], 0.0
        for label in range(y.max() + 1):
            v = x[labels == label]
            m, q = len(v), np.r_[[-np.inf] * k, v, [np.inf] * k]
            r = np.min([np.maximum(v - q[i : i + m], q[i + k : i + k + m] - v) for i in range(k + 1)], 0)
            r -= 4 * np.spacing(np.abs(v) + r)
            total += digamma(np.searchsorted(x, v + r, "right") - np.searchsorted(x, v - r)).sum()
            total += m * digamma(m)
        return digamma(len(x)) + digamma(k) - total / len(x)

    return _per_column(score, X)


def d_ennemi(X, y):
    return ennemi.estimate_mi(y, X, discrete_y=True)


def d_sklearn(X, y):
    return mutual_info_classif(X, y, random_state=0, n_jobs=2)


def e_polars_ds(x, y, z):
    """The fastest, but 0.017 too high here; scikit-learn has no conditional MI."""
    frame = pl.DataFrame({"x": x, "y": y, "z": z})
    return frame.select(pds.query_cond_indep("x", "y", "z", parallel=True)).item()


def e_scipy_ksg(x, y, z, k=3):
    """Hand-written Frenzel-Pompe estimator; agrees with ennemi."""
    points, radius = _neighbour_radius(np.c_[x, y, z], k)
    total = digamma(k) + _mean_digamma(points[:, 2], radius)
    for plane in points[:, ::2], points[:, 1:]:
        tree = cKDTree(plane, 32, balanced_tree=False)
        total -= digamma(tree.query_ball_point(plane, radius, np.inf, return_length=True, workers=2)).mean()
    return total


def e_ennemi(x, y, z):
    return ennemi.estimate_mi(y, x, cond=z).item()


def f_fast_select_loop(X, y):
    """Our greedy loop on fast-select's pair call; its own mRMR class computes all pairs."""
    return _mrmr(lambda X, t: np.array([_pair(x, t) for x in X.T]), X, y)


def f_sklearn(X, y):
    return _mrmr(a_sklearn, X, y)


WORKLOADS = {
    "A": (lambda: discrete(10**6, 100, 8), [a_fast_select], a_sklearn),
    "B2": (lambda: discrete(10**5, 200, 2), [b_gemm], b_sklearn),
    "B4": (lambda: discrete(10**5, 200, 4), [b_gemm], b_sklearn),
    "B16": (lambda: discrete(10**5, 200, 16), [b_fast_select], b_sklearn),
    "C1": (lambda: continuous(10**5, 10), [c_scipy_ksg, c_polars_ds], c_sklearn),
    "C2": (lambda: continuous(10**6, 1), [c_scipy_ksg, c_polars_ds], c_sklearn),
    "D": (lambda: mixed(10**5, 10), [d_numpy_ross, d_ennemi], d_sklearn),
    "E": (lambda: conditional(10**5), [e_polars_ds, e_scipy_ksg, e_ennemi], None),
    "F": (lambda: discrete(50_000, 1000, 4), [f_fast_select_loop], f_sklearn),
}
