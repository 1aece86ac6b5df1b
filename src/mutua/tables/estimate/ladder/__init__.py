"""The rank ladder: the information between a numeric column and another, from counts on a fine grid of ranks.

`rungs` counts what each halving of the ranges gains, and `forecast` sums the gains. `gaussian` and `blocks` give lower
bounds with less noise, which stand unless the ladder shows more (`choice`).
docs/method.md explains each step.
"""

import threading
from typing import NamedTuple

import numpy as np

from mutua.core.answers import Method
from mutua.core.types import Array
from mutua.tables.estimate import constants
from mutua.tables.estimate.chance import memo
from mutua.tables.estimate.ladder.blocks import BLOCKS
from mutua.tables.estimate.ladder.choice import CHOICE, choose
from mutua.tables.estimate.ladder.climb import climb
from mutua.tables.estimate.ladder.forecast import FORECAST
from mutua.tables.estimate.ladder.gaussian import GAUSSIAN
from mutua.tables.estimate.ladder.rungs import AXIS, GAIN, RUNGS
from mutua.tables.estimate.measurements import Measurements

_GRID = 257 * 257
_local = threading.local()


def _workspace(ladders: Array) -> Array:
    """Room for a table's running sums. Each thread keeps a grid's worth, because fresh memory is slow to touch."""
    if not hasattr(_local, "grid"):
        _local.grid = np.empty(_GRID)
    needed = 257 * (int(ladders["width"].max()) + 1)
    return np.asarray(_local.grid) if needed <= _GRID else np.empty(needed)


class Ladders(NamedTuple):
    """All that the estimate needs from some ladders, an entry each."""

    labels: Array
    weights: Array
    gains: Array
    axes: Array
    gaussians: Array
    blocks: Array
    rows: float

    @classmethod
    def of(cls, cells: Array, squares: Array, ladders: Array, rows: float) -> "Ladders":
        size = len(ladders)
        counted = (
            np.zeros(size),
            np.zeros((size, RUNGS, RUNGS), GAIN),
            np.zeros((size, 2, RUNGS), AXIS),
            np.zeros(size, GAUSSIAN),
            np.zeros(size, BLOCKS),
        )
        climb(cells, squares, ladders, memo("columns"), _workspace(ladders), *counted)
        return cls(ladders["labels"].copy(), *counted, rows)

    def estimate(self, entropy: Array | float = 0.0) -> Measurements:
        """`entropy` is that of any labels."""
        size, rows = len(self.weights), self.rows
        chosen = np.zeros(size, CHOICE)
        choose(
            self.labels,
            self.weights,
            self.gains,
            self.axes,
            self.gaussians,
            self.blocks,
            constants.TUNED,
            np.zeros(size, FORECAST),
            chosen,
        )
        return Measurements.of(
            size,
            Method.LADDER,
            rows=rows,
            estimate=chosen["estimate"] / rows,
            variance=chosen["variance"] / rows,
            noise=chosen["noise"] / rows,
            unseen=chosen["unseen"] / rows + chosen["hidden_share"] * entropy,
            statistic=chosen["statistic"],
            statistic_freedom=chosen["statistic_freedom"],
            comparisons=chosen["comparisons"],
            unresolved=chosen["unresolved"],
        )
