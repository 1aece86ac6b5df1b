"""CSV, TSV and other delimited text, gzipped or not, in memory or in batches."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from mutua.core.errors import InputError
from mutua.formats.tables.cells import Interpreter
from mutua.formats.tables.layout import trimmed, without_empty_columns
from mutua.formats.tables.records import FIRST_CHUNK, DelimitedText
from mutua.formats.tables.spellings import GROUPED
from mutua.formats.tables.tabular import interpreter_for, parts_from, reading, table_from
from mutua.tables import Batches, Parts, Table

# Text of up to this many characters is held in memory.
HELD_TEXT = 2**28


def read(
    path: Path,
    weights: Any = None,
    counts: Any = None,
    kinds: Mapping[str, str] | None = None,
    missing: Any = None,
    encoding: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
) -> Table:
    with reading(path.name, "delimited text"):
        text = DelimitedText(path, encoding)
        options = {"missing": missing, "decimal": decimal, "day_first": day_first, "separator": text.separator}
        layout, interpreter = text.layout, interpreter_for(path.name, text.layout.names, kinds, **options)
        frame = _whole(text, interpreter) if path.stat().st_size <= HELD_TEXT else None
        if frame is None:
            return table_from(_TextBatches(text, interpreter), interpreter, layout.notes, weights, counts)
        frame = without_empty_columns(trimmed(frame, layout.notes), layout)
        parts = parts_from(frame, interpreter, interpreter.readings(frame))
        return table_from(parts, interpreter, layout.notes, weights, counts)


def _whole(text: DelimitedText, interpreter: Interpreter, typed: bool = True) -> pl.DataFrame | None:
    """Every row, or None if they turn out to be too many to hold."""
    frames, types, size = list[pl.DataFrame](), dict[str, Any](), 0
    for chunk in text.chunks():
        if (size := size + len(chunk.text)) > HELD_TEXT:
            return None
        if not frames:
            first = text.texts(chunk)
            if typed and (size >= FIRST_CHUNK or first.width > 100):
                types = _plain_types(first, interpreter)
        frame = text.typed(chunk, types) if frames or types else first
        if frame is None:
            return _whole(text, interpreter, typed=False)
        frames.append(frame)
    if not frames:
        raise InputError(f"{text.path.name} has no rows.")
    return pl.concat(frames, rechunk=False)


class _TextBatches(Batches):
    """The first rows decide how each column is read, and later batches must fit that."""

    def __init__(self, text: DelimitedText, interpreter: Interpreter) -> None:
        self.text, self.interpreter = text, interpreter
        pieces = [trimmed(text.texts(chunk), [], chunk.last) for chunk in islice(text.chunks(), 2)]
        frame = pl.concat(pieces or [pl.DataFrame(schema=dict.fromkeys(text.layout.names, pl.String))])
        self.readings, self.types = interpreter.readings(frame), _plain_types(frame, interpreter)
        self.names = without_empty_columns(frame, text.layout).columns
        text.layout.notes.append("The file is read in batches. Empty rows, repeated headers and a footer are skipped.")

    def batches(self, names: Sequence[str]) -> Iterator[Parts]:
        first_row = 0
        with reading(self.text.path.name, "delimited text"):
            for chunk in self.text.chunks():
                frame = self.text.typed(chunk, self.types)
                frame = trimmed(self.text.texts(chunk) if frame is None else frame, [], chunk.last)
                chosen = pl.DataFrame([frame[name] for name in names])
                yield parts_from(chosen, self.interpreter, self.readings, first_row)
                first_row += len(frame)


def _plain_types(frame: pl.DataFrame, interpreter: Interpreter) -> dict[str, Any]:
    """The columns that polars can parse as numbers by itself, which is several times faster than from text."""
    types: dict[str, Any] = {}
    small, floats = frame.cast(pl.Int8, strict=False), frame.cast(pl.Float64, strict=False)
    points_may_group = interpreter.separator != "," or interpreter.decimal == ","
    for texts, tiny, values in zip(frame, small, floats):
        if not texts.count() or values.null_count() > texts.null_count() or texts.name in interpreter.kinds:
            continue
        largest: Any = values.abs().max()
        if tiny.null_count() == texts.null_count() and largest < 50:
            types[texts.name] = pl.Int8
        elif largest < 2**50 and not (points_may_group and texts.str.contains(GROUPED + r"|^[^.]*$").all()):
            types[texts.name] = pl.Float64
    return types
