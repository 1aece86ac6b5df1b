"""Checks a mixture's parameters, once, at the door."""

import numpy as np
from numpy.typing import ArrayLike

from mutua.core import limits
from mutua.core.arrays import float_array, rounding_allowance
from mutua.core.errors import InputError
from mutua.core.types import Array


def checked(weights: ArrayLike, means: ArrayLike, covariances: ArrayLike) -> tuple[Array, Array, Array, Array]:
    """Weights (K), means (K, D), covariances (K, D, D) and their Cholesky factors."""
    w, m, c = (
        float_array(weights, "The weights"),
        float_array(means, "The means"),
        float_array(covariances, "The covariances"),
    )
    count = len(w) if w.ndim == 1 else 0
    if not 0 < count <= limits.MIXTURE_COMPONENTS:
        raise InputError(
            f"The weights must be a list of 1 to {limits.MIXTURE_COMPONENTS:,} numbers, but their shape is {w.shape}."
        )
    if m.ndim not in (1, 2) or len(m) != count or not 0 < m.size <= count * limits.MIXTURE_DIMENSIONS:
        raise InputError(
            f"With {count} components, the means need the shape ({count},) or ({count}, dimensions), with at most "
            f"{limits.MIXTURE_DIMENSIONS:,} dimensions, not {m.shape}."
        )
    m = m.reshape(count, -1)
    dimensions = m.shape[1]
    if dimensions == 1 and c.shape in ((count,), (count, 1)):
        c = c.reshape(count, 1, 1)
    if c.shape != (count, dimensions, dimensions):
        raise InputError(
            f"There are {count} components in {dimensions} dimensions, so the covariances need the shape "
            f"{(count,) if dimensions == 1 else (count, dimensions, dimensions)}, not {c.shape}."
        )
    for name, values in ("weight", w), ("mean", m), ("covariance", c):
        if not np.abs(values).max() < 1e300:
            raise InputError(
                f"The {name} of component {_first(~(np.abs(values) < 1e300))} is NaN, infinite or beyond 1e300."
            )
    if w.min() < 0:
        raise InputError(f"The weight of component {_first(w < 0)} is negative ({w[_first(w < 0)]:g}).")
    total = float(w.sum())
    if abs(total - 1) > rounding_allowance(count):
        raise InputError(f"The components' weights sum to {total:.6g}, not 1.")
    return w / total, m, c, _factors(c)


def _first(wrong: Array) -> int:
    return int(np.argwhere(wrong)[0, 0])


def _factors(covariances: Array) -> Array:
    variances = np.diagonal(covariances, axis1=1, axis2=2)
    if not variances.min() > 0:
        k = _first(variances <= 0)
        raise InputError(f"The variance of component {k} must be positive, not {variances[k].min():g}.")
    widths: Array = np.sqrt(variances)[:, :, None]
    if covariances.shape[1] == 1:
        return widths
    lopsided = np.abs(covariances - covariances.transpose(0, 2, 1)) > 1e-6 * widths * widths.transpose(0, 2, 1)
    if lopsided.any():
        raise InputError(f"The covariance of component {_first(lopsided)} is not symmetric.")
    factors = np.empty_like(covariances)
    for k, covariance in enumerate(covariances):
        try:
            factors[k] = np.linalg.cholesky((covariance + covariance.T) / 2)
        except np.linalg.LinAlgError:
            raise InputError(f"The covariance of component {k} is not positive definite.") from None
    return factors
