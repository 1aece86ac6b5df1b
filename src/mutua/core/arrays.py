"""The check that every array of parameters passes at the door."""

import numpy as np

from mutua.core.errors import InputError
from mutua.core.types import Array


def float_array(values: object, what: str) -> Array:
    """A C-ordered float64 copy."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError
        return array.astype(np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{what} must be real numbers in a rectangular array.") from None


def real_array(values: object, what: str) -> Array:
    """A C-ordered float64 copy that holds no NaN or infinity."""
    array = float_array(values, what)
    if not np.isfinite(array).all():
        at = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
        raise InputError(f"{what} must be finite, but the entry at {at} is {array[at]}.")
    return array


def rounding_allowance(count: int) -> float:
    """How far from 1 the sum of `count` probabilities may be. With two decimals, each is off by up to 0.005."""
    return min(0.005 * count, 0.025) + 1e-9
