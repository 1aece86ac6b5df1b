"""A seeded slice of the accuracy benchmarks. It meets their goals, and misses one if any tuned constant is zeroed."""

from functools import cache

import numpy as np
import pytest
import shapes
import truths
from accuracy import LEAST_HELD, MOST_ERROR, rmse, samples, scikit_learn
from truths import Case

import mutua
from mutua.tables.estimate import constants

DRAWS = 40
# Between them, these shapes of the random family need the ladder's constants.
SEEDS = 10418, 10506, 10110, 10360, 10269, 10616, 10171, 10368, 10361


def _unrelated_scales(r):
    return {"x": r.integers(18, 90, 1500), "y": r.integers(0, 25, 1500)}


def _ripple(r):
    x = r.uniform(-1, 1, 3000)
    return {"x": x, "y": r.random(3000) < 0.5 + 0.13 * np.sin(16 * np.pi * x)}


def _among_noise(function, rows, others):
    def draw(r):
        x = r.uniform(-1, 1, (rows, 1 + others))
        return truths.spread("x", x) | {"y": function(x[:, 0]) + 0.3 * r.normal(size=rows)}

    return draw, truths.signal_in_noise(function(np.linspace(-1, 1, 400_000)), 0.3)


def _step_among_noise(r):
    x, y = r.normal(size=(2, 600, 3))
    y[:, 0] = np.sign(x[:, 0]) + 0.3 * y[:, 0]
    return truths.spread("x", x) | truths.spread("y", y)


def _wave_with_a_skewed_cause(r):
    x, z = r.uniform(-1, 1, 2000), r.normal(size=(2000, 3))
    y = np.sin(2 * np.pi * x) + 0.3 * r.normal(size=2000) + np.exp(z[:, 0])
    return {"x": x, "y": y} | truths.spread("z", z)


def _noise(r):
    return truths.spread("x", r.normal(size=(400, 2))) | {"y": r.normal(size=400)}


# Goals are in bits.
CASES = (
    truths.SHAPES
    | truths.KINDS
    | {
        "unrelated scales with many values": Case(_unrelated_scales, 0, 0.004, 0.1),
        "a faint ripple": Case(_ripple, truths.coin(0.5 + 0.13 * np.sin(np.linspace(0, 2 * np.pi, 10_000))), 0.03, 0.1),
        "a wave with a skewed cause": Case(
            _wave_with_a_skewed_cause, truths.MANY["a wave, given one noise"].truth, 0.2, 0.6
        ),
        "two noises against a third": Case(_noise, 0, 0.01, 0.15),
        "a parabola beside noise": Case(*_among_noise(lambda x: 2 * x**2, 400, 1), 0.3, 0.6),
        "one step in three by three": Case(
            _step_among_noise, truths.signal_in_noise(np.array([-1.0, 1.0]), 0.3), 0.2, 0.8
        ),
    }
)

SLOW = "one step in three by three", "a wave with a skewed cause"


@cache
def case_of(seed):
    """A shape of the random family, held to the goals that scikit-learn's error on the same draws sets."""
    shape = shapes.shape(seed)
    drawn = list(samples(shape, DRAWS))
    goal = MOST_ERROR * rmse([scikit_learn(shape, x, y) - shape.truth for x, y in drawn])
    return (
        [mutua.Table({"x": x, "y": y}) for x, y in drawn],
        shape.truth / np.log(2),
        goal / np.log(2),
        8 * goal / np.log(2),
    )


@cache
def tables_of(name):
    case = CASES[name]
    return (
        [mutua.Table(case.draw(np.random.default_rng([0, i]))) for i in range(DRAWS)],
        case.truth,
        case.rmse,
        case.width,
    )


def scored(key):
    tables, truth, most_error, most_width = tables_of(key) if key in CASES else case_of(key)
    found = [
        mutua.mutual_information(*([name for name in t.variables if name[0] == side] for side in "xyz"), source=t)
        for t in tables
    ]
    excess, low, high = np.array([(each.excess, each.low, each.high) for each in found]).T
    held = np.mean((low - 1e-9 <= truth) & (truth <= high))
    return {
        "error": rmse(excess - truth) <= most_error,
        "held": held >= LEAST_HELD,
        "width": np.median(high - low) <= most_width,
    }


@pytest.mark.parametrize("key", [*SEEDS, *CASES])
def test_a_shape_meets_its_goals(key):
    assert scored(key) == {"error": True, "held": True, "width": True}


@pytest.mark.parametrize("name", constants.TUNED._fields)
def test_every_constant_is_needed(monkeypatch, name):
    monkeypatch.setattr(constants, "TUNED", constants.TUNED._replace(**{name: 0.0}))
    keys = sorted([*SEEDS, *reversed(CASES)], key=lambda key: key in SLOW)
    assert any(not all(scored(key).values()) for key in keys)


def test_there_are_few_constants():
    assert len(constants.TUNED) <= 25
