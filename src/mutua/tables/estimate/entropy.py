"""The entropy of categories, from their counts, and the differential entropy of one number."""

import math
from typing import NamedTuple

import numpy as np

from mutua.core.errors import InputError
from mutua.core.measures import entropy_of
from mutua.core.types import Names
from mutua.tables.count.keys import Key, count_cells
from mutua.tables.store.rows import Rows

# A spacing reaches this many rows to each side.
_REACH = 3


class Entropy(NamedTuple):
    """In nats. The standard error is that of independent rows."""

    value: float
    error: float
    bias: float = 0.0
    """By how much the value is known to fall short on average."""
    unseen: float = 0.0
    """How much more there may be than the rows can show."""


def of_categories(rows: Rows, x: Names, given: Names) -> Entropy:
    z, _, _, weights = count_cells(rows, Key.of(rows, given), Key.of(rows, x), Key())
    total, strata = weights.sum(), np.bincount(z, weights)
    pointwise = np.log(strata[z] / weights)
    value, freedom = float((weights * pointwise).sum() / total), len(weights) - np.count_nonzero(strata)
    error = math.sqrt((weights * (pointwise - value) ** 2).sum() / total**2 + freedom / (2 * total**2))
    # The plug-in value is too low by Miller's term, and by more where states are still turning up.
    unseen = float(weights[weights <= 1].sum() / total) if x else 0.0
    return Entropy(value, error, freedom / (2 * total), unseen * (1 + unseen * math.log(total)))


def of_number(rows: Rows, name: str) -> Entropy:
    """From the spacings between values a few rows apart (Vasicek, 1976). Missing is one more state."""
    from scipy.special import digamma

    held = rows.in_memory((name,))
    column, values, weights = held.columns[name], held.block.values[name], held.block.weights
    present = ~np.isnan(values)
    if np.isinf(values).any():
        raise InputError(f"{name!r} holds infinity, so it has no differential entropy.")
    distinct, inverse = np.unique(values[present].astype(np.float64), return_inverse=True)
    if column.style != "number":
        distinct /= 1e6  # seconds
    mass = np.bincount(inverse, weights[present] if len(weights) else None).astype(np.float64)
    counts = np.bincount(inverse).astype(np.float64) if held.size.survey else mass
    ranks, below, each = np.cumsum(counts) - counts / 2, np.cumsum(mass) - mass / 2, np.arange(len(mass))
    first = np.maximum(np.minimum(np.searchsorted(ranks, ranks - _REACH), each - 1), 0)
    last = np.minimum(np.maximum(np.searchsorted(ranks, ranks + _REACH, "right") - 1, each + 1), len(mass) - 1)
    between, shares = ranks[last] - ranks[first], mass / mass.sum()
    heaviness = (below[last] - below[first]) / between * counts.sum() / mass.sum()
    pointwise = np.log((distinct[last] - distinct[first]) / heaviness) - digamma(between) + digamma(counts.sum() + 1)
    value, share = float((shares * pointwise).sum()), float(mass.sum() / held.size.weight)
    effective = held.size.effective * share
    error = math.sqrt((shares * (pointwise - value) ** 2).sum() / effective) + 1 / effective
    return Entropy(share * value + entropy_of(np.array([share, 1 - share])), error)
