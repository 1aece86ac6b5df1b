"""Tables of counts in which a side's states are ranges of numbers, in order, and perhaps a last one for gaps.

By the chain rule, the information is that of which values are present, plus what the ranks add where they are:
against the other side's ranks or labels, and against whether the other side is present.
"""

from typing import NamedTuple

import numpy as np

from mutua.core.compiled import kernel, vector_kernel
from mutua.core.measures import Joints
from mutua.core.types import Array
from mutua.tables.estimate.ladder import Ladders
from mutua.tables.estimate.ladder.climb import LADDER
from mutua.tables.estimate.measurements import Measurements
from mutua.tables.estimate.plug_in import Counts
from mutua.tables.store.size import Size


class Ordered(NamedTuple):
    """All that the estimate needs from some tables."""

    ordered: Array
    """For each table, whether x and y are."""
    ladders: Ladders
    presence: Counts | None
    """The tables with each ordered side's ranges pooled. None if that leaves a single cell of each."""
    gappy: list[tuple[Array, Ladders]]
    """The tables in which one of two ordered sides has gaps, with the other's ladder against them."""

    @classmethod
    def of(cls, joints: Joints, squares: Array, ranges: Array, lossless: Array, size: Size) -> "Ordered":
        """For x and y, ranges[t] has how many states are ordered, and lossless[t] whether each is one value."""

        def climbed(ladders: Array) -> Ladders:
            return Ladders.of(joints.cells, squares, ladders, size.effective)

        ordered, shapes = ranges > 0, joints.shapes.copy()
        main = climbed(_ladders(joints, ranges, lossless, swapped=~ordered[:, 0]))
        shapes[:, 1:] -= ranges - ordered
        if ordered.all() and shapes[:, 1:].max() == 1:
            return cls(ordered, main, None, [])
        presence, gappy = Joints.zeros(shapes), []
        _pool(joints.cells, joints.starts, joints.shapes, presence.cells, presence.starts, shapes)
        for swapped, states in (False, shapes[:, 2]), (True, shapes[:, 1]):
            if len(at := (ordered[:, 0] & ordered[:, 1] & (states > 1)).nonzero()[0]):
                ladders = _ladders(joints.take(at), ranges[at], lossless[at], np.full(len(at), swapped))
                ladders["pooled"], ladders["width"], ladders["labels"] = ladders["width"] - 1, 2, True
                gappy.append((at, climbed(ladders)))
        return cls(ordered, main, Counts.of_tables(presence, size), gappy)

    def estimate(self) -> Measurements:
        if self.presence is None:
            return self.ladders.estimate()
        measures, ordered = self.presence.measures, self.ordered.T
        entropy_x, entropy_y = np.where(ordered, np.nan, (measures.entropy_x, measures.entropy_y))
        of_labels = np.fmin(entropy_x, entropy_y)
        found = self.ladders.estimate(np.fmax(of_labels, 0.0))
        if measures.freedom.any():
            found = self.presence.estimate().plus(found)
        for at, ladders in self.gappy:
            found.put(at, found.take(at).plus(ladders.estimate()))
        ceiling = np.where(ordered, np.inf, self.presence.ceilings()).min(axis=0)
        estimate = np.fmin(found.estimate, of_labels)
        return found._replace(estimate=estimate, ceiling=ceiling, entropy_x=entropy_x, entropy_y=entropy_y)


def _ladders(joints: Joints, ranges: Array, lossless: Array, swapped: Array) -> Array:
    """For each table, the ladder of x against y; or where `swapped`, of y against x."""
    ladders = np.zeros(len(ranges), LADDER)
    _describe(joints.starts, joints.shapes, ranges, lossless, swapped, ladders)
    return ladders


@kernel
def _describe(starts: Array, shapes: Array, ranges: Array, lossless: Array, swapped: Array, out: Array) -> None:
    for t in range(len(out)):
        first, second, ladder = int(swapped[t]), 1 - swapped[t], out[t]
        ladder["start"], ladder["strata"], ladder["stratum_step"] = starts[t], shapes[t, 0], shapes[t, 1] * shapes[t, 2]
        ladder["row_step"], ladder["column_step"] = (1, shapes[t, 2]) if first else (shapes[t, 2], 1)
        ladder["height"], ladder["labels"] = ranges[t, first], ranges[t, second] == 0
        ladder["width"] = shapes[t, 1 + second] if ladder["labels"] else ranges[t, second]
        ladder["lossless"][0], ladder["lossless"][1] = lossless[t, first], lossless[t, second]


@vector_kernel
def _pool(fine: Array, fine_starts: Array, fine_shapes: Array, cells: Array, starts: Array, shapes: Array) -> None:
    """Pool each ordered side's ranges into one state, which leaves whether its value is present."""
    for t in range(len(shapes)):
        rows, columns = fine_shapes[t, 1], fine_shapes[t, 2]
        lost_rows, lost_columns = rows - shapes[t, 1], columns - shapes[t, 2]
        for stratum in range(shapes[t, 0]):
            for i in range(rows):
                source = fine_starts[t] + (stratum * rows + i) * columns
                to = starts[t] + (stratum * shapes[t, 1] + max(i - lost_rows, 0)) * shapes[t, 2]
                pooled = 0.0
                for j in range(lost_columns):
                    pooled += fine[np.uint64(source + j)]
                cells[to] += pooled
                for j in range(shapes[t, 2]):
                    cells[to + j] += fine[source + lost_columns + j]
