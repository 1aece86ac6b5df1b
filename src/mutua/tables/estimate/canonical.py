"""Changes of coordinates that leave the information as it is, and make it easier for neighbours to see."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np

from mutua.core.types import Array
from mutua.tables.estimate.scores import Side


def gaussian_information(correlations: Array) -> float:
    """In nats, from canonical correlations."""
    return float(-0.5 * np.log1p(-np.minimum(correlations**2, 1 - 1e-14)).sum())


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
    bends = min(int((len(z.groups) / axes) ** 0.5 / 2), 11, 60 // axes)
    return bends, list(combinations(range(axes), 2)) if bends >= axes > 1 else []


def trend_size(z: Side) -> int:
    bends, pairs = _trend_shape(z)
    return len(z.points) * (1 + bends) + len(pairs)


def _trends(z: Side) -> Array:
    (bends, pairs), axes = _trend_shape(z), len(z.points)
    terms = np.empty((trend_size(z), len(z.groups)))
    terms[:axes] = z.points
    for i, knot in enumerate(np.linspace(-2.4, 2.4, bends + 2)[1:-1], 1):
        np.maximum(z.points, knot, out=terms[i * axes : (i + 1) * axes])
    for term, (first, second) in zip(terms[::-1], pairs):
        np.multiply(z.points[first], z.points[second], out=term)
    return terms


def canonical(x: Side, y: Side, z: Side, weights: Array) -> tuple[Side, Side, Array]:
    """The smooth sides less their trends in z, on their canonical axes; and the canonical correlations."""
    weights = weights / weights.sum()
    known = _centred(_trends(z), z.groups, weights)
    weighted = known * weights
    inverse, white = (
        np.linalg.pinv(_products(weighted, known), 1e-11, hermitian=True) if len(known) else known[:, :0],
        [],
    )
    for side in x, y:
        features = _centred(side.features(), z.groups, weights)
        white.append(_whitened(features - _combined(_products(features, weighted) @ inverse, known), weights))
    left, correlations, right = np.linalg.svd(_products(white[0] * weights, white[1]))
    x = replace(x, points=_combined(left.T, white[0])) if x.smooth else x
    y = replace(y, points=_combined(right, white[1])) if y.smooth else y
    return x, y, correlations


def views(x: Side, y: Side, correlations: Array, rows: float) -> list[tuple[Side, Side, Array]]:
    """The sides whole, and reduced. A reduction can only lose information, but neighbours see more of what is left."""
    found = [(x, y, correlations)]
    chance = (math.sqrt(len(x.points)) + math.sqrt(len(y.points)) + 1) / math.sqrt(rows)
    clear = int((correlations > 1.5 * chance).sum())
    if clear and any(side.smooth and len(side.points) > clear for side in (x, y)):
        found.append((x.leading(clear), y.leading(clear), correlations[:clear]))
    if any(side.smooth and len(side.points) > clear + 1 for side in (x, y)):
        found.append((x.leading(clear, with_size=True), y.leading(clear, with_size=True), correlations[:clear]))
    return found
