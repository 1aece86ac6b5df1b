"""Delimited text as chunks of whole records, and each chunk as a frame of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from mutua.core import limits
from mutua.core.errors import InputError, plural
from mutua.formats import files
from mutua.formats.tables.layout import FOOTER_ROWS, HEAD_ROWS, SENTENCE, find_layout
from mutua.tables import check_width

FIRST_CHUNK, CHUNK = 2**20, 2**24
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


class Chunk(NamedTuple):
    text: str
    lines_before: int
    lines: int
    last: bool


def _records(text: str, separator: str) -> Any:
    lines = (line.strip() + "\n" for line in io.StringIO(text)) if separator == " " else io.StringIO(text)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(head: str, spaces_allowed: bool) -> tuple[str, int]:
    """The separator that parts the most rows into the same number of fields, and that number."""
    best = 0.0, ",", 1
    for separator in (mark for mark in "\t;|," + " " * spaces_allowed if mark in head):
        widths = [len(row) for row in islice(_records(head, separator), HEAD_ROWS) if "".join(row).strip()]
        # Titles are narrower than the table, so a tie goes to the wider.
        agreeing, width = max(((n, width) for width, n in Counter(widths).items() if width > 1), default=(0, 1))
        share = agreeing / max(len(widths), 1) * (1.0 if separator != " " else 0.6)
        if share > max(best[0], 0.1):
            best = share, separator, width
    return best[1:]


def _encoding_of(path: Path, named: str | None) -> str:
    with files.opened(path) as file:
        head = file.read(8 if named else 2**26)
    for signature, kind in _SIGNATURES.items():
        if head.startswith(signature):
            raise InputError(f"{path.name} is not text: it is {kind}. Give it the extension that fits.")
    return named or files.detect_encoding(head if len(head) < 2**26 else head.rpartition(b"\n")[0], path.name)


class DelimitedText:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, self.encoding, self._skipped_lines = path, _encoding_of(path, encoding), 0
        start = next((chunk.text for chunk in self.chunks()), "")
        if start.count("\0") > len(start) / 10 or re.match(r"\s*(<[?!a-zA-Z][^,;\t]*\n|[\[{]\s*[\"{\[])", start):
            raise InputError(
                f"{path.name} is not a table of delimited text. Is it HTML, XML, JSON, binary, or UTF-16 with no mark?"
            )
        if declared := re.match(r'"?sep=(.)"?\n', start):
            start, self._skipped_lines = start[declared.end() :], 1
        with self._parsing():
            self.separator, width = _separator(start, files.extension(path) in ("txt", "tab"))
            check_width(width)
            records = _records(start, self.separator)
            head = [(row, records.line_num) for row in islice(records, HEAD_ROWS)]
        self.layout = find_layout([row for row, _ in head], path.name, width)
        self._skipped_lines += head[self.layout.first_row - 1][1] if self.layout.first_row else 0

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        try:
            yield
        except csv.Error as error:
            raise InputError(f"{self.path.name} cannot be read as delimited text: {error}.") from None

    def chunks(self) -> Iterator[Chunk]:
        """The data, below the header."""
        with files.opened(self.path) as file, files.decoding(self.path.name, self.encoding):
            stream = io.TextIOWrapper(file, self.encoding)  # type: ignore[type-var]
            for _ in range(self._skipped_lines):
                stream.readline(limits.LINE_BYTES)
            before, total, text = self._skipped_lines, 0, stream.read(min(FIRST_CHUNK, CHUNK)).removeprefix("\ufeff")
            while text:
                text += self._rest_of_record(stream, text)
                total, lines, following = total + len(text), text.count("\n"), stream.read(CHUNK)
                if total > limits.UNPACKED_BYTES and files.is_gzipped(self.path):
                    most = limits.UNPACKED_BYTES // 2**30
                    raise InputError(f"{self.path.name} unpacks to more than the limit of {most} GiB.")
                if len(following) < CHUNK // 16:  # so that a footer is never split between chunks
                    text, lines, following = text + following, lines + following.count("\n"), ""
                yield Chunk(text, before, lines, not following)
                text, before = following, before + lines

    def _rest_of_record(self, stream: io.TextIOBase, text: str) -> str:
        rest = [stream.readline(limits.LINE_BYTES)]
        if len(rest[0]) == limits.LINE_BYTES:
            raise InputError(f"{self.path.name} has a line longer than the limit of {limits.LINE_BYTES // 2**20} MiB.")
        # A quote that is still open holds line breaks, unless it never closes: then it was only a mark, such as 5".
        quotes = text.count('"') + rest[0].count('"') if '"' in text or '"' in rest[0] else 0
        while quotes % 2 and rest[-1] and len(rest) < 10_000:
            rest.append(stream.readline(limits.LINE_BYTES))
            quotes += rest[-1].count('"')
        return "".join(rest)

    def texts(self, chunk: Chunk) -> pl.DataFrame:
        """The cells of a chunk, as text."""
        frame = self._parsed(chunk, {})
        if frame is None:
            names = self.layout.names
            frame = pl.DataFrame(dict(zip(names, zip(*self._checked_rows(chunk)))), dict.fromkeys(names, pl.String))
        return frame

    def typed(self, chunk: Chunk, types: Mapping[str, Any]) -> pl.DataFrame | None:
        """The same with some columns as numbers, or None if their cells are not all plain numbers."""
        frame = self._parsed(chunk, types) if types else None
        if frame is None:
            frame = self.texts(chunk)
            try:
                return frame.with_columns(frame[name].replace("", None).cast(dtype) for name, dtype in types.items())
            except pl.exceptions.PolarsError:
                return None
        return frame

    def _parsed(self, chunk: Chunk, types: Mapping[str, Any]) -> pl.DataFrame | None:
        """The fast way. It gives None unless every line is one regular row."""
        text, names, separator, quoted = chunk.text, self.layout.names, self.separator, '"' in chunk.text
        if separator == " " or (quoted and f'{separator} "' in text):
            return None
        schema = {name: types.get(name, pl.String) for name in names}
        try:
            frame = pl.read_csv(text.encode(), has_header=False, separator=separator, schema=schema)
        except pl.exceptions.PolarsError:
            return None
        texts = [column for column in frame if column.dtype == pl.String and quoted]
        if len(frame) < chunk.lines and any(map(self._holds_rows, (_broken_cells(column) for column in texts))):
            return None
        if not frame[names[-1]].has_nulls():
            return frame
        # polars pads a short row in silence, so see that every separator is accounted for.
        inside = sum(column.str.count_matches(separator, literal=True).sum() for column in texts)
        return frame if text.count(separator) - inside == len(frame) * (len(names) - 1) else None

    def _holds_rows(self, cells: list[str]) -> bool:
        """Whether two stray quotes have made one cell of several rows."""
        fewest, fields = 3 if self.separator in ", " else 1, len(self.layout.names) - 1
        return any(cell.count(self.separator) == cell.count("\n") * fields >= fewest * fields > 0 for cell in cells)

    def _checked_rows(self, chunk: Chunk) -> list[list[str]]:
        """The slow way, for chunks with blank lines, loose quotes or a ragged row."""
        names, records, rows = self.layout.names, _records(chunk.text, self.separator), []
        needed = max((i + 1 for i, name in enumerate(names) if name not in self.layout.nameless), default=len(names))
        start, ends_quoted = 0, chunk.text.rstrip().endswith('"')
        with self._parsing():
            for row in records:
                fault, unclosed = "", row[-1:] and row[-1].endswith("\n") and records.line_num >= chunk.lines
                if (unclosed and not ends_quoted) or (records.line_num > start + 1 and self._holds_rows(row)):
                    fault = "a quote is opened, and swallows the rows after it"
                elif len(row) != len(names):
                    if (
                        chunk.last
                        and start >= chunk.lines - FOOTER_ROWS
                        and 0 < len(row) < len(names)
                        and _is_prose(row)
                    ):
                        row = [self.separator.join(row)]
                    elif "".join(row[len(names) if len(row) >= needed else 0 :]).strip():
                        fault = f"the row has {plural(len(row), 'field')}, but the header has {len(names)}"
                    row = (row + [""] * len(names))[: len(names)]
                if fault:
                    raise InputError(f"{self.path.name}, line {chunk.lines_before + start + 1}: {fault}.")
                rows.append(row)
                start = records.line_num
        return rows or [[""] * len(names)]


def _is_prose(row: list[str]) -> bool:
    """A footer's line, and not a row that was cut short."""
    numbers = any(re.fullmatch(r"\s*-?[\d.]+", cell) for cell in row)
    return bool(re.match(SENTENCE, row[0])) and (":" in row[0] or not numbers)


def _broken_cells(column: pl.Series) -> list[str]:
    return column.filter(column.str.contains("\n", literal=True)).to_list()
