"""Tables of counts become estimates, with their chance level, 95% interval and test."""

import math

import numpy as np

from mutua.core.compiled import kernel
from mutua.core.measures import Joints, entropy_of
from mutua.core.types import Array
from mutua.tables.estimate import forecast
from mutua.tables.estimate.chance import chance_of_margins, chance_of_tables
from mutua.tables.estimate.ladder import climb
from mutua.tables.estimate.special import log_chi2_tail

Z95 = 1.959963984540054
# The columns of an array of estimates. SURPRISE is a log p that allows for thin tables, so it always exists.
# GAUSSIAN is 1 where the neighbours found nothing beyond a Gaussian.
VALUE, LOW, HIGH, CHANCE, ENTROPY_X, ENTROPY_Y, FREEDOM, LOG10_P, SURPRISE, METHOD, GAUSSIAN, FIELDS = range(12)
METHODS = ("plug-in", "rank ladder", "nearest neighbours")
PLUG_IN, LADDER, NEIGHBOURS = range(3)
UNRESOLVED = -1


def estimate_tables(joints: Joints, squares: Array, ordered: Array, lossless: Array, rows: float, tests: bool) -> Array:
    """A row of estimates for each table. Weights are scaled to `rows`, the effective number of them.

    ordered[t] is how many of the first states of x and of y are ranges of numbers, and lossless[t] says that each is a
    single value. METHOD is UNRESOLVED where the dependence is too strong for the grid. Without `tests`, only VALUE,
    CHANCE and METHOD can be relied on.
    """
    climbed = np.zeros((len(ordered) if ordered.any() else 0, forecast.OUTPUTS))
    if len(climbed):
        climb(joints.cells, squares, joints.starts, joints.shapes, ordered, lossless, climbed)
        shapes = joints.shapes.copy()
        shapes[:, 1:] -= np.maximum(ordered - 1, 0)
        fine, joints = joints, Joints.zeros(shapes)
        _merge_ranges(fine.cells, fine.starts, fine.shapes, joints.cells, joints.starts, shapes)
    out = np.empty((len(ordered), FIELDS))
    _finish(np.array(joints.measure()), chance_of_tables(joints), joints.shapes, ordered, climbed, rows, tests, out)
    return out


