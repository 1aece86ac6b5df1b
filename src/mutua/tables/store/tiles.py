"""Columns in memory, grouped into tiles that are each worth one call of a kernel and fit a cache."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import as_strided

from mutua.core.threads import spans, thread_count
from mutua.core.types import Array
from mutua.tables.ingest.raw import Labels, Numbers, Parts, Raw
from mutua.tables.store import binning

_TILE_BYTES, _TILE_COLUMNS = 2**20, 256
_SHORT = 4096
_CACHE_LINE = 64


def tiles(parts: Parts) -> Iterator[tuple[Sequence[str], Raw]]:
    """Short columns are gathered and long matrices are cut."""
    run: list[tuple[str, Numbers]] = []

    def gathered() -> Iterator[tuple[Sequence[str], Raw]]:
        if run:
            yield ([name for name, _ in run], Numbers(np.concatenate([raw.values for _, raw in run]), run[0][1].style))
            run.clear()

    for names, raw in _rejoined(parts):
        if isinstance(raw, Numbers) and len(names) == 1 and len(raw) < _SHORT and not raw.origin:
            if run and (
                len(run) == _TILE_COLUMNS or (run[0][1].values.dtype, run[0][1].style) != (raw.values.dtype, raw.style)
            ):
                yield from gathered()
            run.append((names[0], raw))
            continue
        yield from gathered()
        if isinstance(raw, Labels):
            yield names, raw
            continue
        step = min(_TILE_BYTES // (len(raw) * raw.values.itemsize), _TILE_COLUMNS)
        if _interleaved(raw.values):  # use the whole of each cache line that is read
            step = max(step, min(_CACHE_LINE // raw.values.itemsize, len(names) // (2 * thread_count())))
        for span in spans(len(names), step):
            yield names[span], Numbers(raw.values[span], raw.style, raw.origin)
    yield from gathered()


def _rejoined(parts: Parts) -> Parts:
    """Neighbouring columns of one row-major matrix as that matrix again, so that its memory is read once."""
    joined: list[tuple[Sequence[str], Raw]] = []
    expected = None
    for names, raw in parts:
        if isinstance(raw, Labels) or len(names) > 1 or raw.values.flags.c_contiguous or len(raw) < _SHORT:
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


def contiguous(values: Array) -> Array:
    """In one layout, and read-only, so that each dtype compiles once."""
    if _interleaved(values) and values.size > 2**16:
        tile = np.empty(values.shape, values.dtype)
        binning.transpose(values, tile)
    else:
        tile = np.ascontiguousarray(values).view()
    tile.flags.writeable = False
    return tile
