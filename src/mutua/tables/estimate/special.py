"""Special functions for kernels, which cannot call scipy."""

import math

from mutua.core.compiled import inner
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
def mean_normal_scores(weights: Array, count: int, scores: Array) -> None:
    """For each of `count` ordered bins, the mean of a standard normal over the bin's range of quantiles."""
    total = 0.0
    for i in range(count):
        total += weights[i]
    below = height = 0.0
    for i in range(count):
        below += weights[i]
        share, before = below / total, height
        if weights[i] > 0:
            inside = 1e-14 < share < 1 - 1e-14
            height = math.exp(-(normal_quantile(share) ** 2) / 2) / math.sqrt(2 * math.pi) if inside else 0.0
        scores[i] = (before - height) * total / weights[i] if weights[i] > 0 else 0.0


@inner
def lost_to_ranks(squared: float, rows: float) -> float:
    """The nats by which the normal scores of a Gaussian pair understate it, given their squared correlation.

    In the tails, ranks are coarser than a tight pair's noise. That holds out to where a row has one neighbour in reach.
    """
    in_reach = rows * math.sqrt(max(1 - squared, 1e-14))
    return 0.5 * squared * math.log1p(1.6 * math.sqrt(2 * math.log(max(0.4 * in_reach, 1.5))) / in_reach)


@inner
def log_chi2_tail(statistic: float, freedom: float) -> float:
    """The natural logarithm of P(chi-squared > statistic), which does not underflow."""
    a, x = freedom / 2, statistic / 2
    if x <= 0 or a <= 0:
        return 0.0
    front = a * math.log(x) - x - math.lgamma(a)
    if x < a + 1:  # the series for the lower tail
        term = total = 1 / a
        while term > 1e-17 * total:
            a += 1
            term *= x / a
            total += term
        return math.log1p(-min(total * math.exp(front), 1 - 1e-16))
    b = x + 1 - a  # the continued fraction for the upper tail, by Lentz's method
    c, d = 1e300, 1 / b
    fraction = d
    for i in range(1, 100_000):
        b += 2
        d, c = 1 / (b - i * (i - a) * d), b - i * (i - a) / c
        fraction *= c * d
        if abs(c * d - 1) < 1e-15:
            break
    return front + math.log(fraction)
