"""mutua for scikit-learn: two drop-in scoring functions, and a selector that skips redundant columns."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from mutua.analyses.selection import select
from mutua.core.arrays import as_array
from mutua.core.errors import InputError
from mutua.core.threads import spans
from mutua.core.types import Array, Kind
from mutua.tables import Parts, Prepared, Table, parts_of, raw_column

__all__ = ["MutualInformationSelector", "mutual_info_classif", "mutual_info_regression"]

# A sparse matrix is made dense this many cells at a time.
_DENSE_CELLS = 2**23
_TARGET = "y"


def mutual_info_classif(
    X: Any,
    y: Any,
    *,
    discrete_features: Any = "auto",
    n_neighbors: int = 3,
    copy: bool = True,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> Array:
    """The information in nats between each column of X and the classes y, beyond what chance gives.

    With `discrete_features="auto"`, a sparse matrix is discrete and each dense column's kind is inferred.
    `n_neighbors`, `copy`, `random_state` and `n_jobs` are accepted and have no effect.
    """
    return _scores(X, y, "categorical", discrete_features)


def mutual_info_regression(
    X: Any,
    y: Any,
    *,
    discrete_features: Any = "auto",
    n_neighbors: int = 3,
    copy: bool = True,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> Array:
    """The same as `mutual_info_classif`, for a numeric y."""
    return _scores(X, y, "numeric", discrete_features)


def _scores(X: Any, y: Any, target_kind: Kind, discrete_features: Any) -> Array:
    X = X.tocsc() if sparse.issparse(X) else X if hasattr(X, "shape") else as_array(X, "X")
    if len(X.shape) != 2:
        raise InputError(f"X must have a row per sample and a column per feature, but its shape is {X.shape}.")
    kinds = _kinds(discrete_features, X)
    pieces = spans(X.shape[1], _DENSE_CELLS / max(X.shape[0], 1)) if sparse.issparse(X) else [slice(None)]
    scores = []
    for piece in pieces:
        table = _table(X[:, piece] if sparse.issparse(X) else X, y, kinds[piece], target_kind)
        target = table.rows.columns[_TARGET]
        if target.missing:
            raise InputError("y has missing values.")
        if target_kind == "categorical" and target.style == "number" and not target.whole:
            raise InputError("y is continuous, not classes. Use mutual_info_regression.")
        found = table.information([(name,) for name in table.others(_TARGET)], (_TARGET,), (), None)
        scores.append(found.excess)
    return np.concatenate(scores)


def _kinds(discrete_features: Any, X: Any) -> list[Kind | None]:
    if isinstance(discrete_features, str):
        if discrete_features != "auto":
            raise InputError(f"discrete_features must be 'auto', a bool, a mask or indices, not {discrete_features!r}.")
        return ["categorical" if sparse.issparse(X) else None] * int(X.shape[1])
    discrete, chosen = np.zeros(X.shape[1], np.bool_), np.asarray(discrete_features)
    try:
        discrete[chosen if chosen.size else []] = True
    except IndexError:
        raise InputError(f"discrete_features does not fit the {X.shape[1]} columns of X.") from None
    return ["categorical" if flag else "numeric" for flag in discrete]


def _table(X: Any, y: Any, kinds: list[Kind | None], target_kind: Kind | None) -> Table:
    """The columns of X, named by their position, and y."""
    numbers = iter(range(X.shape[1]))
    parts: Parts = [([str(next(numbers)) for _ in names], raw) for names, raw in parts_of(X)]
    y = y if hasattr(y, "shape") else as_array(y, "y")
    target = raw_column(np.asarray(y).ravel() if y.shape[1:] == (1,) else y, _TARGET)
    if len(target) != X.shape[0]:
        raise InputError(f"X has {X.shape[0]:,} rows and y has {len(target):,}.")
    declared = {
        name: kind for name, kind in zip([*map(str, range(len(kinds))), _TARGET], [*kinds, target_kind]) if kind
    }
    return Table.borrowing(Prepared([*parts, ((_TARGET,), target)]), kinds=declared)


class MutualInformationSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps `k` columns, each the one that adds most about y to those before it. With no `k`, it stops by itself.

    y's kind is inferred as a column's is: give more than 20 numbered classes as text.
    After `fit`, `order_` has the positions of the picked columns and `gains_` what each added, in nats.
    """

    def __init__(self, k: int | None = None, *, discrete_features: Any = "auto") -> None:
        self.k = k
        self.discrete_features = discrete_features

    def fit(self, X: Any, y: Any) -> Self:
        if hasattr(X, "columns") and y is not None:  # a frame keeps its columns' own types
            validate_data(self, X, y, skip_check_array=True)
        else:
            X, y = validate_data(self, X, y, accept_sparse="csc", ensure_all_finite="allow-nan", ensure_min_samples=2)
        table = _table(X, y, _kinds(self.discrete_features, X), None)
        rows = select(table, _TARGET, self.k, unit="nats").rows
        self.order_ = np.array([int(row.variable) for row in rows], np.int64)
        self.gains_ = np.array([row.gain for row in rows])
        return self

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.order_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
