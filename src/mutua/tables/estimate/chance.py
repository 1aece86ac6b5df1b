"""What a table of counts shows on average when its sides are independent and its margins are fixed.

Each cell's count is then hypergeometric (Vinh, Epps and Bailey, 2010). Its share is summed exactly where the
count is small, and from its moments where it is large.

A cell's richness is 0 if it is empty, 2 if it holds one row, and else 1. Summed over a table, that is the jackknife
estimate of how many cells can occur, seen or not.
"""

import math
import threading
from typing import Literal, NamedTuple, cast

import numpy as np

from mutua.core.bits import finished, mixed
from mutua.core.compiled import inner, kernel
from mutua.core.measures import LOGS, Joints, fill_margins
from mutua.core.types import Array

# From this mean count on, the moments are right to 1e-7 rows.
_LARGE = 200
_local = threading.local()
_MEMO = np.dtype(
    [(name, np.float64) for name in ("small", "large", "total", "information", "slope", "richness", "variance")]
)


class Chance(NamedTuple):
    """An entry per table."""

    information: Array
    """The mean of the textbook information, in nats."""
    repeated: Array
    """The part of that which comes from labels that occur more than once."""
    uneven: Array
    """What uneven margins add to the variance of that information, times the rows. With even ones it is `repeated`."""
    richness: Array
    """The mean of the table's richness, less the least that its margins allow."""
    emptied: Array
    """How far the richness that was counted falls short of its mean."""
    variance: Array
    """That of the richness, roughly."""
    singles_x: Array
    singles_y: Array
    """How many labels occur once."""


_INFORMATION, _REPEATED, _UNEVEN, _RICHNESS, _EMPTIED, _VARIANCE, _SINGLES = range(7)
_STRATA = 2**15
_STRATUM = np.dtype([("left", np.int64), ("right", np.int64), ("sums", np.float64, len(Chance._fields))])


@inner
def richness_of(count: float) -> float:
    return 0.0 if count < 1e-7 else 2.0 if count == 1 else 1.0


@inner
def _from_moments(a: float, b: float, total: float) -> float:
    """E[n log(n / mean)] for a cell with margins a and b, whose mean is large."""
    p, q = a / total, b / total
    inverse = 1 / (a * q)
    second = (1 - p) * (1 - q) * total / (total - 1)
    third = second * (1 - 2 * p) * (1 - 2 * q) * total / (total - 2)
    fourth = second * (1 - 6 * p * (1 - p) - 6 * q * (1 - q) + 30 * p * (1 - p) * q * (1 - q))
    small = fourth / 12 - second * third / 2 + second**3 / 2
    return second / 2 + inverse * (second * second / 4 - third / 6 + inverse * small)


@inner
def _sum_exactly(a: float, b: float, total: float, entry: Array) -> None:
    """Outward from the mode, until the probabilities vanish."""
    mode, mean = np.floor((a + 1) * (b + 1) / (total + 2)), a * b / total
    log_mean = math.log(mean)
    mass = information = moment = none = one = 0.0
    for upward in range(2):
        count, weight = mode, 1.0
        while weight > 1e-13:
            if upward or count < mode:
                mass += weight
                term = weight * count * (LOGS[min(int(count), 1023)] - log_mean)
                information += term
                moment += term * (count - mean)
                none += weight * (count == 0)
                one += weight * (count == 1)
            if upward:
                weight *= (a - count) * (b - count) / ((count + 1) * (total - a - b + count + 1))
            else:
                weight *= count * (total - a - b + count) / ((a - count + 1) * (b - count + 1))
            count += 2 * upward - 1
    none, one = none / mass, one / mass
    # The margins fix the sum of the counts, and so take away what the count explains of the richness.
    covariance, count_variance = one - (one - none) * mean, mean * (1 - a / total) * (total - b) / (total - 1)
    explained = covariance**2 / count_variance if count_variance > 0 else 0.0
    entry["small"], entry["large"], entry["total"] = a, b, total
    entry["information"], entry["richness"] = information / mass, 1 + one - none
    # What one more row adds to the cell's term, beyond the 1 that it adds to a large cell's.
    entry["slope"] = moment / mass / count_variance - 1 if count_variance > 0 else 0.0
    entry["variance"] = max(none + one - (one - none) ** 2 - explained, 0.0)


@inner
def _whole(margin: float, rows: float) -> float:
    """A weighted margin as whole rows."""
    return float(min(max(np.rint(margin), 1.0), rows))


