"""What numbers with few distinct values can hold at least and at most, from their counts as mere categories.

The ladder follows trends. It would go on predicting gains after every value stands alone, and it can miss effects
that change from one value to the next, as those of dates and shop numbers do.
"""

import math

from mutua.core.compiled import inner
from mutua.core.types import Array
from mutua.tables.estimate.special import digamma

# What is summed over the strata, in rows: the plug-in information, its bias, the cells that occur, their weight per
# effective row, and the degrees of freedom.
PLUG_IN, BIAS, FILLED, PER_ROW, FREEDOM, SUMS = range(6)


@inner
def area(sums: Array, top: int, bottom: int, left: int, right: int) -> float:
    """The total of a rectangle of cells, from a table of running sums."""
    return float(sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left])


@inner
def _bias(weight: float, squares: float) -> float:
    """Of weight × log(weight), by Grassberger (2003). With survey weights, a cell counts as its effective rows."""
    count = max(round(weight**2 / max(squares, 1e-14)), 1)
    return weight * (math.log(count / 2) - digamma(count // 2 + 0.5))


@inner
def add_stratum(sums: Array, squares: Array, out: Array) -> None:
    rows, columns = sums.shape[0] - 1, sums.shape[1] - 1
    total, high, wide = sums[rows, columns], 0, 0
    out[BIAS] += _bias(total, squares[rows, columns])
    for j in range(columns):
        width = area(sums, 0, rows, j, j + 1)
        if width > 1e-7:
            out[BIAS] -= _bias(width, area(squares, 0, rows, j, j + 1))
            wide += 1
    for i in range(rows):
        height = area(sums, i, i + 1, 0, columns)
        if height <= 1e-7:
            continue
        out[BIAS] -= _bias(height, area(squares, i, i + 1, 0, columns))
        high += 1
        for j in range(columns):
            weight = area(sums, i, i + 1, j, j + 1)
            if weight <= 1e-7:
                continue
            width = area(sums, 0, rows, j, j + 1)
            if width > 1e-7:
                square = area(squares, i, i + 1, j, j + 1)
                out[PLUG_IN] += weight * math.log(weight * total / (height * width))
                out[BIAS] += _bias(weight, square)
                out[FILLED] += 1
                out[PER_ROW] += square / weight
    out[FREEDOM] += max(high - 1, 0) * max(wide - 1, 0)


@inner
def floor_and_ceiling(sums: Array, total: float) -> tuple[float, float]:
    """In nats. Chance gives at most log 2 per degree of freedom, and the ceiling has half a standard error to spare."""
    freedom = sums[FREEDOM] * max(sums[PER_ROW] / max(sums[FILLED], 1.0), 1.0)
    floor = sums[PLUG_IN] - 0.7 * freedom - 1.5 * math.sqrt(freedom) - 2
    ceiling = sums[PLUG_IN] - max(sums[BIAS] - math.sqrt(min(sums[FILLED], freedom) / 4), 0.0)
    return floor / total, max(ceiling, floor) / total
