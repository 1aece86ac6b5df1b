"""Raw columns become small integer codes, once, with a codebook for each."""

import math
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import as_strided

from mutua.core.errors import InputError
from mutua.core.threads import parallel, spans, thread_count
from mutua.core.types import Array, Kind
from mutua.tables.ingest.frames import Parts
from mutua.tables.store import binning
from mutua.tables.store.blocks import Block
from mutua.tables.store.columns import Column, Labels, Numbers, Raw

MOST_CATEGORIES = 20
_TILE_BYTES = 2**20
# Sorting a million labels would cost more than counting them, and their order changes no result.
_MOST_SORTED = 200_000


def encode(parts: Parts, weights: Array, rows: float, kinds: Mapping[str, Kind]) -> tuple[dict[str, Column], Block]:
    """`rows` is how many rows the table stands for, which is more than it has if they come with counts."""
    parts = [(names, as_declared(raw, names[0], kinds.get(names[0]))) for names, raw in parts]
    slots = {name: i for i, name in enumerate(name for names, _ in parts for name in names)}
    block = Block(np.empty((len(slots), len(parts[0][1])), np.uint8), slots, {}, {}, weights)

    def encode_tile(tile: tuple[Sequence[str], Raw]) -> list[Column]:
        names, raw = tile
        if isinstance(raw, Labels):
            return [_encode_labels(names[0], raw, block)]
        return _encode_numbers(names, raw, block, rows, kinds)

    work = block.matrix.size * (1.0 if len(block) < 2000 else 4.0)
    tiles = parallel(encode_tile, list(_tiles(parts)), work * (len(block) > 500), "Encoding")
    return {column.name: column for tile in tiles for column in tile}, block


def as_declared(raw: Raw, name: str, kind: Kind | None) -> Raw:
    """Text that is declared numeric must spell numbers."""
    if kind != "numeric" or isinstance(raw, Numbers):
        return raw
    try:
        numbers = np.array([float(label) if label.strip() else math.nan for label in (*raw.labels, "")])
    except ValueError as error:
        found = str(error).partition(": ")[2][:60]
        raise InputError(
            f"{name!r} is declared numeric, but holds {found}. Mend that, or name it as missing."
        ) from None
    return Numbers(numbers[raw.codes][None])


def is_numeric(raw: Numbers, distinct: int, rows: float, declared: Kind | None) -> bool:
    if distinct < 2 or declared:
        return declared == "numeric" and distinct > 1
    few = distinct <= MOST_CATEGORIES and rows >= 2 * distinct
    return raw.style != "boolean" and (raw.style != "number" or not few)


