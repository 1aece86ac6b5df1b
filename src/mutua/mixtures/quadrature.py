"""Integrals over a one-dimensional mixture, by adaptive Gauss-Legendre quadrature in log space.

The line is halved until each panel is narrow beside every component that reaches it and its error is small.
A panel's centre is the sum of two floats, so a spike of width 1e-8 at 1e8 is resolved like any other.
"""

import math

import numpy as np
from numpy.polynomial import legendre

from mutua.core.compiled import kernel, vector_kernel
from mutua.core.types import Array
from mutua.mixtures.exponential import exp_below_zero

_POINTS = 32
_NODES, _WEIGHTS = legendre.leggauss(_POINTS)
# The integrand's highest Legendre coefficients. The rule is exact to twice their degree, so they bound its error.
_TAIL = np.ascontiguousarray((legendre.legvander(_NODES, _POINTS - 1)[:, -3:] * _WEIGHTS[:, None]).T * _POINTS / 4)
# In standard deviations: how far a component reaches, and the most that half a panel may span.
_REACH, _WIDEST = 8.5, 6.0
_MOST_PANELS = 20_000


@vector_kernel
def _panel(near: Array, count: int, half: float, posterior: bool, work: Array) -> tuple[float, float]:
    """The integral over one panel, and its error.

    `near` has a column per component that reaches it: its standardised distance, inverse width, log weight less
    log width, and group. The integrand is p(x) H(group | x) for the `posterior`, and else -p(x) log p(x).
    """
    top, total, group, weighted = work[0], work[1], work[2], work[3]
    for i in range(_POINTS):
        top[i], total[i], group[i], weighted[i] = -1e300, 0.0, 0.0, 0.0
    for k in range(count):
        offset, slope, scale = near[0, k], near[1, k] * half, near[2, k]
        for i in range(_POINTS):
            log = scale - 0.5 * (offset + slope * _NODES[i]) ** 2
            top[i] = log if log > top[i] else top[i]
    for k in range(count):
        offset, slope, scale = near[0, k], near[1, k] * half, near[2, k]
        last = k == count - 1 or near[3, k + 1] != near[3, k]
        alone = last and (k == 0 or near[3, k - 1] != near[3, k])
        own, pooled = 1.0 * alone, 1.0 - alone
        for i in range(_POINTS):
            log = scale - 0.5 * (offset + slope * _NODES[i]) ** 2 - top[i]
            share = exp_below_zero(log)
            total[i] += share
            weighted[i] += own * share * log
            group[i] += pooled * share
        for i in range(_POINTS if last and not alone else 0):
            weighted[i] += group[i] * math.log(group[i])
            group[i] = 0.0
    log_half, log_root = math.log(half), 0.5 * math.log(2 * math.pi)
    for i in range(_POINTS):
        log_total = math.log(total[i])
        surprise = total[i] * log_total - weighted[i] if posterior else -total[i] * (log_total + top[i] - log_root)
        group[i] = math.exp(top[i] + log_half - log_root) * surprise
    integral = error = 0.0
    for i in range(_POINTS):
        integral += _WEIGHTS[i] * group[i]
    for degree in range(len(_TAIL)):
        coefficient = 0.0
        for i in range(_POINTS):
            coefficient += _TAIL[degree, i] * group[i]
        error = max(error, abs(coefficient))
    return integral, error


@kernel
def integrate(
    weights: Array, means: Array, variances: Array, groups: Array, posterior: bool, tolerance: float, out: Array
) -> None:
    """For each row of `means` and `variances`, write H(group | X), or else H(X), and a bound on its error.

    Weights are positive and sum to 1, and equal `groups` are adjacent.
    """
    size = len(weights)
    parts, near = np.empty((4, size)), np.empty((4, size))
    work, stack = np.empty((4, _POINTS)), np.empty((2200, 3))
    for row in range(len(means)):
        left, right = math.inf, -math.inf
        for k in range(size):
            width = math.sqrt(variances[row, k])
            parts[0, k], parts[1, k], parts[2, k] = means[row, k], 1 / width, math.log(weights[k] / width)
            left, right = (min(left, means[row, k] - _REACH * width), max(right, means[row, k] + _REACH * width))
        # Halving a power of two is exact. The second term covers what rounding took from the two ends.
        half = 2.0 ** np.ceil(math.log2((right / 2 - left / 2) + 1e-15 * max(abs(left), abs(right))))
        stack[0, 0], stack[0, 1], stack[0, 2] = left / 2 + right / 2, 0.0, half
        depth, panels, integral, error = 1, 0, 0.0, 0.0
        while depth:
            depth -= 1
            centre, correction, half = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            count, finest, mass = 0, 0.0, 0.0
            for k in range(size):
                offset, span = (centre - parts[0, k] + correction) * parts[1, k], half * parts[1, k]
                if abs(offset) - span < _REACH:
                    near[0, count], near[1, count], near[2, count], near[3, count] = (
                        offset,
                        parts[1, k],
                        parts[2, k],
                        groups[k],
                    )
                    count, finest, mass = (count + 1, max(finest, span), mass + weights[k] * min(span / _REACH, 1.0))
            if count == 0 or (posterior and near[3, 0] == near[3, count - 1]):
                continue
            if finest <= _WIDEST:
                value, doubt = _panel(near, count, half, posterior, work)
                panels += 1
                if (
                    doubt <= max(0.4 * tolerance * mass, 3e-14 * (abs(value) + mass))
                    or panels > _MOST_PANELS + 50 * size
                ):
                    integral, error = integral + value, error + doubt
                    continue
            for side in range(2):
                step = half * (side - 0.5)
                moved = centre + step
                taken = moved - centre
                rest = correction + ((centre - (moved - taken)) + (step - taken))
                stack[depth, 0] = moved + rest
                stack[depth, 1], stack[depth, 2] = rest - (stack[depth, 0] - moved), half / 2
                depth += 1
        out[row, 0], out[row, 1] = integral, error + 1e-14 * (1 + abs(integral))
