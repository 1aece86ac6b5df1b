"""The report on pairs of variables and a target."""

from dataclasses import dataclass

from mutua.core.results.base import Result
from mutua.core.types import Names


@dataclass(frozen=True, slots=True)
class InteractionRow:
    """Two variables against the target.

    Attributes
    ----------
    first, second : str
        The first tells more alone.
    together : float
        What they tell jointly.
    interaction : float
        That, less what each tells alone. Above 0 they complete each other, and below 0 they overlap.
    low, high : float
        The 95% interval of `interaction`.
    """

    first: str
    second: str
    together: float
    interaction: float
    low: float
    high: float


@dataclass(frozen=True, repr=False)
class InteractionReport(Result):
    """Pairs of variables, from the greatest synergy to the greatest overlap.

    Attributes
    ----------
    target : str or tuple of str
    evidence : dict
        What was observed.
    rows : tuple of InteractionRow
    alone : dict
        What each variable tells by itself.
    pairs_tried : int
        How many pairs were looked at. Where they are many, `rows` has only the most promising.

    Examples
    --------
    >>> last = mutua.interaction_report("examples/asia.bif", "lung").rows[-1]
    >>> last.first, last.second, round(last.interaction, 2)
    ('either', 'xray', -0.18)
    """

    target: str | Names
    evidence: dict[str, str]
    rows: tuple[InteractionRow, ...]
    alone: dict[str, float]
    pairs_tried: int
    _row_type = InteractionRow
