"""Excel and OpenDocument workbooks."""

import fnmatch
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import fastexcel
import polars as pl

from mutua.core import limits
from mutua.core.errors import InputError, find, listing
from mutua.formats.tables.layout import HEAD_ROWS, find_layout, trimmed, without_empty_columns
from mutua.formats.tables.tabular import interpreter_for, parts_from, reading, table_from
from mutua.tables import Table


def read(
    path: Path,
    weights: Any = None,
    counts: Any = None,
    kinds: Mapping[str, str] | None = None,
    missing: Any = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
) -> Table:
    with reading(path.name, "a workbook"):
        try:
            _check_size(path)
            grid, notes = _grid(fastexcel.read_excel(path), sheet, path.name)
        except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            cause = str(error).splitlines()[0][:200]
            raise InputError(
                f"{path.name} is not a workbook that can be read ({cause}). Does its extension fit?"
            ) from None
        layout = find_layout(grid.head(HEAD_ROWS).rows(), path.name, grid.width)
        grid.columns = layout.names
        frame = without_empty_columns(trimmed(grid[layout.first_row :], layout.notes), layout)
        interpreter = interpreter_for(
            path.name, frame.columns, kinds, missing=missing, decimal=decimal, day_first=day_first
        )
        parts = parts_from(frame, interpreter, interpreter.readings(frame))
        return table_from(parts, interpreter, notes + layout.notes, weights, counts)


def _check_size(path: Path) -> None:
    """The reader holds every cell between a sheet's corners, so one stray cell far away could exhaust memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise InputError(f"{path.name} unpacks to more than the limit of {limits.WORKBOOK_BYTES // 2**30} GiB.")
        for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
            with archive.open(name) as sheet:
                corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            columns = sum((letter - 64) * 26**i for i, letter in enumerate(corner[1][::-1])) if corner else 0
            if corner and columns * int(corner[2]) > limits.SHEET_CELLS:
                raise InputError(
                    f"{path.name} has a sheet that reaches to {(corner[1] + corner[2]).decode()}, which is more than "
                    f"the limit of {limits.SHEET_CELLS:,} cells. Delete what lies beyond the table."
                )


def _grid(book: fastexcel.ExcelReader, sheet: str | int | None, label: str) -> tuple[pl.DataFrame, list[str]]:
    """Every cell of the chosen sheet, or else of the largest visible one, as text."""
    names = book.sheet_names
    if sheet is not None:
        numbered = str(sheet) not in names and str(sheet).isdecimal() and 1 <= int(sheet) <= len(names)
        names = [names[int(sheet) - 1 if numbered else find(sheet, names, label, "sheet")]]
    sheets = [book.load_sheet(name, header_row=None, dtypes="string", schema_sample_rows=1) for name in names]
    chosen = max(sheets, key=lambda each: (each.visible == "visible" and each.width > 0, each.width * each.height))
    if not chosen.width or not chosen.height:
        raise InputError(f"{label}: the sheet {chosen.name!r} is empty.")
    others = [each.name for each in sheets if each.width and each is not chosen]
    notes = [f"Read from the largest sheet, {chosen.name!r}. Name a sheet to read {listing(others)}."] if others else []
    # As text, fastexcel rounds numbers to nine decimals, so they are read again as numbers.
    exact = book.load_sheet(chosen.name, header_row=None, dtypes="float", schema_sample_rows=1).to_polars()
    columns = []
    for texts, values in zip(chosen.to_polars(), exact):
        rounded = (texts.cast(pl.Float64, strict=False) != values).fill_null(False)
        columns.append(values.cast(pl.String).zip_with(rounded, texts))
    return pl.DataFrame(columns), notes