def _tiles(parts: Parts) -> Iterator[tuple[Sequence[str], Raw]]:
    """Short columns are gathered and long matrices are cut, so that each piece is worth one call and fits a cache."""
    run: list[tuple[str, Numbers]] = []

    def gathered() -> Iterator[tuple[Sequence[str], Raw]]:
        if run:
            yield ([name for name, _ in run], Numbers(np.concatenate([raw.values for _, raw in run]), run[0][1].style))
            run.clear()

    for names, raw in _rejoined(parts):
        if isinstance(raw, Numbers) and len(names) == 1 and len(raw) < 4096 and not raw.origin:
            if run and (len(run) == 256 or (run[0][1].values.dtype, run[0][1].style) != (raw.values.dtype, raw.style)):
                yield from gathered()
            run.append((names[0], raw))
            continue
        yield from gathered()
        if isinstance(raw, Labels):
            yield names, raw
            continue
        step = min(_TILE_BYTES // (len(raw) * raw.values.itemsize), 256)
        if _interleaved(raw.values):  # use the whole of each cache line that is read
            step = max(step, min(64 // raw.values.itemsize, len(names) // (2 * thread_count())))
        for span in spans(len(names), step):
            yield names[span], Numbers(raw.values[span], raw.style, raw.origin)
    yield from gathered()


def _rejoined(parts: Parts) -> Parts:
    """Neighbouring columns of one row-major matrix as that matrix again, so that its memory is read once."""
    joined: list[tuple[Sequence[str], Raw]] = []
    expected = None
    for names, raw in parts:
        if isinstance(raw, Labels) or len(names) > 1 or raw.values.flags.c_contiguous or len(raw) < 4096:
            joined.append((names, raw))
            expected = None
            continue
        values, address = raw.values, raw.values.ctypes.data
        layout = id(values.base), values.dtype, values.strides[1], raw.style
        if (address, layout) == expected and isinstance(previous := joined[-1][1], Numbers):
            names = [*joined.pop()[0], *names]
            shape, strides = (len(names), len(raw)), (values.itemsize, values.strides[1])
            raw = Numbers(as_strided(previous.values, shape, strides, writeable=False), raw.style)
        joined.append((names, raw))
        expected = address + values.itemsize, layout
    return joined


def _interleaved(values: Array) -> bool:
    return len(values) > 1 and abs(values.strides[0]) < abs(values.strides[1])


def _contiguous(values: Array) -> Array:
    """In one layout, and read-only, so that each dtype compiles once."""
    if _interleaved(values) and values.size > 2**16:
        tile = np.empty(values.shape, values.dtype)
        binning.transpose(values, tile)
    else:
        tile = np.ascontiguousarray(values).view()
    tile.flags.writeable = False
    return tile


def _encode_numbers(
    names: Sequence[str], raw: Numbers, block: Block, rows: float, kinds: Mapping[str, Kind]
) -> list[Column]:
    first, values = block.slots[names[0]], raw.values
    codes = block.matrix[first : first + len(names)]
    books, facts = np.empty((len(names), 3, min(len(raw), 256))), np.zeros((len(names), 4), np.int64)
    tile = _contiguous(values)
    binning.encode_small(tile, block.weights, codes, books, facts)
    if len(names) == 1:
        tile = values  # frees the copy of a long column before it is sorted
    _encode_ranges(tile, block.weights, codes, books, facts)
    columns = []
    for i, (name, fact) in enumerate(zip(names, facts.tolist())):
        column = column_of(name, raw, books[i], fact, is_numeric(raw, fact[binning.DISTINCT], rows, kinds.get(name)))
        if column.numeric:
            block.values[name] = values[i]
        elif column.distinct > column.size - column.missing:
            column = _encode_categories(column, values[i], block)
        columns.append(column)
    return columns


def column_of(name: str, raw: Numbers, book: Array, facts: Sequence[int], numeric: bool) -> Column:
    size, distinct, missing, whole = facts
    return Column(
        name,
        numeric,
        book[binning.WEIGHTS, :size],
        bool(missing),
        distinct,
        raw.style,
        (),
        book[binning.LOWS, : size - missing],
        book[binning.HIGHS, : size - missing],
        bool(whole),
        raw.origin,
    )


def _encode_ranges(tile: Array, weights: Array, codes: Array, books: Array, facts: Array) -> None:
    for i in np.flatnonzero(facts[:, binning.SIZE] == 0).tolist():
        if len(weights):
            order = tile[i].argsort()
            binning.find_ranges(tile[i][order].astype(np.float64), weights[order], books[i], facts[i])
        else:
            binning.find_ranges(np.sort(tile[i]).astype(np.float64, copy=False), weights, books[i], facts[i])
        assign_ranges(tile[i], books[i, binning.LOWS, : facts[i, binning.SIZE] - facts[i, binning.MISSING]], codes[i])


def assign_ranges(values: Array, lows: Array, codes: Array) -> None:
    for first in range(0, len(values), 2**16):
        piece = values[first : first + 2**16].astype(np.float64)
        binning.assign(piece, lows, len(lows), codes[first : first + 2**16])


def _encode_categories(column: Column, values: Array, block: Block) -> Column:
    """Numbers that are declared categorical, and too many for a byte."""
    low, high = column.lows[0], column.highs[-1]
    codes: Array
    if column.whole and not column.missing and high - low < 4 * len(values):
        shifted = values.astype(np.int64) - int(low)
        occurs = np.bincount(shifted) > 0
        distinct, codes = np.flatnonzero(occurs) + low, (np.cumsum(occurs, dtype=np.int32) - 1)[shifted]
    else:
        distinct, codes = np.unique(values, return_inverse=True)
        distinct = distinct[: len(distinct) - column.missing].astype(np.float64)
    block.wide[column.name] = codes.astype(np.int32, copy=False)
    weights = np.bincount(codes, block.weights if len(block.weights) else None).astype(np.float64)
    return replace(column, weights=weights, lows=distinct, highs=distinct)


def tidy_labels(labels: Sequence[str]) -> list[str]:
    """Accents spelled one way, and blank text as "", which is missing."""
    return [
        "" if label.isspace() else label if label.isascii() else unicodedata.normalize("NFC", label) for label in labels
    ]


def _encode_labels(name: str, raw: Labels, block: Block) -> Column:
    # Position -1 is missing, and indexes the entry appended here.
    labels = [*tidy_labels(raw.labels), ""]
    totals = np.zeros(len(labels))
    codes = np.ascontiguousarray(raw.codes)
    (binning.total_by_byte if codes.dtype == np.uint8 else binning.total_by_code)(codes, block.weights, totals)
    occurring = dict.fromkeys([label for label, total in zip(labels, totals.tolist()) if total and label])
    texts = sorted(occurring) if len(occurring) <= _MOST_SORTED else list(occurring)
    positions = dict(zip(texts, range(len(texts))))
    renumbered = np.array([positions.get(label, len(texts)) for label in labels], np.int32)
    weights = np.bincount(renumbered, totals)
    missing = bool(weights[-1])
    if len(texts) + missing <= 256:
        binning.look_up(codes, renumbered.astype(np.uint8), block.matrix[block.slots[name]])
    else:
        block.wide[name] = renumbered[codes]
    return Column(name, False, weights[: len(texts) + missing], missing, len(texts), texts=texts)
