"""What a series' own past foretells of it. The order is chosen by BIC (Schwarz, 1978).

The last value always counts: it may foretell nothing alone, and much together with another column.
"""

import math
from typing import NamedTuple

import numpy as np

from mutua.core.types import Array
from mutua.tables.estimate.measurements import ROWS_PER_CELL

# Above this kurtosis a few values would rule a least-squares fit. A normal law has 3.
_HEAVY_TAILS = 5
# The latest values may act through a broken line, with knots at these quantiles.
_BENT_ORDER, _KNOTS = 2, np.arange(1, 8) / 8
_DECIMALS = 7
# Budgets: the strata of the prediction, the rows that each needs, and the rows that an order is chosen on.
_MOST_STRATA, _ROWS_PER_STRATUM, _MOST_ROWS = 3, 1000, 50_000


class OwnPast(NamedTuple):
    """An entry per row, with NaN for a row that lacks its value or a part of its past."""

    order: int
    innovations: Array
    """What is new in each value. Given the past, it tells the value."""
    strata: Array
    """Rows whose pasts foretell about the same."""
    terms: Array
    """Indexed [row, term]: the past as regressors. Empty for labels."""


def scales(values: Array) -> list[Array]:
    """The values in standard units; and if their tails are heavy, as normal scores too. Each tells the same."""
    present = ~np.isnan(values)
    known, found = values[present], np.full((2, len(values)), math.nan)
    with np.errstate(all="ignore"):
        scaled = known / np.abs(known).max(initial=0.0)
        standard = found[0, present] = (scaled - scaled.mean()) / scaled.std() if len(known) else known
    if not len(known) or (kurtosis := np.mean(standard**4)) < _HEAVY_TAILS:
        return [found[0]]
    from mutua.tables.estimate.neighbours.scores import normal_scores  # slow to import

    found[1, present] = normal_scores(known, np.ones(len(known)))[0]
    return list(found) if np.isfinite(kurtosis) else [found[1]]


def residuals(values: Array, terms: Array) -> Array:
    """Of each row of `values`, by least squares. Gaps stay gaps."""
    gaps, gram = np.isnan(values), terms.T @ terms
    moments = np.where(gaps, 0.0, values) @ terms
    slopes = moments @ np.linalg.pinv(gram, hermitian=True)
    for i in np.flatnonzero(gaps.any(axis=1)).tolist():
        slopes[i] = moments[i] @ np.linalg.pinv(gram - terms[gaps[i]].T @ terms[gaps[i]], hermitian=True)
    # Rounding error would be an exact function of the past, and so seem to tell what that does.
    return np.asarray(np.round(values - slopes @ terms.T, _DECIMALS))


def own_past_of_numbers(values: Array, past: Array) -> OwnPast:
    """`past` is indexed [row, steps back - 1]. Some row must have all of it."""
    complete = np.flatnonzero(~np.isnan(values + past.sum(axis=1)))
    sample = complete[:: len(complete) // _MOST_ROWS + 1]
    lines = np.empty(0), np.unique(np.quantile(values[sample], _KNOTS))
    fits = [(*_best_order(values[sample], past[sample], knots), knots) for knots in lines]
    _, order, knots = min(fits, key=lambda fit: fit[0])
    terms = _terms(past[:, :order], knots)[0]
    usable = ~np.isnan(values + terms.sum(axis=1))
    innovations, strata = np.full((2, len(values)), math.nan)
    innovations[usable] = residuals(values[None, usable], terms[usable])[0]
    predicted = np.round((values - innovations)[usable], _DECIMALS - 2)
    count = min(_MOST_STRATA, len(predicted) // _ROWS_PER_STRATUM)
    strata[usable] = np.searchsorted(np.quantile(predicted, np.arange(1, count) / count), predicted)
    return OwnPast(order, innovations, strata, terms)


def _terms(past: Array, knots: Array) -> tuple[Array, Array]:
    """The regressors, latest value first; and for each order from 1, how many of them it takes."""
    parts = [np.ones((len(past), 1))]
    for step, earlier in enumerate(past.T[:, :, None]):
        parts.append(np.hstack((earlier, np.maximum(earlier - knots, 0.0))) if step < _BENT_ORDER else earlier)
    return np.hstack(parts), np.cumsum([part.shape[1] for part in parts])[1:]


def _best_order(values: Array, past: Array, knots: Array) -> tuple[float, int]:
    """Its BIC, and the order. One triangular factor gives the errors of all the nested fits."""
    terms, sizes = _terms(past, knots)
    joined, rows = np.column_stack((terms, values)), len(values)
    # The ridge keeps terms that say the same from breaking the factor.
    factor = np.linalg.cholesky(joined.T @ joined / rows + 1e-10 * np.eye(joined.shape[1]))
    errors = np.cumsum(factor[-1, ::-1] ** 2)[::-1][sizes]
    scores = np.where(sizes * ROWS_PER_CELL <= rows, rows * np.log(errors) + sizes * math.log(rows), math.inf)
    return float(scores.min()), int(scores.argmin()) + 1


def own_past_of_labels(values: Array, past: Array) -> OwnPast:
    """A Markov chain. Its strata are the last few states, and its innovation is the new state, unless it stays."""
    complete = ~np.isnan(values + past.sum(axis=1))
    states, strata = _numbered(values), _numbered(past[:, 0])
    order, lowest = 1, _chain_bic(strata[complete], states[complete])
    while order < past.shape[1]:
        longer = _crossed(strata, _numbered(past[:, order]))
        if (score := _chain_bic(longer[complete], states[complete])) >= lowest:
            break
        order, lowest, strata = order + 1, score, longer
    usable = ~np.isnan(values + past[:, :order].sum(axis=1))
    innovations = np.where(values == past[:, 0], -1.0, states)
    return OwnPast(order, np.where(usable, innovations, math.nan), strata, np.empty(0))


def _chain_bic(strata: Array, states: Array) -> float:
    totals, cells = (np.unique(keys, return_counts=True)[1] for keys in (strata, _crossed(strata, states)))
    # Only the moves that occur are paid for, since a state can mostly be followed by few others.
    return float(2 * (totals @ np.log(totals) - cells @ np.log(cells)) + len(cells) * math.log(len(states)))


def _numbered(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]


def _crossed(first: Array, second: Array) -> Array:
    return _numbered(first * (second.max() + 1) + second)
