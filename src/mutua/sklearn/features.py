"""What each feature tells about a target, and which to keep."""

from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from mutua.analyses.selection import picks
from mutua.core.arrays import as_array
from mutua.core.errors import InputError
from mutua.core.threads import spans
from mutua.core.types import Array, Kind, TableData, Vector
from mutua.tables import Parts, Prepared, Table, parts_of, raw_column

# A sparse matrix is made dense this many cells at a time.
_DENSE_CELLS = 2**23
_TARGET = "y"

Features: TypeAlias = TableData | sparse.sparray | sparse.spmatrix
Discrete = Literal["auto"] | bool | ArrayLike
Seed = int | np.random.RandomState | None


def mutual_info_classif(
    X: Features,
    y: Vector,
    *,
    discrete_features: Discrete = "auto",
    n_neighbors: int = 3,
    copy: bool = True,
    random_state: Seed = None,
    n_jobs: int | None = None,
    independent: bool = False,
) -> Array:
    """What each column of X tells about the classes y.

    Parameters
    ----------
    X
        A frame, an array or a sparse matrix, with a row per sample. It may hold text and gaps.
    y
        A class per sample.
    discrete_features
        Which columns are categorical: all or none, a mask, or their positions. With "auto", each kind is inferred.
    n_neighbors, copy, random_state, n_jobs
        Accepted, as scikit-learn takes them. They have no effect.
    independent
        True if every sample is a fresh draw. Otherwise mutua looks for copies, groups and series, as in `Table`.

    Returns
    -------
    ndarray
        Each column's `excess`, in nats.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(1000, 2))
    >>> mutua.sklearn.mutual_info_classif(X, X[:, 0] > 0).round(1).tolist()
    [0.7, 0.0]
    """
    return _scores(X, y, "categorical", discrete_features, independent)


def mutual_info_regression(
    X: Features,
    y: Vector,
    *,
    discrete_features: Discrete = "auto",
    n_neighbors: int = 3,
    copy: bool = True,
    random_state: Seed = None,
    n_jobs: int | None = None,
    independent: bool = False,
) -> Array:
    """What each column of X tells about the number y.

    Parameters
    ----------
    X, y, discrete_features, n_neighbors, copy, random_state, n_jobs, independent
        As in `mutual_info_classif`.

    Returns
    -------
    ndarray
        Each column's `excess`, in nats.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(1000, 3))
    >>> mutua.sklearn.mutual_info_regression(X[:, :2], X[:, 0] + X[:, 2] / 2).round(1).tolist()
    [0.8, 0.0]
    """
    return _scores(X, y, "numeric", discrete_features, independent)


def _scores(X: Any, y: Any, target_kind: Kind, discrete_features: Any, independent: bool) -> Array:
    X = X.tocsc() if sparse.issparse(X) else X if hasattr(X, "shape") else as_array(X, "X")
    if len(X.shape) != 2:
        raise InputError(f"X must have a row per sample and a column per feature, but its shape is {X.shape}.")
    kinds = _kinds(discrete_features, X)
    pieces = spans(X.shape[1], _DENSE_CELLS / max(X.shape[0], 1)) if sparse.issparse(X) else [slice(None)]
    scores = []
    for piece in pieces:
        table = _table(X[:, piece] if sparse.issparse(X) else X, y, kinds[piece], target_kind, None, independent)
        if table.has_gaps(_TARGET):
            raise InputError("y has missing values.")
        if target_kind == "categorical" and table.has_fractions(_TARGET):
            raise InputError("y is continuous, not classes. Use mutual_info_regression.")
        found = table.information([(name,) for name in table.others(_TARGET)], (_TARGET,), (), None)
        scores.append(found.excess)
    return np.concatenate(scores)


def _kinds(discrete_features: Any, X: Any) -> list[Kind | None]:
    if isinstance(discrete_features, str):
        if discrete_features != "auto":
            raise InputError(f"discrete_features must be 'auto', a bool, a mask or indices, not {discrete_features!r}.")
        return [None] * int(X.shape[1])
    discrete, chosen = np.zeros(X.shape[1], np.bool_), np.asarray(discrete_features)
    try:
        discrete[chosen if chosen.size else []] = True
    except IndexError:
        raise InputError(f"discrete_features does not fit the {X.shape[1]} columns of X.") from None
    return ["categorical" if flag else "numeric" for flag in discrete]


