"""The direction of each effect in a mixture, on quantile ranges of its coordinates."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from mutua.core.answers import Profile
from mutua.core.types import Array, Kind, Names
from mutua.mixtures.gaussians import Gaussians
from mutua.mixtures.mixture import COMPONENT
from mutua.tables import Table


def profiles(
    gaussians: Gaussians, components: Array, coordinates: Names, names: Names, target: Names, given: Names
) -> tuple[Sequence[str], Iterable[Profile]]:
    """Those of a table of Sobol points from each component, weighted as the components are."""
    count = len(gaussians.weights)
    points = 2 ** int(np.clip(np.log2(2**21 / count / gaussians.dimensions), 4, 14))
    normal = ndtri(qmc.Sobol(gaussians.dimensions, rng=np.random.default_rng(0)).random(points) + 2.0**-31)
    rows = (gaussians.means[:, None] + normal @ gaussians.factors.transpose(0, 2, 1)).reshape(count * points, -1)
    kinds: dict[str, Kind] = {COMPONENT: "categorical"}
    columns = {**dict(zip(coordinates, rows.T)), COMPONENT: np.repeat(components, points)}
    return Table(columns, weights=np.repeat(gaussians.weights, points), kinds=kinds).profiles(names, target, given)()
