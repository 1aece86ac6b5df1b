"""Tests of independence."""

import math

import numpy as np

from mutua.core.compiled import inner, kernel
from mutua.core.types import Array

_LEVEL = 0.05


def is_real(log_p: Array, tests: float = 1) -> Array:
    """Which of some links pass a 5% test that is corrected for how many were tried (Bonferroni)."""
    return np.asarray(log_p < math.log(_LEVEL / max(tests, 1)))


def log_chi2_tails(statistics: Array, freedoms: Array) -> Array:
    """The natural logarithms of P(chi-squared > statistic). scipy's underflow at strengths that tables often have."""
    out = np.empty(len(statistics))
    _fill_tails(statistics, freedoms, out)
    return out


@kernel
def _fill_tails(statistics: Array, freedoms: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = _log_tail(statistics[i], freedoms[i])


@inner
def _log_tail(statistic: float, freedom: float) -> float:
    a, x = freedom / 2, statistic / 2
    if not (x > 0 and a > 0):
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
