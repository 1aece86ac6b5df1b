"""What the user has said about how the rows were drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mutua.core.errors import InputError, find
from mutua.core.types import Names
from mutua.tables.design.times import has_dates
from mutua.tables.store.columns import Column
from mutua.tables.store.rows import Rows


@dataclass(frozen=True)
class Declared:
    """The rest is looked for, unless the rows are `independent`."""

    groups: Names = ()
    time: str | None = None
    independent: bool = False

    @classmethod
    def of(cls, rows: Rows, label: str, groups: Any, time: Any, independent: Any) -> "Declared":
        """With the names as the table spells them."""
        if not isinstance(independent, bool | np.bool_):
            raise InputError(f"independent is True or False, not {independent!r}.")
        if independent and (groups is not None or time is not None):
            raise InputError("Rows that are independent have no groups and no time. Give one or the other.")
        if groups is None and time is None:
            return cls(independent=bool(independent))
        names = list(rows.columns)

        def named(typed: object, option: str) -> str:
            if not isinstance(typed, str):
                raise InputError(f"Here, {option} takes the name of a column, not {type(typed).__name__}.")
            return names[find(typed, names, label, "column")]

        several: Sequence[object] = groups if isinstance(groups, list | tuple) else [] if groups is None else [groups]
        declared = cls(
            tuple(dict.fromkeys(named(each, "groups") for each in several)),
            None if time is None else named(time, "time"),
        )
        if declared.time:
            _check_time(rows.columns[declared.time], declared.groups, rows.size.counted)
        return declared


def _check_time(column: Column, groups: Names, counts: bool) -> None:
    if column.name in groups:
        raise InputError(f"{column.name!r} cannot be both the time and the groups.")
    if column.style == "text" and not has_dates(column):
        example = f", such as {column.texts[0][:40]!r}" if column.texts else ""
        raise InputError(f"The time {column.name!r} must hold dates or numbers. Convert its text{example}.")
    if column.missing:
        raise InputError(f"The time {column.name!r} is missing in some rows. Fill it in, or drop them.")
    if counts:
        raise InputError("Rows with counts have no order in time. Give counts or time, not both.")