def _table(X: Any, y: Any, kinds: list[Kind | None], target_kind: Kind | None, groups: Any, independent: bool) -> Table:
    """The columns of X, named by their position, and y."""
    numbers = iter(range(X.shape[1]))
    parts: Parts = [([str(next(numbers)) for _ in names], raw) for names, raw in parts_of(X)]
    y = y if hasattr(y, "shape") else as_array(y, "y")
    y = y if y.shape else y[None]
    if y.shape[0] != X.shape[0]:
        raise InputError(f"X has {X.shape[0]:,} rows and y has {y.shape[0]:,}.")
    if len(y.shape) == 2 and y.shape[1] > 1 and target_kind is None:
        dense = y.toarray() if sparse.issparse(y) else y
        parts += [([f"{_TARGET}: {name}" for name in names], raw) for names, raw in parts_of(dense)]
    else:
        parts.append(((_TARGET,), raw_column(np.asarray(y).ravel() if y.shape[1:] == (1,) else y, _TARGET)))
    declared = {
        name: kind for name, kind in zip([*map(str, range(len(kinds))), _TARGET], [*kinds, target_kind]) if kind
    }
    data = Prepared(parts)
    if groups is None:
        return Table.borrowing(data, kinds=declared).declaring(independent=independent)
    groups = groups if hasattr(groups, "shape") else as_array(groups, "groups")
    return Table(data, kinds=declared, groups=groups, independent=independent)  # type: ignore[arg-type]


class MutualInformationSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the columns that each add the most about y to those before them.

    Parameters
    ----------
    k
        How many to keep, or "all" to rank them all. Without it, the selector stops where more add nothing.
    discrete_features, independent
        As in `mutual_info_classif`.

    Attributes
    ----------
    order_ : ndarray
        The positions of the picked columns.
    gains_ : ndarray
        What each added when it was picked, in nats. Their sum can overstate what the picks tell together.

    Examples
    --------
    >>> a, b = np.random.default_rng(0).integers(0, 2, (2, 200))
    >>> mutua.sklearn.MutualInformationSelector(2).fit_transform(np.c_[a, a, b], 2 * a + b).shape
    (200, 2)
    """

    def __init__(
        self, k: int | Literal["all"] | None = None, *, discrete_features: Discrete = "auto", independent: bool = False
    ) -> None:
        self.k = k
        self.discrete_features = discrete_features
        self.independent = independent

    def fit(self, X: Features, y: Vector, groups: Vector | None = None) -> Self:
        """Pick the columns.

        Parameters
        ----------
        X, y
            As in `mutual_info_classif`. The kind of y is inferred, as a column's is.
            Several targets, as the columns of y, are taken jointly.
        groups
            Which member each sample is of, such as a patient. Without it, mutua looks for groups among the columns.

        Returns
        -------
        MutualInformationSelector
            Itself.

        Examples
        --------
        >>> X = np.random.default_rng(0).normal(size=(300, 4))
        >>> mutua.sklearn.MutualInformationSelector(1).fit(X, X[:, 2] > 0).order_.tolist()
        [2]
        """
        if hasattr(X, "columns") and y is not None:  # a frame keeps its columns' own types
            validate_data(self, X, y, skip_check_array=True)
        else:
            X, y = validate_data(
                self, X, y, accept_sparse="csc", multi_output=True, ensure_all_finite="allow-nan", ensure_min_samples=2
            )
        table = _table(X, y, _kinds(self.discrete_features, X), None, groups, self.independent)
        names, target = table.variables[: self.n_features_in_], table.variables[self.n_features_in_ :]
        search = table.for_target(target).search(target, names, None)
        gains = picks(search, len(names) if self.k == "all" else self.k, dict.fromkeys(names, 1.0))
        self.order_, self.gains_ = np.array(list(map(int, gains)), np.int64), np.array(list(gains.values()))
        return self

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.order_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
