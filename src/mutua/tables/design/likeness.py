"""How alike a column's rows are: within a group, and a given number of rows apart."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mutua.core.types import Array
from mutua.tables.design.layout import Layout
from mutua.tables.design.scores import scores_of
from mutua.tables.store.rows import MemoryRows

LAGS = np.unique((1.5 ** np.arange(52)).round().astype(np.int64))
"""Where the bands of lags start. Wider bands average away the noise, and the cycles, of long lags."""
# In standard errors: less likeness than this is taken as none. A series has many bands to be fooled by.
_BETWEEN_ERRORS, _SERIAL_ERRORS = 2, 3
_MOST_PRODUCTS = 2**17


class Likeness(NamedTuple):
    """Of one column, or with a leading axis of several. Each is the larger of that of the column's two scores."""

    between: Array
    """The intraclass correlation."""
    serial: Array
    """The autocorrelation about the group's mean, averaged over each band of lags."""

    @classmethod
    def of(cls, rows: MemoryRows, name: str, layout: Layout, serial: bool) -> "Likeness":
        scores, between = scores_of(rows, name, layout.order), np.zeros(2)
        grouped = len(layout.sizes) > 1
        if grouped:
            means = np.add.reduceat(scores, layout.starts, axis=1) / layout.sizes
            scores -= means.repeat(layout.sizes, axis=1)
            between = _intraclass(means, scores, layout.sizes)
        bands = np.zeros(len(LAGS) - 1)
        if serial:
            found = _autocorrelations(scores, int(layout.sizes.max()))
            # Taking out a short group's mean makes its rows look opposed.
            bands[: found.shape[1]] = np.maximum(found, 0.0 if grouped else -found).max(axis=0)
        return cls(between.max(), bands)

    @classmethod
    def none(cls) -> "Likeness":
        return cls(np.zeros(()), np.zeros(len(LAGS) - 1))

    @classmethod
    def stacked(cls, each: list["Likeness"]) -> "Likeness":
        return cls(*map(np.array, zip(*each)))

    @classmethod
    def joint(cls, each: list["Likeness"]) -> "Likeness":
        """Of columns taken together."""
        return each[0] if len(each) == 1 else cls(*(np.max(lines, axis=0) for lines in zip(*each)))

    def __bool__(self) -> bool:
        return bool(self.between or self.serial.any())


def _intraclass(means: Array, residuals: Array, sizes: Array) -> Array:
    """By the analysis of variance (Fisher, 1925)."""
    rows, groups = sizes.sum(), len(sizes)
    if rows == groups:
        return np.zeros(len(means))
    among, within = (means**2 @ sizes) / (groups - 1), (residuals**2).sum(axis=1) / (rows - groups)
    size = (rows - sizes @ sizes / rows) / (groups - 1)
    real = among > within * (1 + _BETWEEN_ERRORS * np.sqrt(2 / (groups - 1) + 2 / (rows - groups))) + 1e-12
    return np.where(real, (among - within) / np.maximum(among + (size - 1) * within, 1e-12), 0.0)


def _autocorrelations(scores: Array, longest: int) -> Array:
    """Indexed [score, band], for the bands up to half of the longest series."""
    size = scores.shape[1]
    step, bands = -(-size // _MOST_PRODUCTS), int(np.searchsorted(LAGS[1:], longest // 2 + 1, "right"))
    sums = np.zeros((len(scores), 2 * size + 1))
    np.cumsum(scores, axis=1, out=sums[:, 1 : size + 1])
    sums[:, size + 1 :] = sums[:, size, None]
    firsts, found = scores[:, ::step], np.empty((len(scores), bands))
    for band, (low, high) in enumerate(pairwise(LAGS[: bands + 1])):
        ahead = sums[:, high : high + size : step] - sums[:, low : low + size : step]
        found[:, band] = np.einsum("ij,ij->i", firsts, ahead)
    products = firsts.shape[1] * np.diff(LAGS)[:bands]
    found /= products
    return np.where(np.abs(found) > _SERIAL_ERRORS / np.sqrt(products), found, 0.0)
