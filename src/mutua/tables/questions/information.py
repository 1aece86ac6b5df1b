"""The question that all others come down to."""

import math
from collections.abc import Sequence

import numpy as np

from mutua.core.answers import Scores
from mutua.core.types import Names
from mutua.tables.design import Design, Estimates, Question
from mutua.tables.estimate.plan import needs_model
from mutua.tables.store.rows import Rows


def information(
    design: Design, xs: Sequence[Names], y: Names, given: Names = (), rows: Rows | None = None
) -> Estimates:
    """I(x; y | given) for each x. `rows` are the design's own, recoded."""
    return Estimates(design.measurements(rows or design.rows, Question(xs, y, given)))


def information_with_intervals(design: Design, xs: Sequence[Names], y: Names, given: Names = ()) -> Estimates:
    question = Question(xs, y, given)
    found = design.with_spread(question, design.measurements(design.rows, question))
    rest = tuple(name for name in y if name not in given)
    for i in (i for i, x in enumerate(xs) if len(x) > 1 or len(rest) > 1):
        x, at = tuple(name for name in xs[i] if name not in given), slice(i, i + 1)
        if needs_model(design.rows, x, rest, given):
            from mutua.tables.questions.many import with_model  # slow to import

            found.put(at, with_model(design, x, rest, given, found.take(at)))
    return Estimates(found)


def as_scores(found: Estimates, rows: Rows, xs: Sequence[Names], y: Names) -> Scores:
    entropies, target_entropy = found.measured.entropy_x, float(found.measured.entropy_y.max())
    states = np.array([math.prod([rows.columns[name].size for name in names], start=1.0) for names in (*xs, y)])
    states[np.isnan(np.append(entropies, target_entropy))] = math.nan
    return Scores(
        value=found.value,
        excess=found.excess,
        low=found.low,
        high=found.high,
        chance=found.chance,
        methods=found.methods,
        entropies=entropies,
        states=states[:-1],
        target_entropy=target_entropy,
        target_states=float(states[-1]),
        tests=found.tests,
    )
