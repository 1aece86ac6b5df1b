"""Kernels that turn columns of numbers into byte codes. A tile is several columns, as its rows."""

import math
from typing import NamedTuple

import numpy as np

from mutua.core.compiled import inner, kernel
from mutua.core.types import Array
from mutua.tables.store.columns import RANGES, quantile_at

_FEW_STATES, _LANES = 32, 128
_QUANTILES = np.append(quantile_at(np.arange(1, RANGES) / RANGES), np.inf)


class Ranges(NamedTuple):
    """The ranges that the codes of some columns stand for. Each array has a row or an entry per column."""

    lows: Array
    highs: Array
    weights: Array
    """Each code's total, with that of the gaps after the last range."""
    counts: Array
    """How many ranges there are."""
    distinct: Array
    missing: Array
    whole: Array
    entropy: Array
    """Of the counts of the distinct values."""

    @classmethod
    def empty(cls, columns: int, rows: int) -> "Ranges":
        lows, highs, weights = np.empty((3, columns, min(rows, 256)))
        counts, distinct, missing, whole = np.zeros((4, columns), np.int64)
        return cls(lows, highs, weights, counts, distinct, missing, whole, np.zeros(columns))


@kernel
def transpose(values: Array, tile: Array) -> None:
    """Copy a tile whose columns are interleaved in memory, a cache-sized block at a time."""
    for first in range(0, tile.shape[1], 512):
        for column in range(tile.shape[0]):
            for row in range(first, min(first + 512, tile.shape[1])):
                tile[np.uint64(column), np.uint64(row)] = values[np.uint64(column), np.uint64(row)]


@inner
def _tally(codes: Array, size: int, weights: Array, totals: Array) -> None:
    for state in range(size):
        totals[state] = 0.0
    # With few states, comparing many bytes at once with each is faster than visiting the rows.
    fast = len(codes) // _LANES * _LANES if size <= _FEW_STATES and not len(weights) else 0
    lanes = np.empty(_LANES, np.uint8)
    for first in range(0, fast, 255 * _LANES):  # a lane counts up to 255
        for state in range(size):
            for lane in range(_LANES):
                lanes[lane] = 0
            for start in range(first, min(first + 255 * _LANES, fast), _LANES):
                for lane in range(_LANES):
                    lanes[lane] += codes[np.uint64(start + lane)] == np.uint8(state)
            found = 0
            for lane in range(_LANES):
                found += lanes[lane]
            totals[state] += found
    for row in range(fast, len(codes)):
        totals[codes[row]] += weights[row] if len(weights) else 1.0


@kernel
def encode_small(tile: Array, weights: Array, codes: Array, ranges: Ranges) -> None:
    """Encode the columns that hold whole numbers less than 256 apart, which needs no sorting."""
    totals, renumbered = np.empty(256), np.empty(256, np.uint8)
    for column in range(len(tile)):
        values, out = tile[column], codes[column]
        low = high = values[0]
        small = True
        for first in range(0, len(values), 4096):
            block = values[first : first + 4096]
            for row in range(len(block)):
                low, high = min(low, block[row]), max(high, block[row])
                small &= np.rint(np.float64(block[row])) == np.float64(block[row])
            small &= float(high) - float(low) < 256
            if not small:
                break
        if not small:
            continue
        for row in range(len(values)):
            out[row] = np.uint8(values[row] - low)
        span, size = int(high - low) + 1, 0
        total = weighted_logs = 0.0
        _tally(out, span, weights, totals)
        for state in range(span):
            if totals[state] > 0:
                ranges.lows[column, size] = ranges.highs[column, size] = np.float64(low) + state
                ranges.weights[column, size] = totals[state]
                renumbered[state] = size
                size += 1
                total += totals[state]
                weighted_logs += totals[state] * math.log(totals[state])
        for row in range(len(values) if size < span else 0):
            out[row] = renumbered[out[row]]
        ranges.counts[column] = ranges.distinct[column] = size
        ranges.whole[column] = 1
        ranges.entropy[column] = math.log(total) - weighted_logs / total


@kernel
def find_ranges(values: Array, weights: Array, ranges: Ranges, column: int) -> None:
    """Choose a sorted column's ranges: a value each if they are few, else quantiles that never part a tie."""
    weighted = len(weights) > 0
    present = len(values)
    while present and math.isnan(values[present - 1]):
        present -= 1
    distinct, whole, total, absent = min(present, 1), True, float(present), float(len(values) - present)
    for row in range(1, present):
        distinct += values[np.uint64(row)] != values[np.uint64(row - 1)]
    for row in range(present):
        whole &= np.rint(values[row]) == values[row]
    if weighted:
        total = absent = 0.0
        for row in range(len(values)):
            total += weights[row] * (row < present)
            absent += weights[row] * (row >= present)
    size = row = quantile = 0
    below = weighted_logs = 0.0
    lows, highs, totals = ranges.lows[column], ranges.highs[column], ranges.weights[column]
    while row < present:
        value, tied = values[row], 0.0
        while row < present and values[np.uint64(row)] == value:
            tied += weights[row] if weighted else 1.0
            row += 1
        # The margin keeps the rounding of weights from deciding a value that sits exactly on a cut.
        middle = (below + tied / 2) * (1 + 1e-11)
        if size == 0 or distinct <= RANGES or middle > _QUANTILES[quantile] * total:
            while middle > _QUANTILES[quantile] * total:
                quantile += 1
            lows[size], totals[size] = value, 0.0
            size += 1
        highs[size - 1] = value
        totals[size - 1] += tied
        if tied != 1 and tied > 0:
            weighted_logs += tied * math.log(tied)
        below += tied
    if absent:
        totals[size] = absent
        weighted_logs += absent * math.log(absent)
    ranges.counts[column], ranges.distinct[column] = size, distinct
    ranges.missing[column], ranges.whole[column] = absent > 0, whole
    ranges.entropy[column] = math.log(total + absent) - weighted_logs / (total + absent)


@kernel
def assign(values: Array, lows: Array, size: int, codes: Array) -> None:
    """Write the code of each value: the last of the `size` ranges that starts at or below it, or `size` for NaN."""
    edges = np.empty(256)
    steps = 0
    while 1 << steps < size:
        steps += 1
    for code in range(1 << steps):
        edges[code] = lows[code] if code < size else math.nan
    # Several searches advance together, without branches, so their memory reads overlap.
    found = np.empty(64, np.uint64)
    for first in range(0, len(values), 64):
        block = values[first : first + 64]
        for i in range(len(block)):
            found[i] = 0
        for step in range(steps - 1, -1, -1):
            half = np.uint64(1 << step)
            for i in range(len(block)):
                found[i] += half * np.uint64(edges[found[i] + half] <= block[i])
        for i in range(len(block)):
            codes[np.uint64(first + i)] = size if math.isnan(block[i]) else np.int64(found[i])


@kernel
def total_by_code(codes: Array, weights: Array, totals: Array) -> None:
    """Like bincount, but it counts -1 in the last place and runs without the interpreter's lock."""
    for row in range(len(codes)):
        totals[np.int64(codes[row])] += weights[row] if len(weights) else 1.0


@kernel
def total_by_byte(codes: Array, weights: Array, totals: Array) -> None:
    _tally(codes, min(len(totals), 256), weights, totals)


@kernel
def look_up(codes: Array, table: Array, out: Array) -> None:
    """Like take, without its copy of the codes as int64."""
    for row in range(len(codes)):
        out[row] = table[np.int64(codes[row])]