@inner
def _slot(a: float, b: float, rows: float, memo: Array) -> tuple[int, bool]:
    """Where some margins belong in a memo, and whether they are there. They have two places to try."""
    for place in range(2):
        slot = (int(a) + int(b) * (40503 + 977 * place) + int(rows) * (7919 + place)) & (len(memo) - 1)
        entry = memo[np.uint64(slot)]
        found = entry["small"] == a and entry["large"] == b and entry["total"] == rows
        if found or entry["small"] == 0:
            break
    return slot, found


@inner
def thin_column(half: float, column: float, total: float, memo: Array) -> tuple[float, float]:
    """The mean information and richness, summed over a column with two cells. `half` is the smaller row's margin."""
    rows = max(np.rint(total), 2.0)
    half, column = _whole(half, rows - 1), _whole(column, rows - 1)
    slot, found = _slot(half, column, rows, memo)
    entry = memo[np.uint64(slot)]
    if not found:
        information = richness = 0.0
        for margin in half, rows - half:
            if margin * column < _LARGE * rows:
                _sum_exactly(margin, column, rows, entry)
                information, richness = information + entry["information"], richness + entry["richness"]
            else:
                information, richness = information + _from_moments(margin, column, rows), richness + 1
        entry["small"], entry["large"], entry["total"] = half, column, rows
        entry["information"], entry["richness"] = information, richness
    return entry["information"], entry["richness"]


def memo(name: Literal["cells", "columns", "strata"]) -> Array:
    """Margins repeat from table to table, so each thread remembers what it has summed."""
    if not hasattr(_local, name):
        setattr(_local, name, np.zeros(_STRATA, _STRATUM) if name == "strata" else np.zeros(2**17, _MEMO))
    return cast(Array, getattr(_local, name))


@inner
def _add_stratum(
    margins: Array, repeats: Array, rows: int, columns: int, total: float, memo: Array, out: Array
) -> None:
    """Each margin occurs `repeats` times. Adds every field but the richness that was counted.

    Rows that move between cells change the information by the cells' slopes. The margins are fixed, so the variance
    of that is what a two-way analysis of variance leaves of the slopes. repeats[2] is room for the columns' means.
    """
    information = repeated = richness = variance = uneven = mean_slope = 0.0
    whole_total = max(np.rint(total), 2.0)
    for j in range(columns):
        repeats[2, j] = 0.0
    for i in range(rows):
        a, row_slope = margins[0, i], 0.0
        for j in range(columns if a > 0 else 0):
            b, cells = margins[1, j], repeats[0, i] * repeats[1, j]
            if b <= 0:
                continue
            if a >= total or b >= total:
                richness += cells * richness_of(min(a, b))
                continue
            if a * b >= _LARGE * total:
                each, slope, occupied, spread = _from_moments(a, b, total), 0.0, 1.0, 0.0
            else:
                small, large = _whole(min(a, b), whole_total), _whole(max(a, b), whole_total)
                slot, found = _slot(small, large, whole_total, memo)
                entry = memo[np.uint64(slot)]
                if not found:
                    _sum_exactly(small, large, whole_total, entry)
                each, slope, occupied, spread = (
                    entry["information"],
                    entry["slope"],
                    entry["richness"],
                    entry["variance"],
                )
                if a * b != small * large:
                    each *= a * b / (small * large)
            information += cells * each
            repeated += cells * each * (min(a, b) > 1.5)
            richness += cells * occupied
            variance += cells * spread
            uneven += cells * a * b * slope**2
            row_slope += repeats[1, j] * b * slope
            repeats[2, j] += repeats[0, i] * a * slope
        uneven -= repeats[0, i] * a * row_slope**2 / total
        mean_slope += repeats[0, i] * a * row_slope / total
    for j in range(columns):
        uneven -= repeats[1, j] * margins[1, j] * repeats[2, j] ** 2 / total
    least = 0.0
    for side in range(2):
        own = 0.0
        for i in range(columns if side else rows):
            own += repeats[side, i] * richness_of(margins[side, i])
            out[_SINGLES + side] += repeats[side, i] * (0 < margins[side, i] <= 1.5)
        least = max(least, own)
    out[_INFORMATION] += information
    out[_REPEATED] += repeated
    out[_UNEVEN] += (uneven + mean_slope**2) / total if total > 0 else 0.0
    out[_RICHNESS] += richness - least
    out[_EMPTIED] += richness
    out[_VARIANCE] += variance


