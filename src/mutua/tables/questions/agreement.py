"""How two labellings of the rows agree, from their plain counts."""

import math
from typing import NamedTuple

from mutua.core.routes import adjusted_information
from mutua.core.types import Names
from mutua.tables.count.keys import Key, count_cells
from mutua.tables.estimate.plug_in import measure_cells
from mutua.tables.store.rows import Rows


class Agreement(NamedTuple):
    """In nats."""

    mi: float
    chance: float
    entropy_x: float
    entropy_y: float

    @classmethod
    def of(cls, rows: Rows, x: Names, y: Names) -> "Agreement":
        """Every column is categorical."""
        keys = Key.of(rows, x), Key.of(rows, y)
        measures, chance = measure_cells(count_cells(rows, Key(), *keys), (1, keys[0].size, keys[1].size))
        return cls(
            *(float(line[0]) for line in (measures.mi, chance.information, measures.entropy_x, measures.entropy_y))
        )


def adjusted(rows: Rows, x: Names, y: Names) -> float:
    """The adjusted information of two labellings, even if they are written as many whole numbers; else NaN."""
    columns = [rows.columns[name] for name in dict.fromkeys(x + y)]
    if not all(column.may_be_codes for column in columns):
        return math.nan
    for column in columns:
        rows = rows.as_categories(column.name) if column.numeric else rows
    if not all(rows.columns[name].counted for name in x + y):
        rows = rows.in_memory(x + y)
    found = Agreement.of(rows, x, y)
    return adjusted_information(found.mi, found.chance, (found.entropy_x + found.entropy_y) / 2)
