"""Where each row stands: in which group, and in what order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mutua.core import limits
from mutua.core.bits import bits_of, mixed
from mutua.core.compiled import kernel
from mutua.core.errors import InputError, listing
from mutua.core.types import Array, Names
from mutua.tables.design.structure import Structure
from mutua.tables.design.times import times_of
from mutua.tables.ingest.kinds import MOST_CATEGORIES
from mutua.tables.store.rows import MemoryRows, Rows

# A value that is this many times as common as most repeated ones, and fills a category's share of the rows, is a tie.
_TIE = 10


class Layout(NamedTuple):
    order: Array
    """The positions of the rows that have a place: group by group, and in order of time within each."""
    sizes: Array
    """Of the groups. Rows that are in no groups are in one."""

    @classmethod
    def of(cls, rows: MemoryRows, structure: Structure) -> "Layout":
        order = originals(rows, structure.copies) if structure.copies else np.arange(rows.size.stored)
        if structure.time:
            times = times_of(rows, structure.time, order)
            order = order[np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times)) or None]]
        if not structure.groups:
            return cls(order, np.array([len(order)]))
        # A few rows with no member's name may be those of any member. Where most have none, they are on their own.
        nameless = np.any([np.isnan(rows.values_or_codes(name, order)) for name in structure.groups], axis=0)
        if not structure.measured and nameless.mean() < 1 / 2:
            order = order[~nameless]
        groups = group_numbers(rows, structure.groups, order, structure.measured)
        return cls(order[np.argsort(groups, kind="stable")], np.bincount(groups))

    def check_times(self, rows: MemoryRows, time: str, groups: Names) -> None:
        repeated = (np.diff(times_of(rows, time, self.order)) == 0) & (np.diff(self.groups) == 0)
        if not repeated.any():
            return
        column, value = rows.columns[time], rows.values_or_codes(time, self.order[1:][repeated])[0]
        when = column.texts[int(value)] if column.style == "text" else column.show(value)
        if groups:
            raise InputError(
                f"The time {time!r} repeats within a group of {listing(groups)}: several rows have {when}."
            )
        raise InputError(
            f"The time {time!r} repeats: several rows have {when}. If they belong to different series, give groups "
            "too. If the rows are in order already, leave time out."
        )

    @property
    def starts(self) -> Array:
        return np.asarray(np.cumsum(self.sizes) - self.sizes)

    @property
    def groups(self) -> Array:
        """The group of each entry of `order`."""
        return np.arange(len(self.sizes)).repeat(self.sizes)


def row_by_row(rows: Rows) -> MemoryRows:
    """In memory, and with each row repeated as its count says, so that a draw can take some of them."""
    held = rows.in_memory(list(rows.columns))
    if not held.size.counted:
        return held
    if held.size.rows > limits.REPEATED_COUNTS:
        raise InputError(
            f"The counts add up to {held.size.rows:,} rows; with groups, the limit is {limits.REPEATED_COUNTS:,}."
        )
    repeated = np.arange(held.size.stored).repeat(held.block.weights.astype(np.int64))
    return held.unweighted().take((list(held.columns), repeated))


def row_keys(rows: MemoryRows, names: Sequence[str], at: Array) -> Array:
    """A hash of what each row holds in some columns."""
    keys = np.zeros(len(at), np.uint64)
    for name in names:
        if rows.columns[name].lossless:
            _mix_in(rows.block.codes(name), at, keys)
        else:
            keys = mixed(keys, bits_of(rows.values_or_codes(name, at)))
    return keys


def order_by_content(rows: MemoryRows, names: Sequence[str]) -> Array:
    """An order that looks random, and is the same however the rows and the columns are sorted or scaled."""
    keys = np.zeros(rows.size.stored, np.uint64)
    for name in names:
        column = rows.columns[name]
        # Columns with the same codes must still count differently, and their margins tell them apart.
        salt = np.uint64(column.weights @ np.arange(column.size) ** 2 % 2**53)
        codes = (
            rows.block.codes(name) if column.lossless else np.unique(rows.block.values[name], return_inverse=True)[1]
        )
        keys += mixed(mixed(codes.astype(np.uint64), salt), salt)
    return np.argsort(keys, kind="stable")


@kernel
def _mix_in(codes: Array, at: Array, keys: Array) -> None:
    for i in range(len(at)):
        keys[i] = mixed(keys[i], np.uint64(codes[np.uint64(at[i])]))


def _are_ties(sizes: Array) -> Array:
    """Which values are shared by too many rows to mark copies or one member, as the zeros of rainfall are."""
    repeated = sizes[sizes > 1]
    usual = np.median(repeated) if len(repeated) else 1
    return np.asarray(sizes > max(_TIE * usual, sizes.sum() / MOST_CATEGORIES))


def originals(rows: MemoryRows, names: Sequence[str]) -> Array:
    """The positions of the rows that are no copy of an earlier one. Ties are thinned as much as the other rows."""
    keys = row_keys(rows, names, np.arange(rows.size.stored))
    _, firsts, same, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    ties = _are_ties(sizes)
    tied = np.flatnonzero(ties[same])
    kept = np.linspace(0, len(tied), round(len(tied) / sizes[~ties].mean()), endpoint=False).astype(np.int64)
    return np.sort(np.concatenate((firsts[~ties], tied[kept])))


def group_numbers(rows: MemoryRows, names: Sequence[str], at: Array, measured: bool) -> Array:
    """Groups are numbered in the order of their values. A row with a gap, or a tied measurement, is on its own."""
    numbers, alone = np.zeros(len(at), np.int64), np.zeros(len(at), np.bool_)
    for name in names:
        values = rows.values_or_codes(name, at)
        distinct, places = np.unique(values, return_inverse=True)
        numbers = np.unique(numbers * len(distinct) + places, return_inverse=True)[1] if numbers.any() else places
        alone |= np.isnan(values)
    if measured:
        alone |= _are_ties(np.bincount(numbers))[numbers]
    if alone.any():
        numbers[alone] = len(at) + np.arange(alone.sum())
        numbers = np.unique(numbers, return_inverse=True)[1]
    return numbers
