"""Type names used throughout."""

from collections.abc import Sequence
from typing import Any, Literal

from numpy.typing import NDArray

Array = NDArray[Any]
Kind = Literal["categorical", "numeric"]
Unit = Literal["bits", "nats"]
Names = tuple[str, ...]
"""Variables taken jointly, spelled as the source spells them."""
NameOrNames = str | Sequence[str]
