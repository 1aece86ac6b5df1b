"""Fits the table engine's constants on the random family in shapes.py, and says what each one gains.

Usage: python benchmarks/refit.py [pairs] [vectors] [--check]

It prints values for src/mutua/tables/estimate/constants.py. With --check it only judges the present ones. The seeds
that accuracy.py reports on play no part here. A whole run takes about an hour.
"""

import sys
from contextlib import contextmanager
from functools import cache, partial
from itertools import groupby
from unittest import mock

import cma
import numpy as np
import shapes
from accuracy import rmse, samples, scikit_learn
from scipy import special

import mutua
from mutua.tables.count.dense import count_pairs
from mutua.tables.design import Estimates
from mutua.tables.estimate import constants
from mutua.tables.estimate.neighbours import estimate_by_neighbours
from mutua.tables.estimate.readings import Readings, Sides
from mutua.tables.estimate.run import resolved

SEEDS, DRAWS = range(10_000, 10_880), 40
VECTOR_SEEDS, VECTOR_DRAWS = range(10_000, 10_060), 6
FOR_VECTORS = ("neighbours", "beyond_canonical", "smoothing", "shared_axis")
FOR_PAIRS = tuple(name for name in constants.TUNED._fields if name not in FOR_VECTORS)


@contextmanager
def tuned_to(values):
    with mock.patch.object(constants, "TUNED", constants.TUNED._replace(**values)):
        yield


class Group:
    """Samples of one size, counted once. No constant plays a part in counting, so only the estimate is repeated."""

    def __init__(self, members):
        drawn = [(shape, *pair) for shape in members for pair in samples(shape, DRAWS)]
        self.rows = mutua.Table(
            {f"{i}{side}": pair[1 + side] for i, pair in enumerate(drawn) for side in range(2)}
        ).rows
        self.columns = list(self.rows.columns.values())
        pairs = np.arange(len(self.columns)).reshape(-1, 2)
        sizes = np.array([(1, self.columns[i].size, self.columns[j].size) for i, j in pairs])
        joints = count_pairs(self.rows.block.matrix, self.rows.block.matrix, pairs, sizes, np.empty(0))
        self.readings = Readings.of(joints, np.empty(0), Sides.of(self.columns).paired(pairs), self.rows.size)
        self.truths = np.array([shape.truth for shape in members])[:, None]
        self.peer = np.reshape([scikit_learn(*pair) for pair in drawn], (-1, DRAWS)) - self.truths
        self.neighbourhoods = cache(self._neighbourhoods)

    def _neighbourhoods(self, i):
        sides = [self.columns[2 * i]], [self.columns[2 * i + 1]], []
        return estimate_by_neighbours(self.rows.block, sides, self.rows.size)

    def errors(self):
        """Of the estimate and of both ends of its interval, as [end, shape, draw]."""
        found = self.readings.estimate()
        if len(at := np.flatnonzero(found.unresolved)):
            found.put(at, resolved(found.take(at), found.joined(list(map(self.neighbourhoods, at)))))
        judged = Estimates(found)
        return np.reshape([judged.excess, judged.low, judged.high], (3, -1, DRAWS)) - self.truths


def fits_the_grid(shape):
    """Whole numbers with more values are counted apart, by the same constants."""
    x = shape.draw(np.random.default_rng(0), 10 * shape.rows)[0]
    return x.dtype.kind == "f" or len(np.unique(x)) < 256


def groups():
    family = sorted(filter(fits_the_grid, map(shapes.shape, SEEDS)), key=lambda shape: shape.rows)
    for _, same in groupby(family, lambda shape: shape.rows):
        same = list(same)
        yield from (Group(same[first : first + 20]) for first in range(0, len(same), 20))


def loss(errors, yardstick):
    """Low for small errors and narrow intervals, and high if any one shape has large errors or intervals that miss."""
    error, below, above = errors
    ratios = np.log(rmse(error) / yardstick + 0.05)
    widths = np.log(np.median(np.minimum(above - below, 10), axis=1) / yardstick + 0.05)
    # A miss is counted softly, so that the loss has a slope.
    missed = special.expit(10 * np.maximum(below, -above) / yardstick[:, None] - 2).mean(axis=1)
    worst = 25 * np.mean(np.maximum(ratios, 0) ** 2) + 200 * np.mean(np.maximum(missed - 0.05, 0) ** 2)
    return float(ratios.mean() + 0.3 * widths.mean() + worst)


def pair_loss():
    counted = list(groups())
    yardstick = rmse(np.concatenate([group.peer for group in counted]))
    unrelated = [
        Group([shapes.unrelated(rows, seed) for seed in range(first, first + 30)])
        for rows in (40, 120, 500)
        for first in range(0, 150, 30)
    ]

    def judge():
        # A wide table has many unrelated columns, and the few that read highest are the ones that get ranked.
        readings = np.array([group.rows.size.stored * group.errors()[0] for group in unrelated])
        flukes = np.mean([np.mean(readings[:, kind::3] ** 4) ** (1 / 4) for kind in range(3)])
        return loss(np.concatenate([group.errors() for group in counted], axis=1), yardstick) + 0.35 * flukes

    return judge


def vector_loss():
    """scikit-learn has no estimate for vectors, so errors are measured against those of the present constants."""
    family = [(shape.truth, list(samples(shape, VECTOR_DRAWS))) for shape in map(shapes.vectors, VECTOR_SEEDS)]

    def errors():
        found = [[mutua.mutual_information(*sides, unit="nats") for sides in drawn] for _, drawn in family]
        ends = np.array([[(one.excess, one.low, one.high) for one in each] for each in found]).transpose(2, 0, 1)
        return ends - np.array([truth for truth, _ in family])[:, None]

    # With room to be worse, and a floor for the shapes in which nothing is related.
    yardstick = 1.5 * rmse(errors()[0]) + 0.01
    return lambda: loss(errors(), yardstick)


def fit(judge, names, trials):
    """Searches the constants' logarithms by CMA-ES, because the loss has steps."""
    start = np.array([getattr(constants.TUNED, name) for name in names])

    def at(logs):
        with tuned_to(dict(zip(names, start * np.exp(logs)))):
            return judge()

    search = cma.CMAEvolutionStrategy(np.zeros(len(names)), 0.15, {"maxfevals": trials, "seed": 1, "verbose": -9})
    best = search.optimize(at).result.xfavorite
    return {name: float(f"{value:.2g}") for name, value in zip(names, start * np.exp(best))}


def report(judge, values):
    with tuned_to(values):
        base = judge()
        print(f"\nThe loss is {base:.3f}. It rises by this much if a constant is changed:")
        print(f"{'':20}{'value':>8}{'zeroed':>10}{'halved':>10}{'doubled':>10}")
        for name, value in values.items():
            rises = []
            for factor in 0, 0.5, 2:
                with tuned_to({name: factor * value}), np.errstate(all="ignore"):
                    rises.append(judge() - base)
            print(f"{name:20}{value:8g}" + "".join(f"{rise:10.3f}" for rise in rises), flush=True)


STAGES = {
    "pairs": (pair_loss, FOR_PAIRS, partial(fit, trials=1500)),
    "vectors": (vector_loss, FOR_VECTORS, partial(fit, trials=80)),
}

if __name__ == "__main__":
    for stage in [name for name in STAGES if name in sys.argv] or STAGES:
        make, names, search = STAGES[stage]
        judge = make()
        present = {name: getattr(constants.TUNED, name) for name in names}
        report(judge, present if "--check" in sys.argv else search(judge, names))
