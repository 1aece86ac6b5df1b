"""The information between categories: the textbook value of their counts, less its bias.

Under independence that bias is `chance`. But dependence empties cells, and the bias goes with them. Where a thin table
clearly has fewer cells than chance would fill, `dirichlet` takes over.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mutua.core.answers import Method
from mutua.core.measures import ROUNDING, Joints, Measures, entropy_of
from mutua.core.types import Array
from mutua.tables.estimate import constants
from mutua.tables.estimate.chance import Chance, chance_of_cells, chance_of_tables
from mutua.tables.estimate.dirichlet import posterior_information
from mutua.tables.estimate.measurements import CLEARLY, Measurements
from mutua.tables.estimate.special import beyond_noise
from mutua.tables.store.size import Size

_SAME = 1000 * ROUNDING

Cells = tuple[Array, Array, Array, Array]
"""The stratum, x, y and weight of each cell that occurs."""


class Emptied(NamedTuple):
    """The tables that have fewer cells than chance would fill."""

    tables: Array
    share: Array
    """Of the cells that could be emptied."""
    credit: Array
    """From 0 to 1: how far `estimate` replaces the count less chance."""
    estimate: Array
    determined: Array
    """Whether one side clearly determines the other. The count then has no upward bias at all."""

    @classmethod
    def of(cls, measures: Measures, chance: Chance, size: Size, cells_of: Callable[[int], Cells]) -> "Emptied | None":
        tables = np.flatnonzero((chance.emptied > 1) & (chance.richness > 1))
        if not len(tables):
            return None
        emptied, count = chance.emptied[tables], measures.mi[tables]
        share = np.minimum(emptied / chance.richness[tables], 1.0)
        # Weighted rows have no exact richness, so for them it only widens the interval.
        credit = beyond_noise(emptied, CLEARLY * np.sqrt(chance.variance[tables])) / emptied * (not size.survey)
        determined = (credit > 0) & (count >= np.minimum(measures.entropy_x, measures.entropy_y)[tables] - _SAME)
        # A correction that is lost in the sampling error is not worth making.
        credit *= 2 * share * chance.repeated[tables] > np.sqrt(measures.variance[tables] / size.effective)
        estimate = count.copy()
        for i in np.flatnonzero((credit > 0) & ~determined).tolist():
            estimate[i] = min(posterior_information(*cells_of(tables[i])), count[i])
        return cls(tables, share, np.where(determined, 1.0, credit), estimate, determined)


class Counts(NamedTuple):
    """All that the estimate needs from some tables."""

    measures: Measures
    chance: Chance
    emptied: Emptied | None
    shapes: Array
    rows: float

    @classmethod
    def of_tables(cls, joints: Joints, size: Size) -> "Counts":
        """Weights are scaled to the effective number of rows."""

        def cells_of(table: int) -> Cells:
            z, x, y = np.nonzero(joints[table])
            return z, x, y, joints[table][z, x, y]

        measures, chance = joints.measure(), chance_of_tables(joints, size.effective)
        return cls(measures, chance, Emptied.of(measures, chance, size, cells_of), joints.shapes, size.effective)

    @classmethod
    def of_cells(cls, cells: Cells, shape: tuple[int, int, int], size: Size) -> "Counts":
        """For one table that is too large to hold."""
        measures, chance = measure_cells(cells, shape)
        emptied = Emptied.of(measures, chance, size, lambda _: cells)
        return cls(measures, chance, emptied, np.array([shape]), size.effective)

    def ceilings(self) -> tuple[Array, Array]:
        """The most entropy that each side can have, if as many labels are unseen as were seen once."""
        return np.log(self.shapes[:, 1] + self.chance.singles_x), np.log(self.shapes[:, 2] + self.chance.singles_y)

    def estimate(self) -> Measurements:
        measures, rows, count = self.measures, self.rows, self.measures.mi
        chance = np.minimum(self.chance.information, np.minimum(measures.entropy_x, measures.entropy_y))
        chance = np.where(np.abs(chance - count) < _SAME, count, chance)  # for an identifier they are the same sum
        repeated = np.minimum(self.chance.repeated, chance)
        excess, null_variance = count - chance, repeated + self.chance.uneven
        # G is scaled to a chi-squared with its mean and variance (Satterthwaite).
        scale = 2 * rows * repeated / np.maximum(null_variance, _SAME**2)
        found = Measurements.of(
            len(count),
            Method.PLUG_IN,
            rows=rows,
            estimate=excess,
            variance=measures.variance * np.maximum(excess, 0.0) / np.maximum(count, _SAME),  # less that of the bias
            noise=np.sqrt(null_variance / rows),
            # A label that occurs once shows nothing. It adds the same to every count, and may hide that much.
            unseen=chance - repeated,
            ceiling=np.minimum(*self.ceilings()),
            statistic=scale * (excess + repeated),
            statistic_freedom=scale * repeated,
            textbook=count,
            chance=chance,
            freedom=measures.freedom,
            entropy_x=measures.entropy_x,
            entropy_y=measures.entropy_y,
        )
        if self.emptied:
            self._allow_for_emptied_cells(found, self.emptied, repeated[self.emptied.tables])
        return found

    def _allow_for_emptied_cells(self, found: Measurements, emptied: Emptied, repeated: Array) -> None:
        at, share, credit, estimate, determined = emptied
        found.estimate[at] += credit * (estimate - found.estimate[at])
        # As the count goes from chance to the entropy, the estimate goes from 0 to it, and so varies more.
        room = np.minimum(found.entropy_x[at], found.entropy_y[at])
        slope = np.where(determined, 1.0, room / np.maximum(room - repeated, _SAME))
        found.variance[at] += credit * (slope**2 * self.measures.variance[at] - found.variance[at])
        # A prior that does not fit the table costs the most halfway between independence and determinism.
        misfit = constants.TUNED.prior_misfit * credit * repeated * np.sqrt(share * (1 - share))
        found.noise[at] = np.hypot(found.noise[at], misfit) * ~determined
        # What is left is any correction that was not made, and the downward bias of the entropy that the sides share.
        entropy_bias = share * np.expm1(found.ceiling[at]) / self.rows
        found.unseen[at] = found.unseen[at] * ~determined + (1 - credit) * share * repeated + entropy_bias


def measure_cells(cells: Cells, shape: tuple[int, int, int]) -> tuple[Measures, Chance]:
    z, x, y, weights = cells
    strata = np.bincount(z, weights)
    pointwise = np.log(weights * strata[z])
    sides, entropies, freedom = [], [], np.ones(len(strata))
    for codes, states in (x, shape[1]), (y, shape[2]):
        compact = shape[0] * states <= max(states, 4 * len(codes))
        keys, at = (
            (np.arange(shape[0] * states), z * states + codes)
            if compact
            else np.unique(z * states + codes, return_inverse=True)
        )
        margin = np.bincount(at, weights, len(keys))
        pointwise -= np.log(margin[at])
        sides.append((keys[margin > 0] // states, margin[margin > 0]))
        entropies.append(max(entropy_of(margin) - entropy_of(strata), 0.0))
        freedom *= np.maximum(np.bincount(sides[-1][0], minlength=len(strata)) - 1, 0)
    shares = weights / weights.sum()
    mi = np.clip((shares * pointwise).sum(), 0, min(entropies))
    variance = (shares * (pointwise - mi) ** 2).sum()
    return Measures(*np.array([mi, *entropies, variance, freedom.sum()])[:, None]), chance_of_cells(
        sides, strata, weights
    )
