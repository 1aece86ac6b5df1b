"""What the text in a file's column means: numbers or dates in some spelling, labels, or gaps."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import polars as pl

from mutua.core.errors import InputError, listing, plural
from mutua.core.types import Kind
from mutua.formats import spellings
from mutua.tables.columns import Labels, Numbers, Raw
from mutua.tables.encoding import MOST_CATEGORIES
from mutua.tables.frames import raw_column
from mutua.tables.texts import labels_of_polars

_USUAL_GAPS = ("NA", "N/A", "NaN", "null", "?", "na", "n/a", "nan", "NAN", "NULL", "Null")
_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
DEFAULT_MISSING = _USUAL_GAPS + _SPREADSHEET_ERRORS
_MOST_STRAYS = 0.05


@dataclass(frozen=True)
class Reading:
    """How to turn one column's text into values."""

    style: Literal["text", "number", "date", "duration"] = "text"
    spelling: str = ""
    """A number's decimal mark, "" if Python could read it as it is; or a date's format."""


@dataclass
class Interpreter:
    """Reads the columns of one file, and remembers what it had to decide."""

    label: str
    kinds: Mapping[str, Kind]
    missing: Any = None
    decimal: str | None = None
    day_first: bool | None = None
    separator: str = ","
    notes: dict[str, str] = field(default_factory=dict)
    gaps: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        listed = DEFAULT_MISSING if self.missing is None else self.missing
        texts = [str(listed)] if isinstance(listed, str | int | float) else list(map(str, listed))
        self.missing = ["", *(text.strip().replace("−", "-") for text in texts)]
        codes = pl.Series(self.missing).cast(pl.Float64, strict=False).drop_nulls().drop_nans()
        self.missing_numbers = codes.to_numpy()

    def readings(self, frame: pl.DataFrame, strays_allowed: bool) -> dict[str, Reading]:
        """A reading for each column. A number such as 1,234 is read as the file's other columns suggest."""
        cells = {column.name: self._cleaned(column).drop_nulls() for column in frame if column.dtype == pl.String}
        marks = {name: self._decimal_marks(name, texts, strays_allowed) for name, texts in cells.items()}
        settled = {found for found in marks.values() if found in (",", ".")}
        usual = self.decimal or (settled.pop() if len(settled) == 1 else None)
        readings = dict.fromkeys(frame.columns, Reading("number"))
        for name, texts in cells.items():
            if marks[name] is None:
                readings[name] = Reading() if self.kinds.get(name) == "categorical" else self._date_reading(name, texts)
                continue
            mark = marks[name] if marks[name] != ".," else usual or self._guessed_mark(name, texts)
            plain = mark != "," and not texts.cast(pl.Float64, strict=False).has_nulls()
            readings[name] = Reading("number", "" if plain else mark or ".")
            if mark == ",":
                self.notes[name] = "read as numbers with a decimal comma."
        return readings

    def _cleaned(self, column: pl.Series) -> pl.Series:
        texts = column.str.strip_chars(" \t\r\n\0\u00a0\u202f\u3000")
        gaps = texts.is_in(self.missing)
        if gaps.any() or texts.has_nulls():
            found = texts.filter(gaps).unique().to_list() + [""] * texts.has_nulls()
            self.gaps[column.name] = sorted({*self.gaps.get(column.name, ()), *found})
            texts = texts.set(gaps.fill_null(False), None)
        return texts

    def _decimal_marks(self, name: str, texts: pl.Series, strays_allowed: bool) -> str | None:
        """The marks under which the column is numbers: ".", ",", both, or "" where it makes no difference."""
        head = texts.head(200)
        if self.kinds.get(name) == "categorical" or 2 * head.str.contains(r"\d").sum() < len(head):
            return None
        if not texts.cast(pl.Float64, strict=False).has_nulls():
            pointed = texts.filter(texts.str.contains(".", literal=True))
            return "" if not len(pointed) else ".," if pointed.str.contains(spellings.GROUPED).all() else "."
        if min(spellings.numbers(head, mark).null_count() for mark in ".,") > max(0.2 * len(head), 2):
            return None
        read = {mark: spellings.numbers(texts, mark) for mark in ".,"}
        strays = min(values.null_count() for values in read.values())
        marks = "".join(mark for mark, values in read.items() if values.null_count() == strays)
        many = read[marks[0]].n_unique() > min(MOST_CATEGORIES + 1, len(texts) / 2)
        if strays and not (strays_allowed and many and strays <= max(_MOST_STRAYS * len(texts), 1) < len(texts) / 3):
            return None
        if len(marks) == 2 and read["."].equals(read[","]):
            return ""
        # A cell that only the other mark explains is no stray: the column mixes the two.
        other = read["," if marks == "." else "."].filter(read[marks[0]].is_null())
        if len(marks) == 1 and other.count():
            odd = texts.filter(read[marks].is_null()).filter(other.is_not_null())[0]
            if not self.decimal:
                raise InputError(
                    f"{self.label}: {name!r} mixes decimal points and decimal commas, as in {odd!r}. Use one."
                )
        return marks

    def _guessed_mark(self, name: str, texts: pl.Series) -> str:
        marked = texts.filter(texts.str.contains("[.,]"))
        if self.separator == "," or (self.separator != ";" and "," not in marked[0]):
            return "."
        if len(marked) == len(texts):  # the two readings differ by a factor of 1,000, which changes no information
            return "," if "," in marked[0] else "."
        raise InputError(
            f"{self.label}: in {name!r}, {marked[0]!r} could have a decimal mark or a thousands separator. "
            "Name the decimal mark: decimal=',' or decimal='.' (--decimal)."
        )

    def _date_reading(self, name: str, texts: pl.Series) -> Reading:
        if spellings.times(texts.head(50)).count() == min(len(texts), 50) and not spellings.times(texts).has_nulls():
            return Reading("duration")
        formats = spellings.date_formats(texts)
        if len(formats) > 1 and self.day_first is not None:
            formats = [form for form in formats if form.startswith("%d") == self.day_first]
        if len(formats) > 1:
            first, second = (spellings.dates(texts, form).rank("dense") for form in formats)
            if not first.equals(second):
                raise InputError(
                    f"{self.label}: in {name!r}, dates such as {texts[0]!r} could have the day or the month first. "
                    "Say which: day_first=True or False (--day-first, --no-day-first)."
                )
        if formats and not formats[0].startswith("%Y"):
            self.notes[name] = f"read as dates, {'day' if formats[0].startswith('%d') else 'month'} first."
        return Reading("date", formats[0]) if formats else Reading()

    def raw(self, column: pl.Series, reading: Reading | None, row_name: Callable[[int], str] | None = None) -> Raw:
        """With no reading, a column keeps its type. With `row_name`, a cell that does not fit is an error."""
        if column.dtype != pl.String:
            if reading and column.has_nulls():
                self.gaps.setdefault(column.name, [""])
            return self._without_codes(raw_column(column.to_numpy() if reading else column, column.name), column.name)
        if reading is None or reading.style == "text":
            labels = labels_of_polars(column)
            return Labels(
                labels.codes, self._cleaned(pl.Series(column.name, labels.labels, pl.String)).fill_null("").to_list()
            )
        texts = self._cleaned(column)
        if reading.style == "number":
            values = spellings.numbers(texts, reading.spelling) if reading.spelling else _plain_numbers(texts)
        else:
            values = spellings.dates(texts, reading.spelling) if reading.style == "date" else spellings.times(texts)
        if values.null_count() > texts.null_count():
            strays = values.is_null() & texts.is_not_null()
            found = texts.filter(strays)
            if row_name:
                raise InputError(
                    f"{self.label}, {row_name(strays.arg_true()[0])}: {column.name!r} holds {found[0][:60]!r}, but its "
                    f"first rows are {reading.style}s. Name that text as missing, or declare the column categorical."
                )
            self.notes[column.name] = (
                f"read as {reading.style}s, with {plural(len(found), 'other cell')} "
                f"({listing(found.unique(maintain_order=True).head(4), 3)}) as missing."
            )
        if reading.style == "number":
            return self._without_codes(raw_column(values.to_numpy(), column.name), column.name)
        return Numbers(values.cast(pl.Float64).to_numpy()[None], reading.style)

    def _without_codes(self, raw: Raw, name: str) -> Raw:
        if isinstance(raw, Labels) or raw.style != "number" or raw.origin or not len(self.missing_numbers):
            return raw
        coded = np.isin(raw.values, self.missing_numbers)
        if not coded.any():
            return raw
        self.gaps[name] = sorted({*self.gaps.get(name, ()), *(f"{code:g}" for code in np.unique(raw.values[coded]))})
        return Numbers(np.where(coded, math.nan, raw.values))


def _plain_numbers(texts: pl.Series) -> pl.Series:
    """Floats, unless they are whole numbers too long for one."""
    values = texts.cast(pl.Float64, strict=False)
    largest: Any = values.abs().max()
    if largest and largest > 2**53 and not (whole := texts.cast(pl.Int64, strict=False)).has_nulls():
        return whole
    return values
