"""The information between numeric columns, from their counts on a fine grid of ranks.

The grid is climbed as a ladder: each rung halves the ranges of the rung below, and by the chain rule the
information is the sum of what the rungs add (as in Darbellay and Vajda, 1999). A rung's gain is estimated cell by
cell, less what chance would give, and averaged over shifted copies of the rung. `forecast` then sums the gains.
"""

import math

import numpy as np

from mutua.core.compiled import inner, kernel
from mutua.core.types import Array
from mutua.tables.estimate.bounds import SUMS, add_stratum, area, floor_and_ceiling
from mutua.tables.estimate.forecast import (
    CEILING,
    EMPTY,
    FIRST,
    FLOOR,
    FREEDOM,
    GAIN,
    RUNGS,
    SECOND,
    TALLIES,
    THIN,
    forecast,
)
from mutua.tables.estimate.special import digamma, lost_to_ranks, mean_normal_scores
from mutua.tables.store.columns import quantile_at

# Shifting by thirds keeps the three copies of every rung as far apart as they can be.
_CUTS = quantile_at(np.clip(np.arange(2 ** (RUNGS + 1) + 1) / 2**RUNGS - np.arange(3)[:, None] / 3, 0, 1))
_DIGAMMA = np.concatenate(([0.0], np.cumsum([-np.euler_gamma, *(1 / np.arange(1, 2047))])))


@inner
def _accumulate(cells: Array, start: int, rows: int, columns: int, sums: Array) -> None:
    """sums[i, j] becomes the total of the first i rows and j columns."""
    for j in range(columns + 1):
        sums[0, j] = 0.0
    for i in range(rows):
        running = sums[i + 1, 0] = 0.0
        for j in range(columns):
            running += cells[np.uint64(start + i * columns + j)]
            sums[np.uint64(i + 1), np.uint64(j + 1)] = sums[np.uint64(i), np.uint64(j + 1)] + running


@inner
def _snap(below: Array, ordered: int, cuts: Array) -> None:
    """Move each cut to the nearest edge of the fine grid, so that ties are never parted."""
    for shift in range(3):
        edge = 0
        for i in range(_CUTS.shape[1]):
            wanted = _CUTS[shift, i] * below[ordered]
            while edge < ordered and below[edge] + below[edge + 1] <= 2 * wanted:
                edge += 1
            cuts[shift, i] = edge


@inner
def _strips(below: Array, cuts: Array, ordered: int, size: int, rung: int, strips: Array) -> int:
    """List a rung's ranges along one axis as (start, cut, end). A state with no order is a range with no cut."""
    count, half = 0, 2 ** (RUNGS - rung)
    for i in range(2**rung + size - ordered if ordered else size):
        if ordered and i < 2**rung:
            start, cut, end = cuts[2 * i * half], cuts[(2 * i + 1) * half], cuts[(2 * i + 2) * half]
        else:
            start = i - 2**rung + ordered if ordered else i
            cut = end = start + 1
        strips[count, 0], strips[count, 1], strips[count, 2] = (start, cut if below[cut] > below[start] else end, end)
        count += below[end] > below[start]
    return count


@inner
def _log_count(count: float) -> float:
    """The digamma function: as the logarithm of a count, it leaves an entropy almost without bias."""
    whole = int(count)
    return float(_DIGAMMA[whole]) if whole == count and whole < len(_DIGAMMA) else digamma(count)


@inner
def _split(sums: Array, squares: Array, below: Array, strips: Array, rows: int, columns: int, out: Array) -> None:
    """Add to `out` what splitting each cell of a rung in up to four gains, against the margins' own split."""
    total = sums[-1, -1]
    for i in range(rows):
        top, middle, bottom = strips[0, i, 0], strips[0, i, 1], strips[0, i, 2]
        height = below[0, bottom] - below[0, top]
        p = (below[0, middle] - below[0, top]) / height
        for j in range(columns):
            left, centre, right = strips[1, j, 0], strips[1, j, 1], strips[1, j, 2]
            weight = area(sums, top, bottom, left, right)
            if weight <= 1e-7:
                continue
            width = below[1, right] - below[1, left]
            q = (below[1, centre] - below[1, left]) / width
            across, along = int(p < 1), int(q < 1)
            # With survey weights, a cell counts as its own effective number of rows.
            per_row = min(max(area(squares, top, bottom, left, right) / weight, 1e-9), weight)
            count, pointwise = weight / per_row, math.log(weight * total / (height * width))
            if count < 1.5 or not (across or along):
                out[THIN] += weight * (across or along)
                out[FIRST] += weight * pointwise
                out[SECOND] += weight * pointwise**2
                continue
            blind, whole, freedom = 0.0, _log_count(count), 1 + 2 * across * along
            for a in range(1 + across):
                for b in range(1 + along):
                    share = (1 - p if a else p) * (1 - q if b else q)
                    upper, lower = (middle, bottom) if a else (top, middle)
                    part = area(sums, upper, lower, centre if b else left, right if b else centre)
                    if part > 1e-7:
                        step = _log_count(part / per_row) - whole - math.log(share)
                        out[GAIN] += part * step
                        out[FIRST] += part * (pointwise + step)
                        out[SECOND] += part * (pointwise + step) ** 2
                    absent = 0.0
                    if count * share < 7:
                        # What a thin cell gains by chance alone, and how much of a real gain it would miss.
                        bias, power, others = -math.log(share), 1.0, int(count - 0.5)
                        for k in range(1, others + 1):
                            power *= 1 - share
                            bias -= power / k
                        out[GAIN] -= weight * share * bias
                        blind += power * (1 - share - share * others) / freedom
                        absent = power * (1 - share)
                    if count * share > 1.2:
                        out[EMPTY] += weight * share * ((part <= 1e-7) - absent)
            # The margins are fixed, and give back the freedom that they take.
            fixed = across * weight / height + along * weight / width
            out[THIN] += weight * blind
            out[GAIN] += per_row * fixed / 2 * (1 - blind)
            out[FREEDOM] += per_row**2 * (freedom - fixed)


