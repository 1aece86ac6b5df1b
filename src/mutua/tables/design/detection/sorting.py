"""The columns that a table's rows are sorted by, first key to last."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mutua.core.types import Array
from mutua.tables.store.rows import MemoryRows

# Strata of fewer rows than this, on average, show nothing of how their rows follow each other.
_SHORT = 12


class Sorting(NamedTuple):
    keys: list[str]
    strata: Array
    """For each row, a number that changes where a group ends or a key with few values does."""
    dated: bool
    """Whether a key holds dates."""
    by_measurement: bool
    """Whether a key holds unevenly spaced numbers, and so does not count time."""

    @classmethod
    def of(cls, rows: MemoryRows, names: Sequence[str], at: Array, groups: Array) -> "Sorting":
        keys, ends, dated, by_measurement = list[str](), np.diff(groups) != 0, False, False
        values = {name: rows.values_or_codes(name, at) for name in names}
        while key := next((n for n in names if n not in keys and _is_key(rows, n, values[n], ends)), None):
            keys.append(key)
            column, steps = rows.columns[key], np.nan_to_num(np.diff(values[key]))
            if column.style == "date":
                dated = True
                continue
            finer = ends | (steps != 0)
            lengths = np.diff(np.flatnonzero(finer))
            even = len(lengths) > 0 and np.mean(lengths == np.median(lengths)) > 0.75
            if finer.mean() < (1 / _SHORT if even else 1 / 2):  # short runs of one length are a clock's ticks
                ends = finer
            elif column.numeric and steps[~ends].any():
                sizes = np.abs(steps[~ends & (steps != 0)])
                by_measurement |= np.isclose(sizes, np.median(sizes), rtol=0.1).mean() < 0.5
        return cls(keys, np.append(0, np.cumsum(ends)), dated, bool(by_measurement))


def _is_key(rows: MemoryRows, name: str, values: Array, ends: Array) -> bool:
    """Whether a column only rises, or only falls, within each stratum. Labels may come in any order, a run each."""
    steps = np.diff(values)[~ends]
    if not (steps > 0).any() or not (steps < 0).any():
        return True
    if rows.columns[name].numeric or ends.mean() > 1 / _SHORT:
        return False
    codes = np.nan_to_num(values, nan=rows.columns[name].size)
    cells = np.append(0, np.cumsum(ends)) * (rows.columns[name].size + 1) + codes
    return len(np.unique(cells)) == 1 + np.count_nonzero(np.diff(cells))
