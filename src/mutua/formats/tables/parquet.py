"""A Parquet file, or a folder of them, in memory or in batches."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from mutua.core.errors import InputError, listing
from mutua.formats.tables.cells import Interpreter
from mutua.formats.tables.tabular import interpreter_for, parts_from, reading, table_from
from mutua.tables import Batches, Parts, Table

# Tables of up to this many bytes, once decoded, are held in memory.
HELD_BYTES = 2**28
BATCH_BYTES = 2**26
_PANDAS_INDEX = "__index_level_0__"
_WIDTHS = {pl.Boolean: 1, pl.Int8: 1, pl.UInt8: 1, pl.Int16: 2, pl.Int32: 4, pl.Float32: 4, pl.String: 24}


def read(
    path: Path, weights: Any = None, counts: Any = None, kinds: Mapping[str, str] | None = None, missing: Any = None
) -> Table:
    label = path.resolve().name
    with reading(label, "Parquet"):
        batches = _ParquetBatches(_files(path), path.is_dir(), label, kinds, missing)
        notes = [f"Left out, because they hold lists or records: {listing(batches.nested)}."] if batches.nested else []
        if batches.row_bytes * sum(batches.heights) > HELD_BYTES:
            return table_from(batches, batches.interpreter, notes, weights, counts)
        frames = [batches.scan(file, batches.names).collect() for file in batches.files]
        return table_from(
            parts_from(pl.concat(frames, rechunk=False), batches.interpreter, {}),
            batches.interpreter,
            notes,
            weights,
            counts,
        )


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in (".parquet", ".pq")
        and file.is_file()
        and not any(part[0] in "._" for part in file.relative_to(path).parts)
    )
    if not found:
        raise InputError(f"{path} is a folder with no Parquet files in it.")
    return found


class _ParquetBatches(Batches):
    def __init__(
        self, files: list[Path], hive: bool, label: str, kinds: Mapping[str, str] | None, missing: Any
    ) -> None:
        self.files, self.hive = [file.resolve() for file in files], hive
        schemas = [self._lazy(file).collect_schema() for file in self.files]
        self.heights = [self._lazy(file).select(pl.len()).collect().item() for file in self.files]
        self.schema = _common_schema(schemas, self.files, self.heights, label)
        self.nested = [name for name, dtype in self.schema.items() if dtype.is_nested()]
        self.names = [name for name in self.schema if name not in self.nested and name != _PANDAS_INDEX]
        self.row_bytes = sum(_WIDTHS.get(self.schema[name].base_type(), 8) for name in self.names) or 1
        self.interpreter: Interpreter = interpreter_for(label, self.names, kinds, missing=missing)

    def _lazy(self, file: Path) -> pl.LazyFrame:
        return pl.scan_parquet(file, hive_partitioning=self.hive, glob=False, low_memory=True)

    def scan(self, file: Path, names: Sequence[str]) -> pl.LazyFrame:
        lazy = self._lazy(file)
        # By position, because polars reads a name such as "^a$" as a pattern.
        places = {name: i for i, name in enumerate(lazy.collect_schema())}
        return lazy.select(pl.nth(places[name]).cast(self.schema[name]) for name in names)

    def batches(self, names: Sequence[str]) -> Iterator[Parts]:
        step = max(BATCH_BYTES // self.row_bytes, 1)
        with reading(self.interpreter.label, "Parquet"):
            for file, height in zip(self.files, self.heights):
                for first in range(0, height, step):
                    yield parts_from(self.scan(file, names).slice(first, step).collect(), self.interpreter, {})


def _common_schema(
    schemas: list[pl.Schema], files: list[Path], heights: list[int], label: str
) -> dict[str, pl.DataType]:
    """Files may store a column as different kinds of number, or with no type where it is all gaps."""
    common, first_row = dict(schemas[0]), 1
    for schema, file, height in zip(schemas, files, heights):
        if odd := set(schema) ^ set(common):
            raise InputError(f"{label}: {file.name} and {files[0].name} differ in the columns {listing(sorted(odd))}.")
        for name, dtype in schema.items():
            kinds = (dtype, common[name])
            if pl.Null in kinds or dtype == common[name]:
                common[name] = common[name] if dtype == pl.Null else dtype
            elif all(kind.is_numeric() for kind in kinds):
                common[name] = pl.Int64() if all(kind.is_integer() for kind in kinds) else pl.Float64()
            elif all(kind in (pl.String, pl.Categorical, pl.Enum) for kind in kinds):
                common[name] = pl.String()
            else:
                raise InputError(
                    f"{label}: {name!r} changes from {common[name]} to {dtype} at row {first_row:,}, in {file.name}."
                )
        first_row += height
    return {name: pl.String() if dtype in (pl.Categorical, pl.Enum) else dtype for name, dtype in common.items()}
