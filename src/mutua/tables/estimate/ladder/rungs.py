"""What each rung of the ladder gains, counted cell by cell.

Rung a halves the ranges that rung a - 1 left along the first axis, and rung b those along the second. Within a cell
of the coarser ranges, the two halvings make a 2 by 2 table. By the chain rule, the information is the sum of those
tables' over all cells and all (a, b). Against labels there is only a, and each table is 2 by the labels.
"""

import numpy as np

from mutua.core.compiled import inner
from mutua.core.types import Array
from mutua.tables.estimate.chance import richness_of, thin_column
from mutua.tables.estimate.special import x_log_x
from mutua.tables.store.columns import RANGES, quantile_at

RUNGS = 8
# Copies of the ranges are shifted by thirds, which stay as far apart as they can be at every rung.
SHIFTS = 3
_CUTS = quantile_at(np.clip(np.arange(2 ** (RUNGS + 1) + 1) / 2**RUNGS - np.arange(SHIFTS)[:, None] / SHIFTS, 0, 1))

GAIN = np.dtype(
    [
        ("beyond_chance", np.float64),  # the tables' information less its mean under independence, times the rows
        ("emptied", np.float64),  # how far their richness falls short of its mean
        ("freedom", np.float64),
        ("variance", np.float64),  # of `beyond_chance` under independence
        ("parts", np.float64),  # how many columns the tables have between them
        ("rows", np.float64),  # how many rows they hold
        ("covered", np.float64),  # the rows of the strata in which this gain was counted
    ]
)
"""A record for each (a, b). Sums are averaged over the shifted copies."""
AXIS = np.dtype([("divisible", np.float64), ("divided", np.float64)])
"""For each rung, the rows whose range is more than one tied value, and those whose range is more than one code."""

# From this mean count on, Williams's expansion is close enough.
_THICK = 10
# A weight below this is rounding.
_NONE = 1e-7
# Budgets. Each (a, b) is scanned without shifts if its cells are this few, and have this many rows each.
_MOST_SCANNED, _FULL_ENOUGH = 256, 10
# It is counted in full if its cells are this few, if it is beside a gain, or if the scan is this many errors from 0.
_ALWAYS_IN_FULL, _STRIKING = 8, 4
# But not with fewer rows to a cell than this.
_TOO_THIN = 2


@inner
def area(sums: Array, top: int, bottom: int, left: int, right: int) -> float:
    """The total of a rectangle of cells, from a table of running sums."""
    upper, lower, first, last = np.uint64(top), np.uint64(bottom), np.uint64(left), np.uint64(right)
    return float(sums[lower, last] - sums[upper, last] - sums[lower, first] + sums[upper, first])


@inner
def halve_axis(below: Array, size: int, lossless: bool, halvings: Array, counts: Array, out: Array) -> None:
    """List each shifted copy's halvings at each rung, as (start, cut, end), and add to the `AXIS` records.

    below[i] is the weight of the codes before i. A cut goes to the nearest edge between codes, so it never parts a tie.
    """
    total = below[size]
    # A code with more than this is one tied value. Unless the column is lossless, others are ranges.
    tied = 1.5 if lossless else 4 * total / RANGES
    ranges = np.empty((2, size + 1, 3), np.int64)  # (place in its level, start, end), at this level and the next
    for shift in range(SHIFTS):
        ranges[0, 0, 0], ranges[0, 0, 1], ranges[0, 0, 2] = 0, 0, size
        count, divisible = 1, total
        # A shifted copy starts with an uneven cut, at level 0, which counts towards the first rung.
        for level in range(RUNGS + 1):
            rung, now, later, kept = max(level - 1, 0), ranges[level % 2], ranges[1 - level % 2], 0
            listed, divided = counts[shift, rung] if level == 1 else 0, 0.0
            for i in range(count):
                place, start, end = now[i, 0], now[i, 1], now[i, 2]
                while below[start + 1] == below[start]:
                    start += 1
                while below[end - 1] == below[end]:
                    end -= 1
                if end - start == 1:
                    divisible -= (below[end] - below[start]) * (below[end] - below[start] > tied)
                    continue
                divided += below[end] - below[start]
                wanted, cut = _CUTS[shift, (2 * place + 1) << (RUNGS - level)] * total, start
                while cut < end and below[cut] + below[cut + 1] <= 2 * wanted:
                    cut += 1
                if start < cut < end:
                    halving = halvings[shift, rung, listed]
                    halving[0], halving[1], halving[2] = start, cut, end
                    listed += 1
                for half in range(2):
                    first, last = (cut, end) if half else (start, cut)
                    later[kept, 0], later[kept, 1], later[kept, 2] = 2 * place + half, first, last
                    kept += first < last
            count, counts[shift, rung] = kept, listed
            if level:
                out[rung]["divisible"] += divisible / SHIFTS
                out[rung]["divided"] += divided / SHIFTS


