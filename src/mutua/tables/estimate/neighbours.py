"""Information between vectors, given numeric columns, or where dependence is too strong for a grid.

It is the estimator of Kraskov, Stögbauer and Grassberger (2004), made conditional as by Frenzel and Pompe (2007).
Rows in different categories are never neighbours (Ross, 2014), and tied rows count as ties. It runs on normal
scores, turned to their canonical axes, and its error on a Gaussian with the same correlations is taken off.
Where it cannot tell the data from that Gaussian, the Gaussian's value stands, because it has far less noise.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma

from mutua.core.threads import parallel
from mutua.core.types import Array
from mutua.tables.estimate import estimates as e
from mutua.tables.estimate.canonical import canonical, gaussian_information, trend_size, views
from mutua.tables.estimate.forecast import beyond_noise
from mutua.tables.estimate.scores import Side, in_order, lottery, side_of, spread_rows
from mutua.tables.estimate.special import lost_to_ranks
from mutua.tables.estimate.sweep import Sorting, Space, sorting
from mutua.tables.store.blocks import Block
from mutua.tables.store.columns import Column

_MOST_QUERIES = 16_000


@dataclass(slots=True)
class _Found:
    value: float
    error: float
    groups: int = 1
    crowded: bool = False
    """The neighbours on one side are the neighbours on both, so the rows cannot show how much more there is."""


def estimate_by_neighbours(block: Block, sides: Sequence[Sequence[Column]], repeats: bool) -> Array:
    """A row of estimates for I(x; y | z), given the columns of the three. `repeats` says that weights are counts."""
    rows, weights = spread_rows(block, [column for side in sides for column in side], repeats)
    x, y, z = parallel(lambda columns: side_of(block, columns, rows, weights), sides, 100.0 * len(weights))
    effective, (x, y) = weights.sum() ** 2 / (weights**2).sum(), in_order(x, y)
    tickets = lottery([x, y, z]) * len(weights)
    x, y, correlations = canonical(x, y, z, weights)
    dimensions, strata = len(x.points) + len(y.points) + len(z.points), int(z.groups.max()) + 1
    free = max(effective - strata - trend_size(z) - (dimensions - 1) / 2, 1.0)
    smooth, pairs = x.smooth and y.smooth, len(x.points) * len(y.points)

    kept = np.flatnonzero(tickets <= (60_000 if dimensions <= 3 else 20_000))
    queries = np.flatnonzero(tickets[kept] <= _MOST_QUERIES)
    z, weights = z.take(kept), weights[kept]
    each = views(x.take(kept), y.take(kept), correlations, free)
    best = max((_corrected(*view, z, weights, queries) for view in each), key=lambda found: found.value)
    if len(each) > 1 and not smooth:  # the best of several views, on axes fitted to these rows, is a little lucky
        best.value -= 0.5 * best.error + dimensions / free

    lost = sum(lost_to_ranks(rho**2, free) for rho in correlations) * smooth
    gaussian = max(gaussian_information(correlations) - pairs / (2 * free) + lost, 0.0) * smooth
    gap, noise = best.value + lost - gaussian, (2.5 if smooth else 1.5) * best.error
    # With nothing given, the Gaussian is a lower bound. Given something, it can also be too high.
    conditional = strata > 1 or len(z.points) > 0
    beyond = beyond_noise(gap, noise) - beyond_noise(-gap, noise) * conditional
    most = math.log(max(effective, 1.0))
    value, error = min(max(gaussian + beyond, 0.0), most), math.hypot(1.2 * best.error, lost / 2)
    if smooth and abs(beyond) < noise:
        sampling = (correlations**2).sum() / free + pairs / (2 * free**2)
        error = math.sqrt(sampling + (lost / 2) ** 2) + abs(beyond) / 2
    # A trend in z that the broken lines missed would be in the Gaussian's value, and not in the neighbours'.
    low = min(value - e.Z95 * error, best.value + lost - 1.5 * best.error if len(z.points) else value)
    # Neighbours smooth over fine structure, the more so in many dimensions, in tight links and in small groups.
    missed = (0.03 + 0.06 * max(dimensions - 2, 0)) * max(beyond, 0.0) + 0.05 * max(value - most + 3.5, 0.0) ** 2
    missed += 6 * (best.groups - 1) * math.expm1(min(value, 1.0)) / len(kept) * (not smooth)

    out = np.full(e.FIELDS, math.nan)
    out[[e.VALUE, e.LOW, e.CHANCE, e.METHOD]] = value, max(low, 0.0), 0.0, e.NEIGHBOURS
    out[e.HIGH] = math.inf if best.crowded else value + e.Z95 * max(error, 0.6 * best.error) + missed
    out[e.SURPRISE], out[e.GAUSSIAN] = (
        -0.5 * (value / max(error, 1e-12)) ** 2,
        smooth and abs(beyond) < 2 * noise + 0.1 * gaussian,
    )
    return out


def _corrected(x: Side, y: Side, correlations: Array, z: Side, weights: Array, queries: Array) -> _Found:
    """`_kraskov`, less the errors that a Gaussian with these canonical correlations shows it to have."""
    found, gaussian = _kraskov(x, y, z, weights, queries), gaussian_information(correlations)
    if not (x.smooth and y.smooth):
        return found
    if len(queries) < len(weights):  # the queries' luck shows in their Gaussian value too
        found.value += gaussian - _gaussian_among((x, y, z), weights, queries, len(correlations))
    easy = len(x.points) + len(y.points) + len(z.points) <= 3 and len(weights) > 300 * z.groups.max()
    if gaussian > (1.0 if easy else 0.1):
        twin = _twin(len(x.points), len(y.points), z, correlations)
        ones, first = np.ones(len(twin[2].groups)), np.arange(min(len(twin[2].groups), _MOST_QUERIES))
        found.value -= _kraskov(*twin, ones, first).value - _gaussian_among(twin, ones, first, len(correlations))
        found.error *= 1.4 if len(z.points) or z.groups.any() else 1.0
    return found


def _gaussian_among(sides: Sequence[Side], weights: Array, rows: Array, axes: int) -> float:
    x, y, z = (side.take(rows) for side in sides)
    return gaussian_information(canonical(x, y, z, weights[rows])[2][:axes])


def _twin(x_axes: int, y_axes: int, z: Side, correlations: Array) -> tuple[Side, Side, Side]:
    """A seeded Gaussian sample with these canonical correlations, and groups of the sizes of z's."""
    random, rows = np.random.default_rng(0), len(z.groups)
    rows = rows if rows <= _MOST_QUERIES else round(rows, -3)  # a row more or less must not draw another sample
    draws, none = random.standard_normal((x_axes + y_axes + len(z.points), rows)), np.zeros(rows, np.int64)
    x, y, rho = draws[:x_axes], draws[x_axes : x_axes + y_axes], np.minimum(correlations, 1 - 1e-10)[:, None]
    y[: len(rho)] = rho * x[: len(rho)] + np.sqrt(1 - rho**2) * y[: len(rho)]
    groups = random.permutation(np.resize(np.sort(z.groups), rows)) if z.groups.any() else none
    given = Side(draws[x_axes + y_axes :], groups, False)
    first, second, _ = canonical(Side(x, none, True), Side(y, none, True), given, np.ones(rows))
    return first, second, given


