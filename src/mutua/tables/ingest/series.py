"""One column, from a list, an array or any frame library's series, becomes raw numbers or labels."""

import datetime
import math
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from mutua.core.arrays import as_array
from mutua.core.errors import InputError
from mutua.core.forks import refuse_polars_after_fork
from mutua.core.types import Array
from mutua.tables.ingest.raw import Labels, Numbers, Raw
from mutua.tables.ingest.texts import labels_of_arrow, labels_of_numpy, labels_of_polars

_LIBRARIES = ("pandas", "polars", "pyarrow", "narwhals", "dask")
# Shorter columns of text are not worth a kernel.
_LONG = 2000


def library_of(thing: Any) -> str:
    """The frame library that a thing belongs to, if any. None of them is imported to find out."""
    return next((name for kind in type(thing).__mro__ if (name := kind.__module__.partition(".")[0]) in _LIBRARIES), "")


def raw_column(column: Any, name: str) -> Raw:
    if type(column) is np.ndarray:
        return _of_array(column, name)
    if isinstance(column, Labels | Numbers):
        return column
    if library_of(column):
        return _of_series(column.compute() if library_of(column) == "dask" else column, name)
    if isinstance(column, np.ma.MaskedArray) and column.ndim == 1:
        return _of_objects(column.tolist(), name)
    return _of_array(as_array(column, f"The column {name!r}"), name)


def too_long_for_floats(integers: Array) -> bool:
    return integers.itemsize == 8 and bool(integers.size) and max(int(integers.max()), -int(integers.min())) > 2**53


def numbers_of(values: Array) -> Numbers:
    if values.dtype.kind == "b":
        return Numbers(values.view(np.uint8), "boolean")
    usual = values.dtype.isnative and (values.dtype.kind != "f" or values.itemsize in (4, 8))
    return Numbers(values if usual else values.astype(np.float64))


def _of_array(column: Array, name: str) -> Raw:
    if column.ndim != 1:
        raise InputError(f"The column {name!r} must be a vector, but its shape is {column.shape}.")
    kind = column.dtype.kind
    if kind in "iu" and too_long_for_floats(column):
        return Numbers((column - column.min()).astype(np.uint64).astype(np.float64)[None], origin=int(column.min()))
    if kind in "biuf":
        return numbers_of(column[None])
    if kind in "Mm":
        ticks = column.astype(f"{kind}8[us]")
        microseconds = np.where(np.isnat(ticks), np.nan, ticks.view(np.int64))
        return Numbers(microseconds[None], "date" if kind == "M" else "duration")
    if kind in "cV":
        raise InputError(f"The column {name!r} holds {column.dtype}, which is neither real numbers nor labels.")
    return labels_of_numpy(column) if kind == "U" and len(column) > _LONG else _of_objects(column.tolist(), name)


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ in ("NAType", "NaTType") or bool(value != value)


def _containers(name: str) -> InputError:
    return InputError(f"The column {name!r} holds lists or other containers. Each cell must be one value.")


def _of_objects(values: list[Any], name: str) -> Raw:
    try:
        positions = {value: i for i, value in enumerate(dict.fromkeys(values))}
    except TypeError:
        raise _containers(name) from None
    return _interpreted(np.fromiter(map(positions.__getitem__, values), np.int32, len(values)), list(positions))


def _as_time(value: Any) -> Any:
    """A moment in UTC or a length of time, as numpy has them; None for anything else."""
    value = value.to_timestamp() if type(value).__name__ == "Period" else value
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value, None) - datetime.datetime.min
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return np.timedelta64(value, "us")
    if isinstance(value, datetime.datetime) and value.tzinfo:
        value = value.astimezone(datetime.UTC).replace(tzinfo=None)
    return np.array(value, "M8[us]")[()] if isinstance(value, datetime.date | np.datetime64) else None


def _interpreted(codes: Array, distinct: list[Any]) -> Raw:
    """Python objects are numbers or times if all of them are, and otherwise labels. A code of -1 is missing."""
    if all(type(value) is str for value in distinct):
        return Labels(codes, distinct)
    values: list[Any] = [None if is_missing(value) else value for value in (*distinct, None)]
    present = [value for value in values if value is not None]
    if len(types := {type(_as_time(value)) for value in present}) == 1 and type(None) not in types:
        return _of_array(
            np.array(list(map(_as_time, values)), "M8[us]" if np.datetime64 in types else "m8[us]")[codes], ""
        )
    if present and all(type(value) is not bool and isinstance(value, Real | Decimal) for value in present):
        long = all(isinstance(value, Integral) for value in present) and max(map(abs, present)) > 2**53
        origin = int(min(present)) if long else 0
        numbers = np.array([math.nan if value is None else float(value - origin) for value in values])
        return Numbers(numbers[codes][None], origin=origin)
    texts = (value.decode(errors="replace") if isinstance(value, bytes) else value for value in values[:-1])
    return Labels(codes, ["" if text is None else str(text) for text in texts])


def _of_series(native: Any, name: str) -> Raw:
    if isinstance(getattr(native, "dtype", None), np.dtype) and native.dtype.kind != "O":
        return _of_array(np.asarray(native), name)
    import narwhals as nw

    if library_of(native) == "pyarrow" and not hasattr(native, "chunks"):
        import pyarrow

        native = pyarrow.chunked_array([native])
    series = nw.from_native(native, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):  # a pandas Index, Categorical or extension array
        return _of_array(np.asarray(native, object), name)
    dtype, library = series.dtype, library_of(native := series.to_native())
    if dtype.is_nested():
        raise _containers(name)
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if dtype.is_temporal() and dtype != nw.Time:
        return _of_array((series.cast(nw.Datetime("us")) if dtype == nw.Date else series).to_numpy(), name)
    if dtype.is_numeric():
        whole = dtype.is_integer() and dtype != nw.Int128 and not series.null_count()
        values = (
            series if whole or (dtype.is_float() and not series.null_count()) else series.cast(nw.Float64)
        ).to_numpy()
        if whole or dtype.is_float() or not (np.abs(values) > 2**53).any():
            return _of_array(values, name)
    if library == "polars" and dtype in (nw.String, nw.Categorical, nw.Enum):
        refuse_polars_after_fork()
        return labels_of_polars(native if dtype == nw.String else native.cast(str))
    if dtype == nw.String and (texts := _arrow_texts(native)) is not None:
        return labels_of_arrow(texts)
    if library != "pandas":
        if dtype == nw.Categorical:
            return _of_series(native.cast(native.type.value_type).cast("string"), name)
        if dtype == nw.Boolean and not series.null_count():
            return _of_array(series.to_numpy(), name)
        return _of_objects(series.to_list(), name)
    try:
        codes, distinct = native.factorize()
    except TypeError:
        raise _containers(name) from None
    categorical = dtype in (nw.Categorical, nw.Enum)
    return Labels(codes, list(map(str, distinct))) if categorical else _interpreted(codes, distinct.tolist())


def _arrow_texts(native: Any) -> Any:
    """The Arrow array behind a long column of text, if there is one. pandas keeps its text in one by default."""
    array: Any = getattr(native, "array", None)
    texts = array.__arrow_array__() if type(array).__name__.startswith("Arrow") else native
    return texts if len(native) > _LONG and str(getattr(texts, "type", "")) in ("string", "large_string") else None
