"""The distinct rows of some columns. Equal rows are held once, so `counts` cost no memory."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mutua.core.bits import bits_of, hashed
from mutua.core.types import Array
from mutua.tables.store.blocks import Block
from mutua.tables.store.columns import Column
from mutua.tables.store.size import Size


class DistinctRows(NamedTuple):
    rows: Array | slice
    """Where one of each is in the block."""
    weights: Array
    copies: Array
    """How many rows each stands for."""

    @classmethod
    def of(cls, block: Block, columns: Sequence[Column], size: Size) -> "DistinctRows":
        weights = block.weights if len(block.weights) else np.ones(len(block))
        copies = np.ones(len(block)) if size.survey else weights
        if any(column.distinct == len(block) for column in columns):
            return cls(slice(None), weights, copies)
        lines = [
            bits_of(block.values[column.name]) if column.numeric else block.codes(column.name) for column in columns
        ]
        _, rows, same = np.unique(hashed(lines), return_index=True, return_inverse=True)
        return cls(rows, np.bincount(same, weights), np.bincount(same, copies))
