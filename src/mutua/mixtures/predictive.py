"""The information that an experiment's outcome would carry, for many candidate experiments at once."""

import numpy as np
from numpy.typing import ArrayLike

from mutua.core.arrays import as_array, real_array
from mutua.core.errors import InputError
from mutua.core.measures import entropy_of
from mutua.core.threads import parallel, spans
from mutua.core.types import Array, Unit, Vector
from mutua.core.units import per_nat, tolerance_in_nats
from mutua.mixtures.gaussians import QUADRATURE_TOLERANCE
from mutua.mixtures.quadrature import integrate


def predictive_information(
    means: ArrayLike,
    variances: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    groups: Vector | None = None,
    unit: Unit = "bits",
    tolerance: float | None = None,
) -> Array:
    """For each candidate, the information between its outcome and the posterior draw (BALD), or the draw's group.

    Parameters
    ----------
    means
        The outcome's mean under each draw, with the shape (candidates, draws).
    variances
        Its variance, in a shape that broadcasts to that.
    weights
        A weight per draw. By default they are equal.
    groups
        A label per draw, if only the label is to be learned, such as where the draw has its optimum.
    unit
        The unit of the result.
    tolerance
        The half-width asked of each integral, in that unit.

    Returns
    -------
    ndarray
        An amount per candidate.

    Examples
    --------
    >>> mutua.predictive_information([[0.0, 0.0], [-9.0, 9.0]], 1.0).round(6).tolist()
    [0.0, 1.0]
    """
    nats, scale = tolerance_in_nats(tolerance, unit) or QUADRATURE_TOLERANCE, per_nat(unit)
    centres, spreads = real_array(means, "The means"), real_array(variances, "The variances")
    if centres.ndim != 2 or not centres.shape[1] or np.abs(centres).max(initial=0) > 1e300:
        raise InputError(
            f"The means must have the shape (candidates, draws) and be below 1e300; their shape is {centres.shape}."
        )
    try:
        spreads = np.broadcast_to(spreads, centres.shape)
    except ValueError:
        raise InputError(
            f"The variances have the shape {spreads.shape}, which does not fit the means' {centres.shape}."
        ) from None
    if spreads.min(initial=1) <= 0:
        candidate, draw = np.argwhere(spreads <= 0)[0]
        raise InputError(
            f"The variance of candidate {candidate}, draw {draw} must be positive, not {spreads[candidate, draw]:g}."
        )
    draws = centres.shape[1]
    shares = np.ones(draws) if weights is None else real_array(weights, "The weights")
    labels = np.arange(draws) if groups is None else as_array(groups, "The groups")
    if shares.shape != (draws,) or labels.shape[:1] != (draws,):
        raise InputError(f"There are {draws} draws, so the weights and the groups each need {draws} entries.")
    if shares.min() < 0 or not shares.any():
        raise InputError(
            f"The weights must be at least 0 and not all 0, but that of draw {shares.argmin()} is {shares.min():g}."
        )
    labels = np.unique(labels.astype(str) if labels.dtype.kind == "O" else labels, axis=0, return_inverse=True)[
        1
    ].ravel()
    shares = shares / shares.max()
    order = np.argsort(labels, kind="stable")
    order = order[shares[order] > 0]
    shares, labels, out = shares[order] / shares.sum(), labels[order], np.empty((len(centres), 2))

    def run(span: slice) -> None:
        integrate(
            shares, centres[span].take(order, axis=1), spreads[span].take(order, axis=1), labels, True, nats, out[span]
        )

    parallel(run, spans(len(centres), 20_000 / draws), 300.0 * centres.size, "Integrating")
    return np.maximum(entropy_of(np.bincount(labels, shares)) - out[:, 0], 0.0) * scale
