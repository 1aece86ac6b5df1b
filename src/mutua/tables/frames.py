"""Frames, dicts, arrays and lists become named raw columns."""

import datetime
import math
import operator
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from mutua.core import limits
from mutua.core.errors import InputError
from mutua.core.forks import refuse_polars_after_fork
from mutua.core.threads import parallel
from mutua.core.types import Array
from mutua.tables.columns import Labels, Numbers, Raw
from mutua.tables.texts import labels_of_arrow, labels_of_numpy, labels_of_polars

Parts = list[tuple[Sequence[str], Raw]]
"""Raw columns with their names. The columns of a 2-D array stay together, which is faster."""


@dataclass(frozen=True)
class Prepared:
    """Columns that are raw already, and that nobody else holds."""

    parts: Parts


# Shorter columns of text are not worth a kernel.
_LONG = 2000
_SHAPES = "a data frame, a dict of columns, a 2-D array, a network, a mixture or a path"


def _library(thing: Any) -> str:
    return next((m for k in type(thing).__mro__ if (m := k.__module__.partition(".")[0]) in _FRAMES), "")


_FRAMES = ("pandas", "polars", "pyarrow", "narwhals", "dask", "dask_expr")


def _is_frame(thing: Any) -> bool:
    return hasattr(type(thing), "columns")


def is_dask(thing: Any) -> bool:
    return _library(thing).startswith("dask") and hasattr(thing, "columns")


def unique_names(names: Iterable[object]) -> list[str]:
    """Nameless columns are named by position, and repeats are numbered."""
    texts = ["" if name is None else str(name) for name in names]
    texts = [text if text.strip() else f"column {i + 1}" for i, text in enumerate(texts)]
    taken, seen = set(texts), Counter[str]()
    for i, text in enumerate(texts if len(taken) < len(texts) else ()):
        seen[text] += 1
        if seen[text] > 1:
            while f"{text} ({seen[text]})" in taken:
                seen[text] += 1
            texts[i] = f"{text} ({seen[text]})"
            taken.add(texts[i])
    return texts


def narrowed(data: Any, needed: Iterable[Any]) -> Any:
    """Only the needed columns of a frame, if each is spelled exactly. Else all of it, for the search for near names."""
    names = [name for side in needed if side is not None for name in (side if type(side) in (list, tuple) else [side])]
    if not names or not _library(data) or not _is_frame(data) or type(data).__name__ == "LazyFrame":
        return data
    columns = Counter(getattr(data, "column_names", None) if _library(data) == "pyarrow" else data.columns)
    if not all(type(name) is str and columns[name] == 1 for name in names):
        return data
    return data[list(dict.fromkeys(names))] if is_dask(data) else {name: data[name] for name in names}


def parts_of(data: Any) -> Parts:
    """Every column of a table in memory, checked to be of one length."""
    if isinstance(data, Prepared):
        return data.parts
    if isinstance(data, Mapping):
        named = [(str(name), column) for name, column in data.items()]
    elif _library(data) and _is_frame(data):
        named = _frame_columns(data)
    else:
        matrix = _as_array(data, "The data")
        if matrix.dtype.names:
            named = [(name, matrix[name]) for name in matrix.dtype.names]
        elif matrix.ndim != 2:
            raise InputError(f"A source is {_SHAPES}, not this {type(data).__name__}.")
        else:
            return _matrix_parts([f"x{i}" for i in range(matrix.shape[1])], matrix)
    check_width(len(named))
    names = unique_names(name for name, _ in named)
    work = sum([_work(column) for _, column in named])
    raws = parallel(lambda i: raw_column(named[i][1], names[i]), range(len(named)), work)
    for name, raw in zip(names, raws):
        if len(raw) != len(raws[0]):
            raise InputError(
                f"The columns differ in length: {names[0]!r} has {len(raws[0]):,} rows and {name!r} has {len(raw):,}."
            )
    return [((name,), raw) for name, raw in zip(names, raws)]


def _work(column: Any) -> float:
    """Only long columns that are not yet numbers take time to convert."""
    if getattr(getattr(column, "dtype", None), "kind", "O") in "biuf" or isinstance(column, list | tuple):
        return 0.0
    return 5.0 * rows if (rows := operator.length_hint(column)) > 20_000 else 0.0


def check_width(columns: int) -> None:
    if columns > limits.TABLE_COLUMNS:
        raise InputError(f"The table has {columns:,} columns; the limit is {limits.TABLE_COLUMNS:,}. Is it transposed?")


