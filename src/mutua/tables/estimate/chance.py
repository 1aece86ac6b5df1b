"""The information that a table of counts shows on average when its sides are independent and its margins fixed.

Each cell's count is then hypergeometric (Vinh, Epps and Bailey, 2010). Its share is summed exactly where the
count is small, and from its moments, to 1e-7 rows, where it is large.
"""

import math
import threading
from typing import cast

import numpy as np

from mutua.core.compiled import inner, kernel
from mutua.core.measures import LOGS, Joints, fill_margins
from mutua.core.types import Array

_LARGE = 200
_local = threading.local()


@inner
def _from_moments(a: float, b: float, total: float) -> float:
    p, q = a / total, b / total
    inverse = 1 / (a * q)
    second = (1 - p) * (1 - q) * total / (total - 1)
    third = second * (1 - 2 * p) * (1 - 2 * q) * total / (total - 2)
    fourth = second * (1 - 6 * p * (1 - p) - 6 * q * (1 - q) + 30 * p * (1 - p) * q * (1 - q))
    small = fourth / 12 - second * third / 2 + second**3 / 2
    return second / 2 + inverse * (second * second / 4 - third / 6 + inverse * small)


@inner
def _summed(a: float, b: float, total: float) -> float:
    """Outward from the mode, until the probabilities vanish."""
    mode = np.floor((a + 1) * (b + 1) / (total + 2))
    log_mean = math.log(a * b / total)
    mass = expected = 0.0
    for upward in range(2):
        count, weight = mode, 1.0
        while weight > 1e-15:
            if upward or count < mode:
                mass += weight
                expected += weight * count * (LOGS[min(int(count), 1023)] - log_mean)
            if upward:
                weight *= (a - count) * (b - count) / ((count + 1) * (total - a - b + count + 1))
            else:
                weight *= count * (total - a - b + count) / ((a - count + 1) * (b - count + 1))
            count += 2 * upward - 1
    return expected / mass


@inner
def _cell(a: float, b: float, total: float, memo: Array) -> float:
    """E[n log(n / mean)] for a cell with margins a and b. Weighted margins are rounded to whole rows."""
    if a * b >= _LARGE * total:
        return _from_moments(a, b, total)
    rows = max(np.rint(total), 2.0)
    small, large = min(max(np.rint(min(a, b)), 1.0), rows), min(max(np.rint(max(a, b)), 1.0), rows)
    # Each cell has two places in the memo, and takes the second only when the first is in use.
    for place in range(2):
        slot = np.uint64(
            (int(small) + int(large) * (40503 + 977 * place) + int(rows) * (7919 + place)) & (len(memo) - 1)
        )
        found = memo[slot, 0] == small and memo[slot, 1] == large and memo[slot, 2] == rows
        if found or memo[slot, 0] == 0:
            break
    if not found:
        memo[slot, 0], memo[slot, 1], memo[slot, 2], memo[slot, 3] = small, large, rows, _summed(small, large, rows)
    return float(memo[slot, 3] if a * b == small * large else memo[slot, 3] * a * b / (small * large))


@kernel
def _of_tables(cells: Array, starts: Array, shapes: Array, margins: Array, memo: Array, out: Array) -> None:
    for table in range(len(shapes)):
        rows, columns = shapes[table, 1], shapes[table, 2]
        total = expected = 0.0
        for stratum in range(shapes[table, 0]):
            weight = fill_margins(cells, starts[table] + stratum * rows * columns, rows, columns, margins)
            total += weight
            for i in range(rows):
                for j in range(columns if 0 < margins[0, i] < weight else 0):
                    if 0 < margins[1, j] < weight:
                        expected += _cell(margins[0, i], margins[1, j], weight, memo)
        out[table] = max(expected, 0.0) / total


@kernel
def _of_margins(left: Array, right: Array, totals: Array, memo: Array) -> float:
    expected, first = 0.0, 0
    for i in range(len(left)):
        while right[first, 0] < left[i, 0]:
            first += 1
        total, j = totals[int(left[i, 0])], first
        while j < len(right) and right[j, 0] == left[i, 0]:
            if left[i, 1] < total and right[j, 1] < total:
                expected += left[i, 2] * right[j, 2] * _cell(left[i, 1], right[j, 1], total, memo)
            j += 1
    return max(expected, 0.0)


def _memo() -> Array:
    """Margins repeat from table to table, so each thread remembers the cells that it has summed."""
    if not hasattr(_local, "memo"):
        _local.memo = np.zeros((2**17, 4))
    return cast(Array, _local.memo)


def chance_of_tables(joints: Joints) -> Array:
    out = np.empty(len(joints.shapes))
    _of_tables(joints.cells, joints.starts, joints.shapes, np.empty((2, joints.shapes.max())), _memo(), out)
    return out


def chance_of_margins(sides: list[tuple[Array, Array]], totals: Array) -> float:
    """From both sides' (stratum, weight) of each state that occurs. Equal margins are priced once."""
    distinct = []
    for strata, weights in sides:
        # Complex numbers sort by stratum and then by weight. Weighted margins differ only in their last digits.
        keys, repeats = np.unique(
            strata + 1j * np.where(weights > 8, np.rint(weights), weights.round(1) + 0.05 * (weights < 0.05)),
            return_counts=True,
        )
        distinct.append(np.column_stack((keys.real, keys.imag, repeats)))
    return _of_margins(distinct[0], distinct[1], totals, _memo()) / float(totals.sum())
