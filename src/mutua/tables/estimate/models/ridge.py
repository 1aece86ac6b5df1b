"""Ridge regression on broken lines, products and indicators. The penalty is chosen by generalised cross-validation."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from mutua.core.types import Array, Names
from mutua.tables.store.rows import MemoryRows

# Above this kurtosis a few values would rule a least-squares fit. A normal law has 3.
_HEAVY_TAILS = 5
# Budgets: the knots of one column and of all, the numbers whose products are terms, and the indicators of all labels.
_MOST_KNOTS, _ALL_KNOTS, _MOST_MULTIPLIED, _ALL_INDICATORS = 30, 240, 8, 400
# Knots are evenly spaced between these quantiles.
_SPAN = 0.001, 0.999
# Per row, for terms of about unit variance.
_PENALTIES = np.geomspace(1e-9, 1e3, 25)


def scales(values: Array) -> list[Array]:
    """The values in standard units; and if their tails are heavy, as normal scores too. Each tells the same."""
    present = ~np.isnan(values)
    known, found = values[present], np.full((2, len(values)), math.nan)
    with np.errstate(all="ignore"):
        scaled = known / np.abs(known).max(initial=0.0)
        standard = found[0, present] = (scaled - scaled.mean()) / scaled.std() if len(known) else known
    if not len(known) or (kurtosis := np.mean(standard**4)) < _HEAVY_TAILS:
        return [found[0]]
    from scipy.special import ndtri

    _, places, counts = np.unique(known, return_inverse=True, return_counts=True)
    found[1, present] = ndtri((np.cumsum(counts) - counts / 2) / len(known))[places]
    return list(found) if np.isfinite(kurtosis) else [found[1]]


class Terms(NamedTuple):
    values: Array
    """Indexed [term, row]."""
    straight: int
    """So many of the first terms are the columns themselves. The rest bend or multiply them."""

    @classmethod
    def of(cls, rows: MemoryRows, names: Names) -> "Terms":
        numbers = [name for name in names if rows.columns[name].ranges]
        labels = [name for name in names if name not in numbers]
        lines = [scales(rows.values_or_codes(name))[-1] for name in numbers]
        straight = [np.isnan(line) for name, line in zip(numbers, lines) if rows.columns[name].missing]
        lines = [np.nan_to_num(line) for line in lines]
        straight += [*lines, *(line for name in labels for line in _indicators(rows, name, len(labels)))]
        knots = min(_MOST_KNOTS, int(math.sqrt(rows.size.stored / max(len(lines), 1))), _ALL_KNOTS // (len(lines) or 1))
        bends = [
            (line, knot)
            for name, line in zip(numbers, lines)
            for knot in _knots(line, min(knots, rows.columns[name].distinct - 2))
        ]
        pairs = list(combinations(lines, 2)) if len(lines) <= _MOST_MULTIPLIED else []
        values = np.empty((len(straight) + len(bends) + len(pairs), rows.size.stored))
        terms = iter(values)
        for line, term in zip(straight, terms):
            term[:] = line
        for (line, knot), term in zip(bends, terms):
            # Bending toward the nearer end leaves the terms less alike.
            (np.maximum if knot > 0 else np.minimum)(line, knot, out=term)
        for (first, second), term in zip(pairs, terms):
            np.multiply(first, second, out=term)
        return cls(values, len(straight))


def _knots(line: Array, count: int) -> Array:
    low, high = np.quantile(line, _SPAN)
    return np.linspace(low, high, max(count, 0) + 2)[1:-1]


def _indicators(rows: MemoryRows, name: str, labels: int) -> Array:
    commonest = np.argsort(-rows.columns[name].weights, kind="stable")[: max(_ALL_INDICATORS // labels, 8)]
    return np.asarray(rows.block.codes(name) == commonest[:, None])


def fitted(terms: Terms, targets: Array, weights: Array, at: Array | slice = slice(None)) -> Array:
    """For every row, from a fit to the rows `at`. Both it and `targets` are indexed [target, row]."""
    shares, x, y = weights[at] / weights[at].sum(), terms.values[:, at], targets[:, at]
    x_mean, y_mean, roots = x @ shares, y @ shares, np.sqrt(shares)
    x, y = (x - x_mean[:, None]) * roots, (y - y_mean[:, None]) * roots
    gram, moments, total, rows = x @ x.T, x @ y.T, float((y**2).sum()), 1 / (shares @ shares)
    fits = [_ridge(gram[:size, :size], moments[:size], total, rows) for size in {terms.straight, len(gram)}]
    slopes = min(fits, key=lambda fit: fit[0])[1]
    return np.asarray(slopes.T @ terms.values[: len(slopes)] + (y_mean - x_mean[: len(slopes)] @ slopes)[:, None])


def _ridge(gram: Array, moments: Array, total: float, rows: float) -> tuple[float, Array]:
    """The lowest error that cross-validation expects (Golub, Heath and Wahba, 1979), and the slopes that have it."""
    variances, axes = np.linalg.eigh(gram)
    variances, along = np.maximum(variances, 0.0), axes.T @ moments
    inverses = 1 / (variances + _PENALTIES[:, None])
    errors = total - (inverses * (2 - variances * inverses)) @ (along**2).sum(axis=1)
    spare = 1 - (inverses @ variances + 1) / rows
    expected = np.where(spare > 1 / 4, np.maximum(errors, 0.0) / np.maximum(spare, 1e-9) ** 2, math.inf)
    best = len(expected) - 1 - int(expected[::-1].argmin())
    return float(expected[best]), axes @ (inverses[best][:, None] * along)