def _matrix_parts(names: list[str], matrix: Array) -> Parts:
    check_width(len(names))
    small = matrix.dtype.kind in "iu" and (matrix.itemsize < 8 or not _too_large(matrix))
    if (small or matrix.dtype.kind in "bf") and not np.ma.is_masked(matrix):
        return [(names, _numbers(np.asarray(matrix).T))]
    return [((name,), raw_column(matrix[:, i], name)) for i, name in enumerate(names)]


def _frame_columns(frame: Any) -> list[tuple[str, Any]]:
    if _library(frame) == "pandas":  # narwhals refuses repeated names, which pandas allows
        return [(str(name), column) for name, column in frame.items()]
    if _library(frame) == "polars":
        refuse_polars_after_fork()
    import narwhals

    known = narwhals.from_native(frame)
    eager = known.collect() if isinstance(known, narwhals.LazyFrame) else known
    return [(column.name, column.to_native()) for column in eager.iter_columns()]


def _as_array(values: Any, what: str) -> Array:
    if hasattr(values, "toarray"):
        return np.asarray(values.toarray())
    if isinstance(values, np.ndarray):
        return values
    try:
        array = np.asarray(values)
        # numpy would turn [1, "a", nan] into text, and lose which entries were missing.
        return np.array(values, object) if array.dtype.kind in "US" else array
    except ValueError:
        raise InputError(f"{what} must be rectangular, but its rows differ in length.") from None


def sample_columns(samples: Any, role: str) -> dict[str, Any]:
    """The columns of a vector or a matrix passed as `role`."""
    if isinstance(samples, str):
        raise InputError(f"{role} is the name {samples!r}, but there is no source to look it up in. Pass source=...")
    if _library(samples):
        if not _is_frame(samples):
            return {role: samples}
        return {f"{role}[{i}]": column for i, (_, column) in enumerate(_frame_columns(samples))}
    array = _as_array(samples, role)
    if array.ndim not in (1, 2) or not array.shape[-1]:
        raise InputError(f"{role} must be a vector or a 2-D array with a row per sample, and hold at least one row.")
    return {role: array} if array.ndim == 1 else {f"{role}[{i}]": array[:, i] for i in range(array.shape[1])}


def raw_column(column: Any, name: str) -> Raw:
    if type(column) is not np.ndarray:
        if isinstance(column, Labels | Numbers):
            return column
        column = _series_values(column, name) if _library(column) else _as_array(column, f"The column {name!r}")
        if isinstance(column, Labels):
            return column
        if isinstance(column, np.ma.MaskedArray):
            column = np.where(np.ma.getmaskarray(column), None, column.data.astype(object))  # type: ignore[call-overload]
    if column.ndim != 1:
        raise InputError(f"The column {name!r} must be a vector, but its shape is {column.shape}.")
    kind = column.dtype.kind
    if kind in "iu" and column.itemsize == 8 and _too_large(column):
        return Numbers((column - column.min()).astype(np.uint64).astype(np.float64)[None], origin=int(column.min()))
    if kind in "biuf":
        return _numbers(column[None])
    if kind in "Mm":
        ticks = column.astype(f"{kind}8[us]")
        microseconds = np.where(np.isnat(ticks), np.nan, ticks.view(np.int64))
        return Numbers(microseconds[None], "date" if kind == "M" else "duration")
    if kind in "cV":
        raise InputError(f"The column {name!r} holds {column.dtype}, which is neither real numbers nor labels.")
    return labels_of_numpy(column) if kind == "U" and len(column) > _LONG else _objects(column.tolist(), name)


def _too_large(integers: Array) -> bool:
    return bool(integers.size) and max(int(integers.max()), -int(integers.min())) > 2**53


def _numbers(values: Array) -> Numbers:
    if values.dtype.kind == "b":
        return Numbers(values.view(np.uint8), "boolean")
    usual = values.dtype.isnative and (values.dtype.kind != "f" or values.itemsize in (4, 8))
    return Numbers(values if usual else values.astype(np.float64))


def _is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ in ("NAType", "NaTType") or bool(value != value)


def _is_number(value: Any) -> bool:
    """One that a float holds: longer whole numbers stay labels, so that none merge."""
    real = type(value) is not bool and isinstance(value, Real | Decimal)
    return real and (not isinstance(value, int) or abs(value) <= 2**53)


