"""Neighbouring rows that are alike, and not merely sorted.

In a sorted table each column is a smooth trend with independent noise about it. In a series, what is left about any
smooth trend is still alike from row to row.
"""

import math
from dataclasses import replace

import numpy as np

from mutua.core.compiled import kernel
from mutua.core.types import Array
from mutua.tables.design.detection.looks import MOST_COLUMNS, both_ends
from mutua.tables.design.detection.members import Members
from mutua.tables.design.detection.roughness import roughness
from mutua.tables.design.detection.sorting import Sorting
from mutua.tables.design.layout import Layout
from mutua.tables.design.scores import scores_of
from mutua.tables.design.structure import Structure
from mutua.tables.ingest.kinds import MOST_CATEGORIES, is_named_as_member
from mutua.tables.ingest.raw import Numbers, Parts, Raw
from mutua.tables.ingest.weights import NO_WEIGHTS
from mutua.tables.store.rows import MemoryRows
from mutua.tables.store.samples import stretches

# The first look reads this share of the rows, in at least so many stretches of this length.
_GLANCE_SHARE, _FEWEST_STRETCHES, _STRETCH = 1 / 64, 4, 256
_MOST_ROWS = 2**15
# The chance that a look is fooled by any one of the columns that it tries.
_LEVEL = 0.01
# The fewest second differences that say anything.
_FEWEST_BENDS = 8
# Over this many rows, any relation to what they are sorted by is straight.
_SHORT_STRETCH = 4


def find_series(rows: MemoryRows, found: Structure) -> Structure:
    """What was found, and whether each group is a series: in the order of its rows, or else of a column of dates."""
    dates = [name for name, column in rows.columns.items() if column.style == "date" and column.numeric]
    # Dates that many rows share leave those rows in no order.
    clock = [name for name in dates[:1] if found.groups or not rows.columns[name].repeats]
    for time in None, *clock:
        tried = replace(found, serial=True, time=time)
        if time in found.groups:
            continue
        layout = Layout.of(rows, replace(tried, copies=())) if found.groups or time else None
        if _is_series(rows, layout):
            return tried
    return found


def are_stretches(rows: MemoryRows, members: Members) -> bool:
    """Whether some groups are only the days, or the states, of one series: each run of rows resembles the next."""
    name = members.name
    firsts = _runs(rows, name)
    others = [other for other in rows.columns if other != name or rows.columns[name].style == "date"]
    if len(firsts) > rows.size.stored / 2:  # the groups take turns
        is_panel = is_named_as_member(name) or bool(members.constants - {name})
        return not is_panel and _is_series(rows, None)
    return _are_runs_a_series(rows, others, firsts)


def is_in_runs(rows: MemoryRows, name: str) -> bool:
    """Whether the rows of each value are side by side."""
    return len(_runs(rows, name)) <= rows.columns[name].distinct


def _runs(rows: MemoryRows, name: str) -> Array:
    """Where each run of one value starts."""
    return np.flatnonzero(np.diff(rows.values_or_codes(name), prepend=np.nan))


def _are_runs_a_series(rows: MemoryRows, names: list[str], firsts: Array) -> bool:
    parts: Parts = [((name,), _per_run(rows, name, firsts)) for name in both_ends(names)]
    return _is_series(MemoryRows.of(parts, NO_WEIGHTS, False, rows.levels()), None)


def _per_run(rows: MemoryRows, name: str, firsts: Array) -> Raw:
    """The mean of a number that varies, which has less noise than any one row; or else the first row's value."""
    if rows.columns[name].style != "number" or not rows.columns[name].numeric:
        return rows.raw(name, firsts)
    values = rows.values_or_codes(name)
    # As changes from the first row, a constant stays exactly itself.
    sizes, starts = np.diff(firsts, append=len(values)), values[firsts]
    with np.errstate(all="ignore"):
        changes = np.nan_to_num(values - starts.repeat(sizes), posinf=0, neginf=0)
        return Numbers((starts + np.add.reduceat(changes, firsts) / sizes)[None])


def _threshold(tries: int) -> float:
    """In standard errors, by Chernoff's bound."""
    return math.sqrt(2 * math.log(tries / _LEVEL))


