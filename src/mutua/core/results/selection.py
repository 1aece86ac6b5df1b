"""What to look at next."""

from dataclasses import dataclass

from mutua.core.results.base import Result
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
        The sum of the gains so far.
    cost : float
    """

    variable: str
    gain: float
    total: float
    cost: float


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
        The names of the picks.

    Examples
    --------
    >>> picks = mutua.select("examples/asia.bif", "lung", candidates=["smoke", "xray"])
    >>> picks.variables, round(picks.rows[-1].total, 2)
    (('xray', 'smoke'), 0.2)
    """

    target: str | Names
    evidence: dict[str, str]
    entropy: float | None
    rows: tuple[SelectionRow, ...]
    _row_type = SelectionRow

    @property
    def variables(self) -> Names:
        return tuple(row.variable for row in self.rows)
