"""Special functions for kernels, which cannot call scipy."""

import math
from typing import Any

import numpy as np

from mutua.core.compiled import inner
from mutua.core.measures import LOGS
from mutua.core.types import Array


@inner
def digamma(x: float) -> float:
    shifted = 0.0
    while x < 6:
        shifted -= 1 / x
        x += 1
    r = 1 / (x * x)
    return shifted + math.log(x) - 0.5 / x - r * (1 / 12 - r * (1 / 120 - r / 252))


@inner
def normal_quantile(p: float) -> float:
    """Halley's method from a logistic guess; good to 1e-9 for p between 1e-12 and 1 - 1e-12."""
    tail = min(p, 1 - p)
    z = -math.sqrt(-math.pi / 2 * math.log(4 * tail * (1 - tail))) if tail < 0.5 else 0.0
    for _ in range(2 if tail > 1e-3 else 4):
        below = 0.5 * math.erfc(-z / math.sqrt(2))
        hazard = math.exp(-z * z / 2) / math.sqrt(2 * math.pi) / below
        step = math.log(below / tail) / hazard
        z -= step / (1 + step * (z + hazard) / 2)
    return z if p < 0.5 else -z


@inner
def mean_normal_scores(below: Array, count: int, scores: Array) -> None:
    """For each of `count` ordered bins, the mean of a standard normal over the bin's range of quantiles.

    below[i] is the weight of the bins before i.
    """
    total, height = below[count], 0.0
    for i in range(count):
        weight, share, before = below[i + 1] - below[i], below[i + 1] / total, height
        if weight > 0:
            inside = 1e-14 < share < 1 - 1e-14
            height = math.exp(-(normal_quantile(share) ** 2) / 2) / math.sqrt(2 * math.pi) if inside else 0.0
        scores[i] = (before - height) * total / weight if weight > 0 else 0.0


@inner
def x_log_x(count: float) -> float:
    """Small whole counts, which most are, have their logarithms looked up."""
    whole = int(count)
    if whole == count and np.uint64(whole) < len(LOGS):
        return float(count * LOGS[np.uint64(whole)])
    return count * math.log(count) if count > 0 else 0.0


@inner
def rough_log_p(statistic: Any, freedom: Any, comparisons: Any) -> Any:
    """Chernoff's bound on a chi-squared test, close enough to choose between tests. For scalars or arrays."""
    ratio = np.maximum(statistic / (freedom + 1e-9), 1.0)
    return np.log(comparisons) - freedom * (ratio - 1 - np.log(ratio)) / 2


@inner
def beyond_noise(amount: Any, threshold: Any) -> Any:
    """`amount` where it stands clear of `threshold`, falling smoothly to 0 where it does not (a garrote).

    For scalars or arrays.
    """
    ratio = threshold / np.maximum(amount, threshold + 1e-300)
    return np.maximum(amount, 0.0) * (1 - (ratio * ratio) ** 2)
