"""Changes of coordinates that leave the information as it is, and make it easier for neighbours to see."""

import math
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, polygamma

from mutua.core.types import Array
from mutua.tables.estimate import constants
from mutua.tables.estimate.neighbours.scores import Side

# Budgets for the broken lines that take out the trends in what is given.
_MOST_BENDS, _MOST_TERMS = 11, 60
# Their bends are evenly spaced between normal scores of minus and plus this, where nearly all rows lie.
_SPAN = 2.4


def gaussian_information(correlations: Array) -> float:
    """In nats, from canonical correlations."""
    return float(-0.5 * np.log1p(-np.minimum(correlations**2, 1 - 1e-14)).sum())


class Chance(NamedTuple):
    mean: float
    deviation: float


def gaussian_chance(x_axes: int, y_axes: int, rows: float) -> Chance:
    """What `gaussian_information` shows for unrelated sides, by the law of Wilks' lambda. `rows` are the free ones."""
    whole = (rows - np.arange(x_axes)) / 2
    left = whole - y_axes / 2
    if rows <= 0 or (len(left) and left[-1] < rows / 8):  # too few rows are left over to go by
        return Chance(math.inf, 0.0)
    variance = (polygamma(1, left) - polygamma(1, whole)).sum()
    return Chance(float((digamma(whole) - digamma(left)).sum()) / 2, math.sqrt(variance) / 2)


# Long products go through einsum: BLAS's threads would spin on afterwards, and starve the neighbour search.
def _products(first: Array, second: Array) -> Array:
    return np.asarray(np.einsum("an,bn->ab", first, second))


def _combined(coefficients: Array, features: Array) -> Array:
    return np.asarray(np.einsum("ab,bn->an", coefficients, features))


def _whitened(features: Array, weights: Array) -> Array:
    variances, axes = np.linalg.eigh(_products(features * weights, features))
    keep = variances > 1e-12
    return _combined((axes[:, keep] / np.sqrt(variances[keep])).T, features)


def _centred(features: Array, groups: Array, weights: Array) -> Array:
    if not groups.any():
        return np.asarray(features - _products(features, weights[None]))
    totals = np.bincount(groups, weights)[groups]
    means = [np.bincount(groups, line * weights)[groups] / totals for line in features]
    return np.asarray(features - np.reshape(means, features.shape))


def _trend_shape(z: Side) -> tuple[int, list[tuple[int, int]]]:
    """The bends that the rows can afford in a broken line along each of z's axes, and the pairs of axes to multiply."""
    axes = max(len(z.points), 1)
    bends = min(int(math.sqrt(len(z.groups) / axes) / 2), _MOST_BENDS, _MOST_TERMS // axes)
    return bends, list(combinations(range(axes), 2)) if bends >= axes > 1 else []


def trend_size(z: Side) -> int:
    bends, pairs = _trend_shape(z)
    return len(z.points) * (1 + bends) + len(pairs)


def _knots(bends: int) -> Array:
    return np.linspace(-_SPAN, _SPAN, bends + 2)[1:-1]


def _trends(z: Side) -> Array:
    (bends, pairs), axes = _trend_shape(z), len(z.points)
    terms = np.empty((trend_size(z), len(z.groups)))
    terms[:axes] = z.points
    for i, knot in enumerate(_knots(bends), 1):
        np.maximum(z.points, knot, out=terms[i * axes : (i + 1) * axes])
    for term, (first, second) in zip(terms[::-1], pairs):
        np.multiply(z.points[first], z.points[second], out=term)
    return terms


def _residuals(sides: list[Array], terms: Array, weights: Array) -> list[Array]:
    """Each side's features, less their least-squares fit on some terms. All of them are centred."""
    if not len(terms):
        return sides
    weighted = terms * weights
    inverse = np.linalg.pinv(_products(weighted, terms), 1e-11, hermitian=True)
    return [features - _combined(_products(features, weighted) @ inverse, terms) for features in sides]


def _detrended(x: Side, y: Side, z: Side, weights: Array) -> list[Array]:
    sides = [_centred(side.features(), z.groups, weights) for side in (x, y)]
    terms = _centred(_trends(z), z.groups, weights)
    residuals = _residuals(sides, terms, weights)
    bends, products = _trend_shape(z)
    for i, side in enumerate((x, y)):
        if products and side.smooth:
            # Normal scores bend a sum or a product of several causes. So the fit is bent too, as in projection pursuit.
            fit = sides[i][0] - residuals[i][0]
            bent = np.maximum(fit, np.r_[-np.inf, _knots(bends)][:, None])
            (residuals[i],) = _residuals([residuals[i]], _centred(bent, z.groups, weights), weights)
    return residuals


def canonical(x: Side, y: Side, z: Side, weights: Array) -> tuple[Side, Side, Array]:
    """The smooth sides less their trends in z, on their canonical axes; and the canonical correlations."""
    weights = weights / weights.sum()
    white = [_whitened(features, weights) for features in _detrended(x, y, z, weights)]
    left, correlations, right = np.linalg.svd(_products(white[0] * weights, white[1]))
    x = replace(x, points=_combined(left.T, white[0])) if x.smooth else x
    y = replace(y, points=_combined(right, white[1])) if y.smooth else y
    return x, y, correlations


def views(x: Side, y: Side, correlations: Array, rows: float) -> list[tuple[Side, Side, Array]]:
    """The sides whole, and reduced. A reduction can only lose information, but neighbours see more of what is left."""
    found = [(x, y, correlations)]
    chance = (math.sqrt(len(x.points)) + math.sqrt(len(y.points)) + 1) / math.sqrt(rows)
    clear = int((correlations > constants.TUNED.shared_axis * chance).sum())
    if clear and any(side.smooth and len(side.points) > clear for side in (x, y)):
        found.append((x.leading(clear), y.leading(clear), correlations[:clear]))
    if any(side.smooth and len(side.points) > clear + 1 for side in (x, y)):
        found.append((x.leading(clear, with_size=True), y.leading(clear, with_size=True), correlations[:clear]))
    return found
