"""Takes the ladders out of tables of counts, and counts each stratum by stratum."""

import numpy as np

from mutua.core.compiled import inner, kernel
from mutua.core.types import Array
from mutua.tables.estimate.ladder.blocks import find_blocks
from mutua.tables.estimate.ladder.gaussian import add_gaussian, gaussian_variance
from mutua.tables.estimate.ladder.rungs import RUNGS, SHIFTS, count_gains, halve_axis

LADDER = np.dtype(
    [
        ("start", np.int64),  # where its table's cells start
        ("strata", np.int64),
        ("stratum_step", np.int64),  # how far apart the cells are, along each axis
        ("row_step", np.int64),
        ("column_step", np.int64),
        ("height", np.int64),  # how many ranges the first axis has
        ("width", np.int64),  # how many ranges or labels the second has
        ("pooled", np.int64),  # how many more of the table's columns the first one holds
        ("labels", np.bool_),
        ("lossless", np.uint8, 2),  # for each axis, whether every range is one value
    ],
    align=True,
)
"""Where in a table the ranges of one column meet those of another, or its labels."""


@inner
def _running_sums(cells: Array, ladder: Array, stratum: int, sums: Array) -> None:
    """sums[i, j] becomes the total of the first i rows and j columns."""
    step, pooled = ladder["column_step"], ladder["pooled"]
    for j in range(sums.shape[1]):
        sums[0, j] = 0.0
    for i in range(ladder["height"]):
        start = ladder["start"] + stratum * ladder["stratum_step"] + i * ladder["row_step"]
        above, line = sums[i], sums[i + 1]
        running = line[0] = 0.0
        for j in range(pooled):
            running += cells[np.uint64(start + j * step)]
        for j in range(ladder["width"]):
            running += cells[np.uint64(start + (pooled + j) * step)]
            line[np.uint64(j + 1)] = above[np.uint64(j + 1)] + running


@kernel
def climb(
    cells: Array,
    squares: Array,
    ladders: Array,
    memo: Array,
    workspace: Array,
    weights: Array,
    gains: Array,
    axes: Array,
    gaussians: Array,
    blocks: Array,
) -> None:
    """Add up each ladder's weight and its records. With survey weights, `squares` has the sums of their squares."""
    for at in range(len(ladders)):
        ladder = ladders[at]
        height, width, labels = ladder["height"], ladder["width"], ladder["labels"]
        sums = workspace[: (height + 1) * (width + 1)].reshape((height + 1, width + 1))
        square_sums = np.empty((height + 1 if len(squares) else 0, width + 1))
        below = np.empty((2, max(height, width) + 1))
        halvings = np.empty((2, SHIFTS, RUNGS, height if labels else max(height, width), 3), np.int64)
        counts = np.empty((2, SHIFTS, RUNGS), np.int64)
        for stratum in range(ladder["strata"]):
            _running_sums(cells, ladder, stratum, sums)
            if sums[height, width] < 1e-7:
                continue
            if len(squares):
                _running_sums(squares, ladder, stratum, square_sums)
            weights[at] += sums[height, width]
            for i in range(below.shape[1]):
                below[0, i], below[1, i] = sums[min(i, height), width], sums[height, min(i, width)]
            for axis in range(1 if labels else 2):
                size = width if axis else height
                halve_axis(below[axis], size, ladder["lossless"][axis], halvings[axis], counts[axis], axes[at, axis])
            counted = count_gains(sums, square_sums, labels, halvings, counts, memo, gains[at])
            gaussian = add_gaussian(sums, below, labels, gaussians[at])
            # Blocks are sought only where the Gaussian falls short. A heavy survey weight would pass for one.
            sought = counted > gaussian and not len(squares)
            information, variance = find_blocks(sums, below, labels) if sought else (-np.inf, 0.0)
            if information < gaussian:
                information, variance = gaussian, max(variance, gaussian_variance(gaussian, sums[height, width]))
            blocks[at]["information"] += information
            blocks[at]["variance"] += variance
