"""What each column tells about the target some steps later, and at which lag it tells most."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from mutua.core import limits
from mutua.core.answers import BestLags, Lags, method_of
from mutua.core.errors import InputError, listing, plural
from mutua.core.threads import parallel
from mutua.core.types import Array, Names
from mutua.tables.design import (
    DAY,
    Declared,
    Dependent,
    Design,
    Estimates,
    LaggedDesigns,
    Question,
    Timeline,
    has_dates,
)
from mutua.tables.estimate.measurements import METHODS, Measurements
from mutua.tables.questions.dependence import dependence, only_names_rows
from mutua.tables.questions.transfer import Transfer

# A lag with fewer pairs of rows than this is not measured.
_FEWEST_PAIRS = 8
# In rows visited: what a pair of numbers costs, however few its rows.
_WORK_PER_PAIR = 10**5
_UNITS = {"day": DAY, "hour": DAY / 24, "minute": DAY / 1440, "second": 1e6}
_MONTH = 365.25 / 12 * DAY

Paired = Callable[[Array, Array], tuple[Dependent, Question]]
"""From the places of the target and the earlier places of the other columns, the question to ask."""
Measure = Callable[[Dependent, Question], Measurements]


def timeline_of(design: Design, declared: Declared, label: str, filtered: bool) -> Timeline:
    size = design.rows.size
    if size.counted:
        raise InputError("Rows with counts have no order in time, and so no lags.")
    if design.rows.streamed and (cells := size.stored * len(design.rows.columns)) > limits.LAG_CELLS:
        raise InputError(f"{label} has {cells:,} cells; for lags, the limit is {limits.LAG_CELLS:,}. Use a part of it.")
    timeline = Timeline.of(design.rows.whole(), design.structure, declared)
    if filtered and not timeline.structure.time:
        raise InputError("Evidence leaves gaps between the rows, so lags need a column of times. Give time.")
    return timeline


def lag_answers(timeline: Timeline, declared: Declared, others: Names, target: str, lags: Sequence[int]) -> Lags:
    rows, structure = timeline.rows, timeline.structure
    if target in (*structure.groups, structure.time):
        raise InputError(f"{target!r} says which series a row is of, or when. It cannot be the target.")
    design = timeline.design
    names = tuple(name for name in others if not only_names_rows(design, name))
    if not names:
        raise InputError("There is no other column to compare with the target, apart from times and identifiers.")
    _check_span(timeline, max(lags))
    present = ~np.isnan(rows.values_or_codes(target, timeline.layout.order))
    plain = _Sweep(timeline, present, partial(_lagged, LaggedDesigns(timeline), names, target), lags, len(names))
    if not plain.measured:
        raise InputError(f"Too few rows: at no lag are there {_FEWEST_PAIRS} with a target and an earlier row.")
    notes = [_on_order(timeline), *dependence(design, declared, names, (target,)).notes]
    transfer, methods = BestLags.none(len(names)), plain.methods
    before = timeline.earlier(1)
    if max(lags) and np.count_nonzero(present & present[before] & (before >= 0)) >= _FEWEST_PAIRS:
        asked = Transfer(timeline, names, target)
        beyond = _Sweep(timeline, asked.usable, asked.paired, [lag for lag in lags if lag], len(names), asked.measured)
        transfer, methods = beyond.best(), methods | beyond.methods
        notes.append(asked.note)
    if unmeasured := [lag for lag in lags if lag not in plain.measured]:
        notes.append(f"Too few pairs of rows to measure at {plural(len(unmeasured), 'lag')}, from {min(unmeasured)}.")
    return Lags(names, np.maximum(plain.estimates, 0.0), plain.best(), transfer, method_of(methods), tuple(notes))


def _check_span(timeline: Timeline, lag: int) -> None:
    if lag >= timeline.longest:
        series = "the longest series" if timeline.structure.groups else "the table"
        raise InputError(
            f"A lag of {lag:,} needs more rows: {series} spans {timeline.longest:,}. Ask for fewer lags than that."
        )


def _lagged(designs: LaggedDesigns, names: Names, target: str, now: Array, then: Array) -> tuple[Dependent, Question]:
    order = designs.timeline.layout.order
    rows = designs.timeline.rows.take(((target,), order[now]), (names, order[then]))
    return designs.of(rows, now), Question([(name,) for name in names], (target,), ())


def _measured(design: Dependent, question: Question) -> Measurements:
    return design.measurements(design.rows, question)


class _Sweep:
    """One question, asked at each lag. `estimates` is indexed [column, lag], with NaN where rows are too few."""

    def __init__(
        self,
        timeline: Timeline,
        usable: Array,
        paired: Paired,
        lags: Sequence[int],
        columns: int,
        measure: Measure = _measured,
    ) -> None:
        self.timeline, self.usable, self.paired, self.lags = timeline, usable, paired, lags
        self.measure = measure
        # The first lag finds what the others share.
        work = _WORK_PER_PAIR * columns * len(lags)
        each = [self._measure(lags[0]), *parallel(self._measure, lags[1:], work, "Lags")]
        self.measured = {lag: found for lag, found in zip(lags, each) if found}
        self.methods = {METHODS[int(method)] for found in self.measured.values() for method in found.method}
        self.estimates = np.column_stack(
            [np.minimum(found.estimate, found.ceiling) if found else np.full(columns, math.nan) for found in each]
        )

    def _measure(self, lag: int) -> Measurements | None:
        asked = self._at(lag)
        return self.measure(*asked) if asked else None

    def _at(self, lag: int) -> tuple[Dependent, Question] | None:
        then = self.timeline.earlier(lag)
        now = np.flatnonzero(self.usable & (then >= 0))
        return self.paired(now, then[now]) if len(now) >= _FEWEST_PAIRS else None

    def best(self) -> BestLags:
        best = BestLags.none(len(self.estimates))
        if not self.measured:
            return best
        best.lag[:] = np.take(self.lags, np.nanargmax(self.estimates, axis=1))
        for lag in np.unique(best.lag).astype(int).tolist():
            some, asked = np.flatnonzero(best.lag == lag), self._at(lag)
            assert asked
            design, question = asked
            found = Estimates(design.with_spread(question.of(some), self.measured[lag].take(some)), len(self.measured))
            best.excess[some], best.low[some], best.high[some] = found.excess, found.low, found.high
        return best


def _on_order(timeline: Timeline) -> str:
    groups, time = timeline.structure.groups, timeline.structure.time
    within = f", within each {listing(groups)}" * bool(groups)
    if not time:
        return f"A lag is one row{within}. For gaps, another order or several series, give time and groups."
    column = timeline.rows.columns[time]
    if not has_dates(column) and column.style != "duration":
        return f"A lag is a step of {timeline.step:g} in {time!r}{within}."
    return f"A lag is {'1 working day' if timeline.working_days else _duration(timeline.step)} of {time!r}{within}."


def _duration(step: float) -> str:
    months = round(step / _MONTH)
    if months and abs(step - months * _MONTH) < 2 * DAY:
        return plural(months, "month") if months % 12 else plural(months // 12, "year")
    unit = next((unit for unit, length in _UNITS.items() if step >= length), "second")
    count = step / _UNITS[unit]
    return f"{count:.3g} {unit}{'s' * (count != 1)}"
