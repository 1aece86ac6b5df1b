"""The report on lags."""

from dataclasses import dataclass

from mutua.core.results.base import Result


@dataclass(frozen=True, slots=True)
class LagRow:
    """What one variable tells about the target some steps later. Intervals allow for choosing the best lag.

    Attributes
    ----------
    variable : str
    lag : int
        How many steps back it tells most.
    excess, low, high : float
        What it tells at that lag, as in `Information`.
    transfer : float or None
        The most that it adds to the target's own past at any lag from 1: its transfer entropy.
        None if no such lag was measured.
    transfer_lag, transfer_low, transfer_high : int, float, float, or None
        That lag, and the 95% interval.
    """

    variable: str
    lag: int
    excess: float
    low: float
    high: float
    transfer: float | None
    transfer_lag: int | None
    transfer_low: float | None
    transfer_high: float | None


@dataclass(frozen=True, repr=False)
class LagReport(Result):
    """Every other variable against a later target, best first.

    Attributes
    ----------
    target : str
    evidence : dict
        What was observed.
    rows : tuple of LagRow
    lags : tuple of int
    curves : dict
        For each variable, its `excess` at each of `lags`. It is NaN at a lag with too few pairs of rows.

    Examples
    --------
    >>> rain = np.random.default_rng(0).normal(size=500)
    >>> report = mutua.lag_report({"rain": rain[2:], "wet": rain[:-2] > 0}, "wet", lags=3)
    >>> report.lags, [round(excess) for excess in report.curves["rain"]]
    ((0, 1, 2, 3), [0, 0, 1, 0])
    """

    target: str
    evidence: dict[str, str]
    rows: tuple[LagRow, ...]
    lags: tuple[int, ...]
    curves: dict[str, tuple[float, ...]]
    _row_type = LagRow
