"""Counts many pairs of byte columns into joint tables."""

import numpy as np
from llvmlite.binding import get_host_cpu_features

from mutua.core.arrays import starts_of
from mutua.core.bits import popcount
from mutua.core.compiled import inner, kernel
from mutua.core.measures import Joints
from mutua.core.types import Array

# With few states it is faster to intersect one bit plane per state than to visit the rows.
_MOST_PLANE_PAIRS = 400 if get_host_cpu_features().get("avx512vpopcntdq") else 50
_WORDS = 256
# Less work than this does not repay packing the planes, or compiling them.
_FEWEST_ROWS, _FEWEST_VISITS = 1024, 2**17


def count_pairs(left: Array, right: Array, pairs: Array, shapes: Array, weights: Array) -> Joints:
    """A table [stratum, x, y] for each of `pairs`: a row of `left`, coding x, and one of `right`, coding the rest.

    `right` holds stratum * (states of y) + y, as bytes or as int32.
    """
    joints = Joints.zeros(shapes)
    by_planes = np.zeros(len(pairs), np.bool_)
    long = left.shape[1] >= _FEWEST_ROWS and left.shape[1] * len(pairs) >= _FEWEST_VISITS
    if long and not len(weights) and right.dtype == np.uint8:
        states, others = shapes[:, 1], shapes[:, 0] * shapes[:, 2]
        by_planes = ((states - 1) * (others - 1) <= _MOST_PLANE_PAIRS) & (states <= 24) & (others <= 64)
    if by_planes.any():
        _count_by_planes(left, right, pairs[by_planes], shapes[by_planes], joints.starts[:-1][by_planes], joints.cells)
    if not by_planes.all():
        _count_rows(left, right, pairs, shapes, joints.starts, by_planes, weights, joints.cells)
    return joints


@inner
def _fill_offsets(shapes: Array, starts: Array, pair: int, offsets: Array) -> None:
    """Where the cell of x = 0 is, for each code on the right."""
    for stratum in range(shapes[pair, 0]):
        for y in range(shapes[pair, 2]):
            offsets[stratum * shapes[pair, 2] + y] = starts[pair] + stratum * shapes[pair, 1] * shapes[pair, 2] + y


@kernel
def _count_rows(
    left: Array, right: Array, pairs: Array, shapes: Array, starts: Array, skipped: Array, weights: Array, cells: Array
) -> None:
    offsets = np.empty(256, np.int64)
    for pair in range(len(pairs)):
        if skipped[pair]:
            continue
        x, others = left[pairs[pair, 0]], right[pairs[pair, 1]]
        size, stride = shapes[pair, 0] * shapes[pair, 2], shapes[pair, 2]
        if size > len(offsets):
            offsets = np.empty(size, np.int64)
        _fill_offsets(shapes, starts, pair, offsets)
        if len(weights):
            for row in range(len(x)):
                cells[np.uint64(offsets[np.uint64(others[row])] + np.int64(x[row]) * stride)] += weights[row]
        else:
            for row in range(len(x)):
                cells[np.uint64(offsets[np.uint64(others[row])] + np.int64(x[row]) * stride)] += 1.0


def _count_by_planes(left: Array, right: Array, pairs: Array, shapes: Array, starts: Array, cells: Array) -> None:
    sides = []
    for rows, sizes in (pairs[:, 0], shapes[:, 1]), (pairs[:, 1], shapes[:, 0] * shapes[:, 2]):
        rows, first, inverse = np.unique(rows, return_index=True, return_inverse=True)
        plane_starts = starts_of(sizes[first] - 1)
        planes = np.empty((plane_starts[-1], _WORDS + 8), np.uint64)  # padded, so that planes share no cache set
        sides.append((rows, plane_starts, planes, np.zeros(len(planes)), plane_starts[inverse]))
    _count_planes(left, right, sides[0], sides[1], shapes, starts, cells)


Side = tuple[Array, Array, Array, Array, Array]
"""The rows of a matrix, where each one's planes start, the planes, their totals, and each pair's first plane."""


