"""How well two labellings of the same rows agree. Each score equals scikit-learn's of the same name."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from mutua.core.errors import InputError, listing
from mutua.core.routes import adjusted_information
from mutua.core.types import Array
from mutua.tables import Agreement, Table

Average = Literal["arithmetic", "geometric", "min", "max"]
_AVERAGES: dict[str, Callable[[float, float], float]] = {
    "arithmetic": lambda a, b: (a + b) / 2,
    "geometric": lambda a, b: math.sqrt(a * b),
    "min": min,
    "max": max,
}


def mutual_info_score(
    labels_true: ArrayLike | None,
    labels_pred: ArrayLike | None,
    *,
    contingency: ArrayLike | sparse.sparray | sparse.spmatrix | None = None,
) -> float:
    """The textbook information between two labellings.

    Parameters
    ----------
    labels_true, labels_pred
        A label per sample. The two may change places.
    contingency
        Their table of counts, in place of the labels.

    Returns
    -------
    float
        In nats. It grows with the number of clusters, even by chance.

    Examples
    --------
    >>> round(mutua.sklearn.mutual_info_score([0, 0, 1, 1], ["b", "b", "a", "a"]), 3)
    0.693
    """
    if contingency is None:
        found = _agreement(labels_true, labels_pred)
    else:
        cells = sparse.coo_array(contingency)
        found = _agreement(cells.row, cells.col, cells.data)
    return found.mi if found else 0.0


def normalized_mutual_info_score(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, average_method: Average = "arithmetic"
) -> float:
    """The information between two labellings, over a mean of their entropies.

    Parameters
    ----------
    labels_true, labels_pred
        A label per sample. The two may change places.
    average_method
        Which mean.

    Returns
    -------
    float
        From 0 to 1, which is for the same grouping. It grows with the number of clusters, even by chance.

    Examples
    --------
    >>> round(mutua.sklearn.normalized_mutual_info_score([0, 0, 1, 1], [0, 1, 2, 3]), 3)
    0.667
    """
    return _share(labels_true, labels_pred, average_method, adjusted=False)


def adjusted_mutual_info_score(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, average_method: Average = "arithmetic"
) -> float:
    """The information between two labellings beyond chance, over the most that it could be.

    Parameters
    ----------
    labels_true, labels_pred
        A label per sample. The two may change places.
    average_method
        Which mean of the two entropies stands for the most.

    Returns
    -------
    float
        1 for the same grouping, and 0 on average for unrelated ones. It can be negative.

    Examples
    --------
    >>> mutua.sklearn.adjusted_mutual_info_score([0, 0, 1, 1], ["b", "b", "a", "a"])
    1.0
    """
    return _share(labels_true, labels_pred, average_method, adjusted=True)


def _share(first: ArrayLike, second: ArrayLike, average: Average, adjusted: bool) -> float:
    if average not in _AVERAGES:
        raise InputError(f"average_method must be one of {listing(_AVERAGES)}, not {average!r}.")
    found = _agreement(first, second)
    if found is None:
        return 1.0
    if 0 in (found.entropy_x, found.entropy_y):  # one cluster agrees only with one cluster
        return float(found.entropy_x == found.entropy_y)
    entropy = _AVERAGES[average](found.entropy_x, found.entropy_y)
    share = adjusted_information(found.mi, found.chance * adjusted, entropy)
    # Where every pairing of the labels scores the same, scikit-learn calls the match perfect.
    return 1.0 if math.isnan(share) else share


def _agreement(first: ArrayLike | None, second: ArrayLike | None, weights: Array | None = None) -> Agreement | None:
    """None if there are no samples."""
    columns = {"labels_true": _codes(first, "labels_true"), "labels_pred": _codes(second, "labels_pred")}
    if not any(map(len, columns.values())):
        return None
    table = Table.borrowing(columns, weights=weights, kinds=dict.fromkeys(columns, "categorical"))
    return Agreement.of(table.rows, ("labels_true",), ("labels_pred",))


def _codes(labels: ArrayLike | None, role: str) -> Array:
    """Whole numbers. Every distinct label is a cluster of its own, blank texts too."""
    array = np.asarray(labels)
    if array.ndim != 1:
        raise InputError(f"{role} must have one label per sample, but its shape is {array.shape}.")
    if array.dtype.kind in "biu" and array.max(initial=0) < 2**53 and array.min(initial=0) > -(2**53):
        return array
    if (array != array).any():
        raise InputError(f"{role} has missing values.")
    try:
        return np.asarray(np.unique(array, return_inverse=True)[1])
    except TypeError:
        raise InputError(f"{role} has missing values, or mixes texts and numbers.") from None
