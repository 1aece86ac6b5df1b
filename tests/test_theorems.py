"""The theorems of information, on tables of numbers. Those that no estimate keeps exactly hold for intervals."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import seeds

from mutua import Table, entropy, information_matrix, mutual_information, target_report

LINKS = [np.positive, np.square, np.sign, lambda x: np.sin(3 * x), np.zeros_like]
READINGS = [np.positive, lambda x: x.round(1), lambda x: np.maximum(x, 0), lambda x: (10 * x).round()]


@st.composite
def chains(draw, rows=(40, 300, 2000), readings=READINGS):
    """a → b → c, with any link, and with a and c perhaps rounded or held at a floor."""
    random = np.random.default_rng(draw(seeds))
    a, first, second = random.normal(size=(3, random.choice(rows)))
    b = random.choice(LINKS)(a) + random.choice([0.2, 1]) * first
    return {"a": random.choice(readings)(a), "b": b, "c": random.choice(readings)(b + second)}


@given(chains())
def test_information_is_symmetric_and_lies_in_its_interval(chain):
    for x, y, *rest in "ab", "ac", "acb":
        found, swapped = (mutual_information(*sides, rest, source=chain) for sides in ((x, y), (y, x)))
        assert 0 <= found.low <= found.excess <= found.high
        assert found.excess == pytest.approx(swapped.excess, abs=1e-6)


@given(chains(readings=READINGS[:3]), seeds)
def test_increasing_transforms_and_the_order_of_rows_change_nothing(chain, seed):
    order = np.random.default_rng(seed).permutation(len(chain["a"]))
    for x, y in (chain["a"], chain["b"]), (chain["a"], chain["c"]):
        changed = mutual_information(np.exp(x)[order], (y**3)[order])
        assert changed.excess == pytest.approx(mutual_information(x, y).excess, abs=1e-9)


@given(chains())
def test_processing_cannot_add_information(chain):
    near, far = (mutual_information("a", other, source=chain) for other in "bc")
    assert far.low <= near.high


@given(chains(rows=[2000], readings=[np.positive]))
def test_the_chain_rule(chain):
    whole = mutual_information("a", ["b", "c"], source=chain)
    first, rest = mutual_information("a", "c", source=chain), mutual_information("a", "b", "c", source=chain)
    assert max(whole.low, first.low + rest.low) <= min(whole.high, first.high + rest.high)


@given(chains(rows=[2000], readings=[np.positive]), st.floats(0.01, 100))
def test_knowing_cannot_add_entropy_and_scaling_adds_its_logarithm(chain, factor):
    alone = entropy(chain["b"]).value
    assert entropy(chain["b"], chain["a"]).value <= alone
    assert entropy(factor * chain["b"]).value == pytest.approx(alone + math.log2(factor), abs=1e-6)


@given(chains())
def test_a_pair_a_report_and_the_matrix_agree(chain):
    table = Table(chain)
    report = {row.variable: row.excess for row in target_report(table, "c").rows}
    for name, entry in zip("ab", information_matrix(table).excess[2]):
        assert [report[name], entry] == pytest.approx([mutual_information(name, "c", source=table).excess] * 2)
