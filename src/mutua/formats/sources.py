"""The doors: a path, a frame, a model or bare samples become a source."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

import numpy as np

from mutua.core import limits
from mutua.core.errors import InputError, listing
from mutua.core.source import Source, SourceLike
from mutua.core.types import Kind, NameOrNames, Names, Vector
from mutua.formats.files import as_text, extension, read_bytes
from mutua.formats.networks.objects import foreign_source

if TYPE_CHECKING:
    from mutua.tables import Table

# Each extension's module. A network's has `read_nodes(text, label)`; the others have `read(path, **options)`.
NETWORK_FORMATS = {
    "bif": "bif",
    "net": "hugin",
    "xdsl": "genie",
    "dne": "netica",
    "dnet": "netica",
    "xml": "xmlbif",
    "xmlbif": "xmlbif",
    "bifxml": "xmlbif",
}
OTHER_FORMATS = {
    "csv": "tables.delimited",
    "tsv": "tables.delimited",
    "tab": "tables.delimited",
    "txt": "tables.delimited",
    "xlsx": "tables.workbook",
    "xlsm": "tables.workbook",
    "xlsb": "tables.workbook",
    "xls": "tables.workbook",
    "ods": "tables.workbook",
    "parquet": "tables.parquet",
    "pq": "tables.parquet",
    "json": "fit",
}

_DESIGN_OPTIONS = "groups", "time", "independent"
_BINARY = {"neta": "dne", "hkb": "net", "xbl": "bif"}
# GeNIe and others declare one of these whatever they write, so only another declaration is believed.
_DECLARED = re.compile(rb"""<\?xml[^>]*encoding=["'](?!utf-|us-ascii|iso-8859-1\b)([\w-]+)""", re.IGNORECASE)


class ReadOptions(TypedDict, total=False):
    """What `read` takes. None is the same as leaving an option out."""

    weights: str | Vector | None
    counts: str | Vector | None
    kinds: Mapping[str, Kind] | None
    groups: NameOrNames | None
    time: str | None
    independent: bool | None
    missing: str | float | Sequence[str | float] | None
    encoding: str | None
    sheet: str | int | None
    decimal: Literal[".", ","] | None
    day_first: bool | None
    memory_limit: float | None


def read(path: str | os.PathLike[str], **options: Unpack[ReadOptions]) -> Source:
    """The network, table or mixture in a file, by its extension; or the table in a folder of Parquet files.

    Parameters
    ----------
    path
        A table (csv, tsv, txt, xlsx, parquet and others), a network (bif, net, xdsl, dne, xml) or a stored fit (json).
    **options
        Each is refused for a file that it does not apply to.

        weights, counts, kinds
            As in `Table`.
        groups, time, independent
            How the rows were drawn, as in `Table`. The first two take names.
        missing
            What marks a gap in a table, in place of NA, N/A, NaN, null and ?.
        encoding
            That of a text file, if it is not UTF-8, UTF-16 or Windows-1252.
        sheet
            A workbook's sheet, by name or by number from 1. By default, the largest.
        decimal, day_first
            How to read numbers such as 1,234 and dates such as 01/02/2024, where the file does not settle it.
        memory_limit
            As in `Network`.

    Returns
    -------
    Table, Network or Mixture

    Examples
    --------
    >>> mutua.read("examples/asia.bif").parents["dysp"]
    ('bronc', 'either')
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"read takes a path, not {type(path).__name__}. Frames and arrays go to Table.")
    file = Path(os.path.expanduser(path))
    if not os.path.exists(file):
        raise InputError(f"There is no file {os.fspath(path)[:300]!r}.")
    kind = "parquet" if file.is_dir() else extension(file)
    reader: Callable[..., Source]
    if kind in NETWORK_FORMATS:
        reader = _read_network
    elif kind in OTHER_FORMATS:
        reader = import_module(f"mutua.formats.{OTHER_FORMATS[kind]}").read
    elif kind in _BINARY:
        raise InputError(f"{file.name} is in its program's own binary format. Save it there as .{_BINARY[kind]}.")
    else:
        known = ", ".join([*OTHER_FORMATS, *NETWORK_FORMATS])
        raise InputError(f"{file.name} has no extension that mutua reads. It reads {known}, and text also as .gz.")
    chosen: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    accepted = list(inspect.signature(reader).parameters)[1:]
    if OTHER_FORMATS.get(kind, "").startswith("tables."):
        accepted += _DESIGN_OPTIONS
    if unknown := [name for name in chosen if name not in accepted]:
        takes = f"It takes {listing(accepted)}." if accepted else "It takes none."
        raise InputError(f"The option {unknown[0]!r} does not apply to {file.name}. {takes}")
    design = {name: chosen.pop(name) for name in _DESIGN_OPTIONS if name in chosen}
    source = reader(file, **chosen).replaced(origin=file.resolve())
    return as_table(source).declaring(**design) if design else source


def _read_network(path: Path, encoding: str | None = None, memory_limit: float = limits.NETWORK_MEMORY) -> Source:
    from mutua.networks.network import Network

    data = read_bytes(path, limits.NETWORK_FILE_BYTES)
    if not data.strip():
        raise InputError(f"{path.name} is empty.")
    if declared := _DECLARED.match(data):
        encoding = encoding or declared[1].decode()
    module = import_module(f"mutua.formats.networks.{NETWORK_FORMATS[extension(path)]}")
    return Network.from_nodes(module.read_nodes(as_text(data, path.name, encoding), path.name), path.name, memory_limit)


def as_source(thing: SourceLike, needed: Iterable[object] = ()) -> Source:
    """`needed` has every name, or sequence of names, that will be asked about. A frame's other columns are spared."""
    if isinstance(thing, Source):
        return thing
    if isinstance(thing, str | os.PathLike):
        return read(thing)
    if (model := foreign_source(thing)) is not None:
        return model
    from mutua.tables import Table, dated_index, narrowed, with_arrays_as_columns

    data, _, hidden = with_arrays_as_columns(narrowed(thing, needed), index=dated_index(thing))
    return Table.borrowing(data).hiding(hidden)


def source_of_samples(sides: Mapping[str, Any]) -> tuple[Source, list[Names]]:
    """A table of the vectors and matrices passed as x, y and given, and the names of each one's columns."""
    from mutua.tables import Table, sample_columns

    columns = [
        {} if role == "given" and samples is None else sample_columns(samples, role) for role, samples in sides.items()
    ]
    table = Table.borrowing({name: column for side in columns for name, column in side.items()})
    return table, [tuple(side) for side in columns]


def as_table(thing: Any) -> "Table":
    """A table, where a bare vector is also one: a column named after its Series, or x0."""
    from mutua.tables import Table

    vector = (
        len(thing.shape) == 1
        if hasattr(thing, "shape")
        else isinstance(thing, list | tuple) and not any(map(np.ndim, thing[:1]))
    )
    source = as_source({str(getattr(thing, "name", None) or "x0"): thing} if vector else thing)
    if not isinstance(source, Table):
        raise InputError(f"{source.label} is not a table of data.")
    return source
