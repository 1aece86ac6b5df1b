"""Sums the ladder's gains, forecasting those that noise drowns or that the rows cannot resolve.

Along each axis, gains fall off geometrically: to about a quarter per rung where the density is smooth, and to a half
where it has edges. Each gain is a compromise between that forecast and what was counted, weighted by their
variances, as in a Kalman filter.
"""

import math

import numpy as np

from mutua.core.compiled import inner
from mutua.core.types import Array
from mutua.tables.estimate.constants import Constants
from mutua.tables.estimate.ladder.rungs import RUNGS

FORECAST = np.dtype(
    [
        ("information", np.float64),  # times the rows, as is the next
        ("predicted", np.float64),  # how much of it was forecast and not counted
        ("variance", np.float64),  # of the information, under independence
        ("hidden_share", np.float64),  # how much of the very first gain thin cells hide
    ]
)
# By this rung, gains have died away.
_LAST = RUNGS + 6


@inner
def _along(previous: float, before: float, rung: int, axis: Array, tuned: Constants) -> float:
    """The gain to expect at a rung, from the two before it along one axis. Ties end the gains of their rows."""
    ratio = previous / before if previous < tuned.steepest_rise * before else tuned.steepest_rise
    divisible = axis[rung]["divisible"] / max(axis[rung - 1]["divisible"], 1e-9) if rung < RUNGS else 1.0
    return float(previous * tuned.decay * ratio**tuned.momentum * divisible)


@inner
def _visible(gain: Array, axis: Array, other: Array, labels: bool, rows: float, tuned: Constants) -> float:
    """The share of a true gain that shows in the count: where the grid is fine enough, and cells are not too thin."""
    share = gain["covered"] / rows * axis["divided"] / max(axis["divisible"], 1e-9)
    if not labels:
        share *= other["divided"] / max(other["divisible"], 1e-9)
    cells_per_row = gain["parts"] / max(gain["rows"], 1e-9) / 2
    return float(share * max(1 - tuned.blindness * cells_per_row**2, 0.0))


@inner
def _update(gain: Array, visible: float, forecast: float, first: bool, tuned: Constants, out: Array) -> float:
    """A gain's mean once it is counted. `visible` is the share of it that shows in the count."""
    count_variance = gain["variance"]
    surprise = gain["beyond_chance"] + tuned.emptied_cell * gain["emptied"] - visible * forecast
    prior_variance = (
        (tuned.forecast_error * forecast) ** 2
        + tuned.first_doubt * count_variance / gain["freedom"] ** 2
        + max(surprise**2 - tuned.outlier**2 * count_variance, 0.0)
    )
    # Nothing foretells the first gain.
    weight = 1.0 if first else prior_variance * visible / (prior_variance * visible**2 + count_variance)
    out["predicted"] += forecast * (1 - weight * visible)
    out["variance"] += weight**2 * count_variance
    if first:
        out["hidden_share"] = 1 - visible
    return float(forecast + weight * surprise)


@inner
def sum_gains(gains: Array, axes: Array, labels: bool, rows: float, tuned: Constants, out: Array) -> None:
    """Fill a `FORECAST` record."""
    # Two rows and columns of zeros stand before the first rung.
    means = np.zeros((_LAST + 2, _LAST + 2))
    for a in range(_LAST):
        for b in range(1 if labels else _LAST):
            i, j, on_ladder = a + 2, b + 2, a < RUNGS and b < RUNGS
            counted = on_ladder and gains[a, b]["freedom"] > 0
            if not counted and max(means[i - 1, j], means[i, j - 1]) < 1e-3:
                continue
            down = _along(means[i - 1, j], means[i - 2, j], a, axes[0], tuned) if a else 0.0
            across = _along(means[i, j - 1], means[i, j - 2], b, axes[1], tuned) if b else 0.0
            mean = tuned.inner_boost * math.sqrt(down * across) if a and b else down + across
            visible = _visible(gains[a, b], axes[0, a], axes[1, b], labels, rows, tuned) if on_ladder else 0.0
            if counted:
                mean = _update(gains[a, b], visible, mean, a + b == 0, tuned, out)
            else:
                mean *= 1 - visible  # where no table has any freedom, what could show is 0
                out["predicted"] += mean
            means[i, j] = max(mean, 0.0)
            out["information"] += mean
