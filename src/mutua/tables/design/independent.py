"""Rows that were drawn independently, perhaps with weights. Each weighted row counts by its effective size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mutua.core.types import Array, Names
from mutua.tables.design import weighted
from mutua.tables.design.layout import order_by_content
from mutua.tables.design.structure import Structure
from mutua.tables.estimate.measurements import Measurements
from mutua.tables.estimate.plan import plan
from mutua.tables.estimate.run import run
from mutua.tables.store.rows import MemoryRows, Rows
from mutua.tables.store.samples import scattered


class Question(NamedTuple):
    """I(x; y | given) for each x."""

    xs: Sequence[Names]
    y: Names
    given: Names

    def of(self, some: Array) -> "Question":
        """About the xs at some positions."""
        return self._replace(xs=[self.xs[i] for i in some])


@dataclass
class Design:
    """Estimators take their rows to be independent. So a design chooses the rows to measure, as often as it needs."""

    rows: Rows
    """Those that questions are asked of."""
    structure: Structure

    def measurements(self, rows: Rows, question: Question) -> Measurements:
        """`rows` are the design's own, perhaps recoded."""
        return measured(rows, question)

    def over(self, rows: MemoryRows) -> "Design":
        """The same design for some of its rows, in their order. They have the columns that `structure` names."""
        return Design(rows, self.structure)

    def sample(self, names: Names, most: int) -> "Design":
        """Of some columns, in at most so many random rows."""
        held = self.rows.in_memory(names)
        if not held.size.counted:
            return self.over(held.take((names, scattered(held.size.stored, most))))
        # A row with a count stands for several, which must be free to fall in different folds.
        drawn = np.searchsorted(np.cumsum(held.weights), scattered(held.size.rows, most), "right")
        return self.over(held.unweighted().take((names, drawn)))

    def folds(self, names: Names, count: int) -> Array:
        """For each row in memory, a number under `count`. Rows with different numbers are independent."""
        return np.argsort(order_by_content(self.rows.whole(), names)) % count

    def with_spread(self, question: Question, found: Measurements) -> Measurements:
        """With all the sampling variance that an interval needs. Estimates and tests do without it."""
        return found

    def is_dependent(self, xs: Sequence[Names], y: Names, given: Names = ()) -> Array:
        """For which of the xs the rows are not independent."""
        return np.zeros(len(xs), np.bool_)

    def effect_on_mean(self, names: Names) -> float:
        """The design effect for an average over some columns, such as their entropy."""
        return 1.0


def measured(rows: Rows, question: Question) -> Measurements:
    found = run(plan(rows, *question))
    if needs_plain_counts(rows, found).any():
        found = weighted.corrected(found, run(plan(rows.unweighted(), *question)))
    return found


def needs_plain_counts(rows: Rows, found: Measurements) -> Array:
    """Which of some measurements with survey weights cannot stand alone."""
    return weighted.is_thin(found) if rows.size.survey else np.zeros(len(found.rows), np.bool_)
