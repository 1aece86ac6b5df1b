"""Every tuned number of the table engine. `python benchmarks/refit.py` fits them, and says what each one gains.

Other numbers in tables/ are mathematics, rules that docs/method.md states, or budgets of time and memory.
"""

from typing import NamedTuple


class Constants(NamedTuple):
    # The rank ladder's forecast of a gain from the coarser ones.
    decay: float = 0.43
    """The ratio of a gain to the one before it, if the ratio before that was 1."""
    momentum: float = 0.47
    """The power of the last ratio that carries over to the next."""
    steepest_rise: float = 6.2
    """The most that a ratio is believed to be, and what stands for one at the first rung."""
    inner_boost: float = 1.6
    """How much larger a gain is when both axes are refined than its two neighbours suggest."""
    forecast_error: float = 0.42
    """A forecast's standard error, as a share of it."""
    first_doubt: float = 2.6
    """How readily a gain with few degrees of freedom is believed when nothing foretold it."""
    outlier: float = 9.5
    """In standard errors: past this, a gain is taken as counted, whatever was forecast."""

    # What thin cells hide from the ladder.
    emptied_cell: float = 0.53
    """The nats of chance that go with each cell that dependence empties."""
    blindness: float = 2.0
    """Times the square of cells per row: the share of a gain that does not show."""

    # When a rougher estimate replaces a smoother one.
    least_gain: float = 14.0
    """In nats, summed over the rows: unrelated columns seldom show more, so a rougher estimate must add this much."""
    rank_coarseness: float = 8.4
    """In rows: how far into the tails ranks are too coarse for a tight pair."""
    beyond_scale: float = 1.1
    """In standard errors of the count: past this, whole numbers are codes."""
    nearly_as_precise: float = 5.5
    """A reading of codes caps a smoother one if its standard error is under this many times the smoother's."""

    # Intervals.
    hidden_gain: float = 2.7
    """Times the log of the rows, in nats summed over them: what a fine pattern may hold and leave no trace of."""
    tail_error: float = 0.68
    """The standard error of all that the ladder forecasts, as a share of it."""
    prior_misfit: float = 0.12
    """The standard error that a thin table's prior adds, as a share of the chance that is at stake."""

    # Nearest neighbours.
    neighbours: float = 4.0
    """How many, rounded."""
    beyond_canonical: float = 2.5
    """In standard errors: past this, the neighbours' value replaces the Gaussian's."""
    smoothing: float = 0.1
    """For each dimension, the share of what exceeds the Gaussian that neighbours may miss besides."""
    blurring: float = 0.3
    """Times the share of variance that given columns explain: the share of a curved link that they may still hide."""
    shared_axis: float = 1.5
    """Times the largest canonical correlation that noise gives: past this, an axis is kept in a reduced view."""


TUNED = Constants()