def estimate_cells(z: Array, x: Array, y: Array, weights: Array, sizes: tuple[int, int, int]) -> Array:
    """The same for one categorical table too large to hold, from the stratum, x and y of the cells that occur."""
    rows, strata = float(weights.sum()), np.bincount(z, weights)
    pointwise = np.log(weights * strata[z])
    measures, sides, freedom = np.zeros((5, 1)), [], np.ones(len(strata))
    for side, (codes, size) in enumerate([(x, sizes[1]), (y, sizes[2])]):
        keys, at = np.unique(z * size + codes, return_inverse=True) if sizes[0] > 1 else (np.arange(size), codes)
        margin = np.bincount(at, weights, len(keys))
        pointwise -= np.log(margin[at])
        sides.append((keys[margin > 0] // size, margin[margin > 0]))
        measures[1 + side] = max(entropy_of(margin) - entropy_of(strata), 0.0)
        freedom *= np.maximum(np.bincount(sides[-1][0], minlength=len(strata)) - 1, 0)
    mi = float(np.clip((weights * pointwise).sum() / rows, 0, measures[1:3].min()))
    measures[0], measures[4] = mi, freedom.sum()
    measures[3] = (weights * (pointwise - mi) ** 2).sum() / rows
    chance, out = np.array([chance_of_margins(sides, strata)]), np.empty((1, FIELDS))
    _finish(
        measures,
        chance,
        np.array([sizes]),
        np.zeros((1, 2), np.int64),
        np.zeros((0, forecast.OUTPUTS)),
        rows,
        True,
        out,
    )
    return np.asarray(out[0])


@kernel
def _merge_ranges(
    fine: Array, fine_starts: Array, fine_shapes: Array, cells: Array, starts: Array, shapes: Array
) -> None:
    """Pool each numeric side's ranges into one state, which leaves whether its value is present."""
    for t in range(len(shapes)):
        rows, columns = fine_shapes[t, 1], fine_shapes[t, 2]
        lost_rows, lost_columns = rows - shapes[t, 1], columns - shapes[t, 2]
        for stratum in range(shapes[t, 0]):
            for i in range(rows):
                source = fine_starts[t] + (stratum * rows + i) * columns
                to, pooled = starts[t] + (stratum * shapes[t, 1] + max(i - lost_rows, 0)) * shapes[t, 2], 0.0
                for j in range(lost_columns):
                    pooled += fine[np.uint64(source + j)]
                cells[to] += pooled
                for j in range(shapes[t, 2]):
                    cells[to + j] += fine[source + lost_columns + j]


@kernel
def _finish(
    measures: Array, chances: Array, shapes: Array, ordered: Array, climbed: Array, rows: float, tests: bool, out: Array
) -> None:
    for t in range(len(out)):
        value, variance, freedom = (measures[0, t], measures[3, t], measures[4, t])
        most, ceiling, numeric = math.inf, math.inf, False
        for side in range(2):
            out[t, ENTROPY_X + side] = math.nan if ordered[t, side] else measures[1 + side, t]
            numeric |= ordered[t, side] > 0
            if not ordered[t, side]:
                most = min(most, measures[1 + side, t])
                ceiling = min(ceiling, math.log(float(shapes[t, 1 + side])))
        chance = min(chances[t], most)
        if abs(chance - value) < 1e-12:  # as for identifiers, where the two are the same sum
            chance = value
        g, noise, predicted, hidden = 2 * rows * value, chance / rows, 0.0, 0.0
        # Thin tables give G a mean that is not its degrees of freedom.
        dense = abs(2 * rows * chance - freedom) <= 0.35 * math.sqrt(2 * freedom) and rows >= 5 * freedom
        surprise = log_chi2_tail(g, 2 * rows * chance) if tests else 0.0
        log_p = (log_chi2_tail(g, freedom) if dense else math.nan) if tests else math.nan
        method = PLUG_IN
        if numeric:
            ladder = climbed[t]
            value = min(value + max(ladder[forecast.INFORMATION], 0.0), most)
            cut = max(value - max(ladder[forecast.CEILING], 0.0) - chance, 0.0)
            value -= cut
            if ladder[forecast.CEILING] - ladder[forecast.FLOOR] < 0.04:  # about ten rows to a degree of freedom
                value = max(value, min(ladder[forecast.FLOOR], most))
            variance += ladder[forecast.POINTWISE_VARIANCE]
            noise, predicted = (
                noise + 1.5 * ladder[forecast.NOISE] ** 2 + (2 + shapes[t, 0]) / rows**2,
                max(ladder[forecast.PREDICTED] - cut, 0.0),
            )
            # What could hide below the noise of the first rungs.
            hidden = (
                (6.0 if ordered[t, 0] and ordered[t, 1] else 2.0)
                * math.sqrt(4.0 * shapes[t, 0] * shapes[t, 1] * shapes[t, 2])
                / rows
            )
            surprise = min(min(surprise, ladder[forecast.LOG_P]) + math.log(1.0 + (freedom > 0)), 0.0)
            log_p, freedom = surprise if dense else math.nan, math.nan
            method = UNRESOLVED if ladder[forecast.UNRESOLVED] and value < 0.98 * most and not cut else LADDER
        out[t, VALUE], out[t, CHANCE], out[t, METHOD] = value, chance, method
        if not tests:
            continue
        # As in Wilson's interval for a proportion, the variance is that of the value being tested, not the one seen.
        excess = value - chance
        slope = variance / value if rows * excess > 4 else 2.0
        shift = Z95**2 * slope / (2 * rows)
        noise = Z95**2 * (noise + (0.25 * predicted) ** 2) + shift**2
        low = excess + shift - math.sqrt(max(noise + 2 * excess * shift, 0.0))
        # Dependence empties cells, and takes the bias away with them.
        upper = max(value - chance * dense * math.exp(-3 * value), 0.0)
        high = upper + shift + math.sqrt(noise + 2 * upper * shift + hidden**2) + 0.15 * predicted
        if numeric:  # a class or stratum of few rows cannot show how narrow it is
            parts = shapes[t, 0] * shapes[t, 1] * shapes[t, 2]
            high += (parts - 1) / rows * min(math.expm1(value), parts) + min(ceiling, 5.0) * min(parts / rows, 1.0) ** 4
            # In a thin table, effects that change from one value to the next may be real, or only rows that come in
            # groups, as families share a fare. So they widen the interval, and do not raise the value.
            floor, gap = climbed[t, forecast.FLOOR], max(climbed[t, forecast.CEILING] - value, 0.0)
            if floor > value / 2:
                high += gap if floor > value else gap / 2
        out[t, LOW], out[t, HIGH] = min(max(low, 0.0), value), max(min(high, ceiling), value)
        out[t, FREEDOM], out[t, LOG10_P], out[t, SURPRISE] = freedom, log_p / math.log(10.0), surprise
