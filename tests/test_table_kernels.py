"""Each fast kernel against its slow, obvious twin."""

import itertools
import math

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import entropy_of_rows, information_of_rows, seeds
from scipy import special, stats

import mutua
from mutua.core.measures import Joints
from mutua.tables.count.dense import count_pairs
from mutua.tables.design.significance import log_chi2_tails
from mutua.tables.estimate.chance import chance_of_tables
from mutua.tables.estimate.neighbours.sweep import Space, sorting
from mutua.tables.estimate.ordered import Ordered
from mutua.tables.estimate.special import digamma, normal_quantile
from mutua.tables.ingest.raw import Numbers
from mutua.tables.ingest.texts import labels_of_arrow, labels_of_numpy, labels_of_polars
from mutua.tables.store.size import Size
from mutua.tables.store.sketches import NumberSketch


@given(seeds, st.sampled_from([1, 63, 1100, 32_768, 32_769, 40_000]), st.booleans())
def test_counting_by_planes_or_rows_is_add_at(seed, rows, weighted):
    random = np.random.default_rng(seed)
    sizes, strata, states = random.choice([1, 2, 3, 4, 5, 16, 200], 4), random.integers(1, 4), random.integers(1, 6)
    left = np.array([random.integers(0, size, rows) for size in sizes], np.uint8)
    right, weights = random.integers(0, strata * states, (1, rows), np.uint8), random.random(rows * weighted)
    shapes = np.array([(strata, size, states) for size in sizes])
    joints = count_pairs(left, right, np.array([(i, 0) for i in range(4)]), shapes, weights)
    for i, shape in enumerate(shapes):
        expected = np.zeros(shape)
        np.add.at(expected, (right[0] // states, left[i], right[0] % states), weights if weighted else 1)
        np.testing.assert_allclose(joints[i], expected, atol=1e-9)


@given(seeds, st.sampled_from([5, 300, 3000]), st.sampled_from([2, 7, 300, 5000]))
def test_dense_and_sparse_tables_give_the_plug_in_value(seed, rows, states):
    random = np.random.default_rng(seed)
    x, y, z = random.integers(0, states, rows), random.integers(0, 300, rows), random.integers(0, 3, rows)
    table = mutua.Table({"x": x, "y": y, "z": z}, kinds=dict.fromkeys("xyz", "categorical"))
    assert mutua.mutual_information("x", "y", "z", source=table).value == pytest.approx(
        information_of_rows(x, y, z), abs=1e-10
    )
    assert mutua.entropy(["x", "y"], "z", source=table).value == pytest.approx(
        entropy_of_rows(x, y, z) - entropy_of_rows(z), abs=1e-10
    )
    expected = [[information_of_rows(a, b) for a in (x, y, z)] for b in (x, y, z)]
    np.testing.assert_allclose(mutua.information_matrix(table).values, expected, atol=1e-10)


def test_chance_is_the_mean_over_every_permutation():
    x, y = [0, 0, 0, 1, 1, 2, 2], [0, 0, 1, 1, 1, 1, 2]
    mean = np.mean([information_of_rows(x, shuffled) for shuffled in itertools.permutations(y)])
    assert mutua.mutual_information(list(map(str, x)), y).chance == pytest.approx(mean, abs=1e-12)


@given(seeds, st.sampled_from([3, 40, 400, 4000]))
def test_chance_is_the_hypergeometric_sum(seed, scale):
    table = np.random.default_rng(seed).integers(1, scale, (3, 2))
    total, expected = table.sum(), 0.0
    for a, b in itertools.product(table.sum(axis=1), table.sum(axis=0)):
        counts = np.arange(1, min(a, b) + 1)
        expected += np.exp(stats.hypergeom.logpmf(counts, total, a, b)) @ (
            counts / total * np.log(counts * total / (a * b))
        )
    assert chance_of_tables(Joints.of(table[None]), total).information[0] == pytest.approx(expected, abs=1e-9)


def test_the_variance_of_chance_is_that_over_permutations_of_uneven_labels():
    random = np.random.default_rng(0)
    x, y = np.unique(random.zipf(1.5, 600), return_inverse=True)[1], np.arange(600) < 20
    counts = [information_of_rows(x, random.permutation(y)) * math.log(2) for _ in range(1000)]
    chance = chance_of_tables(Joints.of(stats.contingency.crosstab(x, y).count[None].astype(float)), 600)
    assert chance.uneven[0] < 600 * np.var(counts) < chance.uneven[0] + chance.repeated[0]


def test_sparse_chance_is_scikit_learns():
    from sklearn.metrics.cluster import contingency_matrix, expected_mutual_information

    x, y = np.random.default_rng(0).zipf(1.3, (2, 3000))
    table = mutua.Table({"x": x.astype(str), "y": y.astype(str)})
    expected = expected_mutual_information(contingency_matrix(x, y), 3000)
    assert mutua.mutual_information("x", "y", source=table, unit="nats").chance == pytest.approx(expected, abs=1e-9)


@given(seeds, st.sampled_from([1, 10, 1000, 70_000]), st.sampled_from([0, 1, 9]))
def test_codes_follow_the_values_and_never_part_a_tie(seed, rows, decimals):
    random = np.random.default_rng(seed)
    values = np.where(random.random(rows) < 0.1 * (seed % 2), np.nan, (10 * random.normal(size=rows)).round(decimals))
    held = mutua.Table({"x": values}).rows
    column, codes, present = held.columns["x"], held.block.codes("x"), ~np.isnan(values)
    assert (column.lows[codes[present]] <= values[present]).all()
    assert (values[present] <= column.highs[codes[present]]).all()
    assert (column.highs[:-1] < column.lows[1:]).all()
    assert (codes[~present] == len(column.lows)).all()
    assert column.weights.tolist() == np.bincount(codes).tolist()
    assert column.distinct == len(set(values[present]))


@given(seeds)
def test_the_ladder_adds_up_to_the_plug_in_value_when_counts_are_huge(seed):
    table = (np.random.default_rng(seed).random((2, 9, 7)) ** 3 * 1e12).round()
    joints, ranges = Joints.of(table), np.array([[9, 7]])
    ladder = Ordered.of(joints, np.empty(0), ranges, np.ones((1, 2), bool), Size.of(table.size, table.ravel(), False))
    plug_in = mutua.mutual_information("y", "z", "x", source=mutua.Joint(table), unit="nats").value
    assert ladder.ladders.gains["beyond_chance"].sum() / table.sum() == pytest.approx(plug_in, abs=1e-6)
    assert ladder.estimate().estimate[0] == pytest.approx(plug_in, abs=1e-6)


@given(seeds, st.integers(1, 4), st.sampled_from([0, 1, 6]))
def test_the_sweep_finds_what_all_distances_show(seed, dimensions, decimals):
    random = np.random.default_rng(seed)
    points, groups = random.normal(size=(dimensions, 700)).round(decimals).astype(np.float32), random.zipf(2, 700) % 50
    weights, copies = random.random(700), random.integers(1, 4, 700)
    distances = np.abs(points[:, :, None] - points[:, None]).max(axis=0)
    distances[groups[:, None] != groups] = np.inf
    rank = np.minimum(4, np.bincount(groups, copies).astype(int)[groups] - 1)
    expected = np.maximum(np.sort(distances.repeat(copies, axis=1))[np.arange(700), rank], np.float32(1e-30))
    space = Space.of(points, weights, copies, sorting(points, groups, np.arange(700)))
    np.testing.assert_array_equal(space.radii(4), expected)
    inside = distances < expected[:, None]
    np.testing.assert_allclose(space.within(expected), [inside @ copies, inside @ weights], rtol=1e-5)


@given(seeds, st.sampled_from([0.0, 1e9]))
def test_sketches_merge_to_the_same_in_any_order(seed, offset):
    random = np.random.default_rng(seed)
    values = (offset + random.normal(size=3000)) * (random.random(3000) < 0.7)

    def sketch(piece):
        return NumberSketch.of(Numbers(piece[None]), np.empty(0), 200)

    whole = sketch(values)
    for arranged in np.sort(values), random.permutation(values):
        first, second, third = map(sketch, np.split(arranged, [100, 2000]))
        merged = first.merged(third).merged(second)
        assert (merged.values.tolist(), merged.weights.tolist()) == (whole.values.tolist(), whole.weights.tolist())
    assert whole.weights.tolist() == np.histogram(values, [*whole.values, np.inf])[0].tolist()


@given(st.floats(1e-12, 1 - 1e-12), st.floats(0.01, 500), st.floats(0.1, 400))
def test_special_functions_are_scipys(p, x, freedom):
    assert normal_quantile(p) == pytest.approx(special.ndtri(p), abs=1e-7)
    assert digamma(x) == pytest.approx(special.digamma(x), abs=1e-8)
    assert log_chi2_tails(np.array([x]), np.array([freedom]))[0] == pytest.approx(
        math.log(stats.chi2.sf(x, freedom)), abs=1e-9
    )


@given(st.lists(st.text(st.characters(exclude_categories=["C"]), max_size=60), min_size=1, max_size=400), seeds)
def test_hashed_texts_keep_their_labels(texts, seed):
    texts += [texts[0] + "a", "a" + texts[0], "x" * 40 + "1", "x" * 40 + "2", "1" + "x" * 40]
    column = [texts[i] for i in np.random.default_rng(seed).integers(0, len(texts), 70_000)]
    chunked = pa.chunked_array([pa.array(["skipped", None, *column[:10]])[1:], pa.array(column[10:])])
    for labels, expected in [
        (labels_of_numpy(np.array(column)), column),
        (labels_of_arrow(chunked), ["", *column]),
        (labels_of_polars(pl.Series([None, *column])), ["", *column]),
    ]:
        assert np.array(labels.labels, object)[labels.codes].tolist() == expected
        assert len(labels.labels) <= len(set(expected)) + 1
