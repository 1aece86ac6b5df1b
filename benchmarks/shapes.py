"""A random family of pairs with known information: clusters, clouds, curves, edges, classes, ties and labels.

`shape(seed)` is the same pair every time. The estimator's constants are fitted on some seeds, and judged on others.
"""

from collections.abc import Callable
from dataclasses import dataclass

import distributions
import numpy as np
from scipy import special, stats

import mutua

ROWS = (100, 150, 250, 400, 600, 1000, 2000, 3000, 5000, 10_000, 20_000)
# A density is tabulated on this many points along each axis.
POINTS = 1200


@dataclass
class Shape:
    """`draw` takes a generator and a number of rows. `truth` is in nats. `labels` says that y has no order."""

    name: str
    draw: Callable
    truth: float
    rows: int
    labels: bool = False


def between(random, low, high):
    """A number whose logarithm is uniform."""
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def information(joint):
    joint = joint / joint.sum()
    margins = special.entr(joint.sum(axis=0)).sum() + special.entr(joint.sum(axis=1)).sum()
    return float(max(margins - special.entr(joint).sum(), 0.0))


def tabulated(joint, continuous=(True, True)):
    """The pair with this table of weights. A continuous side is spread evenly over each of its cells."""
    below = np.cumsum(joint.ravel()) / joint.sum()
    height, width = joint.shape

    def draw(random, rows):
        cells = np.minimum(np.searchsorted(below, random.random(rows)), height * width - 1)
        sides = np.divmod(cells, width)
        return [side + random.random(rows) if spread else side for side, spread in zip(sides, continuous)]

    return draw, information(joint)


def random_mixture(random, count):
    """Round or tilted components, from overlapping to far apart."""
    weights = random.dirichlet([random.choice([2.0, 20.0])] * count)
    means = random.normal(size=(count, 2)) * between(random, 1, 10)
    roots = np.eye(2) + random.choice([0.0, 0.4]) * random.normal(size=(count, 2, 2))
    return mutua.Mixture(weights, means, roots @ roots.transpose(0, 2, 1) + 0.05 * np.eye(2))


def from_mixture(mixture, y):
    def draw(random, rows):
        drawn = mixture.sample(rows, int(random.integers(2**31)))
        return drawn["x0"], drawn[y]

    return draw, mutua.mutual_information("x0", y, source=mixture, unit="nats", tolerance=2e-4).value


def clusters(random):
    return from_mixture(random_mixture(random, random.integers(2, 8)), "x1")


def islands(random):
    """Round clusters on a lattice, so far apart that each axis alone all but tells them apart."""
    count = random.integers(2, 7)
    places = random.integers(0, count, (count, 2))
    places[:2] = [0, 0], [1, 1]
    weights = random.dirichlet([random.choice([3.0, 100.0])] * count)
    return from_mixture(mutua.Mixture(weights, places * between(random, 4, 10), [np.eye(2)] * count), "x1")


def cloud(random):
    """One cloud, with light or heavy tails, from unrelated to tight."""
    rho = np.sqrt(-np.expm1(-2 * between(random, 0.0005, 6)))
    return distributions.gaussian(rho) if random.random() < 0.5 else distributions.student(between(random, 3, 12), rho)


def random_function(random):
    """On -1 to 1: a wave, a polynomial, a staircase, a broken line or a bump."""
    frequency, phase = between(random, 1.5, 14), random.uniform(0, 2 * np.pi)
    knots = np.sort(random.uniform(-0.9, 0.9, random.integers(1, 5)))
    heights = random.normal(size=len(knots) + 2)
    return random.choice(
        [
            lambda x: np.sin(frequency * x + phase),
            lambda x: np.polynomial.legendre.legval(x, heights),
            lambda x: heights[np.searchsorted(knots, x)],
            lambda x: np.interp(x, [-1, *knots, 1], heights),
            lambda x: np.exp(-((frequency * (x - knots[0])) ** 2)),
        ]
    )


def curve_table(random):
    """y is a function of x plus noise, whose size may change along x."""
    x = np.linspace(-1, 1, POINTS)
    margin = stats.norm.pdf(x, 0, random.choice([0.35, 100]))
    signal = random_function(random)(x)
    signal = (signal - signal.mean()) / signal.std()
    scale = between(random, 0.03, 5) * np.exp(random.choice([0, 0, 0.7]) * x)
    noise = random.choice([stats.norm(), stats.norm(), stats.laplace(0, 0.7), stats.uniform(-1.7, 3.4)])
    edges = np.linspace((signal - 6 * scale).min(), (signal + 6 * scale).max(), POINTS + 1)
    return margin[:, None] * np.diff(noise.cdf((edges - signal[:, None]) / scale[:, None]))


def curve(random):
    return tabulated(curve_table(random))


