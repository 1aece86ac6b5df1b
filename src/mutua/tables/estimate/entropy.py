"""The entropy of columns: plug-in for categories, differential for numbers, and the chain rule for the rest."""

import math

import numpy as np

from mutua.core.answers import Estimate
from mutua.core.errors import InputError
from mutua.core.measures import entropy_of
from mutua.core.types import Names
from mutua.tables.count.keys import Key, count_cells
from mutua.tables.estimate import estimates as e
from mutua.tables.estimate.engine import estimate
from mutua.tables.store.rows import Rows


def estimate_entropy(rows: Rows, x: Names, given: Names) -> Estimate:
    x = tuple(name for name in x if name not in given)
    if not all(rows.columns[name].counted for name in x + given):
        rows = rows.in_memory(x + given)
    categorical = tuple(name for name in x if not rows.columns[name].numeric)
    strata = tuple(name for name in given if not rows.columns[name].numeric)
    # Each term is (value, how far below it the truth may be, how far above).
    terms, methods = [_plug_in(rows, categorical, strata)], {"plug-in"} if categorical or not x else set()

    def subtract(names: Names, known: Names, within: Names) -> None:
        found = estimate(rows, [names], known, within)[0]
        terms.append((-found[e.VALUE], found[e.HIGH] - found[e.VALUE], found[e.VALUE] - found[e.LOW]))
        methods.add(e.METHODS[int(found[e.METHOD])])

    if categorical and strata != given:
        subtract(categorical, tuple(name for name in given if name not in strata), strata)
        terms[-1] = (max(terms[-1][0], -terms[0][0]), *terms[-1][1:])
    known = given + categorical
    for name in sorted(set(x) - set(categorical)):
        terms.append(_differential(rows, name))
        methods.add("spacings")
        if known:
            subtract((name,), known, ())
        known += (name,)
    values, below, above = np.array(terms).T
    value = float(values.sum())
    low = value - math.hypot(*below)
    return Estimate.between(
        value, max(low, 0.0) if x == categorical else low, value + math.hypot(*above), "; ".join(sorted(methods))
    )


def _plug_in(rows: Rows, x: Names, given: Names) -> tuple[float, float, float]:
    z, _, _, weights = count_cells(rows, Key.of(rows, given), Key.of(rows, x), Key())
    total, strata = weights.sum(), np.bincount(z, weights)
    surprise = np.log(strata[z] / weights)
    value, freedom = float((weights * surprise).sum() / total), len(weights) - np.count_nonzero(strata)
    error = e.Z95 * math.sqrt((weights * (surprise - value) ** 2).sum() / total**2 + freedom / (2 * total**2))
    # The plug-in value is too low by Miller's term, and by more where states are still turning up.
    unseen = float(weights[weights <= 1].sum() / total) if x else 0.0
    bias = freedom / (2 * total)
    return value, max(error - bias, 0.0), error + bias + unseen * (1 + unseen * math.log(total))


def _differential(rows: Rows, name: str) -> tuple[float, float, float]:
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
    first = np.maximum(np.minimum(np.searchsorted(ranks, ranks - 3), each - 1), 0)
    last = np.minimum(np.maximum(np.searchsorted(ranks, ranks + 3, "right") - 1, each + 1), len(mass) - 1)
    between, shares = ranks[last] - ranks[first], mass / mass.sum()
    heaviness = (below[last] - below[first]) / between * counts.sum() / mass.sum()
    surprise = np.log((distinct[last] - distinct[first]) / heaviness) - digamma(between) + digamma(counts.sum() + 1)
    value, share = float((shares * surprise).sum()), float(mass.sum() / held.size.weight)
    effective = held.size.effective * share
    error = e.Z95 * math.sqrt((shares * (surprise - value) ** 2).sum() / effective) + 2 / effective
    return share * value + entropy_of(np.array([share, 1 - share])), error, error
