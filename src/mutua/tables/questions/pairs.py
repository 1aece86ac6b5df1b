"""All pairs of a table's columns, counted in square tiles."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np

from mutua.core.measures import Joints
from mutua.core.threads import progress, spans
from mutua.core.types import Array, Names
from mutua.tables.count.batches import Batch, run_batches
from mutua.tables.count.dense import count_pairs
from mutua.tables.design import Design, Estimates, needs_plain_counts
from mutua.tables.estimate.measurements import METHODS
from mutua.tables.estimate.readings import Sides, estimate_tables
from mutua.tables.estimate.screening import has_own_effects
from mutua.tables.questions.information import information
from mutua.tables.store.blocks import Block


class AllPairs:
    """`matrices` has a symmetric square for each of the named `fields` of `Estimates`."""

    def __init__(self, design: Design, names: Names, fields: Sequence[str]) -> None:
        self.design, self.rows, self.names, self.fields = design, design.rows, names, fields
        self.columns = [self.rows.columns[name] for name in names]
        self.matrices = np.empty((len(fields), len(names), len(names)))
        self.methods: set[str] = set()
        # Pairs that need a plan of their own: each column, and the earlier ones to measure against it.
        self._planned = defaultdict[int, set[int]](set)
        self._count_in_tiles()
        self._measure_planned()

    def _record(self, i: Array | int, j: Array, found: Estimates) -> None:
        above, below = i * len(self.names) + j, j * len(self.names) + i
        for entries, field in zip(self.matrices.reshape(len(self.fields), -1), self.fields):
            entries[above] = entries[below] = getattr(found, field)
        used = np.bincount(found.measured.method.astype(np.int64), 1 - found.measured.unresolved)
        self.methods.update(METHODS[method] for method in np.flatnonzero(used).tolist())

    def _plan_later(self, i: int, others: Sequence[int]) -> None:
        for j in others:
            self._planned[max(i, j)].add(min(i, j))

    def _count_in_tiles(self) -> None:
        rows, columns = self.rows, self.columns
        fits = np.array([column.fits_byte for column in columns])
        small, sizes, sides = np.flatnonzero(fits), np.array([column.size for column in columns]), Sides.of(columns)
        for i in np.flatnonzero(~fits).tolist():
            self._plan_later(i, range(len(columns)))
        for i in np.flatnonzero(sides.numeric).tolist():
            self._plan_later(i, [i])

        def tile(first: Array, second: Array) -> tuple[Array, Batch]:
            left, right = np.nonzero(first[:, None] <= second - sides.numeric[second])
            pairs = np.column_stack((first[left], second[right]))
            shapes = np.column_stack((np.ones(len(pairs), np.int64), sizes[pairs]))
            names = tuple(self.names[k] for k in (*first, *second))
            counter = partial(_count_tile, names, np.column_stack((left, right + len(first))), shapes)
            return pairs, Batch(counter, shapes, bool(sides.ranges[first].any() or sides.ranges[second].any()))

        def finish(tiles: list[tuple[Array, Batch]], k: int, joints: Joints, squares: Array) -> None:
            pairs, batch = tiles[k]
            found = estimate_tables(joints, squares, sides.paired(pairs) if batch.ordered else None, rows.size)
            self._record(pairs[:, 0], pairs[:, 1], Estimates(found))
            unsettled.extend(pairs[(found.unresolved > 0) | needs_plain_counts(rows, found)].tolist())

        # A tile's tables fit a cache.
        typical = math.sqrt(float((sizes[small] ** 2).mean())) if len(small) else 1.0
        widest = 128 if rows.size.stored < 1024 and not sides.ranges.any() else 50
        strips = [small[span] for span in spans(len(small), min(max(512 / typical, 2), widest))]
        corners = [(first, second) for k, first in enumerate(strips) for second in strips[k:]]
        unsettled: list[list[int]] = []
        for span in progress(spans(len(corners), 4096 if rows.streamed else 32), None, "Pairs"):
            tiles = [made for corner in corners[span] if len((made := tile(*corner))[0])]
            if tiles:
                run_batches(rows, self.names, [batch for _, batch in tiles], partial(finish, tiles))
        for i, j in unsettled:
            self._plan_later(i, [j])

    def _measure_planned(self) -> None:
        each = [(name,) for name in self.names]
        for i, name in enumerate(each):
            self._plan_later(i, np.flatnonzero(has_own_effects(self.rows, name, each)).tolist())
            if self.design.structure:
                self._plan_later(i, np.flatnonzero(self.design.is_dependent(each[:i], name)).tolist())
        for i, planned in progress(sorted(self._planned.items()), len(self._planned), "Pairs"):
            others = sorted(planned)
            self._record(i, np.array(others), information(self.design, [each[j] for j in others], each[i]))


def _count_tile(names: Names, pairs: Array, shapes: Array, block: Block, weights: Array) -> Joints:
    return count_pairs(block.matrix, block.matrix, block.rows_of(names)[pairs], shapes, weights)