def _kraskov(x: Side, y: Side, z: Side, weights: Array, queries: Array) -> _Found:
    orders: dict[tuple[int, ...], Sorting] = {}

    def space(*sides: Side) -> Space:
        points = np.concatenate([side.points for side in sides], dtype=np.float32)
        grouped = [side for side in sides if side.groups.any()]
        key = (*[id(side) for side in sides if len(side.points)][:1], 0, *map(id, grouped))
        if key not in orders:  # spaces with the same first axis and groups are sorted once
            groups = grouped[0].groups if grouped else z.groups
            for side in grouped[1:]:
                groups = np.unique(groups * (side.groups.max() + 1) + side.groups, return_inverse=True)[1]
            orders[key] = sorting(points, groups, queries)
        return Space.of(points, weights, orders[key])

    joint, *margins = space(z, x, y), space(z, x), space(z, y), space(z)
    if not len(joint.points):
        return _Found(0.0, 0.0)
    groups = len(np.unique(joint.places[:, 1]))
    k = min(10 if len(joint.points) == 1 else 4, max(len(weights) // (8 * groups), 1))
    radii, logs = joint.radii(k), []
    for count, weight in (each.within(radii) for each in (joint, *margins)):
        logs.append(digamma(count) + np.log(np.maximum(weight, weights[queries]) / count))
    alone = joint.places[:, 2] - joint.places[:, 1] == 1
    pointwise = np.where(alone, 0.0, logs[0] + logs[3] - logs[1] - logs[2])
    shares = weights[queries] / weights[queries].sum()
    value = float((shares * pointwise).sum())
    error = math.sqrt(((shares * (pointwise - value)) ** 2).sum() + 0.25 / len(queries) ** 2)
    slack = max(float((shares * (logs[side] - logs[0])).sum()) for side in (1, 2))
    return _Found(value, error, groups, slack < 0.5 and value > 1)
