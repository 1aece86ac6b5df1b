"""Columns that can tell the time."""

import numpy as np

from mutua.core.types import Array
from mutua.tables.ingest.kinds import ISO_DATE, is_named_as_time
from mutua.tables.store.columns import Column
from mutua.tables.store.rows import MemoryRows

# In microseconds, as dates are.
DAY = 864e8


def has_dates(column: Column) -> bool:
    return column.style == "date" or _dates_in_text(column) is not None or _is_yyyymmdd(column)


def _dates_in_text(column: Column) -> Array | None:
    if not (column.style == "text" and column.texts and all(map(ISO_DATE.fullmatch, column.texts))):
        return None
    try:
        return np.array(column.texts, "M8[us]").astype(np.float64)
    except ValueError:
        return None


def _is_yyyymmdd(column: Column) -> bool:
    if not (column.style == "number" and column.whole and is_named_as_time(column.name) and len(column.lows)):
        return False
    month, day = np.divmod(column.lows % 10_000, 100)
    in_range = column.lows[0] > 1000_00_00 and column.highs[-1] < 3000_00_00
    return bool(in_range and ((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def _from_yyyymmdd(values: Array) -> Array:
    months = np.nan_to_num((values // 10_000 - 1970) * 12 + values // 100 % 100 - 1).astype(np.int64)
    return np.asarray(months.astype("M8[M]").astype("M8[us]").astype(np.float64) + (values % 100 - 1) * DAY)


def times_of(rows: MemoryRows, name: str, at: Array | slice) -> Array:
    """NaN is a gap."""
    if (dates := _dates_in_text(rows.columns[name])) is not None:
        return np.asarray(np.append(dates, np.nan)[rows.block.codes(name)[at]])
    values = rows.values_or_codes(name, at)
    return _from_yyyymmdd(values) if _is_yyyymmdd(rows.columns[name]) else values
