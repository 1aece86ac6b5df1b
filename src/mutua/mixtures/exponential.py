"""An exponential that the compiler can vectorise, which the C library's is not."""

import math

import numpy as np

from mutua.core.compiled import inner

_TAYLOR = tuple(1 / math.factorial(n) for n in range(12, -1, -1))
_LOG2_HIGH, _LOG2_LOW = 0.6931471803691238, 1.9082149292705877e-10


@inner
def exp_below_zero(x: float) -> float:
    """exp(x) for x <= 0, to 1e-15. Below -700, where nothing depends on it, it stays at 1e-304."""
    x = x if x > -700.0 else -700.0
    power = np.rint(x * (1 / math.log(2)))
    rest, series = x - power * _LOG2_HIGH - power * _LOG2_LOW, 0.0
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    exponent_bits = np.int64((np.int64(np.int32(power)) + 1023) << 52)
    return float(series * exponent_bits.view(np.float64))
