"""A question about a few columns of a frame spares the others, except those that may show how its rows were drawn."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from mutua.core.errors import InputError
from mutua.tables.ingest.frames import is_dask, is_frame
from mutua.tables.ingest.kinds import ISO_DATE, MOST_CATEGORIES, is_named_as_member, is_named_as_time
from mutua.tables.ingest.raw import Labels
from mutua.tables.ingest.series import library_of, raw_column

# Budgets: the other columns that are looked at, the rows of each, and the columns that are kept.
_MOST_LOOKS, _LOOK_ROWS, _MOST_KEPT = 32, 256, 6


def narrowed(data: Any, needed: Iterable[Any]) -> Any:
    """Only if each needed name is spelled exactly. Else all of the frame, for the search for near names."""
    names = [name for side in needed if side is not None for name in (side if type(side) in (list, tuple) else [side])]
    if not names or not is_frame(data) or type(data).__name__ == "LazyFrame":
        return data
    columns = Counter(data.column_names if library_of(data) == "pyarrow" else data.columns)
    if not all(type(name) is str and columns[name] == 1 for name in names):
        return data
    others = [name for name, count in columns.items() if type(name) is str and count == 1 and name not in names]
    others = sorted(others, key=lambda name: not is_named_as_member(name))[:_MOST_LOOKS]
    names = list(dict.fromkeys(names))
    if is_dask(data):
        first = data[names + others].partitions[0].compute() if others else data
        return data[names + _design_columns(first, names, others)]
    kept = {name: data[name] for name in names}
    for name in _design_columns(data, names, others):
        with suppress(InputError):  # a column that nobody asked about must not stop the answer
            kept[name] = raw_column(data[name], name)
    return kept


class _Look(NamedTuple):
    """At some of a column's rows."""

    distinct: int
    fractions: bool
    dates: bool


def _design_columns(data: Any, needed: list[str], others: list[str]) -> list[str]:
    """Those that may name members or times, the likeliest first."""
    looks = {name: look for name in others if (look := _look(data[name], name))}
    # Labels with few values only matter in a panel.
    fewest = 2 if any(look.dates for look in looks.values()) else MOST_CATEGORIES + 1
    keys = [name for name, look in looks.items() if look.distinct >= fewest and not look.fractions]
    keys.sort(key=lambda name: (not looks[name].dates, looks[name].distinct <= MOST_CATEGORIES, looks[name].distinct))
    kept = [name for name in looks if is_named_as_member(name)] + keys
    # Measurements show copies, where the needed columns are too coarse to.
    measurements = [name for name, look in looks.items() if look.distinct > MOST_CATEGORIES and look.fractions]
    own = (_look(data[name], name) for name in needed)
    if measurements and not any(look and look.distinct > MOST_CATEGORIES for look in own):
        kept += measurements
    return list(dict.fromkeys(kept))[:_MOST_KEPT]


def _look(column: Any, name: str) -> _Look | None:
    try:
        raw = raw_column(column[:: len(column) // _LOOK_ROWS | 1], name)
    except InputError:
        return None
    if isinstance(raw, Labels):
        return _Look(len(np.unique(raw.codes)), False, any(ISO_DATE.fullmatch(text) for text in raw.labels[:1]))
    values = raw.values[0]
    fractions = values.dtype.kind == "f" and bool((np.floor(values) < values).any())
    return _Look(len(np.unique(values)), fractions, raw.style == "date" or is_named_as_time(name))
