"""Draws of rows that are nearly independent for a given pair of columns, and what dependence is left in them.

Two rows count as less than two only as far as they are alike in both columns. So all that matters is the product of the
columns' likenesses: Kish's design effect for groups, and Bartlett's (1935) for series.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mutua.core.types import Array
from mutua.tables.design.layout import Layout
from mutua.tables.design.likeness import LAGS, Likeness

# A draw's design effect may exceed 1 by this much: from groups, or from a series whose memory dies away evenly.
LEFT_OVER = 1 / 2
_NEIGHBOURS = LEFT_OVER / (2 + LEFT_OVER)
# A series is thinned no further than this, or slow links, such as those of the seasons, would be lost.
_FEWEST_ROWS = 150
_FEWEST_GROUPED, _MOSTLY_BETWEEN = 120, 1 / 2
_GROUP_DRAWS, _SERIES_DRAWS, SURROGATES = 8, 4, 16
_FEWEST_BATCHES, _MOST_BATCHES = 4, 10
# A stride has this fraction, which keeps it out of step with the hours of a day or the days of a week.
_GOLDEN = (3 - 5**0.5) / 2
# The least and the most that a surrogate's clock runs fast or slow.
_STRETCHES = 1.1, 1.4


class Thinning(NamedTuple):
    stride: int
    """A draw takes about one row in this many from each series."""
    per_group: int
    """And no more than this from a group."""

    @classmethod
    def each(cls, layout: Layout, shared: Likeness) -> list["Thinning"]:
        """For each of some pairs, from their products. There are few kinds, so pairs can share their draws."""
        longest = np.searchsorted(LAGS, max(len(layout.order) // _FEWEST_ROWS, 1), "right") - 1
        strides = LAGS[np.minimum((shared.serial <= _NEIGHBOURS).argmax(axis=1), longest)]
        largest = layout.sizes.max()
        allowed = 1 + LEFT_OVER / np.maximum(shared.between, LEFT_OVER / largest)
        # A few groups give more rows each, unless the pair is so nearly constant in them that it would only name them.
        allowed = np.maximum(allowed, (shared.between < _MOSTLY_BETWEEN) * _FEWEST_GROUPED / len(layout.sizes))
        most = np.where(allowed >= largest, largest, LAGS[np.searchsorted(LAGS, allowed, "right") - 1])
        return list(map(cls, strides.tolist(), most.tolist()))

    @classmethod
    def none(cls, layout: Layout) -> "Thinning":
        return cls(1, int(layout.sizes.max()))

    def kept(self, layout: Layout) -> Array:
        """How many rows of each group are in a draw."""
        stride = self.stride + _GOLDEN * (self.stride > 1)
        return np.clip((layout.sizes / stride).round().astype(np.int64), 1, self.per_group)

    def effects(self, layout: Layout, shared: Likeness) -> tuple[Array, Array]:
        """What groups, and what order, add to a draw's design effect for each pair."""
        kept = self.kept(layout)
        lags_per_band = np.diff((LAGS - 1) // self.stride)
        return shared.between * (kept @ kept / kept.sum() - 1), 2 * shared.serial @ lags_per_band * (self.per_group > 1)

    def draws(self, layout: Layout) -> list[Array]:
        """Places in the layout's order. Each draw's are evenly spaced in each group, and a little after the last's."""
        kept = self.kept(layout)
        if kept.sum() == len(layout.order):
            return [np.arange(len(layout.order))]
        count = _SERIES_DRAWS if self.per_group == layout.sizes.max() else _GROUP_DRAWS
        groups = np.arange(len(kept)).repeat(kept)
        ranks = np.arange(len(groups)) - (np.cumsum(kept) - kept)[groups]
        starts, steps, phases = layout.starts[groups], (layout.sizes / kept)[groups], groups * _GOLDEN
        return [starts + ((ranks + (phases + (i + 0.5) / count) % 1) * steps).astype(np.int64) for i in range(count)]


def surrogates(draws: list[Array], rows: int) -> Iterator[tuple[Array, Array]]:
    """A draw, and the places of an unrelated series of the same make: its own, shifted around a circle.

    A cycle would stay related to its shifted self, so the surrogate also runs faster or slower, or backward.
    """
    for i, stretch in enumerate(np.geomspace(*_STRETCHES, SURROGATES)):
        places = draws[i % len(draws)]
        # Without rows to spare, a slower clock would stay on some of them, and those repeats would seem to tell.
        slower = i % 2 == 1 and len(places) * stretch < rows
        speed = (1 / stretch if slower else stretch) * (-1) ** (i // 2)
        yield places, (places * speed + rows * ((i + 1) * _GOLDEN % 1)).astype(np.int64) % rows


def batches(layout: Layout, places: Array) -> list[Array]:
    """A draw in separate parts: of whole groups where there are enough, or else of stretches. Empty if it is small."""
    count = min(_MOST_BATCHES, len(places) // _FEWEST_ROWS)
    if count < _FEWEST_BATCHES:
        return []
    if len(layout.sizes) < _FEWEST_BATCHES:
        return np.array_split(places, count)
    count = min(count, len(layout.sizes))
    dealt = layout.groups[places] % count
    return [places[dealt == batch] for batch in range(count)]
