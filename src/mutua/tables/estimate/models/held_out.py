"""Predictions for rows that the model has not seen: ridge regression, and then scikit-learn's boosting on the rest."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from mutua.core.types import Array, Names
from mutua.tables.estimate.models.ridge import Terms, fitted
from mutua.tables.store.rows import MemoryRows

# Budgets: the columns that a model sees, and a label's states in a tree.
_MOST_COLUMNS, _MOST_STATES = 100, 64
_FEWEST_BOOSTED_ROWS = 120
_SCREENING_RANGES = 8
_BOOSTING = {
    "max_iter": 150,
    "learning_rate": 0.12,
    "max_leaf_nodes": 12,
    "max_bins": _MOST_STATES + 1,
    "early_stopping": True,
    "n_iter_no_change": 8,
    "validation_fraction": 0.15,
    "random_state": 0,
}


class Predictions(NamedTuple):
    """Each is indexed [target, row]."""

    unseen: Array
    seen: Array
    """By a model that was fitted to the row, and so flatters it."""


def predictions(rows: MemoryRows, names: Names, targets: Array, folds: Array, boosted: bool = True) -> Predictions:
    """Of some targets, indexed [target, row], from some columns. Each fold is predicted from the others."""
    found, numbers = Predictions(np.zeros(targets.shape), np.zeros(targets.shape)), np.unique(folds)
    terms = cache(lambda names: Terms.of(rows, names))
    for fold, other in zip(numbers, np.roll(numbers, 1)):
        training = np.flatnonzero(folds != fold)
        kept = _screened(rows, names, targets, training)
        each = fitted(terms(kept), targets, rows.weights, training)
        if boosted and len(training) >= _FEWEST_BOOSTED_ROWS:
            each = _boosted(rows, kept, targets, each, training)
        found.unseen[:, folds == fold] = each[:, folds == fold]
        found.seen[:, folds == other] = each[:, folds == other]
    return found


def _screened(rows: MemoryRows, names: Names, targets: Array, training: Array) -> Names:
    """Those whose ranges explain most, on the training rows alone."""
    if len(names) <= _MOST_COLUMNS:
        return names
    explained = variance_explained(rows, names, targets, training)[0]
    return tuple(names[i] for i in np.sort(np.argsort(explained, kind="stable")[-_MOST_COLUMNS:]))


def variance_explained(rows: MemoryRows, names: Names, targets: Array, at: Array) -> tuple[Array, Array]:
    """For each column, the share that its ranges explain beyond chance on some rows, and its standard error."""
    known = targets[:, at] - targets[:, at].mean(axis=1, keepdims=True)
    squares, freedom = np.empty((2, len(names)))
    for i, name in enumerate(names):
        column, codes = rows.columns[name], rows.block.codes(name)[at]
        codes = column.coarse(_SCREENING_RANGES)[1][codes] if column.ranges else codes
        counts = np.bincount(codes)
        squares[i] = (sum(np.bincount(codes, line) ** 2 for line in known) / np.maximum(counts, 1)).sum()
        freedom[i] = np.count_nonzero(counts) - 1
    return squares / ((known**2).sum() or 1.0) - freedom / len(at), np.sqrt(2 * freedom) / len(at)


def _boosted(rows: MemoryRows, names: Names, targets: Array, first: Array, training: Array) -> Array:
    from sklearn.ensemble import HistGradientBoostingRegressor  # it is slow to import

    columns = [rows.columns[name] for name in names]
    codes = [c.coarse(_MOST_STATES)[1][rows.block.codes(c.name)] for c in columns]
    features = np.column_stack([*codes, *first])
    labels = [i for i, column in enumerate(columns) if not column.ranges and column.size > 2]
    weights = rows.block.weights[training] if len(rows.block.weights) else None
    found = first.copy()
    # One thread is as fast on rows this few, and is safe in a forked child.
    with _openmp().limit(limits=1):
        for line, target in zip(found, targets):
            model = HistGradientBoostingRegressor(categorical_features=labels or None, **_BOOSTING)
            model.fit(features[training], (target - line)[training], weights)
            if model.validation_score_[-1] > model.validation_score_[0]:
                line += model.predict(features)
    return found


@cache
def _openmp() -> Any:
    return ThreadpoolController().select(user_api="openmp")
