"""All pairs of a table's columns, counted in square tiles."""

import math
from functools import partial

import numpy as np

from mutua.core.measures import Joints
from mutua.core.threads import progress, spans
from mutua.core.types import Array, Names
from mutua.tables.count.batches import Batch, estimate_batch, run_batches
from mutua.tables.count.dense import count_pairs
from mutua.tables.estimate import estimates as e
from mutua.tables.estimate.engine import estimate
from mutua.tables.store.blocks import Block
from mutua.tables.store.rows import Rows


def _count_tile(names: Names, pairs: Array, shapes: Array, block: Block, weights: Array) -> Joints:
    return count_pairs(block.matrix, block.matrix, block.rows_of(names)[pairs], shapes, weights)


def all_pairs(rows: Rows, names: Names, fields: tuple[int, ...]) -> tuple[Array, set[str]]:
    """A symmetric matrix for each of the `fields` of an estimate, and the methods used."""
    columns = [rows.columns[name] for name in names]
    out, used = np.empty((len(fields), len(names), len(names))), set[int]()
    small = np.flatnonzero([column.size <= 256 and column.counted for column in columns])
    sizes, ordered = np.array([(column.size, column.ordered) for column in columns]).T
    lossless = np.array([column.lossless for column in columns])
    # Pairs that need another estimator, by their first column.
    later = {i: list(range(len(names))) for i in sorted(set(range(len(names))) - set(small.tolist()))}

    def batch(first: slice, second: slice) -> tuple[Array, Array, Batch]:
        chosen = np.concatenate((small[first], small[second]))
        left, right = np.nonzero(small[first, None] <= small[second] - (ordered[small[second]] > 0))
        pairs = np.column_stack((left, right + first.stop - first.start))
        i, j = small[first][left], small[second][right]
        shapes = np.column_stack((np.ones(len(i), np.int64), sizes[i], sizes[j]))
        counter = partial(_count_tile, tuple(names[k] for k in chosen), pairs, shapes)
        return i, j, Batch(counter, shapes, np.column_stack((ordered[i], ordered[j])), lossless[i] & lossless[j])

    def finish(tile: tuple[Array, Array, Batch], counts: list[Array]) -> None:
        i, j, counted = tile
        if len(i):
            found = estimate_batch(rows, e.SURPRISE in fields, counted, counts)
            for matrix, field in zip(out, fields):
                matrix[i, j] = matrix[j, i] = found[:, field]
            used.update(np.flatnonzero(np.bincount(found[:, e.METHOD].astype(int) + 1)) - 1)
            for k in np.flatnonzero(found[:, e.METHOD] == e.UNRESOLVED):
                later.setdefault(int(i[k]), []).append(int(j[k]))

    typical = math.sqrt(float((sizes[small] ** 2).mean())) if len(small) else 1.0
    strips = spans(len(small), min(max(512 / typical, 2), 128 if rows.size.stored < 1024 else 50))
    tiles = [(first, second) for k, first in enumerate(strips) for second in strips[k:]]
    for span in progress(spans(len(tiles), 4096 if rows.streamed else 32), None, "Pairs"):
        made = [batch(*tile) for tile in tiles[span]]
        run_batches(rows, names, [tile[2] for tile in made], lambda k, counts: finish(made[k], counts))  # noqa: B023
    for i in np.flatnonzero(ordered).tolist():
        later.setdefault(i, []).append(i)
    for i, others in progress(sorted(later.items()), len(later), "Pairs"):
        found = estimate(rows, [(names[j],) for j in others], (names[i],), ())
        out[:, i, others] = out[:, others, i] = found[:, fields].T
        used.update(found[:, e.METHOD].astype(int))
    return out, {e.METHODS[method] for method in used - {e.UNRESOLVED}}
