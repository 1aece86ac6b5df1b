"""The information in a thin table of labels, by the estimator of Hernández and Samengo (2019).

Each label of x has its own distribution over y, drawn from a Dirichlet around the overall one. The concentration is
the likeliest for the counts, and each label then adds its posterior mean divergence from the overall distribution.
"""

import math

import numpy as np

from mutua.core.compiled import inner, kernel
from mutua.core.types import Array
from mutua.tables.estimate.special import digamma

# Over this few states, scattered rows soon fill every cell, and a Dirichlet fits them.
_FEW_STATES = 4


def posterior_information(z: Array, x: Array, y: Array, counts: Array) -> float:
    """In nats, from the stratum, x, y and count of each cell that occurs. A label that occurs once adds nothing."""
    sides = [np.unique(z * (codes.max() + 1) + codes, return_inverse=True)[1] for codes in (x, y)]
    margins = [np.bincount(side, counts)[side] for side in sides]
    # The side with more entropy has the labels, so that each of them spreads over few states.
    sizes, others = sorted(margins, key=lambda margin: float((counts * np.log(margin)).sum()))
    strata = np.bincount(z, counts)
    shares = others / strata[z]
    information, concentration = _information(z, counts, sizes, others, shares, np.zeros(len(strata)))
    many_states = -(counts @ np.log(shares)) > strata.sum() * math.log(_FEW_STATES)
    if many_states and _is_scattered(counts, sizes, shares, concentration):
        from mutua.tables.estimate.background import information_with_background  # scipy is slow to import

        information = information_with_background(z, counts, sizes, others, shares)
    return information / float(strata.sum())


def _is_scattered(counts: Array, sizes: Array, shares: Array, concentration: float) -> bool:
    """Whether the score for a background passes its standard error. Otherwise, fitting one would change little."""
    foretold = (concentration * shares + counts - 1) / (concentration + sizes - 1)
    scores = shares / foretold - 1
    return bool(counts @ scores > math.sqrt(counts @ scores**2))


@inner
def _slope(concentration: float, counts: Array, sizes: Array, shares: Array) -> float:
    """Of the log-likelihood. A label's own term is spread over its cells."""
    slope = 0.0
    for i in range(len(counts)):
        if sizes[i] > 1:
            prior = concentration * shares[i]
            slope += shares[i] * (digamma(prior + counts[i]) - digamma(prior))
            slope -= counts[i] / sizes[i] * (digamma(concentration + sizes[i]) - digamma(concentration))
    return slope


@kernel
def _information(
    z: Array, counts: Array, sizes: Array, others: Array, shares: Array, priors: Array
) -> tuple[float, float]:
    """The information times the rows, and the concentration.

    Each cell comes with the rows of its label, those of its state, and that state's share.
    """
    concentration, step = 1.0, 2.0**8
    while step > 1.005:
        concentration *= step if _slope(concentration, counts, sizes, shares) > 0 else 1 / step
        step = math.sqrt(step)
    # A Dirichlet with weights a, which sum to A, has the mean entropy digamma(A + 1) - sum(a digamma(a + 1)) / A.
    for i in range(len(counts)):
        prior = concentration * shares[i]
        priors[z[i]] += counts[i] / others[i] * prior * digamma(prior + 1)
    information = 0.0
    for i in range(len(counts)):
        if sizes[i] > 1:
            prior, total = concentration * shares[i], concentration + sizes[i]
            added = (prior + counts[i]) * digamma(prior + counts[i] + 1) - prior * digamma(prior + 1)
            entropy = counts[i] * (digamma(total + 1) - priors[z[i]] / total) - sizes[i] * added / total
            information -= counts[i] * math.log(shares[i]) + entropy
    return information, concentration
