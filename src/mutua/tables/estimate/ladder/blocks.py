"""A lower bound for sharp edges: the information of a few blocks, cut where the rows change.

Clusters that lie apart become blocks in the plane of ranks. The ladder's fixed cuts only close in on their edges,
and a search finds them at once. Each axis is cut by binary segmentation, given the other's cuts, for as long as a
cut shortens the description of the rows (BIC).
"""

import math

import numpy as np

from mutua.core.compiled import inner
from mutua.core.types import Array
from mutua.tables.estimate.ladder.rungs import area
from mutua.tables.estimate.special import x_log_x

BLOCKS = np.dtype([("information", np.float64), ("variance", np.float64)])
"""The information less its bias, and the variance of the pointwise information, both times the rows."""
# Budgets: the most ranges along an axis, the even ranges that the search starts from, and its first step.
_MOST_RANGES, _FIRST_RANGES, _STRIDE = 10, 6, 5


@inner
def _log_likelihood(running: Array, start: int, end: int) -> float:
    """Of the groups in a range. running[i, k] is the weight of group k before code i; its last column sums them."""
    groups = running.shape[1] - 1
    likelihood = -x_log_x(running[end, groups] - running[start, groups])
    for k in range(groups):
        likelihood += x_log_x(running[end, k] - running[start, k])
    return likelihood


@inner
def _best_cut(running: Array, start: int, end: int) -> int:
    """Where to cut a range, or 0. It looks at every few codes, and then closely around the best of those."""
    rows, occurring = running[end, -1] - running[start, -1], 0
    for k in range(running.shape[1] - 1):
        occurring += running[end, k] > running[start, k]
    if occurring < 2:
        return 0
    best, highest, first, last, step = 0, -np.inf, start + 1, end, _STRIDE
    for _ in range(2):
        for cut in range(first, last, step):
            likelihood = _log_likelihood(running, start, cut) + _log_likelihood(running, cut, end)
            if likelihood > highest + 1e-9 * rows:
                best, highest = cut, likelihood
        first, last, step = max(best - step + 1, start + 1), min(best + step, end), 1
    penalty = math.log(float(end - start)) + (occurring - 1) * math.log(rows) / 2
    return best if highest - _log_likelihood(running, start, end) > penalty else 0


@inner
def _segment(sums: Array, axis: int, edges: Array, counts: Array) -> None:
    """Cut one axis afresh, given the other's edges. counts[axis] is how many ranges lie between edges[axis]."""
    size, groups, others, own = sums.shape[axis] - 1, counts[1 - axis], edges[1 - axis], edges[axis]
    running = np.empty((size + 1, groups + 1))
    for i in range(size + 1):
        for k in range(groups):
            first, last = others[k], others[k + 1]
            running[i, k] = sums[last, i] - sums[first, i] if axis else sums[i, last] - sums[i, first]
        running[i, groups] = sums[-1, i] if axis else sums[i, -1]
    own[0], own[1] = 0, size
    count, at = 1, 0
    while at < count < _MOST_RANGES:
        cut = _best_cut(running, own[at], own[at + 1])
        if cut:
            for later in range(count, at, -1):
                own[later + 1] = own[later]
            own[at + 1] = cut
            count += 1
        else:
            at += 1
    counts[axis] = count


@inner
def _measure(sums: Array, edges: Array, counts: Array, labels: bool) -> tuple[float, float]:
    rows = sums[-1, -1]
    information = squares = 0.0
    # Each cell that occurs adds half a nat of bias (Miller, 1955), each range takes it off, and each cut adds it.
    parameters = 1 - counts[1] if labels else -1
    for i in range(counts[0]):
        top, bottom = edges[0, i], edges[0, i + 1]
        for j in range(counts[1]):
            left, right = edges[1, j], edges[1, j + 1]
            cell = area(sums, top, bottom, left, right)
            if cell > 0:
                pointwise = math.log(
                    cell * rows / (sums[bottom, -1] - sums[top, -1]) / (sums[-1, right] - sums[-1, left])
                )
                information += cell * pointwise
                squares += cell * pointwise**2
                parameters += 1
    return information - max(parameters, 0) / 2, squares - information**2 / rows


@inner
def find_blocks(sums: Array, below: Array, labels: bool) -> tuple[float, float]:
    """The fields of a `BLOCKS` record for one stratum. The information is -inf if no cut is worth making."""
    edges, counts = np.empty((2, max(sums.shape[1], _MOST_RANGES + 1)), np.int64), np.empty(2, np.int64)
    information, variance = -np.inf, 0.0
    # Starting from each axis in turn keeps the result symmetric.
    for axis in range(1 if labels else 2):
        other, size = 1 - axis, sums.shape[1 - axis] - 1
        edges[other, 0] = counts[other] = 0
        for i in range(1, size + 1):
            due = below[other, i] >= (counts[other] + 1) * below[other, size] / _FIRST_RANGES
            if labels or i == size or (due and counts[other] < _FIRST_RANGES):
                counts[other] += 1
                edges[other, counts[other]] = i
        for turn in range(1 if labels else 3):
            _segment(sums, (axis + turn) % 2, edges, counts)
        if min(counts[0], counts[1]) > 1:
            found, spread = _measure(sums, edges, counts, labels)
            if found > information:
                information, variance = found, spread
    return information, variance
