"""Mixtures against scipy's quad and scikit-learn's sampling, at equal accuracy. Building the mixture is timed too."""

from functools import partial

import numpy as np
from harness import compare, heading, report, seconds, summary
from peers import mixtures as peer

import mutua


def separation(weights, means, covariances, tolerance=None):
    mixture = mutua.Mixture(weights, means, covariances)
    return mutua.mutual_information(
        mixture.coordinates, "component", source=mixture, unit="nats", tolerance=tolerance
    ).value


def main():
    heading("Mixtures")
    random, ratios = np.random.default_rng(0), []
    for count in 3, 10, 100:
        fit = random.dirichlet([3] * count), random.normal(size=count) * count**0.5, random.uniform(0.3, 2, count)
        peers = {"quad": partial(peer.quad_nats, *fit)}
        ratios.append(
            compare(
                f"one dimension, {count} components", partial(separation, *fit), peers, lambda a, b: abs(a - b), 1e-8
            )
        )
    for dimensions, count in (2, 3), (4, 3), (8, 5), (20, 10):
        roots = np.eye(dimensions) + random.normal(size=(count, dimensions, dimensions)) * 0.7 / dimensions
        means = random.normal(size=(count, dimensions)) * 2 / dimensions**0.5
        fit = random.dirichlet([3] * count), means, roots @ roots.transpose(0, 2, 1)
        value, error, needed = min((peer.monte_carlo(*fit, 2e-4) for _ in range(3)), key=lambda found: found[2])
        name, ours = f"±0.0002 nats, {dimensions} dimensions, {count} parts", partial(separation, *fit, 2e-4)
        ours()
        ratios.append(report(name, ours, needed, "sampling, scaled", lambda mine, v=value: abs(mine - v), 4 * error))
    summary(ratios, "25x, none under 3x")

    means, variances = random.normal(size=(10_000, 100)), random.uniform(0.1, 1, (10_000, 100))
    spent, values = seconds(
        lambda: [peer.quad_nats(np.full(100, 0.01), *row) for row in zip(means[:200], variances[:200])]
    )
    ours = partial(mutua.predictive_information, means, variances, unit="nats")
    report(
        "predictive, 10,000 by 100 (goal: 25x)",
        ours,
        50 * spent,
        "quad, scaled",
        lambda mine: abs(mine[:200] - values).max(),
        1e-8,
    )