@inner
def _add_tables(sums: Array, squares: Array, halvings: Array, edges: Array, memo: Array, out: Array) -> None:
    """Add to a `GAIN` record each table with one of `halvings` as its rows, and columns between some `edges`."""
    weighted, columns = len(squares) > 0, edges.shape[1] - 1
    beyond_chance = emptied = freedom = variance = parts = rows = 0.0
    for i in range(len(halvings)):
        top, middle, bottom = halvings[i, 0], halvings[i, 1], halvings[i, 2]
        for j in range(len(edges)):
            left, right = edges[j, 0], edges[j, columns]
            weight = area(sums, top, bottom, left, right)
            if weight < _NONE:
                continue
            # With survey weights, a table counts as its own effective number of rows.
            per_row = min(max(area(squares, top, bottom, left, right) / weight, 1e-9), weight) if weighted else 1.0
            scale = 1 / per_row
            total, upper = weight * scale, area(sums, top, middle, left, right) * scale
            smaller = min(upper, total - upper)
            halved = smaller > 0.5
            imbalance = total**2 / (upper * (total - upper)) - 1 if halved else 0.0
            gain = missing = 0.0
            occurring = 0
            for k in range(columns):
                column = area(sums, top, bottom, edges[j, k], edges[j, k + 1]) * scale
                occurring += column > _NONE
                if not (halved and _NONE < column < total - _NONE):
                    continue
                if smaller * min(column, total - column) >= _THICK * total:
                    # The column's part of the mean of G / 2 (Williams, 1976).
                    share = column / total
                    chance, richness = (1 - share) / 2 + (1 - share**2) * imbalance / (12 * column), 2.0
                else:
                    chance, richness = thin_column(smaller, column, total, memo)
                above = area(sums, top, middle, edges[j, k], edges[j, k + 1]) * scale
                gain += x_log_x(above) + x_log_x(column - above) - x_log_x(column) - chance
                missing += richness - richness_of(above) - richness_of(column - above)
            rows += weight
            parts += per_row * max(occurring, 2)
            if halved and occurring > 1:
                beyond_chance += per_row * (gain + x_log_x(total) - x_log_x(upper) - x_log_x(total - upper))
                emptied += 0.0 if weighted else missing
                freedom += per_row * (occurring - 1)
                variance += per_row**2 * (occurring - 1) / 2
    out["beyond_chance"] += beyond_chance
    out["emptied"] += emptied
    out["freedom"] += freedom
    out["variance"] += variance
    out["parts"] += parts
    out["rows"] += rows


@inner
def _add_mean(summed: Array, copies: int, out: Array) -> None:
    """Add the mean over some copies to a `GAIN` record. Three times the copies have half the variance."""
    out["beyond_chance"] += summed["beyond_chance"] / copies
    out["emptied"] += summed["emptied"] / copies
    out["freedom"] += summed["freedom"] / copies
    out["variance"] += summed["variance"] / copies / (1 if copies == 1 else 2 if copies == SHIFTS else 4)
    out["parts"] += summed["parts"] / copies
    out["rows"] += summed["rows"] / copies


@inner
def _is_worth_copies(nearby: float, cells: float, rows: float) -> bool:
    """Whether a gain beside one of `nearby` could stand out from its own noise, and from the sampling error."""
    return cells <= _ALWAYS_IN_FULL or nearby**2 > cells / 4 + rows / 20


@inner
def count_gains(
    sums: Array, squares: Array, labels: bool, halvings: Array, counts: Array, memo: Array, out: Array
) -> float:
    """Add one stratum to the `GAIN` records `out`, and return the sum of its gains.

    `halvings` and `counts` are those of `halve_axis`, for both axes.
    """
    total, every_label = sums[-1, -1], np.empty((1, sums.shape[1]), np.int64)
    for j in range(sums.shape[1]):
        every_label[0, j] = j
    # What each (a, b) gained, and its rows to a cell, after a row and a column of zeros.
    gains, depths = np.zeros((RUNGS + 1, RUNGS + 1)), np.zeros((RUNGS + 1, RUNGS + 1))
    scratch = np.empty(1, GAIN)
    one, summed = scratch[0], 0.0
    for a in range(RUNGS):
        for b in range(1 if labels else RUNGS):
            depth = max(depths[a, b + 1], depths[a + 1, b]) / 2 if a or b else np.inf
            cells = 2.0**a * (sums.shape[1] - 2) if labels else 2.0 ** (a + b)
            occupied = min(cells, total / depth)
            nearby = max(gains[a, b + 1], gains[a + 1, b]) if a or b else np.inf
            in_full = depth >= _TOO_THIN and _is_worth_copies(nearby, occupied, total)
            if not (in_full or (depth >= _FULL_ENOUGH and cells <= _MOST_SCANNED)):
                continue
            one["beyond_chance"] = one["emptied"] = one["freedom"] = one["variance"] = one["parts"] = one["rows"] = 0.0
            # The first three copies differ along both axes. Where cells are many, they are enough.
            copies = 0
            while copies < (SHIFTS if labels or occupied > _MOST_SCANNED else SHIFTS**2):
                down, across = copies % SHIFTS, (copies // SHIFTS - copies) % SHIFTS
                edges = every_label if labels else halvings[1, across, b, : counts[1, across, b]]
                _add_tables(sums, squares, halvings[0, down, a, : counts[0, down, a]], edges, memo, one)
                copies += 1
                if copies == 1 and not in_full and one["beyond_chance"] ** 2 <= _STRIKING**2 * one["variance"]:
                    break
            _add_mean(one, copies, out[a, b])
            out[a, b]["covered"] += total
            gains[a + 1, b + 1] = max(one["beyond_chance"] / copies, 0.0) * (copies > 1)
            depths[a + 1, b + 1] = 2 * one["rows"] / one["parts"] if one["parts"] else min(depth, total)
            summed += one["beyond_chance"] / copies * (copies > 1)
    return summed
