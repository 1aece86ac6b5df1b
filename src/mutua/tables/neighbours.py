"""Information between vectors, given numeric columns, or where dependence is too strong for a grid.

It is the estimator of Kraskov, Stögbauer and Grassberger (2004), made conditional as by Frenzel and Pompe (2007).
Rows in different categories are never neighbours (Ross, 2014), and tied rows count as ties. It runs on normal
scores, turned to their canonical axes, and its error on a Gaussian with the same correlations is taken off.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import digamma

from mutua.core.threads import parallel
from mutua.core.types import Array
from mutua.tables.blocks import Block
from mutua.tables.columns import Column
from mutua.tables.estimates import FIELDS, HIGH, LOW, METHOD, NEIGHBOURS, SURPRISE, VALUE, Z95
from mutua.tables.forecast import beyond_noise
from mutua.tables.scores import Side, in_order, lottery, side_of, spread_rows
from mutua.tables.special import lost_to_ranks
from mutua.tables.sweep import Sorting, Space, sorting

_MOST_QUERIES = 16_000


@dataclass(slots=True)
class _Found:
    value: float
    error: float
    crowded: bool = False
    """The neighbours on one side are the neighbours on both, so the rows cannot show how much more there is."""


def estimate_by_neighbours(block: Block, sides: Sequence[Sequence[Column]], repeats: bool) -> Array:
    """A row of estimates for I(x; y | z), given the columns of the three. `repeats` says that weights are counts."""
    rows, weights = spread_rows(block, [column for side in sides for column in side], repeats)
    x, y, z = parallel(lambda columns: side_of(block, columns, rows, weights), sides, 100.0 * len(weights))
    effective = float(block.weights.sum()) if repeats else weights.sum() ** 2 / (weights**2).sum()
    x, y = in_order(x, y)
    dimensions = len(x.points) + len(y.points) + len(z.points)
    tickets = lottery([x, y, z]) * len(weights)
    kept = np.flatnonzero(tickets <= (60_000 if dimensions <= 3 else 20_000))
    x, y, correlations = _canonical(x, y, z, weights)
    gaussian = x.smooth and y.smooth and not z.groups.any()
    free = max(min(effective, len(weights)) - len(z.points) - (dimensions + 1) / 2, 1.0)
    bound = _gaussian(correlations) - len(x.points) * len(y.points) / (2 * free) if gaussian else 0.0

    lost = sum(lost_to_ranks(rho**2, free) for rho in correlations) if gaussian else 0.0
    bound += lost

    x, y, z, weights = x.take(kept), y.take(kept), z.take(kept), weights[kept]
    queries = np.flatnonzero(tickets[kept] <= _MOST_QUERIES)
    best = None
    for view_x, view_y, shared in _views(x, y, correlations, free):
        found = _kraskov(view_x, view_y, z, weights, queries)
        if gaussian and len(queries) < len(kept):  # the queries' luck shows in their Gaussian value too
            found.value += _gaussian(shared) - _gaussian(_among((x, y, z), weights, queries)[: len(shared)])
        if gaussian and _gaussian(shared) > (1.0 if dimensions <= 3 else 0.1):
            found.value -= _error_on_gaussian(len(view_x.points), len(view_y.points), shared, len(kept))
        if best is None or found.value > best.value:
            best = found
    assert best is not None
    most = math.log(max(effective, 1.0))
    noise = (2.5 if gaussian else 1.5) * best.error
    extra = beyond_noise(best.value + lost - max(bound, 0.0), noise)
    value = min(max(bound, 0.0) + extra, most)
    error = math.hypot(1.2 * best.error, lost / 2)
    if gaussian and extra < noise:
        sampling = (correlations**2).sum() / free + len(x.points) * len(y.points) / (2 * free**2)
        error = math.sqrt(sampling + (lost / 2) ** 2) + extra / 2
    out = np.full(FIELDS, math.nan)
    out[: HIGH + 2] = 0.0
    # Neighbours smooth over fine structure, so they can miss information but do not invent it.
    missed = (0.03 + 0.06 * max(dimensions - 2, 0)) * extra + 0.05 * max(value - most + 3.5, 0.0) ** 2
    out[VALUE], out[LOW], out[METHOD] = value, max(value - Z95 * error, 0.0), NEIGHBOURS
    out[HIGH] = math.inf if best.crowded else value + Z95 * max(error, 0.6 * best.error) + missed
    out[SURPRISE] = -0.5 * (value / max(error, 1e-12)) ** 2
    return out


def _gaussian(correlations: Array) -> float:
    return float(-0.5 * np.log1p(-np.minimum(correlations**2, 1 - 1e-14)).sum())


def _whitening(features: Array, weights: Array) -> Array:
    variances, axes = np.linalg.eigh((features * weights) @ features.T)
    keep = variances > 1e-12
    return np.asarray((axes[:, keep] / np.sqrt(variances[keep])).T)


def _canonical(x: Side, y: Side, z: Side, weights: Array) -> tuple[Side, Side, Array]:
    """The smooth sides without their linear dependence on z, on canonical axes. Neither step changes the answer."""
    weights = weights / weights.sum()
    known = z.points - (z.points @ weights)[:, None]
    known = _whitening(known, weights) @ known
    white = []
    for side in x, y:
        features = side.features()
        features = features - (features @ weights)[:, None]
        features -= ((features * weights) @ known.T) @ known
        white.append(_whitening(features, weights) @ features)
    left, correlations, right = np.linalg.svd((white[0] * weights) @ white[1].T)
    x = replace(x, points=left.T @ white[0]) if x.smooth else x
    y = replace(y, points=right @ white[1]) if y.smooth else y
    return x, y, correlations


def _among(sides: Sequence[Side], weights: Array, rows: Array) -> Array:
    """The canonical correlations of some of the rows."""
    x, y, z = (side.take(rows) for side in sides)
    return _canonical(x, y, z, weights[rows])[2]


def _views(x: Side, y: Side, correlations: Array, rows: float) -> list[tuple[Side, Side, Array]]:
    """The sides whole, and reduced. A reduction can only lose information, but neighbours see more of what is left."""
    views = [(x, y, correlations)]
    clear = int(
        (correlations > 1.5 * (math.sqrt(len(x.points)) + math.sqrt(len(y.points)) + 1) / math.sqrt(rows)).sum()
    )
    if clear and any(side.smooth and len(side.points) > clear for side in (x, y)):
        views.append((x.leading(clear), y.leading(clear), correlations[:clear]))
    if any(side.smooth and len(side.points) > clear + 1 for side in (x, y)):
        views.append((x.leading(clear, with_size=True), y.leading(clear, with_size=True), correlations[:clear]))
    return views


def _kraskov(x: Side, y: Side, z: Side, weights: Array, queries: Array) -> _Found:
    orders: dict[tuple[int, ...], Sorting] = {}

    def space(*sides: Side) -> Space:
        points = np.concatenate([side.points for side in sides], dtype=np.float32)
        grouped, leader = (
            [side for side in sides if side.groups.any()],
            [side for side in sides if len(side.points)][:1],
        )
        key = (*map(id, leader), 0, *map(id, grouped))
        if key not in orders:  # spaces with the same first axis and groups are sorted once
            groups = grouped[0].groups if grouped else z.groups
            for side in grouped[1:]:
                groups = np.unique(groups * (side.groups.max() + 1) + side.groups, return_inverse=True)[1]
            orders[key] = sorting(points, groups, queries)
        return Space.of(points, weights, orders[key])

    joint, *margins = space(z, x, y), space(z, x), space(z, y), space(z)
    if not len(joint.points):
        return _Found(0.0, 0.0)
    k = 10 if len(joint.points) == 1 else 4
    radii = joint.radii(min(k, max(len(weights) // 8, 1)))
    logs = []
    for count, weight in (each.within(radii) for each in (joint, *margins)):
        logs.append(digamma(count) + np.log(weight / count))
    alone = joint.places[:, 2] - joint.places[:, 1] == 1
    pointwise = np.where(alone, 0.0, logs[0] + logs[3] - logs[1] - logs[2])
    shares = weights[queries] / weights[queries].sum()
    value = float((shares * pointwise).sum())
    error = math.sqrt(((shares * (pointwise - value)) ** 2).sum() + 0.25 / len(queries) ** 2)
    slack = max(float((shares * (logs[side] - logs[0])).sum()) for side in (1, 2))
    return _Found(value, error, slack < 0.5 and value > 1)


def _error_on_gaussian(x_axes: int, y_axes: int, correlations: Array, rows: int) -> float:
    """What `_kraskov` is off by on a seeded Gaussian sample of this shape and these canonical correlations."""
    rows = rows if rows <= _MOST_QUERIES else round(rows, -3)  # a row more or less must not draw another sample
    queries = np.arange(min(rows, _MOST_QUERIES))
    draws = np.random.default_rng(0).standard_normal((x_axes + y_axes, rows))
    x, y, rho = draws[:x_axes], draws[x_axes:], np.minimum(correlations, 1 - 1e-10)[:, None]
    y[: len(rho)] = rho * x[: len(rho)] + np.sqrt(1 - rho**2) * y[: len(rho)]
    groups, weights = np.zeros(rows, np.int64), np.ones(rows)
    sides = Side(x, groups, True), Side(y, groups, True), Side(draws[:0], groups, False)
    return _kraskov(*sides, weights, queries).value - _gaussian(_among(sides, weights, queries)[: len(rho)])
