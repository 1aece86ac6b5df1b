"""Integrals over a mixture in several dimensions: scrambled Sobol points, stratified by component."""

import math

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from mutua.core.compiled import vector_kernel
from mutua.core.threads import parallel, progress
from mutua.core.types import Array
from mutua.mixtures.exponential import exp_below_zero

_SCRAMBLES = 12
_STUDENT_95 = 2.201  # for 11 degrees of freedom
_FIRST, _LARGEST_DRAW, _BLOCK = 64, 4096, 64
# The budget, in multiplications: about a minute on two cores.
MOST_WORK = 5e11


@vector_kernel
def _add_losses(
    points: Array,
    chosen: Array,
    means: Array,
    factors: Array,
    whiteners: Array,
    scales: Array,
    rivals: Array,
    posterior: bool,
    sums: Array,
) -> None:
    """For each chosen component, add up a loss at its own image of the standard normal `points`.

    The loss is the entropy of the posterior over components, or else -log of the component's own posterior.
    """
    dimensions = len(points)
    offsets, gaps, work = (np.empty((dimensions, _BLOCK)), np.empty((dimensions, _BLOCK)), np.empty((4, _BLOCK)))
    line, top, total, weighted = work[0], work[1], work[2], work[3]
    logs = np.empty((len(means), _BLOCK))
    for own in chosen:
        for first in range(0, points.shape[1], _BLOCK):
            for a in range(dimensions):
                target = offsets[a]
                for i in range(_BLOCK):
                    target[i] = 0.0
                for b in range(a + 1):
                    source, factor = points[b, first : first + _BLOCK], factors[own, a, b]
                    for i in range(_BLOCK):
                        target[i] += factor * source[i]
            for i in range(_BLOCK):
                top[i], total[i], weighted[i] = -1e300, 0.0, 0.0
            for k in range(len(means)):
                if not rivals[own, k]:
                    continue
                log = logs[k]
                for i in range(_BLOCK):
                    log[i] = scales[k]
                for a in range(dimensions):
                    gap, source, apart = gaps[a], offsets[a], means[own, a] - means[k, a]
                    for i in range(_BLOCK):
                        gap[i] = source[i] + apart
                        line[i] = 0.0
                    for b in range(a + 1):
                        source, factor = gaps[b], whiteners[k, a, b]
                        for i in range(_BLOCK):
                            line[i] += factor * source[i]
                    for i in range(_BLOCK):
                        log[i] -= 0.5 * line[i] * line[i]
                for i in range(_BLOCK):
                    top[i] = log[i] if log[i] > top[i] else top[i]
            for k in range(len(means)):
                log = logs[k]
                for i in range(_BLOCK if rivals[own, k] else 0):
                    relative = log[i] - top[i] if log[i] - top[i] > -700 else -700.0
                    share = exp_below_zero(relative)
                    total[i] += share
                    weighted[i] += share * relative
            loss = 0.0
            for i in range(_BLOCK):
                loss += math.log(total[i]) - (weighted[i] / total[i] if posterior else logs[own, i] - top[i])
            sums[own] += loss


def _rivals(means: Array, factors: Array) -> Array:
    """Which components can be confused: those whose means are under 9 widths of each apart, along their line."""
    widths = np.empty((len(means), len(means)))
    for k, factor in enumerate(factors):
        apart = means - means[k]
        lengths = np.linalg.norm(apart, axis=1)
        with np.errstate(all="ignore"):
            widths[k] = np.linalg.norm(apart / lengths[:, None] @ factor, axis=1) / lengths
    return ~(9 * (widths + widths.T) < 1)


def uncertainty(weights: Array, means: Array, factors: Array, posterior: bool, tolerance: float) -> tuple[float, float]:
    """H(component | X) in nats and the half-width of its 95% interval. `factors` are Cholesky factors."""
    count, dimensions = means.shape
    whiteners = np.ascontiguousarray(np.linalg.inv(factors))
    scales = np.log(weights) - np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
    rivals = _rivals(means, factors)
    prices = rivals.sum(axis=1) * (dimensions**2 / 2 + 3 * dimensions + 20)
    # The two routes draw different points, so that each checks the other.
    engines = [qmc.Sobol(dimensions, rng=np.random.default_rng([seed, posterior])) for seed in range(_SCRAMBLES)]
    sums, drawn = np.zeros((_SCRAMBLES, count)), np.zeros(count)
    active, points, spent = np.flatnonzero(rivals.sum(axis=1) > 1), _FIRST, 0.0
    if not len(active):
        return 0.0, 1e-15

    def draw(scramble: int) -> None:
        size = min(points, _LARGEST_DRAW)
        normal = ndtri(np.ascontiguousarray(engines[scramble].random(size).T) + 2.0**-31)
        _add_losses(normal, active, means, factors, whiteners, scales, rivals, posterior, sums[scramble])

    while True:
        work = _SCRAMBLES * (prices[active].sum() + 100 * dimensions)
        for _ in progress(range(-(-points // _LARGEST_DRAW)), points // _LARGEST_DRAW, "Integrating"):
            parallel(draw, range(_SCRAMBLES), 0.2 * work * min(points, _LARGEST_DRAW))
        drawn[active] += points
        spent += work * points
        losses = weights * sums / np.maximum(drawn, 1)
        # Where components barely meet, every point may have missed the place where they do.
        unseen = np.where(drawn > 0, weights / np.maximum(drawn, 1), 0.0) * 2 / _SCRAMBLES
        error = _STUDENT_95 * 1.15 * float(losses.sum(axis=1).std(ddof=1)) / math.sqrt(_SCRAMBLES) + float(unseen.sum())
        if error <= tolerance or 2 * spent > MOST_WORK or drawn.max() >= 2**29:
            return float(losses.sum(axis=1).mean()), error
        own_errors = losses.std(axis=0) / math.sqrt(_SCRAMBLES) * _STUDENT_95 + unseen
        unsettled = active[own_errors[active] > tolerance / (8 * count)]
        active, points = unsettled if len(unsettled) else active, int(drawn.max())
