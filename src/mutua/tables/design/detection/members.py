"""A column that names members, or a measurement that each member repeats: other columns are alike within its values."""

from typing import NamedTuple

import numpy as np

from mutua.core.types import Array
from mutua.tables.design.detection.looks import LEAST_REPEATED, both_ends, is_code, rows_for_pairs
from mutua.tables.design.detection.roughness import roughness
from mutua.tables.design.layout import group_numbers
from mutua.tables.design.scores import scores_of
from mutua.tables.estimate.measurements import CLEARLY
from mutua.tables.ingest.kinds import MOST_CATEGORIES, is_named_as_member
from mutua.tables.store.columns import Column
from mutua.tables.store.rows import MemoryRows

# Budgets: the columns that are tried, and the rows that show how one is rounded.
_MOST_CANDIDATES, _ROUNDING_ROWS = 8, 2**14
# Up to 20 values are an ordinary category, unless the column's name says otherwise and it has this many.
_FEWEST_NAMED = 5
# A smooth relation's squared second differences are at most this times its variance, over its number of values.
# Those of unrelated members are 6 times their variance, however many they are.
_CURVATURE = 8.0
_NEARLY_CONSTANT = 0.9


class Members(NamedTuple):
    name: str
    measured: bool
    size: float
    """Of the group that a row is in, on average."""
    effect: float
    """What the groups add to the design effect of the two columns that they touch most."""
    constants: set[str]
    """The other columns that hardly vary within a group."""


def find_members(rows: MemoryRows, share: float, time: str | None) -> Members | None:
    """`rows` are a `share` of the table."""
    most_distinct = rows.size.stored * (1 - LEAST_REPEATED * share)
    candidates = [
        column
        for column in rows.columns.values()
        if _FEWEST_NAMED <= column.distinct <= most_distinct and column.name != time and _has_many_values(column)
    ]
    candidates = sorted(both_ends(candidates, 2 * _MOST_CANDIDATES), key=_plausibility)[:_MOST_CANDIDATES]
    candidates = [column for column in candidates if not (_is_measurement(column) and _is_rounded(rows, column))]
    if not candidates:
        return None
    at = rows_for_pairs(rows.size.stored, share)
    names = list(dict.fromkeys([column.name for column in candidates] + both_ends(list(rows.columns))))
    scores = np.array([scores_of(rows, name, at) for name in names])
    found = [members for column in candidates if (members := _tried(rows, column, at, names, scores))]
    # A measurement that named members repeat is theirs. Members who share it have only that in common.
    found = [each for each in found if not (each.measured and _is_of_members(each.name, found))]
    # A member's age or height makes coarser groups with much the same effect. Of equal groups, the first is kept.
    strongest = max((members.effect for members in found), default=0.0)
    return min((each for each in found if each.effect >= strongest / 2), key=lambda each: each.size, default=None)


def _is_of_members(name: str, found: list[Members]) -> bool:
    return any(name in each.constants for each in found if not each.measured)


def _has_many_values(column: Column) -> bool:
    return column.distinct > MOST_CATEGORIES or is_named_as_member(column.name)


def _is_measurement(column: Column) -> bool:
    return column.style in ("number", "duration") and not column.whole


def _is_rounded(rows: MemoryRows, column: Column) -> bool:
    """So coarsely that unrelated rows must share values: those that repeat are often just one step from the next."""
    distinct, counts = np.unique(rows.values_or_codes(column.name, slice(_ROUNDING_ROWS)), return_counts=True)
    steps = np.diff(distinct)[counts[:-1] > 1]
    steps = np.log(steps[np.isfinite(steps)]).round(3)
    return bool(np.unique(steps, return_counts=True)[1].max(initial=0) > 1 + len(steps) / 3)


def _plausibility(column: Column) -> tuple[bool, bool, bool, int]:
    """Least for the likeliest name of members."""
    return not is_named_as_member(column.name), column.style != "text", _is_measurement(column), -column.distinct


def _tried(rows: MemoryRows, column: Column, at: Array, names: list[str], scores: Array) -> Members | None:
    """`scores` are those of `names`, indexed [column, score, row]."""
    own, columns = names.index(column.name), [rows.columns[name] for name in names]
    measured, named = _is_measurement(column), is_named_as_member(column.name)
    groups = group_numbers(rows, [column.name], at, measured)
    sizes = np.bincount(groups).astype(np.float64)
    repeated, size = sizes > 1, float(sizes @ sizes / len(at))
    if repeated.sum() < _FEWEST_NAMED or (not named and min(repeated.sum(), len(at) / size) <= MOST_CATEGORIES):
        return None
    lines = scores.reshape(-1, len(at))
    means = np.array([np.bincount(groups, line) for line in lines]) / sizes
    squares = np.array([np.bincount(groups, line * line) for line in lines]) - means**2 * sizes
    # Each group counts once, or one large tie would speak for them all.
    within = np.maximum((squares[:, repeated] / (sizes[repeated] - 1)).mean(axis=1), 0.0)
    freedom = repeated.sum() ** 2 / (1 / (sizes[repeated] - 1)).sum()
    # A name has no order, so a column that is plainly one leaves no trend to allow for.
    curvature = 0.0 if named else _CURVATURE / len(sizes)
    rough = roughness(means, sizes, within, freedom, curvature, np.ones(len(sizes) - 2, np.bool_))
    alike = rough > (CLEARLY / 2 if named else CLEARLY)
    # The same names in another spelling are no evidence.
    spellings = [other.distinct == column.distinct and is_code(other) for other in columns]
    alike.reshape(-1, 2)[[own, *np.flatnonzero(spellings)]] = False
    likeness = np.where(alike, np.maximum(1 - within, 0.0), 0.0).reshape(-1, 2).max(axis=1)
    # One column that differs from name to name is only related to the names. An exact measurement is a second.
    likeness[own] = measured
    second, first = np.sort(likeness)[-2:] if len(likeness) > 1 else (0.0, 0.0)
    if not second or _runs_on(groups, lines[alike], means[alike]):
        return None
    constants = {name for name, alike in zip(names, likeness) if alike > _NEARLY_CONSTANT}
    return Members(column.name, measured, size, (size - 1) * first * second, constants)


def _runs_on(groups: Array, lines: Array, means: Array) -> bool:
    """Whether the groups are only stretches of one series, such as its days: nothing jumps where one ends."""
    ends = np.diff(groups) != 0
    if ends.sum() >= means.shape[1]:  # their rows are not side by side
        return False
    steps, spread = np.diff(lines, axis=1) ** 2, ((lines - means[:, groups]) ** 2).mean()
    inside, across = steps[:, ~ends].mean(), steps[:, ends].mean()
    # If members were unrelated, a step across would be twice the spread, and the step between their means besides.
    expected = 2 * spread + (np.diff(means, axis=1) ** 2).mean()
    return bool(across - inside < (expected - inside) / 2 and inside < 1.5 * spread)
