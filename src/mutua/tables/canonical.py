"""Changes of coordinates that leave the information as it is, and make it easier for neighbours to see."""

import math
from dataclasses import replace

import numpy as np

from mutua.core.types import Array
from mutua.tables.scores import Side


def gaussian_information(correlations: Array) -> float:
    """In nats, from canonical correlations."""
    return float(-0.5 * np.log1p(-np.minimum(correlations**2, 1 - 1e-14)).sum())


def _whitened(features: Array, weights: Array) -> Array:
    variances, axes = np.linalg.eigh((features * weights) @ features.T)
    keep = variances > 1e-12
    return np.asarray((axes[:, keep] / np.sqrt(variances[keep])).T @ features)


def _centred(features: Array, groups: Array, weights: Array) -> Array:
    if not groups.any():
        return np.asarray(features - (features @ weights)[:, None])
    totals = np.bincount(groups, weights)[groups]
    means = [np.bincount(groups, line * weights)[groups] / totals for line in features]
    return np.asarray(features - np.reshape(means, features.shape))


def trend_size(z: Side) -> int:
    """How many terms the trends in z have: a broken line along each axis, with the bends that the rows can afford."""
    axes = len(z.points)
    return axes and axes * (1 + min(int((len(z.groups) / axes) ** 0.5 / 3), 11, 60 // axes))


def _trends(z: Side) -> Array:
    knots = np.linspace(-2.4, 2.4, trend_size(z) // max(len(z.points), 1) + 1)[1:-1]
    return np.concatenate([z.points, *(np.maximum(z.points - knot, 0.0) for knot in knots)])


def canonical(x: Side, y: Side, z: Side, weights: Array) -> tuple[Side, Side, Array]:
    """The smooth sides less their trends in z, on their canonical axes; and the canonical correlations."""
    weights = weights / weights.sum()
    known = _centred(_trends(z), z.groups, weights)
    weighted = known * weights
    inverse, white = np.linalg.pinv(weighted @ known.T, 1e-11, hermitian=True) if len(known) else known[:, :0], []
    for side in x, y:
        features = _centred(side.features(), z.groups, weights)
        white.append(_whitened(features - features @ weighted.T @ inverse @ known, weights))
    left, correlations, right = np.linalg.svd((white[0] * weights) @ white[1].T)
    x = replace(x, points=left.T @ white[0]) if x.smooth else x
    y = replace(y, points=right @ white[1]) if y.smooth else y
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
