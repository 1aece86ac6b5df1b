"""Dense tables are counted in batches: small enough for a cache in memory, and many to a pass over a stream."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from mutua.core.measures import Joints
from mutua.core.threads import parallel, thread_count
from mutua.core.types import Array
from mutua.tables.count.dense import count_pairs
from mutua.tables.count.keys import Key, joint_codes
from mutua.tables.store.blocks import Block
from mutua.tables.store.rows import Rows

_BATCH_CELLS, _PASS_CELLS = 2**18, 2**23
# In rough nanoseconds, as `parallel` counts work.
_LADDER_WORK = 2e4

R = TypeVar("R")
Counter = Callable[[Block, Array], Joints]
"""Counts a batch of tables in a block, with the given weights."""


class Batch(NamedTuple):
    counter: Counter
    shapes: Array
    ordered: bool
    """Whether a side has an order. The ladder then takes most of the time, and needs the squares of survey weights."""


def _count_against(
    names: Sequence[str], keys: Sequence[Key], shapes: Array, shared: dict[int, Array], block: Block, weights: Array
) -> Joints:
    right = shared.get(id(block))
    if right is None:
        right = _right_side(keys, block)
    pairs = np.zeros((len(names), 2), np.int64)
    pairs[:, 0] = block.rows_of(names)
    return count_pairs(block.matrix, right, pairs, shapes, weights)


def _right_side(keys: Sequence[Key], block: Block) -> Array:
    codes = joint_codes(keys, block)
    return (codes if codes.dtype == np.uint8 else codes.astype(np.int32))[None]


def batches_against(rows: Rows, names: Sequence[str], y: Key, z: Key, ordered: bool) -> list[tuple[slice, Batch]]:
    """Each of the columns against y, in strata of z. A batch comes with the place of its columns among them."""
    shapes = np.empty((len(names), 3), np.int64)
    shapes[:, 0], shapes[:, 1], shapes[:, 2] = z.size, [rows.columns[name].size for name in names], y.size
    # A table in memory has one block, so the joint codes of y and z are made once for all batches.
    shared = {} if rows.streamed else rows.fold((), lambda block: {id(block): _right_side([z, y], block)})
    work = shapes.prod(axis=1) * 10 + rows.size.stored / 4 + _LADDER_WORK * ordered
    step = min(max(work.sum() / (2 * thread_count()), 3e5), 10.0 * _BATCH_CELLS)
    starts = [0, *(np.flatnonzero(np.diff(np.cumsum(work) // step)) + 1).tolist()] if work.sum() > step else [0]
    return [
        (span, Batch(partial(_count_against, names[span], [z, y], shapes[span], shared), shapes[span], ordered))
        for span in map(slice, starts, [*starts[1:], len(names)])
    ]


def _count_batch(batch: Batch, survey: bool, block: Block) -> list[Array]:
    powers = (block.weights, block.weights**2) if survey and batch.ordered else (block.weights,)
    return [batch.counter(block, weights).cells for weights in powers]


def _count_batches(batches: Sequence[Batch], survey: bool, block: Block) -> list[list[Array]]:
    return parallel(lambda batch: _count_batch(batch, survey, block), batches, float(len(block) * len(batches)))


def _add_counts(first: list[list[Array]], second: list[list[Array]]) -> list[list[Array]]:
    return [[a + b for a, b in zip(*pair)] for pair in zip(first, second)]


def run_batches(
    rows: Rows, names: Sequence[str], batches: Sequence[Batch], finish: Callable[[int, Joints, Array], R]
) -> list[R]:
    """`finish` of each batch's number, its tables, and any sums of squared weights. Weights count as effective rows.

    A stream is read once for as many batches as memory allows.
    """

    def finished(i: int, counts: list[Array]) -> R:
        if rows.size.survey:
            counts = [cells * rows.size.scale**power for power, cells in enumerate(counts, 1)]
        return finish(i, Joints.over(counts[0], batches[i].shapes), counts[1] if len(counts) > 1 else np.empty(0))

    survey, cells = rows.size.survey, [int(batch.shapes.prod(axis=1).sum()) for batch in batches]
    if not rows.streamed:
        work = 10.0 * sum(cells) + sum(
            len(batch.shapes) * (rows.size.stored / 4 + _LADDER_WORK * batch.ordered) for batch in batches
        )
        return parallel(
            lambda i: finished(i, rows.fold(names, partial(_count_batch, batches[i], survey))),
            range(len(batches)),
            work,
            "Counting",
        )
    results = []
    for chosen in _passes(cells):
        counts = rows.fold(names, partial(_count_batches, [batches[i] for i in chosen], survey), _add_counts)
        results += parallel(lambda job: finished(*job), list(zip(chosen, counts)), 10.0 * sum(cells), "Estimating")
    return results


def _passes(cells: Sequence[int]) -> Iterator[list[int]]:
    chosen: list[int] = []
    held = 0
    for i, size in enumerate(cells):
        if chosen and held + size > _PASS_CELLS:
            yield chosen
            chosen, held = [], 0
        chosen.append(i)
        held += size
    yield chosen
