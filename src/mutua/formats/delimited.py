"""CSV, TSV and other delimited text, gzipped or not, in memory or in batches."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from mutua.core import limits
from mutua.core.errors import InputError, plural
from mutua.formats import files
from mutua.formats.cells import Interpreter, Reading
from mutua.formats.layout import HEAD_ROWS, Layout, find_layout, trimmed, without_empty_rows
from mutua.formats.spellings import GROUPED
from mutua.formats.tabular import interpreter_for, parts_from, reading, table_from
from mutua.tables.frames import Parts, check_width
from mutua.tables.partitions import Batches
from mutua.tables.table import Table

# Text of up to this many characters is held in memory.
HELD_TEXT = 2**28
CHUNK = 2**24
_FIRST_CHUNK = 2**20
# Under a wrong separator a whole line is one field, and a wide table's lines pass the csv module's own limit.
csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LINE_BYTES))
_SIGNATURES = {
    b"PK\3\4": "a zip archive or an Excel workbook",
    b"PAR1": "a Parquet file",
    b"\x1f\x8b\x08": "gzipped",
    b"\xd0\xcf\x11\xe0": "an old Excel workbook",
    b"%PDF": "a PDF",
    b"\x89PNG": "a picture",
}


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
        text = _Text.of(path, encoding)
        layout = text.layout
        interpreter = interpreter_for(
            path.name,
            layout.names,
            kinds,
            missing=missing,
            decimal=decimal,
            day_first=day_first,
            separator=text.separator,
        )
        batches = _TextBatches(text, interpreter)
        frame = batches.whole()
        if frame is None:
            batches.settle()
            return table_from(batches, interpreter, layout.notes, weights, counts)
        frame = trimmed(frame, layout)
        parts = parts_from(frame, interpreter, interpreter.readings(frame, strays_allowed=True))
        return table_from(parts, interpreter, layout.notes, weights, counts)


def _records(text: str, separator: str) -> Any:
    lines = (line.strip() + "\n" for line in io.StringIO(text)) if separator == " " else io.StringIO(text)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(head: str, spaces_allowed: bool) -> tuple[str, int]:
    """The separator that parts the most rows into the same number of fields, and that number."""
    best = 0.0, ",", 1
    for separator in "\t;|," + " " * spaces_allowed:
        widths = [len(row) for row in islice(_records(head, separator), HEAD_ROWS) if "".join(row).strip()]
        # Titles are narrower than the table, so a tie goes to the wider.
        agreeing, width = max(((n, width) for width, n in Counter(widths).items() if width > 1), default=(0, 1))
        share = agreeing / max(len(widths), 1) * (1.0 if separator != " " else 0.6)
        if share > max(best[0], 0.1):
            best = share, separator, width
    return best[1:]


@dataclass
class _Text:
    path: Path
    encoding: str
    separator: str = ","
    layout: Layout = field(default_factory=lambda: Layout([], 0))
    skipped_lines: int = 0

    @classmethod
    def of(cls, path: Path, encoding: str | None) -> "_Text":
        with files.opened(path) as file:
            head = file.read(4 * CHUNK if not encoding else 8)
        for signature, kind in _SIGNATURES.items():
            if head.startswith(signature):
                raise InputError(f"{path.name} is not text: it is {kind}. Give it the extension that fits.")
        whole_lines = head if len(head) < 4 * CHUNK else head[: max(head.rfind(b"\n"), 2**10)]
        text = cls(path, encoding or files.detect_encoding(whole_lines, path.name))
        del head, whole_lines
        start = next(text.chunks(), (0, ""))[1]
        if start.count("\0") > len(start) / 10 or re.match(r"\s*(<[?!a-zA-Z][^,;\t]*\n|[\[{]\s*[\"{\[])", start):
            raise InputError(
                f"{path.name} is not a table of delimited text. Is it HTML, XML, JSON, binary, or UTF-16 with no mark?"
            )
        if declared := re.match(r'"?sep=(.)"?\n', start):
            start, text.skipped_lines = start[declared.end() :], 1
        with text.refusing_long_fields():
            text.separator, width = _separator(start, files.extension(path) in ("txt", "tab"))
            check_width(width)
            text.layout = find_layout(list(islice(_records(start, text.separator), HEAD_ROWS)), path.name, width)
            above = _records(start, text.separator)
            for _ in islice(above, text.layout.first_row):
                pass
        text.skipped_lines += above.line_num
        return text

    @contextmanager
    def refusing_long_fields(self) -> Iterator[None]:
        try:
            yield
        except csv.Error as error:
            raise InputError(
                f"{self.path.name} cannot be read as delimited text: {error}. Is a quote left open?"
            ) from None

    def chunks(self) -> Iterator[tuple[int, str]]:
        """Whole records of the data, with the number of the line before each chunk."""
        with files.opened(self.path) as file, files.decoding(self.path.name, self.encoding):
            stream = io.TextIOWrapper(file, self.encoding)  # type: ignore[type-var]
            for _ in range(self.skipped_lines):
                stream.readline(limits.LINE_BYTES)
            line, size, total = self.skipped_lines, _FIRST_CHUNK, 0
            while chunk := stream.read(min(size, CHUNK)):
                chunk += self._rest_of_record(stream, chunk)
                total += len(chunk)
                if total > limits.UNPACKED_BYTES and files.is_gzipped(self.path):
                    raise InputError(
                        f"{self.path.name} unpacks to more than the limit of {limits.UNPACKED_BYTES // 2**30} GiB."
                    )
                yield line, chunk.removeprefix("\ufeff")
                line, size = line + chunk.count("\n"), CHUNK

    def _rest_of_record(self, stream: io.TextIOBase, chunk: str) -> str:
        rest = [stream.readline(limits.LINE_BYTES)]
        if len(rest[0]) == limits.LINE_BYTES:
            raise InputError(f"{self.path.name} has a line longer than the limit of {limits.LINE_BYTES // 2**20} MiB.")
        # A quote that is still open holds line breaks, unless it never closes: then it was only a mark, such as 5".
        quotes = chunk.count('"') + rest[0].count('"') if '"' in chunk or '"' in rest[0] else 0
        while quotes % 2 and rest[-1] and len(rest) < 10_000:
            rest.append(stream.readline(limits.LINE_BYTES))
            quotes += rest[-1].count('"')
        return "".join(rest)

    def frame(self, line: int, chunk: str, types: Mapping[str, Any]) -> pl.DataFrame | None:
        """The cells of a chunk as text, but for the columns in `types`. None if those do not fit."""
        names = self.layout.names
        if self.separator != " " and f'{self.separator} "' not in chunk:
            schema = {name: types.get(name, pl.String) for name in names}
            try:
                frame = pl.read_csv(chunk.encode(), has_header=False, separator=self.separator, schema=schema)
            except pl.exceptions.PolarsError:
                if types:
                    return None
            else:
                # polars pads a short row in silence, so see that every separator is accounted for.
                quoted = [
                    c.str.count_matches(self.separator, literal=True).sum()
                    for c in frame
                    if c.dtype == pl.String and '"' in chunk
                ]
                if not frame[names[-1]].has_nulls() or chunk.count(self.separator) - sum(quoted) == len(frame) * (
                    len(names) - 1
                ):
                    return frame
        frame = pl.DataFrame(dict(zip(names, zip(*self._checked_rows(line, chunk)))), dict.fromkeys(names, pl.String))
        try:
            return frame.with_columns(frame[name].replace("", None).cast(dtype) for name, dtype in types.items())
        except pl.exceptions.PolarsError:
            return None

    def _checked_rows(self, line: int, chunk: str) -> list[list[str]]:
        """The slow way, for chunks with blank lines, loose quotes or a ragged row."""
        names, records, rows = self.layout.names, _records(chunk, self.separator), []
        needed = max((i + 1 for i, name in enumerate(names) if name not in self.layout.nameless), default=len(names))
        start, lines = 0, chunk.count("\n")
        with self.refusing_long_fields():
            for row in records:
                if len(row) != len(names):
                    if "".join(row[len(names) if len(row) >= needed else 0 :]).strip():
                        raise InputError(
                            f"{self.path.name}, line {line + start + 1}: the row has {plural(len(row), 'field')}, "
                            f"but the header has {len(names)}."
                            + (" Is a quote left open?" if records.line_num > start + 1 else "")
                        )
                    row = (row + [""] * len(names))[: len(names)]
                if row[-1].endswith("\n") and records.line_num >= lines and not chunk.rstrip().endswith('"'):
                    raise InputError(f"{self.path.name}, line {line + start + 1}: a quote is opened and never closed.")
                rows.append(row)
                start = records.line_num
        return rows or [[""] * len(names)]


class _TextBatches(Batches):
    def __init__(self, text: _Text, interpreter: Interpreter) -> None:
        self.text, self.interpreter, self.names = text, interpreter, text.layout.names
        self.readings: dict[str, Reading] = {}
        self.types: dict[str, Any] = {}

    def _text_frame(self, line: int, chunk: str) -> pl.DataFrame:
        frame = self.text.frame(line, chunk, {})
        assert frame is not None
        return frame

    def whole(self) -> pl.DataFrame | None:
        """Every row, or None if the file is too large to hold."""
        if self.text.path.stat().st_size > HELD_TEXT:
            return None
        for typed in True, False:
            frames, size = [], 0
            chunks = self.text.chunks()
            first = list(islice(chunks, 1))
            if typed and first and (len(first[0][1]) >= _FIRST_CHUNK or len(self.names) > 100):
                self.types = _plain_types(self._text_frame(*first[0]), self.interpreter)
            for line, chunk in chain(first, chunks):
                size += len(chunk)
                if size > HELD_TEXT:
                    return None
                frames.append(self.text.frame(line, chunk, self.types if typed else {}))
                if frames[-1] is None:
                    break
            else:
                break
        if not frames:
            raise InputError(f"{self.text.path.name} has no rows.")
        return pl.concat(frames, rechunk=False)  # type: ignore[type-var]

    def settle(self) -> None:
        """Choose the readings from the first rows, which later batches must then fit."""
        frame = pl.concat([self._text_frame(*chunk) for chunk in islice(self.text.chunks(), 2)])
        self.readings, self.types = (
            self.interpreter.readings(frame, strays_allowed=False),
            _plain_types(frame, self.interpreter),
        )
        self.names = [name for name in self.names if name not in self.text.layout.nameless or frame[name].count()]
        self.text.layout.notes.append("The file is large, so it is read in batches. Empty rows are skipped.")

    def batches(self, names: Sequence[str]) -> Iterator[Parts]:
        first_row = 0
        with reading(self.text.path.name, "delimited text"):
            for line, chunk in self.text.chunks():
                frame = self.text.frame(line, chunk, self.types)
                frame = without_empty_rows(self._text_frame(line, chunk) if frame is None else frame)
                yield parts_from(
                    pl.DataFrame([frame[name] for name in names]), self.interpreter, self.readings, first_row
                )
                first_row += len(frame)


def _plain_types(frame: pl.DataFrame, interpreter: Interpreter) -> dict[str, Any]:
    """The columns that polars can parse as numbers by itself, which is several times faster than from text."""
    types: dict[str, Any] = {}
    small, floats = frame.cast(pl.Int8, strict=False), frame.cast(pl.Float64, strict=False)
    points_may_group = interpreter.separator != "," or interpreter.decimal == ","
    for texts, tiny, values in zip(frame, small, floats):
        if (
            (texts.has_nulls() and not texts.count())
            or values.null_count() > texts.null_count()
            or texts.name in interpreter.kinds
        ):
            continue
        if tiny.null_count() == texts.null_count() and tiny.n_unique() < 50:
            types[texts.name] = pl.Int8
        elif values.abs().max() < 2**50 and not (points_may_group and texts.str.contains(GROUPED + r"|^[^.]*$").all()):  # type: ignore[operator]
            types[texts.name] = pl.Float64
    return types
