"""Sends each question to the estimator that fits it: dense counts, sparse counts, or neighbours."""

import math
from collections.abc import Sequence

import numpy as np

from mutua.core.measures import entropy_of
from mutua.core.threads import parallel, progress
from mutua.core.types import Array, Names
from mutua.tables.count.batches import estimate_against
from mutua.tables.count.keys import Key, count_cells
from mutua.tables.estimate import estimates as e
from mutua.tables.store.rows import Rows

# The most cells in one dense table.
_MOST_CELLS = 2**22


def estimate(rows: Rows, xs: Sequence[Names], y: Names, given: Names) -> Array:
    """A row of estimates of I(x; y | given) for each x."""
    columns, out = rows.columns, np.empty((len(xs), e.FIELDS))
    if given:
        xs = [tuple([name for name in x if name not in given]) for x in xs]
        y = tuple(name for name in y if name not in given)
    y_ordered = columns[y[0]].ordered if len(y) == 1 else 0
    if not (_countable(rows, y) and _countable(rows, given)) or any(columns[name].numeric for name in given):
        for i in progress(range(len(xs)), len(xs), "Estimating"):
            out[i] = from_rows(rows, xs[i], y, given)
        return out
    y_key, z_key = Key.of(rows, y), Key.of(rows, given)
    others, room = y_key.size * z_key.size, max(2**16, min(rows.size.stored, _MOST_CELLS))

    # Two numbers within many small strata are better pooled by the neighbours than climbed stratum by stratum.
    thin = y_ordered and z_key.size > max(4, rows.size.effective / 200)
    dense, rest = list[int](), list[int]()
    for i, x in enumerate(xs):
        column = columns[x[0]] if len(x) == 1 else None
        fits = column and column.counted and column.size <= 256 and not (column.numeric and (x == y or thin))
        most = _MOST_CELLS if y_ordered or (column and column.numeric) else room
        (dense if column and fits and column.size * others <= most else rest).append(i)
    if dense:
        names = [xs[i][0] for i in dense]
        out[dense] = estimate_against(rows, names, y_key, z_key, y_ordered)
        for i in np.array(dense)[out[dense, e.METHOD] == e.UNRESOLVED].tolist():
            out[i] = _resolved(out[i], from_rows(rows, xs[i], y, given))

    def other(i: int) -> None:
        x = xs[i]
        if not _countable(rows, x) or any(columns[name].numeric for name in x):
            out[i] = from_rows(rows, x, y, given)
            return
        x_key = Key.of(rows, x)
        if not y_ordered:
            out[i] = e.estimate_cells(*count_cells(rows, z_key, x_key, y_key), (z_key.size, x_key.size, y_key.size))
        elif x_key.size * others > _MOST_CELLS:
            out[i] = from_rows(rows, x, y, given)
        else:  # the numeric side is the one that fits a byte, so the two change places
            out[i] = estimate(rows, [y], x, given)[0]
            out[i, [e.ENTROPY_X, e.ENTROPY_Y]] = out[i, [e.ENTROPY_Y, e.ENTROPY_X]]

    parallel(other, rest, 0 if rows.streamed else 20.0 * len(rest) * rows.size.stored, "Estimating")
    return out


def _countable(rows: Rows, names: Names) -> bool:
    """One column, or several categorical ones."""
    columns = [rows.columns[name] for name in names]
    return all(column.counted and (len(columns) == 1 or not column.numeric) for column in columns)


def _resolved(ladder: Array, neighbours: Array) -> Array:
    """Where the grid was too coarse, the neighbours may see further. If they do not, the two err in different ways."""
    amounts = [e.VALUE, e.LOW, e.HIGH]
    if not (neighbours[e.GAUSSIAN] == 1 or neighbours[e.VALUE] > ladder[e.HIGH]):
        both = np.array([ladder, neighbours])
        neighbours[amounts] = both[:, e.VALUE].mean(), both[:, e.LOW].min(), both[:, e.HIGH].max()
    ladder[[*amounts, e.METHOD]] = neighbours[[*amounts, e.METHOD]]
    return ladder


def from_rows(rows: Rows, x: Names, y: Names, given: Names) -> Array:
    """One estimate that needs the rows themselves, or a sample of them, and not only their counts."""
    out = np.zeros(e.FIELDS)
    if same := [rows.columns[name] for name in x if name in y and rows.columns[name].numeric]:
        # A number tells everything about itself: as much as the rows can show, and in truth without bound.
        out[[e.ENTROPY_X, e.ENTROPY_Y, e.FREEDOM, e.LOG10_P]] = math.nan
        out[[e.VALUE, e.LOW, e.HIGH, e.SURPRISE]] = (
            math.log(same[0].distinct),
            entropy_of(same[0].weights) * (not given),
            math.inf,
            -math.inf,
        )
        out[e.LOW], out[e.METHOD] = min(out[e.LOW], out[e.VALUE]), e.LADDER
        return out
    held = rows.in_memory(x + y + given)
    if not all(rows.columns[name].counted for name in x + y + given):
        return np.asarray(estimate(held, [x], y, given)[0])
    if split := _split(held, x) or _split(held, y):
        # By the chain rule, numbers come first and categories after, each with the estimator that suits it.
        other, (numbers, labels) = y if _split(held, x) else x, split
        out = _sum(estimate(held, [numbers], other, given)[0], estimate(held, [labels], other, given + numbers)[0])
    elif x and y:
        from mutua.tables.estimate.neighbours import estimate_by_neighbours

        sides = [[held.columns[name] for name in names] for names in (x, y, given)]
        out = estimate_by_neighbours(held.block, sides, len(held.block.weights) > 0 and not held.size.survey)
    for field, names in (e.ENTROPY_X, x), (e.ENTROPY_Y, y):
        if not any(held.columns[name].numeric for name in names):
            out[field] = _entropy(held, names, given)
            most = out[field] if not given else _entropy(held, names, ())
            out[[e.VALUE, e.LOW]] = np.minimum(out[[e.VALUE, e.LOW]], out[field])
            out[e.HIGH] = max(
                min(out[e.HIGH], most + 1 / math.sqrt(held.size.effective), math.log(Key.of(held, names).size)),
                out[e.VALUE],
            )
    return out


def _split(rows: Rows, names: Names) -> tuple[Names, Names] | None:
    numbers = tuple(name for name in names if rows.columns[name].numeric)
    labels = tuple(name for name in names if name not in numbers)
    return (numbers, labels) if numbers and labels else None


def _sum(first: Array, second: Array) -> Array:
    out, terms = np.full(e.FIELDS, math.nan), np.array([first, second])
    value, below, above = (
        terms[:, e.VALUE].sum(),
        terms[:, e.VALUE] - terms[:, e.LOW],
        terms[:, e.HIGH] - terms[:, e.VALUE],
    )
    out[[e.VALUE, e.LOW, e.HIGH]] = (
        value,
        max(value - math.hypot(*below), terms[:, e.LOW].max()),
        value + math.hypot(*above),
    )
    out[[e.CHANCE, e.SURPRISE, e.METHOD]] = terms[:, e.CHANCE].sum(), terms[:, e.SURPRISE].min(), e.NEIGHBOURS
    return out


def _entropy(rows: Rows, names: Names, given: Names) -> float:
    """Of categorical columns."""
    whole = entropy_of(Key.of(rows, names).cells(rows)[1])
    return max(whole - float(estimate(rows, [names], given, ())[0, e.VALUE]), 0.0) if given and names else whole
