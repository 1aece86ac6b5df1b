"""How much of a table is looked at. The looks must cost little beside the questions that they protect."""

import math
from collections.abc import Sequence
from typing import TypeVar

from mutua.core.types import Array
from mutua.tables.store.columns import Column
from mutua.tables.store.samples import scattered

T = TypeVar("T")
MOST_COLUMNS = 32
# Structure that repeats less than this share of the rows changes no answer by much.
LEAST_REPEATED = 0.05
# Codes use at least one in this many of the numbers in their range.
_SPARSEST = 3
# By the birthday problem, this many times the root of the rows show about 500 of the pairs that each row is in.
_BIRTHDAY, _ALWAYS = 32, 2048


def rows_for_pairs(rows: int, share: float) -> Array:
    """Enough random rows to show pairs that belong together. `rows` are themselves a `share` of the table."""
    return scattered(rows, max(_ALWAYS, int(_BIRTHDAY * math.sqrt(rows / share))))


def both_ends(items: Sequence[T], most: int = MOST_COLUMNS) -> list[T]:
    """Keys and targets are mostly among a table's first and last columns."""
    return list(items) if len(items) <= most else [*items[: most // 2], *items[-(most // 2) :]]


def is_code(column: Column) -> bool:
    """Text, or whole numbers that leave few gaps."""
    dense = column.whole and column.highs[-1] - column.lows[0] < _SPARSEST * column.distinct
    return column.style == "text" or bool(dense)
