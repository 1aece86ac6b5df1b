"""Choose each experiment by what its outcome would tell about where the optimum is.

Usage: python examples/bayesian_optimisation.py [SEEDS]
"""

import sys

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

import mutua

PLACES = np.linspace(0, 1, 80)[:, None]
KERNEL, NOISE, EXPERIMENTS, DRAWS = RBF(0.08), 0.1, 14, 300


def most_telling(model, random):
    draws = model.sample_y(PLACES, DRAWS, random_state=random.integers(2**31))
    # Draws that peak in the same stretch are one answer to the question "where is the optimum?".
    return mutua.predictive_information(draws, NOISE**2, groups=draws.argmax(axis=0) // 4, tolerance=1e-3).argmax()


def at_random(_model, random):
    return random.integers(len(PLACES))


def regret(choose, seed):
    """How far the place that looks best in the end falls short of the true optimum."""
    random = np.random.default_rng(seed)
    model = GaussianProcessRegressor(KERNEL, alpha=NOISE**2, optimizer=None)
    truth, tried, outcomes = model.sample_y(PLACES, random_state=seed).ravel(), [], []
    for _ in range(EXPERIMENTS):
        tried.append(choose(model, random))
        outcomes.append(truth[tried[-1]] + NOISE * random.normal())
        model.fit(PLACES[tried], outcomes)
    return truth.max() - truth[model.predict(PLACES).argmax()]


seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 100
for choose in most_telling, at_random:
    regrets = [regret(choose, seed) for seed in range(seeds)]
    print(f"{choose.__name__}: regret {np.mean(regrets):.3f} +- {np.std(regrets) / seeds**0.5:.3f} ({seeds} seeds)")
