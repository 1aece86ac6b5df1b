"""Nearest neighbours in the maximum norm, by sweeping along a sorted axis with SIMD instructions.

In up to three dimensions this beats a tree, and beyond about five, trees visit every point anyway.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mutua.core.compiled import inner, vector_kernel
from mutua.core.threads import parallel, spans
from mutua.core.types import Array

_BLOCK = 128
Sorting = tuple[Array, Array]


def sorting(coordinates: Array, groups: Array, queries: Array) -> Sorting:
    """The order of the points in a `Space`, and its `places`."""
    first = coordinates[0] if len(coordinates) else np.zeros(len(groups))
    keys = groups * (2 * float(np.abs(first).max()) + 1) + first.astype(np.float64)
    order = keys.argsort() if keys.any() else np.arange(len(keys))
    position = np.empty(len(order), np.int64)
    position[order] = np.arange(len(order))
    sizes = np.bincount(groups)
    ends = np.cumsum(sizes)[groups[queries]]
    return order, np.column_stack((position[queries], ends - sizes[groups[queries]], ends))


@dataclass(slots=True)
class Space:
    """Points sorted by group and then along the first axis. Only points of one group are neighbours."""

    points: Array
    weights: Array
    copies: Array
    """How many rows each point stands for."""
    places: Array
    """For each query: its position, and where its group starts and ends."""

    @classmethod
    def of(cls, coordinates: Array, weights: Array, copies: Array, sorted_by: Sorting) -> "Space":
        order, places = sorted_by
        return cls(
            coordinates.take(order, axis=1), weights[order].astype(np.float32), copies[order].astype(np.float32), places
        )

    def radii(self, k: int) -> Array:
        """The distance from each query to its k-th neighbour, or to its last in a small group."""
        out = np.empty(len(self.places), np.float32)
        self._each(lambda rows: _radii(self.points, self.copies, self.places, rows, k, out))
        return out

    def within(self, radii: Array) -> Array:
        """The number and the weight of the points closer to each query than its radius, itself included."""
        if not len(self.points):
            return self.group_totals()
        out, below = np.empty((2, len(self.places))), self._below()
        self._each(lambda rows: _within(self.points, self.copies, self.weights, below, self.places, rows, radii, out))
        return out

    def group_totals(self) -> Array:
        """The number and the weight of the rows in each query's group."""
        below = self._below()
        return np.asarray(below[:, self.places[:, 2]] - below[:, self.places[:, 1]])

    def _below(self) -> Array:
        below = np.zeros((2, len(self.weights) + 1))
        np.cumsum(self.copies, dtype=np.float64, out=below[0, 1:])
        np.cumsum(self.weights, dtype=np.float64, out=below[1, 1:])
        return below

    def _each(self, run: Callable[[Array], None]) -> None:
        order = np.argsort(self.places[:, 0])  # neighbouring queries read the same memory
        work = len(order) * 100.0 * len(self.points) ** 3
        parallel(run, [order[span] for span in spans(len(order), 1024)], work, "Finding neighbours")


@inner
def _distances(points: Array, query: int, start: int, count: int, out: Array) -> None:
    for i in range(count):
        out[i] = 0
    for axis in range(len(points)):
        line, centre = points[axis, start : start + count], points[axis, query]
        for i in range(count):
            gap = abs(line[i] - centre)
            out[i] = gap if gap > out[i] else out[i]


@vector_kernel
def _radii(points: Array, copies: Array, places: Array, queries: Array, k: int, out: Array) -> None:
    nearest, block, axis = np.empty(k + 1, np.float32), np.empty(_BLOCK, np.float32), points[0]
    for query in queries:
        at, start, end = places[query, 0], places[query, 1], places[query, 2]
        last = k
        for i in range(last + 1):
            nearest[i] = np.inf
        left = right = at
        step = 2 * k
        while True:
            to_left = axis[at] - axis[left - 1] if left > start else np.inf
            to_right = axis[right] - axis[at] if right < end else np.inf
            if min(to_left, to_right) >= nearest[last]:
                break
            count = min(step, left - start if to_left < to_right else end - right)
            first = left - count if to_left < to_right else right
            left, right, step = min(left, first), max(right, first + count), min(2 * step, _BLOCK)
            _distances(points, at, first, count, block)
            closer, radius = 0, nearest[last]
            for i in range(count):
                closer += block[i] < radius
            for i in range(count if closer else 0):
                for _ in range(int(min(copies[first + i], k + 1)) if block[i] < nearest[last] else 0):
                    place = last
                    if block[i] >= nearest[last]:
                        break
                    while place and nearest[place - 1] > block[i]:
                        nearest[place] = nearest[place - 1]
                        place -= 1
                    nearest[place] = block[i]
        while nearest[last] == np.inf:  # its group has fewer rows
            last -= 1
        out[query] = max(nearest[last], np.float32(1e-30))  # so that exact ties count as within it


@vector_kernel
def _within(
    points: Array, copies: Array, weights: Array, below: Array, places: Array, queries: Array, radii: Array, out: Array
) -> None:
    block, axis = np.empty(4 * _BLOCK, np.float32), points[0]
    for query in queries:
        at, radius = places[query, 0], radii[query]
        left = right = at
        step = 1 << 20
        while step:
            if left - step >= places[query, 1] and axis[at] - axis[left - step] < radius:
                left -= step
            if right + step < places[query, 2] and axis[right + step] - axis[at] < radius:
                right += step
            step >>= 1
        if len(points) == 1:
            out[0, query], out[1, query] = below[0, right + 1] - below[0, left], below[1, right + 1] - below[1, left]
            continue
        found = weight = 0.0
        for first in range(left, right + 1, len(block)):
            count = min(len(block), right + 1 - first)
            _distances(points[1:], at, first, count, block)
            line, sizes = weights[first : first + count], copies[first : first + count]
            inside = heavy = np.float32(0)
            for i in range(count):
                inside += sizes[i] * np.float32(block[i] < radius)
                heavy += line[i] * np.float32(block[i] < radius)
            found, weight = found + float(inside), weight + float(heavy)
        out[0, query], out[1, query] = found, weight
