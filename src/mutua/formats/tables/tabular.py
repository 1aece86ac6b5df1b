"""What the readers of tables share: from a frame of cells, or batches of them, to a Table with its notes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl

from mutua.core.errors import InputError
from mutua.core.forks import refuse_polars_after_fork
from mutua.core.threads import parallel
from mutua.formats.tables.cells import Interpreter, Reading
from mutua.tables import Partitions, Parts, Prepared, Table, check_width, checked_kinds


@contextmanager
def reading(label: str, kind: str) -> Iterator[None]:
    """Turns the reader's own errors into a message."""
    refuse_polars_after_fork()
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{label} cannot be read as {kind}: {str(error).splitlines()[0][:300]}") from None


def interpreter_for(label: str, names: Sequence[str], kinds: Mapping[str, str] | None, **options: Any) -> Interpreter:
    check_width(len(names))
    return Interpreter(label, checked_kinds(kinds, names, label), **options)


def parts_from(
    frame: pl.DataFrame, interpreter: Interpreter, readings: Mapping[str, Reading], first_row: int | None = None
) -> Parts:
    """`first_row` is given for a batch, whose cells must fit readings that were chosen without them."""
    row_name = None if first_row is None else lambda row: f"data row {first_row + row + 1:,}"
    columns = frame.get_columns()
    raws = parallel(
        lambda column: interpreter.raw(column, readings.get(column.name), row_name),
        columns,
        10.0 * frame.width * (len(frame) - 20_000),
    )
    return [((column.name,), raw) for column, raw in zip(columns, raws)]


def table_from(
    data: Parts | Partitions, interpreter: Interpreter, notes: Sequence[str], weights: Any, counts: Any
) -> Table:
    held = data if isinstance(data, Partitions) else Prepared(data)
    table = Table.borrowing(held, weights, counts, interpreter.kinds, interpreter.label)
    return table.replaced(notes=tuple(notes), column_notes=interpreter.notes, missing_spellings=interpreter.gaps)
