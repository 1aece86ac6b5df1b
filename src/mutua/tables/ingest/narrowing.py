"""A question about a few columns of a frame spares the others, except those that may show how its rows were drawn."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from mutua.core.errors import InputError
from mutua.tables.ingest.frames import is_dask, is_frame
from mutua.tables.ingest.kinds import MOST_CATEGORIES, is_named_as_member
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
    if others:
        head = data[names + _looked_at(others)].head(_LOOK_ROWS, npartitions=1) if is_dask(data) else data
        names += _witnesses(head, names, _looked_at(others))
    names = list(dict.fromkeys(names))
    return data[names] if is_dask(data) else {name: data[name] for name in names}


def _looked_at(others: list[str]) -> list[str]:
    return sorted(others, key=lambda name: not is_named_as_member(name))[:_MOST_LOOKS]


def _witnesses(data: Any, needed: list[str], others: list[str]) -> list[str]:
    """Columns that may name members or times. Measurements show copies, where the needed columns could not."""
    kinds = {name: _kind(data[name], name) for name in others}
    kept = [name for name, kind in kinds.items() if kind == "key"]
    if any(kind == "measurement" for kind in kinds.values()) and not any(_kind(data[name], name) for name in needed):
        kept += [name for name, kind in kinds.items() if kind == "measurement"]
    return kept[:_MOST_KEPT]


def _kind(column: Any, name: str) -> str | None:
    """None for a column that has few values, or that cannot be read."""
    try:
        raw = raw_column(column[:: len(column) // _LOOK_ROWS | 1], name)
    except InputError:
        return None
    if is_named_as_member(name):
        return "key"
    values = raw.codes if isinstance(raw, Labels) else raw.values[0]
    if len(np.unique(values)) <= MOST_CATEGORIES:
        return None
    return "measurement" if (values % 1 > 0).any() else "key"