@inner
def _normal_bound(cells: Array, start: int, columns: int, ordered: Array, work: Array) -> tuple[float, float]:
    """The weight of the rows with both values, and their normal scores' squared correlation (-1 if ties blur it)."""
    total = 0.0
    for j in range(ordered[1]):
        work[1, j] = 0.0
    for i in range(ordered[0]):
        row = 0.0
        for j in range(ordered[1]):
            row += cells[np.uint64(start + i * columns + j)]
            work[1, j] += cells[np.uint64(start + i * columns + j)]
        work[0, i] = row
        total += row
    if total == 0:
        return 0.0, -1.0
    kept, product = 1.0, 0.0
    for axis in range(2):
        mean_normal_scores(work[axis], ordered[axis], work[2 + axis])
        variance = 0.0
        for i in range(ordered[axis]):
            variance += work[axis, i] * work[2 + axis, i] ** 2 / total
        kept *= variance
    for i in range(ordered[0]):
        row = 0.0
        for j in range(ordered[1] if work[0, i] else 0):
            row += cells[np.uint64(start + i * columns + j)] * work[3, j]
        product += row * work[2, i] / total
    squared = product**2 / kept if kept > 0 else 1.0
    return total, squared if 1 - kept < 0.25 * (1 - squared) else -1.0


@kernel
def climb(
    cells: Array, squares: Array, starts: Array, shapes: Array, ordered: Array, lossless: Array, out: Array
) -> None:
    """For each table [stratum, x, y], write to a row of `out` what the order of the values adds to their presence.

    ordered[t] holds how many of the first states of x and of y are ranges of numbers. With survey weights,
    `squares` has the sums of their squares; otherwise it is empty. `forecast` names the columns of `out`.
    """
    for table in range(len(shapes)):
        if ordered[table, 0] == ordered[table, 1] == 0:
            continue
        rows, columns = shapes[table, 1], shapes[table, 2]
        longest = max(rows, columns) + 1
        sums = np.empty((rows + 1, columns + 1))
        square_sums = np.empty((rows + 1, columns + 1)) if len(squares) else sums
        work, tallies = np.empty((6, longest)), np.empty((RUNGS + 2, TALLIES))
        strips, cuts = (np.empty((2, longest + 2**RUNGS, 3), np.int64), np.empty((2, 3, _CUTS.shape[1]), np.int64))
        below, one = work[4:], tallies[RUNGS + 1]
        for rung in range(RUNGS + 2):
            for i in range(TALLIES):
                tallies[rung, i] = 0.0
        both, total, bound = ordered[table, 0] > 0 and ordered[table, 1] > 0, 0.0, 0.0
        finest = np.empty(SUMS)
        for i in range(SUMS):
            finest[i] = 0.0
        for stratum in range(shapes[table, 0]):
            start = starts[table] + stratum * rows * columns
            _accumulate(cells, start, rows, columns, sums)
            if len(squares):
                _accumulate(squares, start, rows, columns, square_sums)
            weight = sums[rows, columns]
            if weight == 0:
                continue
            total += weight
            for i in range(longest):
                below[0, i], below[1, i] = sums[min(i, rows), columns], sums[rows, min(i, columns)]
            if lossless[table]:
                add_stratum(sums, square_sums, finest)
            for axis in range(2):
                _snap(below[axis], ordered[table, axis], cuts[axis])
            quiet, thin = 0, 0.0
            for rung in range(RUNGS + 1):
                if thin > 0.3 * weight or (quiet > 2 and rung > 6) or weight < 2**rung:
                    tallies[rung, THIN] += weight
                    continue
                copies = 0
                for i in range(TALLIES):
                    one[i] = 0.0
                for copy in range(9):
                    shift_x, shift_y = copy // 3, copy % 3
                    if (shift_x and not ordered[table, 0]) or (shift_y and not ordered[table, 1]):
                        continue
                    high = _strips(below[0], cuts[0, shift_x], ordered[table, 0], rows, rung, strips[0])
                    wide = _strips(below[1], cuts[1, shift_y], ordered[table, 1], columns, rung, strips[1])
                    _split(sums, square_sums, below, strips, high, wide, one)
                    copies += 1
                    # A fine rung that shows nothing is not worth its shifted copies.
                    if copy == 0 and high * wide > 40 and one[GAIN] ** 2 < 2 * one[FREEDOM]:
                        break
                quiet = quiet + 1 if copies == 1 else 0
                for i in range(TALLIES):
                    tallies[rung, i] += one[i] / copies
                thin = one[THIN] / copies * both
            if both:
                present, squared = _normal_bound(cells, start, columns, ordered[table], work)
                if squared >= 0 and present > 4:
                    bound -= 0.5 * present * (math.log(1 - squared) + 1 / (present - 2))
                    bound += present * lost_to_ranks(squared, present)
        forecast(tallies, total, both, bound / total, out[table])
        floor, ceiling = floor_and_ceiling(finest, total) if lossless[table] else (-math.inf, math.inf)
        out[table, FLOOR], out[table, CEILING] = floor, ceiling
