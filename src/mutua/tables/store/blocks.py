"""Encoded rows: all of a table in memory, or one partition of a larger one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mutua.core.types import Array
from mutua.tables.store.binning import look_up


@dataclass(slots=True)
class Block:
    """A column of up to 256 states is the row slots[name] of `matrix`; one with more is in `wide`."""

    matrix: Array
    slots: Mapping[str, int]
    wide: dict[str, Array]
    values: dict[str, Array]
    """The numbers behind each numeric column."""
    weights: Array
    """One per row, or empty."""

    def __len__(self) -> int:
        return int(self.matrix.shape[1])

    @classmethod
    def empty(cls, names: Sequence[str], rows: int, weights: Array) -> Self:
        slots = {name: i for i, name in enumerate(names)}
        return cls(np.zeros((len(slots), rows), np.uint8), slots, {}, {}, weights)

    def codes(self, name: str) -> Array:
        return self.wide[name] if name in self.wide else self.matrix[self.slots[name]]

    def rows_of(self, names: Sequence[str]) -> Array:
        return np.array([self.slots[name] for name in names], np.int64)

    def with_codes(self, name: str, codes: Array) -> Self:
        if codes.dtype != np.uint8:
            return replace(self, wide=self.wide | {name: codes})
        matrix = self.matrix.copy()
        matrix[self.slots[name]] = codes
        return replace(self, matrix=matrix)

    def beside(self, other: "Block") -> Self:
        """With the other's columns too, which replace any of the same name."""
        slots = {**self.slots, **{name: len(self.matrix) + slot for name, slot in other.slots.items()}}
        wide = {name: codes for name, codes in self.wide.items() if name not in other.slots} | other.wide
        matrix = np.concatenate((self.matrix, other.matrix))
        return replace(self, matrix=matrix, slots=slots, wide=wide, values=self.values | other.values)

    def recoded(self, maps: Mapping[str, Array]) -> Self:
        """With the codes of some columns looked up in byte tables."""
        maps = {name: codes for name, codes in maps.items() if name in self.slots}
        if not maps:
            return self
        matrix = self.matrix.copy()
        for name, codes in maps.items():
            look_up(self.codes(name), codes, matrix[self.slots[name]])
        return replace(self, matrix=matrix, wide={name: codes for name, codes in self.wide.items() if name not in maps})
