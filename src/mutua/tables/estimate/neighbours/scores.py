"""Rows as points for the neighbour estimator: normal scores for numbers, and a group for everything else."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtri

from mutua.core.bits import hashed
from mutua.core.types import Array
from mutua.tables.store.blocks import Block
from mutua.tables.store.columns import MOST_TIES, Column

_MOST_INDICATORS = 16


@dataclass(slots=True)
class Side:
    points: Array
    """A row per numeric column. A missing value is 0, in a group of its own."""
    groups: Array
    smooth: bool
    """Only numbers, with no gaps and few ties, so that rotating them loses nothing."""

    def take(self, rows: Array) -> Self:
        return replace(self, points=self.points.take(rows, axis=1), groups=self.groups[rows])

    def features(self) -> Array:
        """The points, and an indicator for each of the commonest groups."""
        if not self.groups.any():
            return self.points
        common = np.argsort(-np.bincount(self.groups), kind="stable")[:_MOST_INDICATORS]
        return np.concatenate((self.points, self.groups == common[:, None]))

    def leading(self, axes: int, with_size: bool = False) -> Self:
        """The first axes, and perhaps one for the size of the rest, which is where shared tails show."""
        if not self.smooth or len(self.points) <= axes + with_size:
            return self
        size = [normal_scores((self.points[axes:] ** 2).sum(axis=0), np.ones(len(self.groups)))[0]] if with_size else []
        return replace(self, points=np.array([*self.points[:axes], *size]))


def normal_scores(values: Array, weights: Array) -> tuple[Array, float]:
    """The normal quantile of each value's mid-rank, and the chance that two rows tie."""
    order = values.argsort()
    ordered, shares = values[order], weights[order] / weights.sum()
    starts = np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1])))
    tied = np.add.reduceat(shares, starts) if len(starts) < len(values) else shares
    quantiles = ndtri(np.clip(np.cumsum(tied) - tied / 2, 1e-12, 1 - 1e-12))
    scores = np.empty(len(values))
    scores[order] = (
        np.repeat(quantiles, np.diff(starts, append=len(values))) if len(starts) < len(values) else quantiles
    )
    return scores, float((tied**2).sum() - (shares**2).sum())


def side_of(block: Block, columns: Sequence[Column], rows: Array | slice, weights: Array) -> Side:
    points = np.zeros((sum(column.numeric for column in columns), len(weights)))
    groups, smooth, lines = np.zeros(len(weights), np.int64), len(points) > 0, iter(points)
    for column in columns:
        codes = block.codes(column.name)[rows]
        if column.numeric:
            line, codes = next(lines), codes == column.size - 1 if column.missing else codes[:0]
            present = ~codes if column.missing else slice(None)
            if not (column.missing and codes.all()):
                line[present], ties = normal_scores(block.values[column.name][rows][present], weights[present])
                smooth &= ties < MOST_TIES
        if len(codes) and column.size > 1:
            groups, smooth = np.unique(groups * column.size + codes, return_inverse=True)[1], False
    if len(points) > 1:
        points = points[np.argsort(_signatures(points, weights))]
    return Side(points, groups, smooth)


def _signatures(lines: Array, weights: Array) -> Array:
    """A number for each line that depends on what the lines hold, and not on their names or on the order of rows."""
    return np.asarray(np.einsum("an,an,n->a", lines, lines, lines.sum(axis=0) * weights))


def in_order(first: Side, second: Side, weights: Array) -> tuple[Side, Side]:
    """The two sides in an order that depends only on what they hold, so that the estimate is symmetric."""
    a, b = _signatures(np.array([side.points.sum(axis=0) + side.groups for side in (first, second)]), weights)
    return (second, first) if (len(first.points), a) > (len(second.points), b) else (first, second)


def sample_places(sides: Sequence[Side]) -> Array:
    """A number from 0 to 1 for each row, evenly spread, that does not depend on the order of the rows."""
    # Rounding keeps the last digits of a sum, which do depend on that order, out of it.
    lines = [np.rint(line * 2**18).astype(np.int64) for side in sides for line in side.points]
    return hashed([*lines, *(side.groups for side in sides)]) * 2.0**-64
