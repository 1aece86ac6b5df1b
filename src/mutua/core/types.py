"""Type names used throughout."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Protocol

from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Kind = Literal["categorical", "numeric"]
Unit = Literal["bits", "nats"]
Names = tuple[str, ...]
"""Variables taken jointly, spelled as the source spells them."""
NameOrNames = str | Sequence[str]


class Frame(Protocol):
    """A pandas, polars, pyarrow or Dask frame. None of them is imported to say so."""

    @property
    def columns(self) -> object: ...


class PgmpyNetwork(Protocol):
    def get_cpds(self) -> object: ...


class AgrumNetwork(Protocol):
    def topologicalOrder(self) -> object: ...


class SklearnMixture(Protocol):
    covariance_type: str


Vector = ArrayLike | Sequence[object]
"""A list, an array or a series, with an entry per row."""
TableData = Frame | Mapping[str, Vector] | ArrayLike | Sequence[Sequence[object]]
"""A data frame, a dict of columns, or a 2-D array with a row per sample."""
NamesOrData = NameOrNames | Vector | Frame
