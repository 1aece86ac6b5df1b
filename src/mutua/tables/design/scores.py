"""Any column as two bounded scores, so that one measure of likeness serves numbers, labels and gaps."""

import numpy as np

from mutua.core.types import Array
from mutua.tables.store.rows import MemoryRows

# Steps of this many radians never repeat, and spread evenly around a circle.
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


def scores_of(rows: MemoryRows, name: str, at: Array) -> Array:
    """Indexed [score, row], each with mean 0 and variance 1 unless it is constant.

    A number has its rank and its distance from the middle, since rows may be alike in size alone, as returns are.
    A label has the two coordinates of a point on a circle.
    """
    column = rows.columns[name]
    if column.level == "categorical":
        angles = _GOLDEN_ANGLE * np.arange(column.size)
        table = np.array([np.cos(angles), np.sin(angles)])
    else:
        present = column.weights[: column.size - column.missing]
        ranks = (np.cumsum(present) - present / 2) / present.sum() - 0.5
        table = np.array([np.append(ranks, 0.0), np.append(np.abs(ranks), 1.0)])
    scores = table.take(rows.block.codes(name)[at], axis=1)
    scores -= scores.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.einsum("ij,ij->i", scores, scores) / len(at))
    scores /= np.where(spread > 1e-9, spread, np.inf)[:, None]
    return scores
