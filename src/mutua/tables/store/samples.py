"""Seeded choices of rows, for looking at how a table's rows were drawn without reading them all."""

import numpy as np

from mutua.core.types import Array

# This many rows in a row show whether neighbours are alike.
STRETCH = 32


def scattered(rows: int, most: int, seed: int = 0) -> Array:
    """The positions of at most `most` random rows, in order."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False, shuffle=False))


def stretches(rows: int, most: int, seed: int = 0) -> Array:
    """Likewise, but with each row among its neighbours."""
    if rows <= most:
        return np.arange(rows)
    starts = STRETCH * scattered(rows // STRETCH, most // STRETCH, seed)
    return np.asarray(starts[:, None] + np.arange(STRETCH)).ravel()
