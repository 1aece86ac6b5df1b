"""Finds the table in a grid of text: below titles, above totals, and between empty rows and columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from mutua.core.errors import InputError, listing, plural
from mutua.formats.cells import DEFAULT_MISSING
from mutua.tables.frames import unique_names

HEAD_ROWS = 200
_NUMBER = re.compile(r"[-+−(]?[$€£]?\d[\d.,' \u00a0]*(?:[eE][-+]?\d+)?[%)]?|[-+]?\.\d+")
_TOTAL = r"(?i)^\s*(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal|somme)\s*:?\s*$"


@dataclass
class Layout:
    names: list[str]
    first_row: int
    """Where the data starts, among the grid's rows."""
    nameless: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


def _filled(row: Sequence[str]) -> set[int]:
    return {i for i, cell in enumerate(row) if cell.strip()}


def _numbers(row: Sequence[str]) -> set[int]:
    return {i for i, cell in enumerate(row) if _NUMBER.fullmatch(cell.strip())}


def find_layout(head: Sequence[Sequence[str]], label: str, width: int) -> Layout:
    """From the first rows of a grid whose data has `width` columns."""
    rows = [(at, row, filled) for at, row in enumerate(head) if (filled := _filled(row))]
    if not rows:
        raise InputError(f"{label} is empty.")
    body = rows[len(rows) // 2 :][:30]
    live = set().union(*(filled for _, _, filled in body))
    counts = [(filled, _numbers(row)) for _, row, filled in body]
    numeric = {
        i for i in live if 2 * sum(i in numbers for _, numbers in counts) > sum(i in filled for filled, _ in counts)
    }

    def is_header(k: int) -> bool:
        at, row, filled = rows[k]
        if row[0].lstrip().startswith("#") and len(row) != width:
            return False
        if live - {0} <= filled and (0 not in filled or filled >= live):
            return True
        following = rows[k + 1] if k + 1 < len(rows) else None
        fuller_follows = following and len(following[2]) > len(filled) and not _numbers(following[1])
        if fuller_follows and following and (numeric or following[0] > at + 1 or 2 * len(filled) <= len(live)):
            return False
        return 2 * len(filled) > len(live) and len(row) >= width - 1

    k = next((k for k in range(len(rows)) if is_header(k)), 0)
    at, header, _ = rows[k]
    layout = Layout([], at + 1)
    if k:
        layout.notes.append(
            f"Skipped above the header: {listing((''.join(row).strip() for _, row, _ in rows[:k]), 3)}."
        )
    # Whole numbers, such as years, can be names. Fractions are data.
    if numeric and numeric <= _numbers(header) and any(re.search(r"\d[.,]\d*[1-9]", header[i]) for i in numeric):
        header, layout.first_row = [], at
        layout.notes.append("The first row is data, so the columns are named by their position.")
    elif len(rows) > k + 3 and _is_units(rows[k + 1][1], numeric):
        layout.first_row = rows[k + 1][0] + 1
        layout.notes.append(
            f"The row below the header is read as units and skipped: {listing(filter(None, rows[k + 1][1]), 4)}."
        )
    cells = [" ".join(cell.split()) if "\n" in cell else cell.strip() for cell in header]
    if len(cells) == width - 1 > 1 and width - 1 in live:  # R leaves its row names without a heading
        cells.insert(0, "")
    cells += [""] * (width - len(cells))
    layout.names = unique_names(cells)
    layout.nameless = {name for name, cell in zip(layout.names, cells) if not cell}
    return layout


def _is_units(row: Sequence[str], numeric: set[int]) -> bool:
    """No number where there should be some, and something other than gaps in their place."""
    words = [cell for i in numeric if i < len(row) and (cell := row[i].strip()) and cell not in DEFAULT_MISSING]
    others = [cell.strip() for i, cell in enumerate(row) if i not in numeric]
    blank_elsewhere = all(cell in ("", "-") or cell[0] in "([" for cell in others)
    return bool(words) and not _numbers(row) and (blank_elsewhere or len(set(words)) > 1)


def without_empty_rows(frame: pl.DataFrame) -> pl.DataFrame:
    if not frame.width or not all(column.dtype == pl.String or column.has_nulls() for column in frame):
        return frame
    empty = None
    for column in frame:
        blank = column.str.strip_chars().fill_null("") == "" if column.dtype == pl.String else column.is_null()
        empty = blank if empty is None else empty & blank
        if not empty.any():
            return frame
    return frame.filter(~empty)  # type: ignore[operator]


def trimmed(frame: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Without empty rows, nameless empty columns and a last row of totals. Each cut is added to the notes."""
    full = without_empty_rows(frame)
    if len(full) < len(frame):
        layout.notes.append(f"Skipped {plural(len(frame) - len(full), 'empty row')}.")
    unused = [name for name in layout.nameless if not len(without_empty_rows(full.select(full[name])))]
    full = pl.DataFrame([column for column in full if column.name not in unused])
    for column in full.get_columns()[:3] if len(full) > 2 else ():
        if (
            column.dtype == pl.String
            and column.tail(1).str.contains(_TOTAL)[0]
            and column.str.contains(_TOTAL).sum() == 1
        ):
            rest = [str(cell or "").strip() for cell in full.row(-1)]
            if len(_filled(rest) - _numbers(rest)) == 1:
                layout.notes.append(f"The last row, {column[-1].strip()!r}, is read as totals and skipped.")
                return full.head(-1)
    return full