def _objects(values: list[Any], name: str) -> Raw:
    try:
        positions = {value: i for i, value in enumerate(dict.fromkeys(values))}
    except TypeError:
        raise InputError(f"The column {name!r} holds lists or other containers. Each cell must be one value.") from None
    return _interpreted(np.fromiter(map(positions.__getitem__, values), np.int32, len(values)), list(positions))


def _interpreted(codes: Array, distinct: list[Any]) -> Raw:
    """Python objects are numbers or dates if all of them are, and otherwise labels."""
    if all(type(value) is str for value in distinct):
        return Labels(codes, distinct)
    cleaned = [None if _is_missing(value) else value for value in distinct]
    present = [value for value in cleaned if value is not None]
    if present and all(map(_is_number, present)):
        return Numbers(
            np.array([math.nan if value is None else float(value) for value in (*cleaned, None)])[codes][None]
        )
    if present and all(isinstance(value, datetime.date | np.datetime64) for value in present):
        utc = [v.astimezone(datetime.UTC).replace(tzinfo=None) if getattr(v, "tzinfo", None) else v for v in cleaned]  # type: ignore[union-attr]
        return raw_column(np.array([*utc, None], "M8[us]")[codes], "")
    return Labels(
        codes, ["" if v is None else v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in cleaned]
    )


def _series_values(native: Any, name: str) -> Array | Labels:
    """A frame's column as a numpy array, or as labels found by the library's own hashing."""
    if isinstance(getattr(native, "dtype", None), np.dtype) and native.dtype.kind != "O":
        return np.asarray(native)
    import narwhals as nw

    if _library(native) == "pyarrow" and not hasattr(native, "chunks"):
        native = __import__("pyarrow").chunked_array([native])
    series = nw.from_native(native, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):  # a pandas Index, Categorical or extension array
        return np.asarray(native, object)
    dtype = series.dtype
    if dtype.is_nested():
        raise InputError(f"The column {name!r} holds lists or other containers. Each cell must be one value.")
    if dtype.is_numeric():
        plain = dtype.is_float() or (dtype.is_integer() and dtype != nw.Int128)
        if plain and not series.null_count():
            return series.to_numpy()
        return series.cast(nw.Float64).to_numpy()
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if isinstance(dtype, nw.Datetime | nw.Duration):
        return series.to_numpy()
    if dtype == nw.Date:
        return series.cast(nw.Datetime("us")).to_numpy()
    if _library(native) == "polars" and dtype not in (nw.Object, nw.Binary):
        refuse_polars_after_fork()
        return labels_of_polars(native if dtype == nw.String else _polars_text(native))
    if dtype == nw.String and (texts := _arrow_texts(native)) is not None:
        return labels_of_arrow(texts)
    codes, distinct = _factorized(series.to_native(), name)
    if dtype in (nw.Categorical, nw.Enum):
        return Labels(codes, list(map(str, distinct)))
    raw = _interpreted(codes, distinct)
    return (
        raw if isinstance(raw, Labels) else raw.values[0] if raw.style == "number" else raw.values[0].astype("M8[us]")
    )


def _polars_text(native: Any) -> Any:
    texts = native.cast(str)
    return texts.str.to_titlecase() if str(native.dtype) == "Boolean" else texts


def _arrow_texts(native: Any) -> Any:
    """The Arrow array behind a long column of text, if there is one. pandas keeps its text in one by default."""
    array = getattr(native, "array", None)
    texts = array.__arrow_array__() if type(array).__name__.startswith("Arrow") else native  # type: ignore[union-attr]
    return texts if len(native) > _LONG and str(getattr(texts, "type", "")) in ("string", "large_string") else None


def _factorized(native: Any, name: str) -> tuple[Array, list[Any]]:
    if _library(native) == "pandas":
        try:
            codes, distinct = native.factorize()
        except TypeError:
            raise InputError(
                f"The column {name!r} holds lists or other containers. Each cell must be one value."
            ) from None
        return codes, distinct.tolist()
    if _library(native) == "pyarrow":
        encoded = native.dictionary_encode().combine_chunks()
        return encoded.indices.cast("int32").fill_null(-1).to_numpy(), encoded.dictionary.to_pylist()
    refuse_polars_after_fork()
    values = native.to_list()
    positions = {value: i for i, value in enumerate(dict.fromkeys(values))}
    return np.array([positions[value] for value in values], np.int32), list(positions)
