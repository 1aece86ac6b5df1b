"""Fits a mixture with scikit-learn, in a way that units, row order and rounding cannot sway."""

import math
import warnings
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from mutua.core import limits
from mutua.core.errors import InputError, listing, plural
from mutua.core.threads import progress
from mutua.core.types import Array, Names
from mutua.mixtures.gaussians import Gaussians
from mutua.tables.columns import Numbers
from mutua.tables.table import Table

_STARTS, _START_ROWS = 6, 5_000
_MOST_CHOSEN, _PATIENCE = 30, 3
_MOST_ROWS = 2_000_000


def points_of(table: Table, columns: Sequence[str] | None) -> tuple[Names, Array, tuple[str, ...]]:
    """The names of the columns, their complete rows (repeated by their counts), and notes on what was left out."""
    numbers = [name for name in table.others() if table.rows.columns[name].style == "number"]
    names = table.names(columns) or tuple(name for name in numbers if table.kind(name) == "numeric") or tuple(numbers)
    if wrong := [name for name in names or table.variables if table.rows.columns[name].style != "number"]:
        raise InputError(f"A mixture is fitted to numbers, and {wrong[0]!r} does not hold numbers.")
    if table.rows.size.survey:
        raise InputError("A mixture cannot be fitted with survey weights. Counts will do.")
    held, notes = table.rows.in_memory(names), list(table.notes_on(names))
    raws = [held.raw(name, slice(None)) for name in names]
    points = np.column_stack([raw.values[0] + float(raw.origin) for raw in raws if isinstance(raw, Numbers)]).astype(
        np.float64
    )
    if len(held.block.weights):
        if held.size.rows > _MOST_ROWS:
            raise InputError(f"The counts add up to {held.size.rows:,} rows; the limit for a fit is {_MOST_ROWS:,}.")
        points = np.repeat(points, held.block.weights.astype(np.int64), axis=0)
    if np.isinf(points).any():
        raise InputError(
            f"{names[int(np.isinf(points).any(axis=0).argmax())]!r} holds infinity, which no Gaussian can fit."
        )
    complete = ~np.isnan(points).any(axis=1)
    if columns is None and (unused := table.others(*names)):
        notes.append(f"Left out, because they are not numeric: {listing(unused)}.")
    if held.size.stored < table.rows.size.stored:
        notes.append(f"The table is large, so a sample of {plural(len(points), 'row')} is used.")
    if not complete.all():
        notes.append(f"Left out {plural(len(points) - complete.sum(), 'row')} with a missing value.")
    if not complete.any():
        raise InputError(f"No row has a value in each of {listing(names)}.")
    return names, points[complete], tuple(notes)


def _floors(points: Array) -> Array:
    """The least variance that each column's rounding allows: step² / 12, with the usual gap as the step."""
    gaps = [np.diff(np.unique(column)) for column in points.T]
    return np.array([max(float(np.median(gap)) ** 2 / 12, 1e-14) for gap in gaps])


def fit(points: Array, components: int | None, names: Names) -> tuple[Array, Array, Array]:
    """Weights, means and covariances, with the components in order along the first column."""
    if components is not None and (
        isinstance(components, bool) or not isinstance(components, Integral) or components < 1
    ):
        raise InputError(f"The number of components must be a whole number from 1, not {components!r}.")
    if len(names) > limits.MIXTURE_DIMENSIONS:
        raise InputError(f"There are {len(names):,} columns; the limit for a mixture is {limits.MIXTURE_DIMENSIONS:,}.")
    distinct, repeats = np.unique(points, axis=0, return_counts=True)
    if (components or 1) > min(len(distinct), limits.MIXTURE_COMPONENTS):
        raise InputError(f"{components} components cannot be fitted to {plural(len(distinct), 'distinct row')}.")
    if (constant := np.ptp(distinct, axis=0) == 0).any():
        raise InputError(f"{names[int(constant.argmax())]!r} is constant, so no Gaussian fits it.")
    points = np.repeat(distinct, repeats, axis=0)
    centre = points.mean(axis=0)
    spread = np.abs(points - centre).max(axis=0)
    spread *= ((points - centre) / spread).std(axis=0)
    # Rounding off the last digits keeps a change of units from tipping a choice between equal starts.
    standard = ((points - centre) / spread).round(11)
    # scikit-learn adds one floor to every variance, so each column is measured in units of its own floor.
    unit = np.sqrt(_floors(standard))
    model = _best(standard, unit, components) if components else _least_bic(standard, unit, len(distinct))
    order, scale = np.lexsort(model.means_.T[::-1]), unit * spread
    return (
        model.weights_[order],
        centre + model.means_[order] * scale,
        model.covariances_[order] * np.outer(scale, scale),
    )


