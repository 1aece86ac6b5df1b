"""A column of times, and the labels that tell apart the series which share them."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from mutua.core.types import Names
from mutua.tables.design.detection.looks import both_ends, rows_for_pairs
from mutua.tables.design.layout import row_keys
from mutua.tables.design.times import has_dates, times_of
from mutua.tables.ingest.kinds import is_named_as_member, is_named_as_time
from mutua.tables.store.columns import Column
from mutua.tables.store.rows import MemoryRows

# These also tell apart the rows of a date or a year, but those rows are then one series.
_PART_OF_TIME = re.compile(r"year|quarter|month|week|day|hour|minute|second|time|period|^(hr?|min|sec)$", re.IGNORECASE)
# The share of rows that may lack a time or repeat one, as slips in a real file do.
_SLIPS = 0.02
# Budgets: the columns that are tried as times, and as labels; and the rows that show the step of time.
_MOST_TIMES, _MOST_LABELS, _STEP_ROWS = 3, 5, 4096


class Clock(NamedTuple):
    time: str
    groups: Names
    regular: bool
    """Whether at least half of the evenly spaced times are there, which events that come by chance would not fill."""


def find_clock(rows: MemoryRows, share: float, groups: Names) -> Clock | None:
    """With these groups, if there are any. `rows` are a `share` of the table, and hold no copies."""
    columns = [column for column in both_ends(list(rows.columns.values())) if column.name not in groups]
    clocks = []
    for column in sorted(filter(_may_be_time, columns), key=lambda column: -column.distinct)[:_MOST_TIMES]:
        tried = [groups] if groups else _labels(rows, share, column, columns)
        labels = next((names for names in tried if _never_repeats(rows, share, (column.name, *names))), None)
        if labels is None:
            continue
        clock = Clock(column.name, labels, _is_regular(rows, share, column))
        # Whole numbers with such a name could also be how long something took.
        if clock.regular or has_dates(column):
            clocks.append(clock)
    return max(clocks, key=lambda clock: (clock.regular, _is_sorted(rows, clock.time)), default=None)


def _may_be_time(column: Column) -> bool:
    if column.distinct < 3 or not column.counted or column.missing * column.weights[-1] > _SLIPS * column.weights.sum():
        return False
    return has_dates(column) or (column.style == "number" and bool(column.whole and is_named_as_time(column.name)))


def _labels(rows: MemoryRows, share: float, time: Column, columns: list[Column]) -> Iterator[Names]:
    """None, one and then two, with about as many values together as there are rows at a time."""
    at_a_time = rows.size.stored / time.distinct
    labels = [column for column in columns if column is not time and _may_name_series(column)]
    labels = [column for column in labels if 1 < column.distinct <= 2 * at_a_time / share]
    labels = sorted(labels, key=lambda column: (not is_named_as_member(column.name), -column.distinct))[:_MOST_LABELS]
    for count in range(3):
        for some in combinations(labels, count):
            if at_a_time * (1 - _SLIPS) <= np.prod([column.distinct for column in some]) <= 2 * at_a_time / share:
                yield tuple(column.name for column in some)


def _may_name_series(column: Column) -> bool:
    if is_named_as_member(column.name):
        return True
    if _PART_OF_TIME.search(column.name):
        return False
    return column.style == "text" or (column.style == "number" and bool(column.whole))


def _never_repeats(rows: MemoryRows, share: float, names: Names) -> bool:
    at = rows_for_pairs(rows.size.stored, share)
    repeats = len(at) - len(np.unique(row_keys(rows, names, at)))
    return repeats <= _SLIPS * len(at) ** 2 / rows.size.stored


def _is_regular(rows: MemoryRows, share: float, column: Column) -> bool:
    times = np.unique(times_of(rows, column.name, slice(None, None, rows.size.stored // _STEP_ROWS | 1)))
    times = np.union1d(times, times_of(rows, column.name, slice(_STEP_ROWS)))
    times = times[np.isfinite(times)]
    return len(times) > 1 and bool(2 * column.distinct / share * np.diff(times).min() >= times[-1] - times[0])


def _is_sorted(rows: MemoryRows, time: str) -> bool:
    """Rising or falling, but for where one series ends and the next starts."""
    steps = np.diff(times_of(rows, time, slice(_STEP_ROWS)))
    return bool(min(np.mean(steps > 0), np.mean(steps < 0)) < 1 / 4)
