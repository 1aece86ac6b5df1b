"""Copies of whole rows that cannot be coincidence.

Rows that agree by coincidence have many near misses, which agree in all but a few columns. Copies have few.
"""

import math

import numpy as np

from mutua.core.types import Array, Names
from mutua.tables.design.detection.looks import LEAST_REPEATED, both_ends, is_code, rows_for_pairs
from mutua.tables.design.layout import row_keys
from mutua.tables.design.times import has_dates
from mutua.tables.ingest.kinds import MOST_CATEGORIES, is_named_as_time
from mutua.tables.store.columns import Column
from mutua.tables.store.rows import MemoryRows

# Near misses differ in one of this many parts of the columns. With fewer columns, copies are found as members.
_PARTS = 3


def copied_columns(rows: MemoryRows, share: float) -> Names:
    """The columns in which copies agree, or none if there are no copies. `rows` are a `share` of the table."""
    size, most_distinct = rows.size.stored, rows.size.stored * (1 - LEAST_REPEATED * share)
    if len(rows.columns) < _PARTS or size <= 2 * MOST_CATEGORIES:
        return ()
    columns = [c for c in both_ends(list(rows.columns.values())) if c.size > 1 and not _numbers_rows(c, size)]
    if len(columns) < _PARTS or any(column.distinct > most_distinct for column in columns):
        return ()
    coincidences = list(map(_log_coincidence, columns))
    if sum(coincidences) + math.log(size / share) > 0:  # there is no room for the rows to differ
        return ()
    at = rows_for_pairs(size, share)
    names = [column.name for column in columns]
    # A few columns mostly show that the rows all differ.
    enough = np.searchsorted(-np.cumsum(coincidences), 2 * math.log(len(at))) + 1
    if enough < len(names) and _count(row_keys(rows, names[:enough], at))[1] <= MOST_CATEGORIES:
        return ()
    distinct, repeated = _count(row_keys(rows, names, at))
    if repeated <= MOST_CATEGORIES or len(at) - distinct < LEAST_REPEATED * share * len(at) ** 2 / size:
        return ()
    # Codes that are only renumberings of each other agree without any copying.
    if sum(not is_code(c) or _count(row_keys(rows, [c.name], at))[0] < distinct for c in columns) < _PARTS - 1:
        return ()
    # Columns that say the same, such as the dummies of one label, may be side by side or interleaved.
    places = np.arange(len(names))
    for parts in places % _PARTS, places * _PARTS // len(names):
        for left_out in range(_PARTS):
            others = [name for name, part in zip(names, parts) if part != left_out]
            if distinct - _count(row_keys(rows, others, at))[0] > repeated / 2:
                return ()
    if _fill_a_grid(rows, columns, at, distinct):
        return ()
    everything = tuple(name for name, column in rows.columns.items() if not _numbers_rows(column, size))
    return everything if _count(row_keys(rows, everything, at))[1] > repeated / 2 else ()


def _fill_a_grid(rows: MemoryRows, columns: list[Column], at: Array, distinct: int) -> bool:
    """Whether the rows are just the pairings of a few columns, from which the others follow, as a total does."""
    key = sorted(columns, key=lambda column: -column.distinct)
    for column in key.copy():
        others = [other for other in key if other is not column]
        if others and _count(row_keys(rows, [other.name for other in others], at))[0] == distinct:
            key = others
    is_panel = any(has_dates(column) or is_named_as_time(column.name) for column in key)
    return len(key) > 1 and not is_panel and -sum(map(_log_coincidence, key)) < math.log(2 * distinct)


def _numbers_rows(column: Column, rows: int) -> bool:
    """Copies are often numbered afresh."""
    if column.distinct < rows:
        return False
    return column.style == "text" or (column.style == "number" and column.whole)


def _log_coincidence(column: Column) -> float:
    """Of the chance that two independent rows agree in a column."""
    if column.numeric:
        return -column.entropy
    return math.log(column.weights @ column.weights / column.weights.sum() ** 2)


def _count(keys: Array) -> tuple[int, int]:
    """How many distinct rows there are, and how many of them are repeated."""
    sizes = np.unique(keys, return_counts=True)[1]
    return len(sizes), int((sizes > 1).sum())
