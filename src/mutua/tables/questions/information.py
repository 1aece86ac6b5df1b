"""The question that all others come down to: plan it, run the plan, and let the design of the rows judge the result."""

from collections.abc import Sequence

from mutua.core.types import Names
from mutua.tables.design import Estimates, estimates
from mutua.tables.estimate.plan import plan
from mutua.tables.estimate.run import run
from mutua.tables.store.rows import Rows


def information(rows: Rows, xs: Sequence[Names], y: Names, given: Names = ()) -> Estimates:
    """I(x; y | given) for each x."""
    return estimates(rows, lambda drawn: run(plan(drawn, xs, y, given)))
