"""Takes what is given out of two columns, so that the rest can be measured in few dimensions.

A number becomes its residual, which given those columns tells just what it does. Labels stay, and are compared within
strata of their predictions. What the regressions miss still links the two sides. But it links a row's x just as much
to the y of its nearest neighbour in what is given (Runge, 2018), so it can be measured and taken off.
"""

import math
from typing import NamedTuple

import numpy as np

from mutua.core.bits import bits_of, hashed
from mutua.core.types import Array, Names
from mutua.tables.estimate.models.ridge import Terms, fitted, scales
from mutua.tables.store.columns import Column
from mutua.tables.store.rows import MemoryRows

# Where two rows tie more often than this, a residual would part the ties by what is given.
_MOST_TIES = 0.02
# Budgets: the rows that a regression is fitted to, and the given numbers that neighbours are sought in.
MOST_ROWS, _MOST_SEARCHED = 20_000, 3
# The rows that a stratum needs, and the most strata: of a prediction, and of a given number.
_PER_PREDICTED, _MOST_PREDICTED, _PER_GIVEN, _MOST_GIVEN = 200, 25, 3000, 24
# A spread is allowed for where its regression explains this share of the residuals' sizes.
_CLEAR_SPREAD = 0.02


def is_smooth(column: Column) -> bool:
    if not column.numeric:
        return False
    shares = column.weights[: column.ranges] / column.weights.sum()
    return bool((shares[column.lows == column.highs] ** 2).sum() < _MOST_TIES)


class Residuals(NamedTuple):
    rows: MemoryRows
    """x and y are replaced, and the next two are added."""
    neighbours_y: str
    strata: Names
    """One column, or none."""
    x: str
    y: str

    @classmethod
    def of(cls, rows: MemoryRows, x: str, y: str, given: Names) -> "Residuals":
        # What the rows hold decides every choice, so that neither their order nor that of the sides matters.
        keys = {name: hashed([bits_of(rows.values_or_codes(name))]) for name in (x, y)}
        x, y = sorted(keys, key=lambda name: int(keys[name].sum()))
        luck = (keys[x] + hashed([keys[y], *map(rows.block.codes, given)])) * 2.0**-64
        terms, kept = Terms.of(rows, given), luck * rows.size.stored <= MOST_ROWS
        sides = {name: _Side.of(rows, name, terms, kept) for name in (x, y)}
        numbers = {name: side.residual for name, side in sides.items() if side.residual is not None}
        predicted = [side.prediction for side in sides.values()]
        alone = rows.values_or_codes(given[0]) if len(given) == 1 else None
        nearest = _nearest(rows, given, predicted, luck)
        neighbours_y, strata = rows.unused_name("neighbour"), rows.unused_name("stratum")
        stratified = [sides[name].prediction for name in sides if name not in numbers]
        labels = {strata: _strata(stratified, alone, rows.size.effective) + np.zeros(len(luck))}
        swapped = numbers.get(y, rows.values_or_codes(y))[nearest]
        (numbers if rows.columns[y].numeric else labels)[neighbours_y] = swapped
        return cls(rows.with_columns(numbers, labels), neighbours_y, (strata,) * bool(labels[strata].any()), x, y)


class _Side(NamedTuple):
    prediction: Array
    residual: Array | None

    @classmethod
    def of(cls, rows: MemoryRows, name: str, terms: Terms, kept: Array) -> "_Side":
        column = rows.columns[name]
        if not column.ranges:
            commonest = np.argsort(-column.weights, kind="stable")[:_MOST_PREDICTED]
            chances = fitted(terms, 1.0 * (rows.block.codes(name) == commonest[:, None]), rows.weights, kept)
            return cls(np.linalg.eigh(np.atleast_2d(np.cov(chances)))[1][:, -1] @ chances, None)
        values = scales(rows.values_or_codes(name))[-1]
        at = np.flatnonzero(kept & ~np.isnan(values))
        if len(at) < 2:
            return cls(np.zeros(len(values)), None)
        (prediction,) = fitted(terms, values[None], rows.weights, at)
        if not is_smooth(column):
            return cls(prediction, None)
        # Rounding error would be an exact function of what is given.
        residual = np.round(values - prediction, 9)
        sizes = np.abs(residual)
        (spread,) = fitted(terms, sizes[None], rows.weights, at)
        if spread[at].var() > _CLEAR_SPREAD * sizes[at].var():
            residual /= np.maximum(spread, sizes[at].mean() / 5)
        return cls(prediction, residual)


def _strata(predictions: list[Array], only_given: Array | None, rows: float) -> Array:
    """By the predictions of the sides that have no residual; or else by a lone given number, which may shape it."""
    if only_given is not None:
        per_stratum, most = (_PER_PREDICTED, _MOST_PREDICTED) if predictions else (_PER_GIVEN, _MOST_GIVEN)
        return _quantile_ranges(only_given, int(min(rows / per_stratum, most)))
    if not predictions:
        return np.zeros(1)
    count = int(max(min(rows / _PER_PREDICTED, _MOST_PREDICTED) ** (1 / len(predictions)), 2))
    return np.asarray(sum(_quantile_ranges(line, count) * (count + 1) ** i for i, line in enumerate(predictions)))


def _quantile_ranges(values: Array, count: int) -> Array:
    known = np.sort(values[~np.isnan(values)])
    cuts = known[np.arange(1, count) * len(known) // max(count, 1)] if len(known) else known
    return np.asarray(np.where(np.isnan(values), count, np.searchsorted(cuts, values, "right")))


def _nearest(rows: MemoryRows, given: Names, predictions: list[Array], luck: Array) -> Array:
    """For each row, another that is near it in what is given. `luck` breaks ties."""
    if len(given) == 1:
        values = rows.values_or_codes(given[0])
        order = np.argsort(values) if rows.columns[given[0]].distinct == len(luck) else np.lexsort((luck, values))
        nearest: Array = np.empty_like(order)
        nearest[order] = np.roll(order, 1)
        return nearest
    from scipy.spatial import cKDTree

    numbers = [name for name in given if rows.columns[name].numeric]
    lines = [scales(rows.values_or_codes(name))[-1] for name in numbers if len(numbers) <= _MOST_SEARCHED]
    points = np.nan_to_num(np.column_stack([*lines, *np.round(predictions, 9), luck * math.ulp(1e9)]))
    found = cKDTree(points).query(points, 2)[1]
    return np.asarray(np.where(found[:, 0] == np.arange(len(found)), found[:, 1], found[:, 0]))
