"""Selection among many coordinates. One set of random points prices every candidate, in place of an integral each."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from mutua.core.answers import Estimate, Method
from mutua.core.search import Gains, Search
from mutua.core.types import Array, Names
from mutua.mixtures.gaussians import Gaussians

if TYPE_CHECKING:
    from mutua.mixtures.mixture import Mixture

# Budgets: the points times the components and the coordinates, and the fewest and the most points.
_CELLS, _FEWEST_POINTS, _MOST_POINTS = 12_000_000, 512, 2**17
_Z95 = 1.96
# In standard errors, for the best of many candidates; and in nats, the least gain that is worth a step.
_CLEAR, _LEAST_GAIN = 4, 1e-4


class _Conditioned:
    """Each component's Gaussian at each point, given some variables. The axis after the last one is the component."""

    def __init__(self, gaussians: Gaussians, points: Array, components: Array) -> None:
        self.components = components
        self.logs = np.log(gaussians.weights)[:, None] + np.zeros(len(points))
        self.residuals = np.ascontiguousarray(points.T - gaussians.means[:, :, None], np.float32)
        self.covariances = gaussians.factors @ gaussians.factors.transpose(0, 2, 1)

    def log_densities(self, axes: Sequence[int]) -> Iterator[Array]:
        """Of one more variable at each point, up to a constant, for each of some axes."""
        so_far = _log_sum(self.logs)
        return (_log_sum(self._with(axis)) - so_far for axis in axes)

    def _with(self, axis: int) -> Array:
        if axis == self.residuals.shape[1]:
            return np.where(np.arange(len(self.logs))[:, None] == self.components, self.logs, -math.inf)
        variances = np.maximum(self.covariances[:, axis, axis, None], 1e-300)
        return np.asarray(self.logs - (self.residuals[:, axis] ** 2 / variances + np.log(variances)) / 2)

    def add(self, axis: int) -> None:
        self.logs = self._with(axis)
        for residuals, covariance in zip(self.residuals, self.covariances) if axis < self.residuals.shape[1] else ():
            slopes = covariance[axis] / covariance[axis, axis]
            residuals -= np.outer(slopes.astype(np.float32), residuals[axis])
            covariance -= np.outer(slopes, covariance[axis])


def _log_sum(logs: Array) -> Array:
    top = logs.max(axis=0)
    return np.asarray(top + np.log(np.exp(logs - top).sum(axis=0)))


class SampledSearch(Search):
    def __init__(self, mixture: "Mixture", target: Names, candidates: Names) -> None:
        super().__init__(mixture, target, candidates, None)
        g = mixture.gaussians
        # In standard units, single precision is enough.
        units = np.abs(g.factors).max(axis=(0, 2))
        self.gaussians = g = Gaussians(g.weights, g.means / units, g.factors / units[:, None])
        self.axes = {name: i for i, name in enumerate(mixture.coordinates)}
        count = int(np.clip(_CELLS / g.means.size, _FEWEST_POINTS, _MOST_POINTS))
        self.points, self.components = g.draw(count, np.random.default_rng(0))
        self.without, self.with_target = (_Conditioned(g, self.points, self.components) for _ in range(2))
        for name in target:
            self.with_target.add(self._axis(name))
        self.added = 0
        self.methods.add(Method.SAMPLED)

    def _axis(self, name: str) -> int:
        return self.axes.get(name, len(self.axes))

    def gains(self, picked: Names, remaining: Names) -> Gains:
        for name in picked[self.added :]:
            self.without.add(self._axis(name))
            self.with_target.add(self._axis(name))
        self.added, gains, errors = len(picked), *np.empty((2, len(remaining)))
        axes = list(map(self._axis, remaining))
        for i, (known, unknown) in enumerate(
            zip(self.with_target.log_densities(axes), self.without.log_densities(axes))
        ):
            pointwise = known - unknown
            gains[i], errors[i] = pointwise.mean(), pointwise.std() / math.sqrt(len(pointwise))
        return Gains(np.maximum(gains, 0.0), gains > np.maximum(_CLEAR * errors, _LEAST_GAIN))

    def openers(self, picked: Names, remaining: Names) -> Names:
        return ()

    def total(self, names: Names) -> Estimate:
        pointwise = self._log_density(names + self.target) - self._log_density(names) - self._log_density(self.target)
        value, error = float(pointwise.mean()), _Z95 * float(pointwise.std()) / math.sqrt(len(pointwise))
        return Estimate.between(max(value, 0.0), max(value - error, 0.0), max(value + error, 0.0), Method.SAMPLED)

    def _log_density(self, names: Names) -> Array:
        axes = [self.axes[name] for name in names if name in self.axes]
        logs = self.gaussians.on(axes).log_joint(self.points[:, axes])
        return _log_sum(logs) if len(axes) == len(names) else logs[self.components, np.arange(len(self.points))]