def _is_series(rows: MemoryRows, layout: Layout | None) -> bool:
    size = len(layout.order) if layout else rows.size.stored
    if layout:
        kept = stretches(size, _MOST_ROWS)
        rows = rows.take((list(rows.columns), layout.order[kept]))
    names = _alike_at_a_glance(rows)
    if len(names) < 2:
        return False
    at = np.arange(len(kept)) if layout else stretches(size, _MOST_ROWS)
    labels = both_ends(list(rows.block.wide))  # those with too many values for a glance
    sorting = Sorting.of(rows, [*names, *labels], at, layout.groups[kept] if layout else np.zeros(len(at), np.int64))
    free = [name for name in names if name not in sorting.keys]
    if len(free) + sorting.dated < 2:
        return False
    scores = np.concatenate([scores_of(rows, name, at) for name in free])
    # Over longer stretches, a few kinds of row, one after another, look like a drift.
    # And a measurement that the rows are sorted by may have a wavy relation to the others.
    longest = _SHORT_STRETCH if sorting.by_measurement else 2 * math.sqrt(len(at))
    widths = 2 ** np.arange(1, max(int(math.log2(longest)), 1) + 1)
    rough = np.max([_roughness(scores, sorting.strata, width) for width in widths.tolist()], axis=0)
    # Sorting makes no column rough, so one is enough to show that the others' trends are in time.
    # But a table in order of its classes would lose all that it says of them, so that takes two.
    by_class = not layout and 0 < sorting.strata[-1] < MOST_CATEGORIES
    if np.count_nonzero(rough.reshape(-1, 2).max(axis=1) > _threshold(len(free))) > by_class:
        return True
    # The strata may be the days of a series, which hide its drift from one to the next.
    firsts = np.flatnonzero(np.diff(sorting.strata, prepend=-1))
    if layout or not MOST_CATEGORIES < len(firsts) <= len(at) / 2:
        return False
    return _are_runs_a_series(rows.take((free, at)), free, firsts)


def _roughness(scores: Array, strata: Array, width: int) -> Array:
    """Of the means of stretches of some width, against the noise between one row and the next."""
    count = scores.shape[1] // width
    firsts, lasts = strata[: count * width : width], strata[width - 1 : count * width : width]
    usable = firsts[:-2] == lasts[2:]
    if usable.sum() < _FEWEST_BENDS:
        return np.zeros(len(scores))
    steps = np.diff(scores, axis=1)[:, strata[1:] == strata[:-1]]
    means = scores[:, : count * width].reshape(len(scores), count, width).mean(axis=2)
    # A random walk bends by 6 / count of its variance, and a smooth trend by a far higher power of that.
    return roughness(means, np.full(count, width), (steps**2).mean(axis=1) / 2, steps.shape[1] / 1.5, 1 / count, usable)


def _alike_at_a_glance(rows: MemoryRows) -> list[str]:
    """The columns whose neighbouring rows are most alike, whether from time or from sorting."""
    matrix, size = rows.block.matrix, rows.size.stored
    count = max(_FEWEST_STRETCHES, int(size * _GLANCE_SHARE) // _STRETCH)
    length = _STRETCH if count * _STRETCH < size else size
    found = np.empty(len(matrix))
    _serial_correlations(matrix, min(count, size // length), length, found)
    alike = np.flatnonzero(found > _threshold(len(matrix)))
    if len(alike) < 2:
        return []
    names = list(rows.block.slots)
    return [names[i] for i in np.sort(alike[np.argsort(-found[alike], kind="stable")[:MOST_COLUMNS]])]


@kernel
def _serial_correlations(matrix: Array, count: int, length: int, out: Array) -> None:
    """For each column, in standard errors: the higher of that of its codes, and of their distance from the mean."""
    size, pairs = matrix.shape[1], count * (length - 1)
    for column in range(len(matrix)):
        centre, out[column] = 0, 0.0
        for _ in range(2):
            total = squares = products = 0
            for stretch in range(count):
                start = stretch * (size - length) // max(count - 1, 1)
                codes = matrix[column, start : start + length]
                # Sums over a short stretch fit 32 bits, of which twice as many fit an instruction.
                ones = twos = both = np.int32(0)
                for row in range(length - 1):
                    this = np.int32(abs(np.int32(codes[np.uint64(row)]) - np.int32(centre)))
                    following = np.int32(abs(np.int32(codes[np.uint64(row + 1)]) - np.int32(centre)))
                    ones = np.int32(ones + this + following)
                    twos = np.int32(twos + np.int32(this * this) + np.int32(following * following))
                    both = np.int32(both + np.int32(this * following))
                total, squares, products = total + int(ones), squares + int(twos), products + int(both)
            mean = total / (2 * pairs)
            variance = squares / (2 * pairs) - mean * mean
            if not variance > 0:
                break
            out[column] = max(out[column], (products / pairs - mean * mean) / variance * math.sqrt(pairs))
            centre = round(mean)
