"""Integrals over a mixture in several dimensions: scrambled Sobol points, stratified by component."""

import math

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from mutua.core.compiled import inner, vector_kernel
from mutua.core.threads import parallel, progress
from mutua.core.types import Array
from mutua.mixtures.exponential import exp_below_zero

_SCRAMBLES = 12
_STUDENT_95 = 2.201  # for 11 degrees of freedom
_FIRST, _LARGEST_DRAW, _BLOCK = 64, 4096, 64
# The budget, in multiplications: about a minute on two cores.
MOST_WORK = 5e11


@inner
def _as_rivals_see(
    own: int, means: Array, roots: Array, whiteners: Array, rivals: Array, maps: Array, shifts: Array
) -> None:
    """The affine map from a component's standard normal point to its standard score under each rival."""
    dimensions = means.shape[1]
    for k in range(len(means)):
        for a in range(dimensions if rivals[own, k] else 0):
            shifts[k, a] = 0.0
            for c in range(maps.shape[2]):
                maps[k, a, c] = 0.0
            for b in range(a + 1):
                shifts[k, a] += whiteners[k, a, b] * (means[own, b] - means[k, b])
                for c in range(dimensions):
                    maps[k, a, c] += whiteners[k, a, b] * roots[own, b, c]


@vector_kernel
def _add_losses(
    points: Array,
    chosen: Array,
    means: Array,
    roots: Array,
    whiteners: Array,
    scales: Array,
    rivals: Array,
    posterior: bool,
    sums: Array,
) -> None:
    """For each chosen component, add up a loss at its own image of the standard normal `points`.

    The loss is the entropy of the posterior over components, or else -log of the component's own posterior.
    `points` is [block, axis, point], with the axes padded to a multiple of four.
    """
    count, dimensions = means.shape
    maps, shifts = np.empty((count, dimensions, points.shape[1])), np.empty((count, dimensions))
    logs, line = np.empty((count, _BLOCK)), np.empty(_BLOCK)
    top, total, weighted = np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK)
    for own in chosen:
        _as_rivals_see(own, means, roots, whiteners, rivals, maps, shifts)
        for z in points:
            for i in range(_BLOCK):
                top[i], total[i], weighted[i] = -1e300, 0.0, 0.0
            for k in range(count):
                if not rivals[own, k]:
                    continue
                for i in range(_BLOCK):
                    logs[k, i] = scales[k]
                for a in range(dimensions):
                    shift = shifts[k, a]
                    for i in range(_BLOCK):
                        line[i] = shift
                    for quartet in range(len(z) // 4):
                        b = 4 * quartet
                        f0, f1, f2, f3 = maps[k, a, b], maps[k, a, b + 1], maps[k, a, b + 2], maps[k, a, b + 3]
                        for i in range(_BLOCK):
                            line[i] += f0 * z[b, i] + f1 * z[b + 1, i] + f2 * z[b + 2, i] + f3 * z[b + 3, i]
                    for i in range(_BLOCK):
                        logs[k, i] -= 0.5 * line[i] * line[i]
                for i in range(_BLOCK):
                    top[i] = logs[k, i] if logs[k, i] > top[i] else top[i]
            for k in range(count):
                for i in range(_BLOCK if rivals[own, k] else 0):
                    relative = logs[k, i] - top[i] if logs[k, i] - top[i] > -700 else -700.0
                    share = exp_below_zero(relative)
                    total[i] += share
                    weighted[i] += share * relative
            loss = 0.0
            for i in range(_BLOCK):
                loss += math.log(total[i]) - (weighted[i] / total[i] if posterior else logs[own, i] - top[i])
            sums[own] += loss


def _turned(weights: Array, means: Array, factors: Array, whiteners: Array) -> Array:
    """Roots of the covariances whose first axes point at the nearest rivals: Sobol points are best on their first."""
    roots = np.empty_like(factors)
    for k, factor in enumerate(factors):
        apart = (means - means[k]) @ whiteners[k].T
        lengths = np.maximum(np.linalg.norm(apart, axis=1), 1e-100)
        pulls = (
            apart * (weights**0.25 * np.exp(-(np.minimum(lengths, 100) ** 2) / 32) / np.maximum(lengths, 1))[:, None]
        )
        roots[k] = factor @ np.linalg.eigh(pulls.T @ pulls)[1][:, ::-1]
    return roots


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
    rivals, roots = _rivals(means, factors), _turned(weights, means, factors, whiteners)
    prices = rivals.sum(axis=1) * (dimensions**2 + 3 * dimensions + 20)
    # The two routes draw different points, so that each checks the other.
    engines = [qmc.Sobol(dimensions, rng=np.random.default_rng([seed, posterior])) for seed in range(_SCRAMBLES)]
    sums, drawn = np.zeros((_SCRAMBLES, count)), np.zeros(count)
    active, points, spent = np.flatnonzero(rivals.sum(axis=1) > 1), _FIRST, 0.0
    if not len(active):
        return 0.0, 1e-15

    def draw(scramble: int) -> None:
        size = min(points, _LARGEST_DRAW)
        normal = np.zeros((size // _BLOCK, -(-dimensions // 4) * 4, _BLOCK))
        uniform = engines[scramble].random(size).reshape(-1, _BLOCK, dimensions).transpose(0, 2, 1)
        normal[:, :dimensions] = ndtri(uniform + 2.0**-31)
        _add_losses(normal, active, means, roots, whiteners, scales, rivals, posterior, sums[scramble])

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
