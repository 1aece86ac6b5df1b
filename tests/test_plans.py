"""A question to a table is planned before it is run, and the plan can be read."""

import numpy as np
import pytest

import mutua
from mutua.tables.estimate.plan import describe, plan


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    x, y, z = random.normal(size=(3, 6000))
    shop = random.integers(0, 400, 6000)
    return mutua.Table({"x": x, "y": y, "z": z, "shop": shop, "odd": shop % 2 > 0, "name": shop.astype(str)}).rows


@pytest.mark.parametrize(
    ("x", "y", "given", "steps"),
    [
        ("x", "y", "odd", ["Dense"]),
        ("name", "odd", "", ["Sparse"]),
        ("name", "x", "", ["Swapped", "Dense"]),
        ("x", "y", "z", ["Swapped", "Swapped", "Adjusted"]),
        ("shop", "odd", "", ["AsCodes", "Dense", "Sparse"]),
        ("x", "x", "", ["Itself"]),
    ],
)
def test_each_question_goes_to_the_estimator_that_suits_it(rows, x, y, given, steps):
    lines = describe(plan(rows, [(x,)], (y,), tuple(given.split()))).splitlines()
    assert [line.split()[0] for line in lines] == steps
