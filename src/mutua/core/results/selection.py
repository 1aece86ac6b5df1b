"""What to look at next."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from mutua.core.results.base import Result, plain
from mutua.core.types import Names


@dataclass(frozen=True, slots=True)
class SelectionRow:
    """One step of a selection.

    Attributes
    ----------
    variable : str
    gain : float
        What it adds about the target to the picks before it.
    total : float
        What the picks so far tell together.
    cost : float
    low, high : float
        The 95% interval of `total`.
    """

    variable: str
    gain: float
    total: float
    cost: float
    low: float
    high: float


class Totals(NamedTuple):
    rows: tuple[SelectionRow, ...]
    available: float | None
    available_low: float | None
    available_high: float | None


class Deferred:
    """Totals that are measured when they are first needed. Then it lets go of the data that they came from."""

    def __init__(self, measure: Callable[[], Totals], wait: bool) -> None:
        self._held = measure if wait else measure()

    def __call__(self) -> Totals:
        held = self._held
        self._held = totals = held if isinstance(held, Totals) else held()
        return totals

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Deferred) and self() == other()

    def __getstate__(self) -> dict[str, Totals]:
        return {"_held": self()}


@dataclass(frozen=True, repr=False)
class Selection(Result):
    """What to look at next, in order.

    Attributes
    ----------
    target : str or tuple of str
    evidence : dict
        What was observed.
    entropy : float or None
        The target's: the most that the total could reach. None for a numeric target.
    rows : tuple of SelectionRow
    variables : tuple of str
        The names of the picks. A table's `rows` and `available` take longer, and are measured when first read.
    candidates : int
        How many there were to pick from.
    available, available_low, available_high : float or None
        What they all tell together, and its 95% interval. None where a network makes that too slow.

    Examples
    --------
    >>> picks = mutua.select("examples/asia.bif", "lung", candidates=["smoke", "xray"])
    >>> picks.variables, round(picks.rows[-1].total, 2)
    (('xray', 'smoke'), 0.2)
    """

    target: str | Names
    evidence: dict[str, str]
    entropy: float | None
    variables: Names
    candidates: int
    _totals: Deferred
    _row_type = SelectionRow

    @property
    def rows(self) -> tuple[SelectionRow, ...]:
        return self._totals().rows

    @property
    def available(self) -> float | None:
        return self._totals().available

    @property
    def available_low(self) -> float | None:
        return self._totals().available_low

    @property
    def available_high(self) -> float | None:
        return self._totals().available_high

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | dict(plain(self._totals()._asdict()))
