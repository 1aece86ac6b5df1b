"""Rows with survey weights.

A weighted table of labels does not show which cells hold a single row, and in a thin table its bias depends on that.
The same rows without their weights do.
"""

import numpy as np

from mutua.core.types import Array
from mutua.tables.estimate.measurements import ROWS_PER_CELL, Measurements

_TINY = 1e-300
# The most that a table has: it is 2 by 2.
_CELLS_PER_FREEDOM = 4


def is_thin(found: Measurements) -> Array:
    """Which answers are counts of labels that may have few rows to a cell."""
    return np.asarray(found.rows < ROWS_PER_CELL * _CELLS_PER_FREEDOM * found.freedom)


def corrected(weighted: Measurements, plain: Measurements) -> Measurements:
    """The weighted counts, less the same share of chance that the plain counts lose."""
    room, plain_room = (np.minimum(found.entropy_x, found.entropy_y) for found in (weighted, plain))
    # Weights raise chance by Kish's design effect where a label has many rows, and not at all where it has one.
    # Between those, this is exact for weights with a gamma distribution.
    design_effect = plain.rows / weighted.rows
    rows_per_label = np.maximum(plain.rows * np.exp(-np.maximum(plain.entropy_x, plain.entropy_y)), 1.0)
    inflation = design_effect * rows_per_label / (rows_per_label + design_effect - 1)
    chance = np.minimum(inflation * plain.chance / np.maximum(plain_room, _TINY), 1.0) * room
    bias = (plain.textbook - plain.estimate) * chance / np.maximum(plain.chance, _TINY)
    found = weighted._replace(
        estimate=weighted.textbook - bias,
        chance=chance,
        noise=inflation * plain.noise,
        unseen=plain.unseen + bias * (1 - 1 / inflation),  # weights that are alike within labels raise nothing
        statistic=weighted.statistic - 2 * weighted.rows * np.maximum(chance - weighted.chance, 0.0),
    )
    return weighted.where(is_thin(weighted) & (plain.chance > 0), found)
