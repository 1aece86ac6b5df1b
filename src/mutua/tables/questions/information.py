"""The question that all others come down to."""

from collections.abc import Sequence

from mutua.core.types import Names
from mutua.tables.design import Design, Estimates, Question
from mutua.tables.store.rows import Rows


def information(
    design: Design, xs: Sequence[Names], y: Names, given: Names = (), rows: Rows | None = None
) -> Estimates:
    """I(x; y | given) for each x. `rows` are the design's own, recoded."""
    return Estimates(design.measurements(rows or design.rows, Question(xs, y, given)))


def information_with_intervals(design: Design, xs: Sequence[Names], y: Names, given: Names = ()) -> Estimates:
    question = Question(xs, y, given)
    return Estimates(design.with_spread(question, design.measurements(design.rows, question)))
