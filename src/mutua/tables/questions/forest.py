"""The Chow-Liu forest: a table's strongest relationships, without cycles."""

import math
from functools import partial

import numpy as np

from mutua.core.answers import Arcs, method_of
from mutua.core.limits import check_matrix_size
from mutua.core.measures import entropy_of, state_values
from mutua.core.types import Array, Names
from mutua.tables.design import Design, is_real
from mutua.tables.questions.information import information_with_intervals
from mutua.tables.questions.pairs import AllPairs
from mutua.tables.store.blocks import Block
from mutua.tables.store.columns import Column
from mutua.tables.store.rows import Rows


def chow_liu(design: Design, names: Names) -> Arcs:
    """The maximum spanning forest of what exceeds chance, over the pairs that pass a 5% test between them."""
    check_matrix_size(len(names))
    rows = design.rows
    pairs = AllPairs(design, names, ("excess", "log_p", "value", "chance", "low", "high"))
    strengths, log_p = pairs.matrices[:2]
    real = is_real(log_p, math.comb(len(names), 2))
    # Sorted names make the choice among equal weights, and of each tree's root, independent of the columns' order.
    order = np.array(sorted(range(len(names)), key=names.__getitem__), np.int64)
    weights = np.where(real, np.round(strengths, 12), 0.0)[np.ix_(order, order)]
    forest = _spanning_forest(weights)
    edges = [(names[order[parent]], names[order[child]]) for parent, child in forest]
    at = np.array(forest, np.int64).reshape(-1, 2)
    excess, _, value, chance, low, high = pairs.matrices[:, order[at[:, 0]], order[at[:, 1]]]
    for i, (parent, child) in enumerate(edges if design.structure else ()):
        found = information_with_intervals(design, [(parent,)], (child,))
        low[i], high[i] = min(low[i], found.low[0]), max(high[i], found.high[0])
    entropies = np.array(
        [math.nan if c.numeric else entropy_of(c.weights) for c in map(rows.columns.__getitem__, names)]
    )
    return Arcs(
        [parent for parent, _ in edges],
        [child for _, child in edges],
        value,
        excess,
        low,
        high,
        chance,
        excess,
        _correlations(rows, edges),
        entropies[order[at[:, 0]]],
        entropies[order[at[:, 1]]],
        method_of(pairs.methods),
        ("The arcs join the columns that share the most (a Chow-Liu forest). Their arrows claim no causation.",),
    )


def _spanning_forest(weights: Array) -> list[tuple[int, int]]:
    """The maximum spanning forest, as (parent, child). Each tree's root is its best connected column."""
    from scipy.sparse import csgraph, csr_array

    np.fill_diagonal(weights, 0.0)
    forest = csgraph.minimum_spanning_tree(-csr_array(weights), overwrite=True)
    _, trees = csgraph.connected_components(forest, directed=False)
    by_strength = np.argsort(-weights.sum(axis=1), kind="stable")
    _, firsts, sizes = np.unique(trees[by_strength], return_index=True, return_counts=True)
    edges = []
    for root in by_strength[firsts[sizes > 1]].tolist():
        nodes, parents = csgraph.breadth_first_order(forest, root, directed=False)
        edges += [(int(parents[node]), node) for node in nodes[1:].tolist()]
    return edges


def _numbers(column: Column, block: Block) -> Array:
    """What each row counts as in a correlation; NaN where it is missing."""
    if column.numeric:
        return np.asarray(block.values[column.name] - column.lows[column.ranges // 2])
    values = state_values(tuple(column.texts)) if column.style == "text" else column.lows
    return np.asarray(np.append(np.subtract(values, values[0]), math.nan)[block.codes(column.name)])


def _moments(edges: list[tuple[Column, Column]], block: Block) -> Array:
    """For each edge, the weighted sums of the products of 1, x and y, over the rows that have both."""
    out = np.empty((len(edges), 3, 3))
    for moments, (parent, child) in zip(out, edges):
        terms = np.array([np.ones(len(block)), _numbers(parent, block), _numbers(child, block)])
        terms[:, ~np.isfinite(terms).all(axis=0)] = 0.0
        moments[:] = (terms * block.weights if len(block.weights) else terms) @ terms.T
    return out


def _correlations(rows: Rows, edges: list[tuple[str, str]]) -> Array:
    columns = [(rows.columns[parent], rows.columns[child]) for parent, child in edges]
    with np.errstate(all="ignore"):
        m = rows.fold([name for edge in edges for name in edge], partial(_moments, columns))
        covariance = m[:, 1:, 1:] - m[:, 1:, :1] * m[:, :1, 1:] / m[:, :1, :1]
        spread = covariance[:, 0, 0] * covariance[:, 1, 1]
        return np.where(spread > 0, np.clip(covariance[:, 0, 1] / np.sqrt(spread), -1, 1), math.nan)
