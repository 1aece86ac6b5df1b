"""The information in a discrete pair by four routes, each summed on its own."""

import math

import numpy as np

from mutua.core.answers import Estimate, Terms
from mutua.core.measures import entropy_of
from mutua.core.types import Array

_ROUNDING = 1e-12


def discrete_terms(x: Array, y: Array, weights: Array, mi: Estimate) -> Terms:
    """From the cells that occur in a joint table: their rows `x`, columns `y` and positive weights."""
    p = weights / weights.sum()
    p_x, p_y = np.bincount(x, p), np.bincount(y, p)
    x_given_y, y_given_x = p / p_y[y], p / p_x[x]
    entropy_x, entropy_y = entropy_of(p_x), entropy_of(p_y)
    loss_x = float(p_y @ np.bincount(y, -x_given_y * np.log(x_given_y)))
    loss_y = float(p_x @ np.bincount(x, -y_given_x * np.log(y_given_x)))
    divergence_by_y = np.bincount(y, x_given_y * np.log(x_given_y / p_x[x]))
    routes = {
        "H(X) - H(X|Y)": entropy_x - loss_x,
        "H(Y) - H(Y|X)": entropy_y - loss_y,
        "KL(joint || product)": float(p @ (np.log(p) - np.log(p_x[x]) - np.log(p_y[y]))),
        "E KL(posterior || prior)": float(p_y @ divergence_by_y),
    }
    adjusted = adjusted_information(mi.value, mi.chance, (entropy_x + entropy_y) / 2)
    return Terms(mi, routes, entropy_x, entropy_y, loss_x + 0.0, loss_y + 0.0, entropy_of(p), adjusted)


def adjusted_information(mi: float, chance: float, entropy: float) -> float:
    """1 for identical labellings, and 0 on average for unrelated ones (Vinh, Epps and Bailey, 2010).

    `entropy` is a mean of the two sides'. It is NaN where chance alone leaves no room to differ.
    """
    room = entropy - chance
    if room <= _ROUNDING:
        return math.nan
    return 1.0 if entropy - mi <= _ROUNDING else (mi - chance) / room
