"""The information in a thin table of labels, where some rows follow the overall distribution whatever their label.

Two clusterings, or a prediction and the truth, agree on most rows and scatter the rest evenly. A Dirichlet takes each
scattered row for a real cell, and overstates. Here a cell's chance is a share of the overall one, plus the rest of what
the Dirichlet gives it, which is a Beta variable. Both parameters are fitted to the cells' own likelihoods.
"""

from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.optimize import minimize
from scipy.sparse import csr_array

from mutua.core.types import Array

# The Beta is tabulated on these intervals. A cell with this many rows has a posterior as narrow as they are.
_EDGES, _THICK = np.r_[0, special.expit(np.arange(-12, 7, 0.3)), 1], 10
# Margins are rounded to this many steps per unit of their logarithm, so that like cells are worked out once.
_STEPS = 8


class _Cells(NamedTuple):
    """Each distinct kind of cell: its label's rows, its state's overall share, its count, and how many there are."""

    sizes: Array
    shares: Array
    counts: Array
    repeats: Array


def _rounded(logarithms: Array) -> Array:
    return np.asarray(np.rint(_STEPS * logarithms) / _STEPS)


def _distinct(z: Array, counts: Array, sizes: Array, others: Array, shares: Array) -> _Cells:
    """From the cells that occur. The empty ones are all pairs of margins in a stratum, less those."""
    shares = special.expit(_rounded(special.logit(shares)))
    rough_sizes = np.exp(_rounded(np.log(sizes))).round()
    tallies = []
    for values, portions in (rough_sizes, counts / sizes), (shares, counts / others):
        distinct, at = np.unique(values, return_inverse=True)
        tallies.append((distinct, at, csr_array((portions, (z, at)))))
    (each_size, size_at, labels), (each_share, share_at, states) = tallies
    empty = (labels.T @ states).toarray()
    np.subtract.at(empty, (size_at, share_at), 1)
    i, j = np.nonzero(empty > 0.5)
    kinds, repeats = np.unique(
        [np.where(counts > _THICK, sizes, np.maximum(rough_sizes, counts)), shares, counts], axis=1, return_counts=True
    )
    return _Cells(*np.c_[[*kinds, repeats], [each_size[i], each_share[j], np.zeros(len(i)), empty[i, j]]])


def _posterior(cells: _Cells, log_odds: float, log_concentration: float) -> tuple[Array, Array]:
    """For each kind of cell and each interval: the cell's chance, and the log of prior times likelihood."""
    shares, at = np.unique(cells.shares, return_inverse=True)
    shares, background, concentration = shares[:, None], special.expit(log_odds), np.exp(log_concentration)
    a, b = concentration * shares, concentration * (1 - shares)
    prior = np.maximum(np.diff(special.betainc(a, b, _EDGES)), 1e-300)
    means = np.clip(shares * np.diff(special.betainc(a + 1, b, _EDGES)) / prior, _EDGES[:-1], _EDGES[1:])
    chances = np.clip(background * shares + (1 - background) * means, 1e-300, 1 - 1e-15)
    tempered = _THICK / np.maximum(cells.counts, _THICK)
    hits, misses = (tempered * cells.counts)[:, None], (tempered * (cells.sizes - cells.counts))[:, None]
    return chances[at], np.log(prior)[at] + hits * np.log(chances)[at] + misses * np.log1p(-chances)[at]


def information_with_background(z: Array, counts: Array, sizes: Array, others: Array, shares: Array) -> float:
    """Times the rows. Each cell comes with the rows of its label, those of its state, and that state's share."""
    cells = _distinct(z, counts, sizes, others, shares)
    cells = _Cells(*np.array(cells)[:, (cells.sizes > 1) & (cells.shares < 1)])

    def loss(parameters: Array) -> float:
        joint = _posterior(cells, *parameters)[1]
        highest = joint.max(axis=1)
        return float(-cells.repeats @ (highest + np.log(np.exp(joint - highest[:, None]).sum(axis=1))))

    options = {"initial_simplex": [[-1, 0], [-3, 1], [0, -2]], "xatol": 0.1, "fatol": 0.1}
    best = minimize(loss, [-1, 0], method="Nelder-Mead", bounds=[(-9, 5), (-7, 7)], options=options)
    chances, joint = _posterior(cells, *best.x)
    # A label's divergence is the sum of p log(p / q) - p + q over its cells, none of which is negative.
    thin = (special.softmax(joint, axis=1) * special.kl_div(chances, cells.shares[:, None])).sum(axis=1)
    seen = cells.counts / cells.sizes
    thick = special.kl_div(seen, cells.shares) - (1 - seen) / (2 * cells.sizes)  # less Miller's term
    return float((cells.repeats * cells.sizes) @ np.where(cells.counts > _THICK, thick, thin))