@inner
def _pack(matrix: Array, side: Side, first: int, last: int) -> None:
    """A bit plane for each state but the last, over the rows from `first` to `last`."""
    rows, starts, planes, totals, _ = side
    words = (last - first) // 64
    length = 8 * words
    for column in range(len(rows)):
        codes = matrix[rows[column], first:last]
        for plane in range(starts[column], starts[column + 1]):
            state, bits = np.uint8(plane - starts[column]), planes[plane]
            # The order of a plane's bits does not matter. A byte takes a row from each eighth, which vectorises.
            packed = bits.view(np.uint8)
            for i in range(length):
                byte = 0
                for eighth in range(8):
                    byte |= (codes[np.uint64(eighth * length + i)] == state) << eighth
                packed[i] = byte
            bits[words] = 0
            for row in range(64 * words, len(codes)):
                bits[words] |= np.uint64(codes[row] == state) << np.uint64(row & 63)
            found = 0
            for word in range(words + 1):
                found += popcount(bits[word])
            totals[plane] += found


@inner
def _intersect(a: Array, i: int, last_i: int, b: Array, j: int, last_j: int, words: int, out: Array) -> None:
    """The overlaps of up to three planes with up to three: nine sums from six reads."""
    if i == last_i and j == last_j:
        found = 0
        for word in range(words):
            found += popcount(a[i, word] & b[j, word])
        out[0] = found
        return
    a0, a1, a2 = a[i], a[min(i + 1, last_i)], a[min(i + 2, last_i)]
    b0, b1, b2 = b[j], b[min(j + 1, last_j)], b[min(j + 2, last_j)]
    n0 = n1 = n2 = n3 = n4 = n5 = n6 = n7 = n8 = 0
    for w in range(words):
        n0, n1, n2 = n0 + popcount(a0[w] & b0[w]), n1 + popcount(a0[w] & b1[w]), n2 + popcount(a0[w] & b2[w])
        n3, n4, n5 = n3 + popcount(a1[w] & b0[w]), n4 + popcount(a1[w] & b1[w]), n5 + popcount(a1[w] & b2[w])
        n6, n7, n8 = n6 + popcount(a2[w] & b0[w]), n7 + popcount(a2[w] & b1[w]), n8 + popcount(a2[w] & b2[w])
    out[0], out[1], out[2], out[3], out[4], out[5], out[6], out[7], out[8] = (n0, n1, n2, n3, n4, n5, n6, n7, n8)


@kernel
def _count_planes(
    left: Array, right: Array, xs: Side, others: Side, shapes: Array, starts: Array, cells: Array
) -> None:
    rows, found, offsets = left.shape[1], np.empty(9, np.int64), np.empty(64, np.int64)
    for first in range(0, rows, 64 * _WORDS):
        last = min(first + 64 * _WORDS, rows)
        _pack(left, xs, first, last)
        _pack(right, others, first, last)
        words = (last - first + 63) // 64
        for pair in range(len(shapes)):
            states, stride, size = shapes[pair, 1], shapes[pair, 2], shapes[pair, 0] * shapes[pair, 2]
            a, b = xs[4][pair], others[4][pair]
            _fill_offsets(shapes, starts, pair, offsets)
            for i in range(0, states - 1, 3):
                for j in range(0, size - 1, 3):
                    _intersect(xs[2], a + i, a + states - 2, others[2], b + j, b + size - 2, words, found)
                    for di in range(min(3, states - 1 - i)):
                        for dj in range(min(3, size - 1 - j)):
                            cells[offsets[j + dj] + (i + di) * stride] += found[3 * di + dj]
            if last < rows:
                continue
            # The last state of each side has what the margins leave.
            unplaced = float(rows)
            for j in range(size):
                rest = others[3][b + j] if j < size - 1 else unplaced
                unplaced -= rest
                for i in range(states - 1):
                    if j == 0:
                        cells[offsets[size - 1] + i * stride] = xs[3][a + i]
                    if j < size - 1:
                        cells[offsets[size - 1] + i * stride] -= cells[offsets[j] + i * stride]
                    rest -= cells[offsets[j] + i * stride]
                cells[offsets[j] + (states - 1) * stride] = rest