def edges(random):
    """Even over a ring, a disc, a polygon or some of a board's squares, perhaps on a faint background."""
    x, y = np.meshgrid(*[np.linspace(-1, 1, POINTS)] * 2)
    radius, squares = np.hypot(x, y), random.integers(2, 7)
    angles = 2 * np.pi * (np.arange(4) + random.random(4)) / 4
    board = (random.random((squares, squares)) < 0.4) | np.eye(squares, dtype=bool)[random.permutation(squares)]
    regions = [
        (radius < 1) & (radius > random.choice([0, random.uniform(0.3, 0.85)])),
        np.all([x * np.cos(angle) + y * np.sin(angle) < random.uniform(0.1, 0.7) for angle in angles], axis=0),
        np.kron(board, np.ones((POINTS // squares,) * 2)),
    ]
    return tabulated(regions[random.integers(3)] + random.choice([0, 0, 0.1]))


def classes(random):
    """A number against labels."""
    count = round(between(random, 2, 12))
    if random.random() < 0.5:
        return from_mixture(random_mixture(random, count), "component")
    x, gap = np.linspace(-15, 15, 10 * POINTS), between(random, 0.15, 2)
    form = random.choice([stats.norm, stats.expon, stats.uniform, stats.laplace])
    parts = [form.pdf(x, gap * random.normal(), between(random, 0.7, 2)) for _ in range(count)]
    return tabulated(np.transpose(parts) * random.dirichlet([2] * count), (True, False))


def normal_table(random, nats=None):
    rho = np.sqrt(-np.expm1(-2 * (nats or between(random, 0.005, 1))))
    x, y = np.meshgrid(*[np.linspace(-4, 4, POINTS)] * 2)
    return np.exp(-(x**2 - 2 * rho * x * y + y**2) / (2 - 2 * rho**2))


def ties(random):
    """A cloud or a curve with each side rounded, or held at a floor, or left as it is."""
    joint, continuous = random.choice([normal_table, curve_table])(random), []
    for how in random.choice(["rounded", "floor"]), random.choice(["rounded", "floor", "as it is"]):
        below = np.cumsum(joint.sum(axis=1)) / joint.sum()
        first, last = np.searchsorted(below, [0.005, 0.995])
        if how == "rounded":
            cuts = np.linspace(first, last, round(between(random, 5, 120))).astype(int)[1:-1]
        else:
            cuts = np.arange(np.searchsorted(below, random.uniform(0.2, 0.8)) if how == "floor" else 1, POINTS)
        joint = np.add.reduceat(joint, np.unique([0, *cuts])).T
        continuous.append(how != "rounded")
    draw, truth = tabulated(joint, continuous)
    unit = random.choice([1, 0.1])
    # The first cell of a continuous side is one value.
    return lambda random, rows: [unit * np.maximum(*side) for side in zip(draw(random, rows), continuous)], truth


def ratings(random):
    """A scale with few points, or an age, that goes weakly with another such scale or with a yes or no."""
    joint = normal_table(random, between(random, 0.0005, 0.3))
    for points in between(random, 5, 80), random.choice([2, 5, 7, 11]):
        cuts = np.linspace(POINTS / 4, 3 * POINTS / 4, round(points) + 1).astype(int)[1:-1]
        joint = np.add.reduceat(joint, [0, *cuts]).T
    return tabulated(joint, (False, False))


def codes(random, rows):
    """Whole numbers that each have their own effect on some labels, with at least four rows to a number."""
    count, states = round(between(random, 5, rows / 4)), round(between(random, 2, 20))
    draws = random.choice([random.normal, random.laplace])(size=(count, states))
    effects = special.softmax(between(random, 0.3, 3) * draws, axis=1)
    return tabulated(effects * random.dirichlet([random.choice([2, 100])] * count)[:, None], (False, False))


def labellings(random, rows):
    """Two clusterings, one perhaps coarser or renumbered, that agree on some rows and are unrelated on the rest."""
    count = round(between(random, 5, rows / 6))
    sizes = np.arange(1.0, count + 1) ** -random.choice([0, 0.7])
    coarse = random.choice([np.arange(count), random.permutation(count)]) // random.choice([1, 1, 2])
    agreeing = np.eye(coarse.max() + 1)[coarse] * sizes[:, None] / sizes.sum()
    share = random.uniform(0.2, 0.98)
    unrelated = np.outer(agreeing.sum(axis=1), agreeing.sum(axis=0))
    return tabulated(share * agreeing + (1 - share) * unrelated, (False, False))


KINDS = [clusters, curve, classes, edges, islands, ties, cloud, curve, ratings, codes, labellings]


def shape(seed):
    random = np.random.default_rng([2027, seed])
    kind, rows = KINDS[seed % len(KINDS)], int(random.choice(ROWS))
    draw, truth = kind(random, rows) if kind in (codes, labellings) else kind(random)
    return Shape(f"{kind.__name__} {seed}", draw, truth, rows, kind in (classes, codes, labellings))


def vectors(seed):
    """Several coordinates of a random mixture against others or against its component, perhaps given some more.

    Its `draw` gives x, y and what is given.
    """
    random = np.random.default_rng([2028, seed])
    dimensions, count = random.integers(3, 7), random.integers(1, 5)
    roots = np.eye(dimensions) + between(random, 0.1, 0.8) * random.normal(size=(count, dimensions, dimensions))
    means = between(random, 0.3, 2) * random.normal(size=(count, dimensions))
    mixture = mutua.Mixture(
        random.dirichlet([5] * count), means, roots @ roots.transpose(0, 2, 1) + 0.1 * np.eye(dimensions)
    )
    names, cut = list(mixture.coordinates), random.integers(1, dimensions - 1)
    sides = [(names[:cut], names[cut:], []), (names[:1], names[1:2], names[2:4]), (names, ["component"], [])][seed % 3]

    def draw(random, rows):
        drawn = mixture.sample(rows, int(random.integers(2**31)))
        return [np.column_stack([drawn[name] for name in side]) if side else None for side in sides]

    truth = mutua.mutual_information(*sides, source=mixture, unit="nats", tolerance=2e-3).value
    return Shape(f"vectors {seed}", draw, truth, int(random.choice(ROWS[3:9])))


def unrelated(rows, seed):
    """Two measurements, two ratings, or an age and a yes or no."""

    def draw(random, rows):
        own = np.random.default_rng([seed, random.integers(2**31)])
        kinds = own.normal(size=(2, rows)), own.binomial(10, 0.5, (2, rows)), own.integers([[72], [2]], size=(2, rows))
        return kinds[seed % 3]

    return Shape(f"unrelated {seed}", draw, 0.0, rows)
