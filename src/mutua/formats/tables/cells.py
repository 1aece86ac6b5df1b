"""What the text in a file's column means: numbers or dates in some spelling, labels, or gaps."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import polars as pl

from mutua.core.errors import InputError, listing, plural
from mutua.core.types import Kind
from mutua.formats.tables import spellings
from mutua.tables import MOST_CATEGORIES, Labels, Numbers, Raw, labels_of_polars, raw_column

_USUAL_GAPS = ("NA", "N/A", "NaN", "null", "?", "na", "n/a", "nan", "NAN", "NULL", "Null")
_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
DEFAULT_MISSING = _USUAL_GAPS + _SPREADSHEET_ERRORS
# Of a numeric column's distinct texts, this share or this many may be something else.
_MOST_STRAYS, _FEW_STRAYS = 0.05, 3


@dataclass(frozen=True)
class Reading:
    """How to turn one column's text into values."""

    style: Literal["text", "number", "date", "duration"] = "text"
    spelling: str = ""
    """A number's decimal mark, "" if Python could read it as it is; or a date's format."""
    words_are_gaps: bool = False
    """There are so many values that a cell with no digit in it can only stand for a gap."""
    strays: frozenset[str] = frozenset()
    """The other texts that are known to be read as gaps."""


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

    def readings(self, frame: pl.DataFrame) -> dict[str, Reading]:
        """A reading for each column. A number such as 1,234 is read as the file's other columns suggest."""
        readings = dict.fromkeys(frame.columns, Reading("number"))
        texts = {column.name: self._distinct(column) for column in frame if column.dtype == pl.String}
        marks = {name: self._decimal_marks(name, distinct) for name, distinct in texts.items()}
        settled = {found for found in marks.values() if found in (",", ".")}
        usual = self.decimal or (settled.pop() if len(settled) == 1 else None)
        for name, distinct in texts.items():
            if marks[name] is None:
                readings[name] = self._date_reading(name, distinct)
                continue
            mark = marks[name] if marks[name] != ".," else usual or self._guessed_mark(name, distinct)
            plain = mark != "," and not distinct.cast(pl.Float64, strict=False).has_nulls()
            strays = () if plain else distinct.filter(spellings.numbers(distinct, mark or ".").is_null())
            spelling, many = "" if plain else mark or ".", len(distinct) > MOST_CATEGORIES
            readings[name] = Reading("number", spelling, many or self.kinds.get(name) == "numeric", frozenset(strays))
            if mark == ",":
                self.notes[name] = "read as numbers with a decimal comma."
        return readings

    def _distinct(self, column: pl.Series) -> pl.Series:
        return self._cleaned(column.unique(maintain_order=True)).drop_nulls()

    def _cleaned(self, column: pl.Series) -> pl.Series:
        texts = column.str.strip_chars(" \t\r\n\0\u00a0\u202f\u3000")
        gaps = texts.is_in(self.missing)
        if gaps.any() or texts.has_nulls():
            found = texts.filter(gaps).unique().to_list() + [""] * texts.has_nulls()
            self.gaps[column.name] = sorted({*self.gaps.get(column.name, ()), *found})
            texts = texts.set(gaps.fill_null(False), None)
        return texts

    def _decimal_marks(self, name: str, texts: pl.Series) -> str | None:
        """The marks under which distinct texts are numbers: ".", ",", both, or "" where it makes no difference."""
        head, declared = texts.head(200), self.kinds.get(name)
        if declared == "categorical" or 2 * head.str.contains(r"\d").sum() < len(head):
            return None
        if not texts.cast(pl.Float64, strict=False).has_nulls():
            if texts.str.contains(r"^\d{19,}$").any() and texts.cast(pl.Int64, strict=False).has_nulls():
                return None  # serial numbers that no number type can keep apart
            pointed = texts.filter(texts.str.contains(".", literal=True))
            return "" if not len(pointed) else ".," if pointed.str.contains(spellings.GROUPED).all() else "."
        if min(spellings.numbers(head, mark).null_count() for mark in ".,") > max(0.2 * len(head), _FEW_STRAYS):
            return None
        read = {mark: spellings.numbers(texts, mark) for mark in ".,"}
        strays = min(values.null_count() for values in read.values())
        marks = "".join(mark for mark, values in read.items() if values.null_count() == strays)
        # Among few values, such as 1, 2 and "3+", a word is one more category. Among many, it is a gap.
        many = len(texts) - strays > MOST_CATEGORIES or declared == "numeric"
        if strays and not (many and strays <= max(_MOST_STRAYS * len(texts), _FEW_STRAYS)):
            return None
        if len(marks) == 2 and read["."].equals(read[","]):
            return ""
        # A cell that only the other mark explains is no stray: the column mixes the two.
        other = read["," if marks == "." else "."].filter(read[marks[0]].is_null())
        if len(marks) == 1 and other.count() and not self.decimal:
            odd = texts.filter(read[marks].is_null()).filter(other.is_not_null())[0]
            raise InputError(f"{self.label}: {name!r} mixes decimal points and decimal commas, as in {odd!r}. Use one.")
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
        if self.kinds.get(name) == "categorical" or not texts.head(5).str.contains(r"\d").any():
            return Reading()
        if spellings.times(texts.head(50)).count() == min(len(texts), 50) and not spellings.times(texts).has_nulls():
            return Reading("duration")
        formats = spellings.date_formats(texts)
        if len(formats) > 1 and self.day_first is not None:
            formats = [form for form in formats if form.startswith("%d") == self.day_first]
        if len(formats) > 1 and "." not in texts[0][:6]:  # with dots, the day comes first unless it cannot
            # Monthly data keeps to one day of the month.
            formats.sort(key=lambda form: spellings.dates(texts, form).cast(pl.Datetime).dt.day().n_unique() > 1)
            first, second = (spellings.dates(texts, form).rank("dense") for form in formats)
            if not first.equals(second):
                raise InputError(
                    f"{self.label}: in {name!r}, dates such as {texts[0]!r} could have the day or the month first. "
                    "Say which: day_first=True or False (--day-first, --no-day-first)."
                )
        if not formats:
            return Reading()
        if formats[0].startswith(("%d %m", "%m %d")):
            self.notes[name] = f"read as dates, {'day' if formats[0].startswith('%d') else 'month'} first."
        strays = texts.filter(spellings.dates(texts, formats[0]).is_null())
        return Reading("date", formats[0], len(texts) > MOST_CATEGORIES, frozenset(strays))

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
            spelling = reading.spelling or (self.decimal if row_name else None)
            values = spellings.numbers(texts, spelling) if spelling else _plain_numbers(texts)
        else:
            values = spellings.dates(texts, reading.spelling) if reading.style == "date" else spellings.times(texts)
        if values.null_count() > texts.null_count():
            self._note_strays(texts, values.is_null() & texts.is_not_null(), reading, row_name)
        if reading.style == "number":
            return self._without_codes(
                raw_column(values if values.dtype == pl.Int64 else values.to_numpy(), column.name), column.name
            )
        return Numbers(values.cast(pl.Float64).to_numpy()[None], reading.style)

    def _note_strays(
        self, texts: pl.Series, strays: pl.Series, reading: Reading, row_name: Callable[[int], str] | None
    ) -> None:
        found = texts.filter(strays)
        distinct = found.unique(maintain_order=True)
        for text in distinct if row_name else ():
            if row_name and text not in reading.strays and (re.search(r"\d", text) or not reading.words_are_gaps):
                option = "day_first" if reading.style == "date" else "decimal"
                raise InputError(
                    f"{self.label}, {row_name((texts == text).arg_true()[0])}: {texts.name!r} holds {text[:60]!r}, "
                    f"unlike the {reading.style}s in its first rows. Give `{option}`, name that text as missing, or "
                    "declare the column categorical."
                )
        cells = "other cells" if row_name else plural(len(found), "other cell")
        self.notes[texts.name] = f"read as {reading.style}s, with {cells} ({listing(distinct.head(4), 3)}) as missing."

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
    if (
        largest
        and largest > 2**53
        and (whole := texts.cast(pl.Int64, strict=False)).null_count() == values.null_count()
    ):
        return whole
    return values