def _least_bic(standard: Array, unit: Array, distinct: int) -> Any:
    best, lowest, worse = None, math.inf, 0
    for count in progress(range(1, min(_MOST_CHOSEN, distinct) + 1), None, "Fitting"):
        model = _best(standard, unit, count)
        score = model.bic(standard / unit) if count == 1 or _is_sound(model, len(standard)) else math.inf
        best, lowest, worse = (model, score, 0) if score < lowest else (best, lowest, worse + 1)
        if worse == _PATIENCE:
            break
    return best


def _is_sound(model: Any, rows: int) -> bool:
    """A component on too few rows for its covariance has a likelihood that means nothing."""
    return bool(model.weights_.min() * rows > 2 * model.means_.shape[1] + 2)


def _best(standard: Array, unit: Array, count: int) -> Any:
    """Several starts are each run a little way on a part of the rows, and the best goes on to converge on all."""
    from sklearn.cluster import kmeans_plusplus
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    part = standard[:: max(len(standard) // max(_START_ROWS, 50 * count), 1)]
    starts = []
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for seed in range(_STARTS if count > 1 else 1):
            centres = kmeans_plusplus(part, count, random_state=seed)[0]
            nearest = ((centres**2).sum(axis=1) - 2 * part @ centres.T).argmin(axis=1)
            variances = ((part - centres[nearest]) ** 2).mean(axis=0) / unit**2 + 1
            model = GaussianMixture(
                count,
                reg_covar=1.0,
                tol=1e-4,
                max_iter=40,
                warm_start=True,
                init_params="random_from_data",
                random_state=0,
                weights_init=np.full(count, 1 / count),
                means_init=centres / unit,
                precisions_init=np.tile(np.diag(1 / variances), (count, 1, 1)),
            )
            try:
                starts.append(model.fit(part / unit))
            except ValueError:  # a covariance lost its rank
                continue
        if not starts:
            raise InputError(
                f"{plural(count, 'component')} cannot be fitted: some columns are exact functions of the others."
            )
        best = max(starts, key=lambda model: (_is_sound(model, len(standard)), round(model.lower_bound_, 8)))
        return best.set_params(tol=max(1e-3 / len(standard), 1e-6), max_iter=300).fit(standard / unit)


def bic(gaussians: Gaussians, points: Array) -> float:
    """Lower is better."""
    count, dimensions = gaussians.means.shape
    step = max(2**22 // (count * dimensions), 1)
    likelihood = sum(
        np.logaddexp.reduce(gaussians.log_joint(points[i : i + step])).sum() for i in range(0, len(points), step)
    )
    parameters = count * (1 + dimensions + dimensions * (dimensions + 1) / 2) - 1
    return float(parameters * math.log(len(points)) - 2 * likelihood)


def one_gaussian(points: Array) -> Gaussians | None:
    """The single Gaussian to compare a mixture with, under the same floor; None if a column is constant."""
    if len(points) < 2 or not np.ptp(points, axis=0).all():
        return None
    spread = points.std(axis=0)
    standard = (points - points.mean(axis=0)) / spread
    factor = np.linalg.cholesky(standard.T @ standard / len(points) + np.diag(_floors(standard) + 1e-12))
    return Gaussians(np.ones(1), points.mean(axis=0)[None], (spread[:, None] * factor)[None])
