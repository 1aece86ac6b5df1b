"""A lower bound with little noise: the information of a Gaussian with the same correlation.

Ranks are turned into normal scores. No normal variable has more entropy left, once something explains a share of its
variance, than if what remains is normal too. So the information is at least -log(1 - share) / 2.
"""

import math
from typing import Any

import numpy as np

from mutua.core.compiled import inner, vector_kernel
from mutua.core.types import Array
from mutua.tables.estimate.special import digamma, mean_normal_scores

GAUSSIAN = np.dtype(
    [
        ("information", np.float64),  # less its mean under independence, times the rows
        ("statistic", np.float64),  # of the score test
        ("freedom", np.float64),
        ("r_squared", np.float64),  # the share of variance that is explained, times the rows
        ("strata", np.float64),  # how many had rows enough
    ]
)


@vector_kernel
def _column_totals(sums: Array, scores: Array, out: Array) -> None:
    """For each column, the sum of the first axis's scores over its rows."""
    for j in range(sums.shape[1]):
        out[j] = 0.0
    for i in range(len(sums) - 1):
        for j in range(sums.shape[1]):
            out[j] += scores[i] * (sums[i + 1, j] - sums[i, j])
    for j in range(sums.shape[1] - 1):
        out[j] = out[j + 1] - out[j]


@inner
def _scores(below: Array, size: int, scores: Array) -> float:
    """Each range's mean normal score. Returns their variance, which ties bring below 1."""
    mean_normal_scores(below, size, scores)
    variance = 0.0
    for i in range(size):
        variance += (below[i + 1] - below[i]) * scores[i] ** 2
    return float(variance / below[size])


@inner
def add_gaussian(sums: Array, below: Array, labels: bool, out: Array) -> float:
    """Add one stratum to a `GAUSSIAN` record, and return its information. `below` has both axes' running weights."""
    height, width, rows = sums.shape[0] - 1, sums.shape[1] - 1, sums[-1, -1]
    scores, totals = np.empty(max(height, width)), np.empty(width + 1)
    variance = _scores(below[0], height, scores)
    _column_totals(sums, scores, totals)
    explained, freedom = 0.0, -1 if labels else 1
    if labels:
        for j in range(width):
            weight = below[1, j + 1] - below[1, j]
            if weight > 1e-7:
                explained += totals[j] ** 2 / weight / rows
                freedom += 1
    else:
        other = _scores(below[1], width, scores)
        for j in range(width):
            explained += totals[j] * scores[j] / rows
        # The bound holds with either side as the normal one, and the side with fewer ties gives the higher.
        explained = explained**2 / min(variance, other) if min(variance, other) > 1e-9 else 0.0
        variance = max(variance, other) * (min(variance, other) > 1e-9)
    if freedom < 1 or rows < freedom + 4 or variance < 1e-9:
        return 0.0
    chance = variance * (digamma((rows - 1) / 2) - digamma((rows - 1 - freedom) / 2)) / 2
    information = rows * (-math.log1p(-min(explained, 1 - 1e-12)) / 2 - chance)
    out["information"] += information
    out["statistic"] += (rows - 1) * explained / variance
    out["freedom"] += freedom
    out["r_squared"] += rows * explained
    out["strata"] += 1
    return float(information)


@inner
def gaussian_variance(information: Any, rows: float) -> float:
    """Of the pointwise information of a Gaussian pair that has so much. Both are times the rows."""
    return -rows * math.expm1(-2 * max(information, 0.0) / rows)


@inner
def lost_to_ranks(explained: Any, rows: float, coarseness: float) -> Any:
    """The nats by which the normal scores of a Gaussian pair understate it, given their squared correlation.

    In the tails, ranks are further apart than a tight pair's noise. For scalars or arrays.
    """
    in_reach = rows * np.sqrt(np.maximum(1 - explained, 1e-14))
    return explained * np.log1p(coarseness / in_reach) / 2
