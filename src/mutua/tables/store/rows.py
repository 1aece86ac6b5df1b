"""Where a table's rows are kept. Every count is a fold over blocks, so one block and many share their code."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from mutua.core.errors import InputError, find
from mutua.core.types import Array, Kind
from mutua.tables.ingest.frames import Parts
from mutua.tables.ingest.series import raw_column
from mutua.tables.store.blocks import NO_WEIGHTS, Block
from mutua.tables.store.columns import Column, Labels, Numbers, Raw
from mutua.tables.store.encoding import as_declared, encode

T = TypeVar("T")
Condition = tuple[Column, int, bool]
"""Keep the rows whose code in this column is (True) or is not (False) this one."""


@dataclass(frozen=True, slots=True)
class Size:
    """How many rows are stored, and the sum of their weights and of their squares."""

    stored: int
    weight: float
    squares: float
    survey: bool

    @classmethod
    def of(cls, stored: int, weights: Array, survey: bool) -> "Size":
        if not len(weights):
            return cls(stored, stored, stored, survey)
        return cls(stored, float(weights.sum()), float((weights**2).sum()), survey)

    @property
    def rows(self) -> int:
        """How many rows the table stands for."""
        return self.stored if self.survey else round(self.weight)

    @property
    def effective(self) -> float:
        """Kish's effective sample size for survey weights; otherwise the rows."""
        return self.weight**2 / self.squares if self.survey else float(self.weight)

    @property
    def scale(self) -> float:
        """The factor that makes the weights sum to the effective size."""
        return self.effective / self.weight


class Rows(ABC):
    columns: dict[str, Column]
    size: Size
    streamed = False

    @abstractmethod
    def fold(self, names: Sequence[str], count: Callable[[Block], T], merge: Callable[[T, T], T] = operator.add) -> T:
        """`count` of each block, merged. A block holds at least the named columns."""

    @abstractmethod
    def where(self, conditions: Sequence[Condition]) -> "Rows | None":
        """The rows that meet every condition, encoded afresh with the same kinds; None if there are none."""

    @abstractmethod
    def recoded(self, changes: Mapping[str, tuple[Column, Array]]) -> "Rows":
        """With some columns replaced by what `Column.coarse` gives."""

    @abstractmethod
    def in_memory(self, names: Sequence[str]) -> "MemoryRows":
        """The named columns in one block: all rows or, if they are too many, a seeded sample."""

    def kinds(self) -> dict[str, Kind]:
        return {name: column.kind for name, column in self.columns.items()}


@dataclass
class MemoryRows(Rows):
    columns: dict[str, Column]
    size: Size
    block: Block

    @classmethod
    def of(cls, parts: Parts, weights: Array, survey: bool, kinds: Mapping[str, Kind]) -> "MemoryRows":
        size = Size.of(len(parts[0][1]), weights, survey)
        columns, block = encode(parts, weights, size.rows, kinds)
        return cls(columns, size, block)

    def fold(self, names: Sequence[str], count: Callable[[Block], T], merge: Callable[[T, T], T] = operator.add) -> T:
        return count(self.block)

    def where(self, conditions: Sequence[Condition]) -> "MemoryRows | None":
        kept = np.flatnonzero(meets(self.block, conditions))
        if not len(kept):
            return None
        parts: Parts = [((name,), self.raw(name, kept)) for name in self.columns]
        weights = self.block.weights[kept] if len(self.block.weights) else NO_WEIGHTS
        return self.of(parts, weights, self.size.survey, self.kinds())

    def raw(self, name: str, rows: Array | slice) -> Raw:
        column = self.columns[name]
        if column.numeric:
            return Numbers(self.block.values[name][rows][None], column.style, column.origin)
        codes = self.block.codes(name)[rows]
        if column.style == "text":
            return Labels(codes, [*column.texts, ""])
        return Numbers(np.append(column.lows, np.nan)[codes][None], column.style, column.origin)

    def recoded(self, changes: Mapping[str, tuple[Column, Array]]) -> "MemoryRows":
        columns = self.columns | {name: column for name, (column, _) in changes.items()}
        return replace(
            self, columns=columns, block=self.block.recoded({name: codes for name, (_, codes) in changes.items()})
        )

    def in_memory(self, names: Sequence[str]) -> "MemoryRows":
        return self


def meets(block: Block, conditions: Sequence[Condition]) -> Array:
    return np.asarray(
        np.all([(block.codes(column.name) == code) == equal for column, code, equal in conditions], axis=0)
    )


def checked_kinds(kinds: Mapping[str, str] | None, names: Sequence[str], label: str) -> dict[str, Kind]:
    if not isinstance(kinds or {}, Mapping):
        raise InputError(f"kinds maps names to 'categorical' or 'numeric'; got {kinds!r}.")
    checked: dict[str, Kind] = {}
    for name, kind in (kinds or {}).items():
        if kind not in ("categorical", "numeric"):
            raise InputError(f"The kind of {name!r} must be 'categorical' or 'numeric', not {kind!r}.")
        checked[names[find(name, names, label, "column")]] = "numeric" if kind == "numeric" else "categorical"
    return checked


def split_weights(parts: Parts, given: Any, survey: bool, label: str, first_row: int = 0) -> tuple[Parts, Array]:
    """The columns without the weights' own and without rows of weight 0; and the weights, checked."""
    if given is None:
        return parts, NO_WEIGHTS
    what = "weights" if survey else "counts"
    if isinstance(given, str):
        parts = [((name,), raw.single(i)) for names, raw in parts for i, name in enumerate(names)]
        (name,), given = parts.pop(find(given, [names[0] for names, _ in parts], label, "column"))
        what = f"{what} in {name!r}"
    raw = raw_column(given, what)
    if isinstance(raw, Labels):
        raw = as_declared(raw, f"The {what}", "numeric")
    assert isinstance(raw, Numbers)
    weights = raw.values[0].astype(np.float64) + raw.origin
    if parts and len(weights) != len(parts[0][1]):
        raise InputError(f"There are {len(weights):,} {what} for {len(parts[0][1]):,} rows.")
    wrong = ~np.isfinite(weights) | (weights < 0) | (not survey) & (weights != np.rint(weights))
    if wrong.any():
        row = int(wrong.argmax())
        found = "missing" if np.isnan(weights[row]) else f"{weights[row]:g}"
        rule = (
            "numbers that are not negative"
            if survey
            else "whole numbers that are not negative (for fractions, use weights)"
        )
        raise InputError(f"{label}: the {what} must be {rule}, but row {first_row + row + 1:,} is {found}.")
    if weights.all():
        return parts, weights
    return [(names, column.take(weights > 0)) for names, column in parts], weights[weights > 0]
