"""A result as a finding, some facts and some tables: what the terminal, the notebook and the page all show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mutua.views.wording import amount, interval, visible


@dataclass
class Field:
    """One column of a table. `bars` gives each cell a length from 0 to 1, or a word to show in its place."""

    heading: str
    meaning: str
    texts: list[str]
    keys: list[Any] | None = None
    """What a numeric column sorts by."""
    bars: list[float | str] | None = None
    narrow: bool = True
    """Whether it is shown where there are only 80 columns."""


@dataclass
class Grid:
    title: str
    fields: list[Field]
    left_out: int = 0


@dataclass
class Summary:
    finding: str
    method: str
    facts: list[str] = field(default_factory=list)
    grids: list[Grid] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Columns:
    """Makes fields from an attribute of each row."""

    def __init__(self, rows: Sequence[Any], most: int) -> None:
        self.rows, self.left_out = rows[:most], max(len(rows) - most, 0)

    def words(self, heading: str, meaning: str, get: Callable[[Any], object], narrow: bool = True) -> Field:
        return Field(heading, meaning, [visible(str(get(row))) for row in self.rows], narrow=narrow)

    def numbers(
        self, heading: str, meaning: str, name: str, show: Callable[[Any], str] = amount, narrow: bool = True
    ) -> Field:
        values = [getattr(row, name) for row in self.rows]
        return Field(heading, meaning, list(map(show, values)), values, narrow=narrow)

    def bars(self, heading: str, meaning: str, name: str) -> Field:
        made = self.numbers(heading, meaning, name)
        flags = [" ".join(getattr(row, "flags", ())) for row in self.rows]
        largest = max(
            (value for value, flag in zip(made.keys or (), flags) if not flag and value < np.inf), default=0.0
        )
        made.bars = [
            flag or (min(value / largest, 1.0) if largest else 0.0) for value, flag in zip(made.keys or (), flags)
        ]
        return made

    def intervals(self, narrow: bool = True) -> list[Field]:
        """Only where they have a width worth showing."""
        if all(row.high - row.low < 1e-6 for row in self.rows):
            return []
        texts = [interval(row.low, row.high) for row in self.rows]
        meaning = "The range that holds the true information, with 95% confidence."
        return [Field("95% interval", meaning, texts, [row.low for row in self.rows], narrow=narrow)]
