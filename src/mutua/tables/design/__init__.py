"""How the rows were drawn, which turns what an estimator measured into an estimate, a test and an interval."""

from collections.abc import Callable

import numpy as np

from mutua.core.types import Array
from mutua.tables.design import weighted
from mutua.tables.design.independent import Estimates, entropy_reach
from mutua.tables.design.significance import is_real
from mutua.tables.estimate.measurements import Measurements
from mutua.tables.store.rows import Rows

__all__ = ["Estimates", "entropy_reach", "estimates", "is_real", "needs_other_rows"]


def estimates(rows: Rows, measure: Callable[[Rows], Measurements]) -> Estimates:
    """Estimators take their rows to be independent. So a design chooses the rows to measure, as often as it needs."""
    found = measure(rows)
    if needs_other_rows(rows, found).any():
        found = weighted.corrected(found, measure(rows.unweighted()))
    return Estimates(found)


def needs_other_rows(rows: Rows, found: Measurements) -> Array:
    """Which of some measurements on all the rows cannot stand alone, and must go through `estimates`."""
    return weighted.is_thin(found) if rows.size.survey else np.zeros(len(found.rows), np.bool_)
