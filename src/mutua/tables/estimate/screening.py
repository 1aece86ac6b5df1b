"""Whether each value of some whole numbers has an effect of its own, beyond that of the range that it lies in."""

from collections.abc import Iterator, Sequence

import numpy as np

from mutua.core.types import Array, Names
from mutua.tables.count.keys import Key, summed
from mutua.tables.estimate import constants
from mutua.tables.estimate.measurements import CLEARLY
from mutua.tables.estimate.plug_in import measure_cells
from mutua.tables.estimate.readings import SCREENING_STATES
from mutua.tables.store.columns import Column
from mutua.tables.store.rows import MemoryRows, Rows

# The numbers' trend is allowed for by at most this many ranges.
_RANGES = 32


def needs_screening(column: Column) -> bool:
    """With fewer values, the ladder's own grid can be read as codes."""
    return column.numeric and not column.lossless and column.may_be_codes


def has_own_effects(rows: Rows, names: Names, others: Sequence[Names]) -> list[bool]:
    """For each of the others, whether counting the many values of one column against it may be worth the time."""
    if len(names) != 1 or not needs_screening(rows.columns[names[0]]):
        return []
    return [z > constants.TUNED.beyond_scale for z in _own_effects(rows, names[0], others)]


def with_clear_codes(rows: Rows, names: Names, other: Names) -> Rows:
    """With those columns as categories whose values clearly have their own effects on some others."""
    for name in names:
        column, rest = rows.columns[name], tuple(each for each in other if each != name)
        if column.numeric and column.may_be_codes and next(_own_effects(rows, name, [rest]), 0.0) > CLEARLY:
            rows = rows.as_categories(name)
    return rows


def _own_effects(rows: Rows, name: str, others: Sequence[Names]) -> Iterator[float]:
    """In standard errors, what a column's values tell about each of the others, given their ranges."""
    held = rows.in_memory([name, *(each for other in others for each in other)])
    if not held.columns[name].numeric:
        return
    values = held.as_categories(name).block.codes(name).astype(np.int64)
    size = int(values.max()) + 1
    ranges = np.zeros(size, np.int64)
    ranges[values] = _pooled(held, name, min(_RANGES, size // 2))
    for other in others:
        if name in other:
            yield np.inf if len(other) == 1 else 0.0
            continue
        states = _states(held, other)
        width = int(states.max()) + 1
        cells, totals = summed(values * width + states, held.block.weights)
        x, y = np.divmod(cells, width)
        measures, chance = measure_cells((ranges[x], x, y, totals * held.size.scale), (_RANGES + 1, size, width))
        noise = np.sqrt((chance.repeated[0] + chance.uneven[0]) / held.size.effective)
        yield float((measures.mi[0] - chance.information[0]) / noise) if noise else 0.0


def _pooled(rows: MemoryRows, name: str, most: int) -> Array:
    return np.asarray(rows.columns[name].coarse(most)[1][rows.block.codes(name)], np.int64)


def _states(rows: MemoryRows, names: Names) -> Array:
    """Each row's state: its labels, and the quantile range of the first number."""
    numbers = [name for name in names if rows.columns[name].numeric]
    labels = Key.of(rows, [name for name in names if name not in numbers]).codes(rows.block).astype(np.int64)
    return labels * (SCREENING_STATES + 1) + _pooled(rows, numbers[0], SCREENING_STATES) if numbers else labels
