"""Columns as they come in, before they are encoded."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from mutua.core.types import Array

Style = Literal["number", "boolean", "date", "duration", "text"]


@dataclass(slots=True)
class Labels:
    """Text as positions in `labels`, with -1 for missing. Labels may repeat or go unused."""

    codes: Array
    labels: Sequence[str]

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Array | slice) -> "Labels":
        return Labels(self.codes[rows], self.labels)

    def single(self, _column: int) -> "Labels":
        return self


@dataclass(slots=True)
class Numbers:
    """One or more columns of numbers, a row of `values` each, with NaN for missing.

    Dates and durations are microseconds. `origin` was taken off integers that a float could not hold.
    """

    values: Array
    style: Style = "number"
    origin: int = 0

    def __len__(self) -> int:
        return int(self.values.shape[1])

    def take(self, rows: Array | slice) -> "Numbers":
        return Numbers(self.values[:, rows], self.style, self.origin)

    def single(self, column: int) -> "Numbers":
        return Numbers(self.values[column : column + 1], self.style, self.origin)


Raw = Labels | Numbers
Parts = list[tuple[Sequence[str], Raw]]
"""Raw columns with their names. The columns of a 2-D array stay together, which is faster."""


@dataclass(frozen=True)
class Prepared:
    """Columns that are raw already, and that nobody else holds."""

    parts: Parts


def tidy_labels(labels: Sequence[str]) -> list[str]:
    """Accents spelled one way, and blank text as "", which is missing."""
    return [
        "" if label.isspace() else label if label.isascii() else unicodedata.normalize("NFC", label) for label in labels
    ]
