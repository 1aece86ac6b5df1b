"""Whether the means of neighbouring sets of rows differ by more than noise and a smooth trend would make them.

A trend is a relation among independent rows, as of income with age or of any column with what the rows are sorted by.
Second differences take it out. What remains is shared by the rows of one set: a member, or a stretch of time.
"""

import numpy as np

from mutua.core.types import Array

# A square counts as at most this many of its expectation, so that a few steps do not pass for roughness.
_CLIP = 4.0
# The mean and the variance of a clipped chi-squared with one degree of freedom.
_MEAN, _VARIANCE = 0.9205, 1.2312
# Second differences overlap, which multiplies the variance of their squares' sum by 1 + 2 (4/6)² + 2 (1/6)².
_OVERLAP = 35 / 18


def roughness(means: Array, sizes: Array, noise: Array, freedom: float, curvature: float, usable: Array) -> Array:
    """In standard errors, for each row of `means`.

    `noise` is the variance within sets, from `freedom` degrees of freedom. A trend may bend by `curvature` times the
    variance of the means. `usable` marks the second differences to count.
    """
    bends = (means[:, :-2] - 2 * means[:, 1:-1] + means[:, 2:])[:, usable]
    shares = (1 / sizes[:-2] + 4 / sizes[1:-1] + 1 / sizes[2:])[usable]
    expected = noise[:, None] * shares + curvature * means.var(axis=1, keepdims=True) + 1e-12
    seen = np.minimum(bends**2 / expected, _CLIP).mean(axis=1)
    # An error in `noise` matters only as far as the noise is what was expected.
    from_noise = (noise[:, None] * shares / expected).mean(axis=1)
    error = np.sqrt(_VARIANCE * _OVERLAP / len(shares) + 2 * np.maximum(from_noise, 0.25) ** 2 / freedom)
    return np.asarray((seen - _MEAN) / error)
