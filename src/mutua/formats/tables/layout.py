"""Finds the table in a grid of text: below titles, above footers, and between empty rows and columns."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from mutua.core.errors import InputError, listing, plural
from mutua.formats.tables.cells import DEFAULT_MISSING
from mutua.tables import unique_names

HEAD_ROWS, FOOTER_ROWS = 200, 6
SENTENCE = r"\s*(```|#|\(\d+ rows|[^\W\d]+\s*:|[^\W\d]+ \w+ \w)"
"""How a line of a footer starts, and a cell of data rarely does."""
# Only whether a cell looks like a number; `spellings` finds its value.
_NUMBER = re.compile(r"[-+−(]?[$€£]?\d[\d.,' \u00a0]*(?:[eE][-+]?\d+)?[%)]?|[-+]?\.\d+")
_SUMMARY = re.compile(
    r"(?i)(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal|somme|average|mean|median|count)\b[\s:(\d)]*"
)


@dataclass
class Layout:
    names: list[str]
    first_row: int
    """Where the data starts, among the grid's rows."""
    nameless: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


class _Row(NamedTuple):
    at: int
    cells: list[str]
    filled: set[int]

    @classmethod
    def of(cls, at: int, cells: Sequence[object]) -> "_Row":
        texts = ["" if cell is None else str(cell).strip() for cell in cells]
        return cls(at, texts, {i for i, text in enumerate(texts) if text})

    def numbers(self) -> set[int]:
        return {i for i in self.filled if _NUMBER.fullmatch(self.cells[i])}

    def __str__(self) -> str:
        return " ".join(filter(None, self.cells))


