"""Pairs with known information in nats, each as (draw, truth). `draw` takes a generator and a number of rows."""

import numpy as np
from scipy import signal, special, stats

normal = stats.norm


def gaussian(rho, transform=lambda x: x):
    def draw(random, rows):
        x, noise = random.normal(size=(2, rows))
        return transform(x), transform(rho * x + np.sqrt(1 - rho**2) * noise)

    return draw, -0.5 * np.log(1 - rho**2)


def student(freedom, rho):
    def draw(random, rows):
        return np.array(gaussian(rho)[0](random, rows)) / np.sqrt(random.chisquare(freedom, rows) / freedom)

    def term(k):
        return special.gammaln(k / 2) - k / 2 * special.digamma(k / 2)

    return draw, gaussian(rho)[1] + term(freedom) + term(freedom + 2) - 2 * term(freedom + 1)


def curve(function, xs, noise):
    """y = function(x) + noise, whose information is H(y) - H(noise), with H(y) by convolution on a fine grid."""
    values, reach = function(xs.ppf((np.arange(2_000_000) + 0.5) / 2_000_000)), noise.isf(1e-9)
    density, edges = np.histogram(values, 2**17, (values.min() - reach, values.max() + reach), density=True)
    step = edges[1] - edges[0]
    kernel = np.diff(noise.cdf((np.arange(-int(reach / step) - 1, int(reach / step) + 1) + 0.5) * step))
    truth = special.entr(np.maximum(signal.fftconvolve(density, kernel, "same"), 0)).sum() * step - noise.entropy()

    def draw(random, rows):
        x = xs.rvs(rows, random_state=random)
        return x, function(x) + noise.rvs(rows, random_state=random)

    return draw, float(truth)


def classes(weights, *parts):
    grid = np.linspace(-40, 40, 800_001)
    joint = np.array([weight * part.pdf(grid) for weight, part in zip(weights, parts)])
    truth = special.rel_entr(joint, np.outer(weights, joint.sum(axis=0)) + 1e-300).sum() * (grid[1] - grid[0])

    def draw(random, rows):
        y = random.choice(len(weights), rows, p=weights)
        return np.choose(y, [part.rvs(rows, random_state=random) for part in parts]), y

    return draw, float(truth)


def zero_inflated(rho, share):
    def draw(random, rows):
        x, y = gaussian(rho)[0](random, rows)
        return np.exp(x) * (random.random(rows) > share), y

    return draw, (1 - share) * gaussian(rho)[1]


def rounded(rho, step):
    edges = (np.arange(-int(7 / step), int(7 / step)) + 0.5) * step
    x = normal.ppf((np.arange(200_000) + 0.5) / 200_000)
    given_x = np.diff(normal.cdf((edges - rho * x[:, None]) / np.sqrt(1 - rho**2)))
    joint = np.add.reduceat(given_x, np.unique(np.round(x / step), return_index=True)[1]) / len(x)
    truth = special.rel_entr(joint, np.outer(joint.sum(axis=1), joint.sum(axis=0))).sum()
    return gaussian(rho, lambda values: np.round(values / step))[0], float(truth)


def checkerboard(random, rows):
    i = random.integers(0, 4, rows)
    return i + random.random(rows), 2 * random.integers(0, 2, rows) + i % 2 + random.random(rows)


def disc(random, rows):
    angle, radius = random.random(rows) * 2 * np.pi, np.sqrt(random.random(rows))
    return radius * np.cos(angle), radius * np.sin(angle)


def waiting_times(random, rows):
    return random.exponential(size=(2, rows)).cumsum(axis=0)


def uneven_waits(random, rows):
    """The sum of waits with rates 1 and 2 has entropy 2 - log 2, and the second wait has 1 - log 2."""
    return (random.exponential(size=(2, rows)) * [[1], [0.5]]).cumsum(axis=0)


def farlie(random, rows):
    u, v = random.random((2, rows))
    tilt = 1 - 2 * u
    return u, 2 * v / (1 + tilt + np.sqrt((1 + tilt) ** 2 - 4 * tilt * v))


def farlie_truth():
    tilt = 1 - 2 * (np.arange(2000) + 0.5) / 2000
    return float(-special.entr(1 + np.outer(tilt, tilt)).mean())


def band(half):
    return curve(lambda x: x, stats.uniform(), stats.uniform(-half, 2 * half))


def first_list():
    flat = stats.uniform(-1, 2)
    return {
        **{f"Gaussian {rho}": gaussian(rho) for rho in (0.1, 0.2, 0.35, 0.5, 0.9, 0.99)},
        "lognormal": gaussian(0.7, lambda x: np.exp(1.5 * x)),
        **{f"Student {freedom}, {rho}": student(freedom, rho) for freedom, rho in ((1, 0), (2, 0.3), (3, 0.5), (5, 0))},
        **{f"parabola, noise {noise}": curve(np.square, flat, normal(0, noise)) for noise in (1, 0.1, 0.01)},
        "sine": curve(lambda x: np.sin(2 * np.pi * x), flat, normal(0, 0.3)),
        "fast sine": curve(lambda x: np.sin(4 * np.pi * x), flat, normal(0, 0.7)),
        "weak sine": curve(lambda x: np.sin(np.pi * x), flat, normal(0, 2)),
        "V": curve(np.abs, normal(), normal(0, 1.5)),
        "step": curve(np.sign, flat, normal()),
        **{f"band {half}": band(half) for half in (0.75, 0.1, 0.02)},
        "checkerboard": (checkerboard, np.log(2)),
        "disc": (disc, np.log(np.pi) - 1),
        "waiting times": (waiting_times, np.euler_gamma),
        "zero-inflated": zero_inflated(0.7, 0.5),
        "rounded": rounded(0.7, 0.2),
        **{f"2 classes, {gap} apart": classes([0.5, 0.5], normal(), normal(gap)) for gap in (0.4, 1, 3)},
        "rare class": classes([0.97, 0.03], normal(), normal(1.5)),
        "classes of unequal spread": classes([0.5, 0.5], normal(), normal(0, 2)),
        "uniform classes": classes([0.3, 0.7], stats.uniform(), stats.uniform(0.4)),
        "10 classes": classes([0.1] * 10, *(normal(0.15 * i) for i in range(10))),
    }


def second_list():
    return {
        "Gaussian 0.3": gaussian(0.3),
        "Gaussian -0.8, cubed": gaussian(-0.8, lambda x: x**3),
        "Student 4, 0.7": student(4, 0.7),
        "Farlie copula": (farlie, farlie_truth()),
        "cubic": curve(lambda x: x**3 - 2 * x, normal(), normal(0, 1)),
        "weak bump": curve(lambda x: np.exp(-(x**2)), normal(), normal(0, 1)),
        "line, Laplace noise": curve(lambda x: x, normal(), stats.laplace(0, 0.7)),
        "logarithm, logistic noise": curve(np.log, stats.gamma(2), stats.logistic(0, 0.5)),
        "band 0.3": band(0.3),
        "uneven waiting times": (uneven_waits, 1.0),
        "mostly zero": zero_inflated(0.9, 0.8),
        "finely rounded": rounded(0.5, 0.1),
        "3 heavy-tailed classes": classes([0.2, 0.3, 0.5], *(stats.t(4, shift) for shift in (-1, 0, 1))),
        "very rare class": classes([0.99, 0.01], normal(), normal(2.5)),
        "exponential classes": classes([0.8, 0.2], stats.expon(), stats.expon(0, 2)),
        "barely different classes": classes([0.4, 0.6], stats.logistic(), stats.logistic(0.4)),
    }
