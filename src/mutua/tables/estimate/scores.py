"""Rows as points for the neighbour estimator: normal scores for numbers, and a group for everything else."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtri

from mutua.core.bits import hashed
from mutua.core.types import Array
from mutua.tables.store.blocks import Block
from mutua.tables.store.columns import Column

_MOST_ROWS = 2_000_000


@dataclass(slots=True)
class Side:
    points: Array
    """A row per numeric column. A missing value is 0, in a group of its own."""
    groups: Array
    smooth: bool
    """Only numbers, with no gaps and few ties, so that rotating them loses nothing."""
    untied: bool = False
    """No two rows are the same."""

    def take(self, rows: Array) -> Self:
        return replace(self, points=self.points.take(rows, axis=1), groups=self.groups[rows])

    def features(self) -> Array:
        """The points, and an indicator for each of the commonest groups."""
        if not self.groups.any():
            return self.points
        common = np.argsort(-np.bincount(self.groups), kind="stable")[:16]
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
    points, groups, smooth = (
        np.zeros((sum(c.numeric for c in columns), len(weights))),
        np.zeros(len(weights), np.int64),
        True,
    )
    lines, untied = iter(points), False
    # Sorting by name keeps the order in which columns were listed from mattering.
    for column in sorted(columns, key=lambda column: column.name):
        codes = block.codes(column.name)[rows]
        if column.numeric:
            line, codes = next(lines), codes == column.size - 1 if column.missing else codes[:0]
            present = ~codes if column.missing else slice(None)
            if not (column.missing and codes.all()):
                line[present], ties = normal_scores(block.values[column.name][rows][present], weights[present])
                smooth, untied = smooth and ties < 0.02, untied or (ties == 0 and not column.missing)
        if len(codes) and column.size > 1:
            groups, smooth = np.unique(groups * column.size + codes, return_inverse=True)[1], False
    return Side(points, groups, smooth and len(points) > 0, untied)


def in_order(first: Side, second: Side) -> tuple[Side, Side]:
    """The two sides in an order that depends only on what they hold, so that the estimate is symmetric."""
    a, b = (side.points.sum(axis=0) + side.groups for side in (first, second))
    swap = (len(first.points), float((a * a * b).sum())) > (len(second.points), float((b * b * a).sum()))
    return (second, first) if swap else (first, second)


def spread_rows(block: Block, columns: Sequence[Column], repeats: bool) -> tuple[Array | slice, Array]:
    """The rows to use, and their weights: each repeated by its count, and thinned evenly if they are too many."""
    weighted = len(block.weights) > 0
    total = int(block.weights.sum()) if repeats else len(block)
    if total <= _MOST_ROWS and not repeats:
        return slice(None), block.weights if weighted else np.ones(total)
    order = hashed([block.codes(column.name) for column in sorted(columns, key=lambda column: column.name)]).argsort()
    picks = np.linspace(0, total - 1, min(total, _MOST_ROWS)).astype(np.int64)
    rows = order[np.searchsorted(np.cumsum(block.weights[order]), picks, "right") if repeats else picks]
    return rows, block.weights[rows] if weighted and not repeats else np.ones(len(rows))


def lottery(sides: Sequence[Side]) -> Array:
    """A number from 0 to 1 for each row, evenly spread, that does not depend on the order of the rows."""
    # Rounding keeps the last digits of a sum, which do depend on that order, out of it.
    lines = [np.rint(line * 2**18).astype(np.int64) for side in sides for line in side.points]
    keys = hashed([*lines, *(side.groups for side in sides)])
    if not any(side.untied for side in sides):  # equal rows are numbered, so that each has its own chance
        order, places = keys.argsort(), np.arange(len(keys))
        starts = np.concatenate(([False], keys[order[1:]] != keys[order[:-1]]))
        keys[order] = hashed([keys[order], places - np.maximum.accumulate(places * starts)])
    return keys * 2.0**-64