def find_layout(head: Sequence[Sequence[object]], label: str, width: int) -> Layout:
    """From the first rows of a grid whose data has `width` columns."""
    rows = [row for at, cells in enumerate(head) if (row := _Row.of(at, cells)).filled]
    if not rows:
        raise InputError(f"{label} is empty.")
    body = [(row.filled, row.numbers()) for row in rows[len(rows) // 2 :][:30]]
    live = set[int]().union(*(filled for filled, _ in body))
    numeric = {i for i in live if 2 * sum(i in numbers for _, numbers in body) > sum(i in filled for filled, _ in body)}
    k = _header(rows, live, numeric, width)
    header, below = rows[k], rows[k + 1 :]
    layout = Layout([], header.at + 1)
    if k:
        layout.notes.append(f"Skipped above the header: {listing(rows[:k], 3)}.")
    names = [" ".join(cell.split()) if "\n" in cell else cell for cell in header.cells]
    if _is_data(header, below, numeric):
        names, layout.first_row = [], header.at
        layout.notes.append("The first row is data, so the columns are named by their position.")
    elif 1 < len(names) < width and max(live) >= len(names):
        # R leaves its row names without a heading.
        if len(names) < width - 1 or len({row.cells[0] for row in below}) < len(below):
            raise InputError(
                f"{label}, line {header.at + 1}: the header has {len(names)} fields, but the rows have {width}."
            )
        names.insert(0, "")
        layout.notes.append("The header is one field short, so the first column is read as row names.")
    for row in below[:2] if names and len(below) > 4 else ():
        if not _describes_columns(row, numeric):
            break
        layout.first_row = row.at + 1
        layout.notes.append(f"Skipped below the header, as units or descriptions: {listing([row])}.")
    names += [""] * (width - len(names))
    layout.names = unique_names(names)
    layout.nameless = {name for name, cell in zip(layout.names, names) if not cell}
    return layout


def _header(rows: list[_Row], live: set[int], numeric: set[int], width: int) -> int:
    """The first row that names the columns, and that no better one follows."""
    first = 0
    for k, row in enumerate(rows[1:15], 1):
        # Words across the table after a gap, with no data above them, start it.
        if (
            numeric
            and row.at > rows[k - 1].at + 1
            and live <= row.filled
            and _words(row, numeric)
            and not row.numbers()
        ):
            first = k if sum(numeric <= above.numbers() for above in rows[:k]) < 3 else first
    for k, row in enumerate(rows[first:], first):
        if row.cells[0].startswith("#") and len(row.cells) != width:
            continue
        if live - {0} <= row.filled:
            return k
        following = rows[min(k + 1, len(rows) - 1)]
        fuller = len(following.filled) > len(row.filled) and not following.numbers()
        titled = fuller and (numeric or following.at > row.at + 1)
        if not titled and 2 * len(row.filled) > len(live):
            return k
    return 0


def _words(row: _Row, numeric: set[int]) -> set[str]:
    return {row.cells[i] for i in numeric & row.filled} - set(DEFAULT_MISSING)


def _is_data(row: _Row, below: list[_Row], numeric: set[int]) -> bool:
    """Whole numbers, such as years, can be names. Fractions are data, if the row's words are like those below too."""
    if not (numeric and numeric <= row.numbers() and any(re.search(r"\d[.,]\d*[1-9]", row.cells[i]) for i in numeric)):
        return False
    shapes = {(i, re.sub(r"\d+", "0", cell)) for other in below for i, cell in enumerate(other.cells)}
    return all((i, re.sub(r"\d+", "0", row.cells[i])) in shapes for i in row.filled - numeric)


def _describes_columns(row: _Row, numeric: set[int]) -> bool:
    """No number where there should be some, and something other than gaps in their place."""
    words, others = _words(row, numeric), [row.cells[i] for i in row.filled - numeric]
    return (
        bool(words)
        and not row.numbers()
        and (len(words) > 1 or all(cell == "-" or cell[0] in "([{" for cell in others))
    )


def _all_true(frame: pl.DataFrame, test: Callable[[pl.Series], pl.Series]) -> pl.Series | None:
    """The rows in which every column passes the test; None if there are none, which most columns show at once."""
    passed = None
    for column in frame:
        passed = test(column) if passed is None else passed & test(column)
        if not passed.any():
            return None
    return passed


def _blank(column: pl.Series) -> pl.Series:
    return column.str.strip_chars().fill_null("") == "" if column.dtype == pl.String else column.is_null()


def _heading(column: pl.Series) -> pl.Series:
    return (column.str.strip_chars() == column.name).fill_null(False)


def trimmed(frame: pl.DataFrame, notes: list[str], last: bool = True) -> pl.DataFrame:
    """Without empty rows, repeats of the header and, if the frame is the `last`, a footer. Each cut is noted."""
    all_text = frame.width > 1 and set(frame.dtypes) == {pl.String}
    for test, noun in [(_blank, "empty row"), (_heading, "repeated header")][: 1 + all_text]:
        if (skipped := _all_true(frame, test)) is not None:
            notes.append(f"Skipped {plural(int(skipped.sum()), noun)}.")
            frame = frame.filter(~skipped)
    footer: list[_Row] = []
    while last and len(footer) < FOOTER_ROWS and len(frame) > 2 and _ends_in_footer(frame):
        footer.insert(0, _Row.of(0, frame.row(-1)))
        frame = frame.head(-1)
    if footer:
        notes.append(f"Skipped below the table: {listing(footer)}.")
    return frame


def _ends_in_footer(frame: pl.DataFrame) -> bool:
    """A lone sentence, or a word such as Total that no other row has, with only numbers beside it."""
    row = _Row.of(0, frame.row(-1))
    words = row.filled - row.numbers()
    if len(words) != 1 or frame.width < 2 or frame.dtypes[at := min(words)] != pl.String:
        return False
    column = frame.to_series(at)
    if row.filled == {0} and re.match(SENTENCE, row.cells[0]):
        return bool(2 * column.head(50).str.contains(f"^{SENTENCE}").sum() < min(len(column), 50))
    return at < 3 and bool(_SUMMARY.fullmatch(row.cells[at])) and (column == column[-1]).sum() == 1


def without_empty_columns(frame: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Those that have no name either."""
    return pl.DataFrame([column for column in frame if column.name not in layout.nameless or not _blank(column).all()])
