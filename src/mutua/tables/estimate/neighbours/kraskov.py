"""The estimator of Kraskov, Stögbauer and Grassberger (2004), made conditional as by Frenzel and Pompe (2007).

Rows in different groups are never neighbours (Ross, 2014), and tied rows count as ties (Gao and others, 2017).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import digamma

from mutua.core.types import Array
from mutua.tables.estimate import constants
from mutua.tables.estimate.neighbours.scores import Side
from mutua.tables.estimate.neighbours.sweep import Sorting, Space, sorting


class Sample(NamedTuple):
    """Rows to search among."""

    x: Side
    y: Side
    z: Side
    weights: Array
    copies: Array
    queries: Array
    """The rows whose neighbours are sought."""


class Found(NamedTuple):
    value: float
    error: float
    in_small_groups: float = 0.0
    """The share of the rows whose group is too small to give them all their neighbours."""
    saturated: bool = False
    """The neighbours on one side are the neighbours on both, so the rows cannot show how much more there is."""


def _spaces(sample: Sample) -> list[Space]:
    """Those of (z, x, y), (z, x), (z, y) and z."""
    x, y, z = sample[:3]
    orders: dict[tuple[int, ...], Sorting] = {}

    def space(*sides: Side) -> Space:
        points = np.concatenate([side.points for side in sides], dtype=np.float32)
        grouped = [side for side in sides if side.groups.any()]
        key = (*[id(side) for side in sides if len(side.points)][:1], 0, *map(id, grouped))
        if key not in orders:  # spaces with the same first axis and groups are sorted once
            groups = grouped[0].groups if grouped else z.groups
            for side in grouped[1:]:
                groups = np.unique(groups * (side.groups.max() + 1) + side.groups, return_inverse=True)[1]
            orders[key] = sorting(points, groups, sample.queries)
        return Space.of(points, sample.weights, sample.copies, orders[key])

    return [space(z, x, y), space(z, x), space(z, y), space(z)]


def kraskov(sample: Sample) -> Found:
    spaces, k = _spaces(sample), max(round(constants.TUNED.neighbours), 1)
    joint, weights = spaces[0], sample.weights[sample.queries]
    if not len(joint.points):
        return Found(0.0, 0.0)
    radii = joint.radii(k)
    # With survey weights, a neighbourhood's digamma is scaled by its mean weight.
    both, with_x, with_y, with_z = (
        digamma(count) + np.log(np.maximum(weight, weights) / count)
        for count, weight in (s.within(radii) for s in spaces)
    )
    group_sizes = joint.group_totals()[0]
    pointwise = np.where(group_sizes > 1, both + with_z - with_x - with_y, 0.0)
    shares = weights / weights.sum()
    value = float((shares * pointwise).sum())
    variance = (shares**2 / sample.copies[sample.queries] * (pointwise - value) ** 2).sum()
    room = max(float((shares * (margin - both)).sum()) for margin in (with_x, with_y))
    saturated = room < math.log(2) < value
    return Found(value, math.sqrt(variance), float(shares[group_sizes <= k].sum()), saturated)