@inner
def _packed(margin: Array, size: int) -> int:
    """Sort a margin, and return its counts as the bytes of a number; or 0 if they do not fit."""
    packed = 0
    for i in range(size):
        count = margin[i]
        if count != int(count):
            return 0
        while i and margin[i - 1] < count:
            margin[i] = margin[i - 1]
            i -= 1
        margin[i] = count
    for i in range(size):
        packed |= int(margin[i]) << (8 * i)
    return packed


@kernel
def _of_tables(
    cells: Array, starts: Array, shapes: Array, margins: Array, ones: Array, memo: Array, strata: Array, out: Array
) -> None:
    """Small strata have the same margins over and over, so `strata` remembers their sums. Its first entry is spare."""
    for table in range(len(shapes)):
        rows, columns = shapes[table, 1], shapes[table, 2]
        for stratum in range(shapes[table, 0]):
            total = fill_margins(cells, starts[table] + stratum * rows * columns, rows, columns, margins)
            small = total < 64 and max(rows, columns) < 8
            left, right = (_packed(margins[0], rows), _packed(margins[1], columns)) if small else (0, 0)
            slot = (finished(mixed(finished(np.uint64(left)), np.uint64(right))) % np.uint64(_STRATA)) | np.uint64(1)
            entry = strata[slot if left and right else np.uint64(0)]
            sums = entry["sums"]
            if not (left and right and entry["left"] == left and entry["right"] == right):
                entry["left"], entry["right"] = left, right
                for field in range(len(sums)):
                    sums[field] = 0.0
                _add_stratum(margins, ones, rows, columns, total, memo, sums)
            for field in range(len(sums)):
                out[field, table] += sums[field]
        counted = 0.0
        for cell in range(starts[table], starts[table] + shapes[table, 0] * rows * columns):
            counted += richness_of(cells[np.uint64(cell)])
        out[_EMPTIED, table] -= counted


@kernel
def _of_margins(left: Array, right: Array, totals: Array, work: Array, memo: Array, out: Array) -> None:
    margins, repeats = work[0], work[1]
    at_left = at_right = 0
    for stratum in range(len(totals)):
        rows = columns = 0
        while at_left < len(left) and left[at_left, 0] == stratum:
            margins[0, rows], repeats[0, rows] = left[at_left, 1], left[at_left, 2]
            rows, at_left = rows + 1, at_left + 1
        while at_right < len(right) and right[at_right, 0] == stratum:
            margins[1, columns], repeats[1, columns] = right[at_right, 1], right[at_right, 2]
            columns, at_right = columns + 1, at_right + 1
        _add_stratum(margins, repeats, rows, columns, totals[stratum], memo, out[0]["sums"])


def _per_row(out: Array, rows: float) -> Chance:
    found = Chance(*out)
    for amount in found.information, found.repeated, found.uneven:
        amount[:] = np.maximum(amount, 0.0) / rows
    return found


def chance_of_tables(joints: Joints, rows: float) -> Chance:
    """Each table's weights sum to `rows`."""
    out, work = np.zeros((len(Chance._fields), len(joints.shapes))), np.ones((2, 3, joints.shapes.max()))
    _of_tables(joints.cells, joints.starts, joints.shapes, work[0], work[1], memo("cells"), memo("strata"), out)
    return _per_row(out, rows)


def chance_of_cells(sides: list[tuple[Array, Array]], totals: Array, cells: Array) -> Chance:
    """From both sides' (stratum, weight) of each state that occurs, the strata's weights, and the cells'."""
    distinct = []
    for strata, weights in sides:
        # Equal margins are priced once. Weighted ones differ only in their last digits, so they are rounded.
        rounded = np.where(weights > 8, np.rint(weights), np.maximum(weights.round(1), 0.05))
        rounded = np.where(weights >= totals[strata] * (1 - 1e-12), totals[strata], rounded)
        keys, repeats = np.unique(strata + 1j * rounded, return_counts=True)  # sorts by stratum, and then by weight
        distinct.append(np.column_stack((keys.real, keys.imag, repeats)))
    out, work = np.zeros(1, _STRATUM), np.empty((2, 3, max(map(len, distinct))))
    _of_margins(distinct[0], distinct[1], totals, work, memo("cells"), out)
    found = _per_row(out["sums"].T, float(totals.sum()))
    return found._replace(emptied=found.emptied - len(cells) - np.count_nonzero(cells == 1))
