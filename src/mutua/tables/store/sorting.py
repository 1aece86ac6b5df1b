"""Sorts long columns by spreading them over buckets, in time that is linear for data of any usual shape.

numpy's vectorised sort is as fast on some processors, but three times slower on AMD's Zen 4.
"""

import math

import numpy as np

from mutua.core.compiled import inner, kernel
from mutua.core.types import Array

_LONG = 20_000
_MOST_BUCKETS, _FEW = 2048, 24


def sorted_values(values: Array) -> Array:
    """A sorted float64 copy, with NaN last."""
    if len(values) < _LONG:
        return np.sort(values.astype(np.float64))
    out = np.empty(len(values))
    _sort(_readable(values), out, np.empty(0, np.int64))
    return out


def sorting_order(values: Array) -> Array:
    if len(values) < _LONG:
        return values.argsort()
    order = np.empty(len(values), np.int64)
    _sort(_readable(values), np.empty(len(values)), order)
    return order


def _readable(values: Array) -> Array:
    view = np.ascontiguousarray(values, np.float64).view()
    view.flags.writeable = False  # one type, so that the kernel compiles once
    return view


@inner
def _position(value: float, by_size: bool) -> float:
    """Rises with the value. `by_size` spreads orders of magnitude evenly, and is finite for infinity."""
    if not by_size:
        return value
    return math.copysign(min(math.log(abs(value)), 800.0) + 750, value) if value else 0.0


@inner
def _spread(source: Array, rows: Array, out: Array, order: Array, by_size: bool, ends: Array) -> int:
    """Deal `source` into buckets in `out`, with NaN after the last. Returns how many buckets need more sorting."""
    low, high = math.inf, -math.inf
    for value in source:
        low, high = value if value < low else low, value if value > high else high
    count = min(len(source), _MOST_BUCKETS)
    one_size = (low > 0 and high < 4 * low) or (high < 0 and low > 4 * high)
    by_size = not math.isfinite(high - low) or (by_size and not one_size)
    origin = _position(low, by_size)
    span = _position(high, by_size) - origin if low < high else 1.0
    for i in range(count + 2):
        ends[i] = 0
    for turn in range(2):
        for i in range(len(source)):
            value = source[i]
            bucket = np.uint64(
                count if math.isnan(value) else int((_position(value, by_size) - origin) / span * (count - 1))
            )
            if turn:
                at = np.uint64(ends[bucket])
                out[at], ends[bucket] = value, ends[bucket] + 1
                if len(order):
                    order[at] = rows[i] if len(rows) else i
            else:
                ends[bucket + np.uint64(1)] += 1
        for i in range(0 if turn else count + 1):
            ends[i + 1] += ends[i]
    return count if low < high else 0


@kernel
def _sort(values: Array, out: Array, order: Array) -> None:
    ends, spare, spare_rows = (
        np.empty(_MOST_BUCKETS + 2, np.int64),
        np.empty(len(values)),
        np.empty(len(order), np.int64),
    )
    pending = np.empty((len(values) // _FEW + 2, 3), np.int64)
    start, size, waiting = 0, len(values), 0
    buckets = _spread(values, spare_rows[:0], out, order, False, ends)
    while True:
        first = 0
        for bucket in range(buckets):
            if ends[bucket] - first > _FEW:
                # A bucket that took most of the rows has outliers beside it, or a long tail.
                crowded = 4 * (ends[bucket] - first) > size
                pending[waiting, 0], pending[waiting, 1], pending[waiting, 2] = (
                    start + first,
                    ends[bucket] - first,
                    crowded,
                )
                waiting += 1
            first = ends[bucket]
        if not waiting:
            break
        waiting -= 1
        start, size, by_size = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2] > 0
        for i in range(size):
            spare[i] = out[start + i]
        for i in range(size if len(order) else 0):
            spare_rows[i] = order[start + i]
        rows = spare_rows[: size if len(order) else 0]
        buckets = _spread(spare[:size], rows, out[start:], order[start if len(order) else 0 :], by_size, ends)
    # Now each value is within a few places of its own.
    for i in range(1, len(out)):
        value, at = out[i], np.uint64(i)
        if out[at - np.uint64(1)] > value:
            row = order[i] if len(order) else 0
            while at and out[at - np.uint64(1)] > value:
                out[at] = out[at - np.uint64(1)]
                if len(order):
                    order[at] = order[at - np.uint64(1)]
                at -= np.uint64(1)
            out[at] = value
            if len(order):
                order[at] = row
