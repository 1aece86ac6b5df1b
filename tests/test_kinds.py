"""Whole numbers as codes or as scales, labellings, sparse numbers, and rows that stand for many."""

import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import entropy_of_rows, h, seeds
from scipy import sparse, special

import mutua
from mutua import Table, entropy, mutual_information, target_report
from mutua.sklearn import mutual_info_classif


@pytest.mark.parametrize(("values", "rows"), [(25, 200), (120, 500), (300, 1800), (3000, 30_000)])
@pytest.mark.parametrize("skewed", [False, True])
def test_whole_numbers_tell_their_entropy_about_themselves_a_copy_or_a_renumbering(r, values, rows, skewed):
    a = (r.random(rows) ** (1 + 2 * skewed) * values).astype(int)
    table = Table({"a": a, "copy": a, "renumbered": r.permutation(values)[a]})
    for other in table.variables:
        assert mutual_information("a", other, source=table).excess == pytest.approx(entropy_of_rows(a), abs=1e-9)


@given(seeds, st.sampled_from([3, 22, 100, 400]), st.sampled_from([60, 900]), st.sampled_from([0, 0.01, 1]))
def test_no_column_tells_more_than_its_entropy(seed, values, rows, noise):
    random = np.random.default_rng(seed)
    x = random.integers(0, values, rows) / random.choice([1, 10])
    y, z = x + noise * random.normal(size=rows), random.normal(size=rows)
    for others in (y,), (np.c_[y, z],), (y, z):
        assert mutual_information(x, *others).excess <= entropy_of_rows(x) + 1e-9


def test_a_related_rating_ranks_first_among_twenty_that_are_not(r):
    def rated(latent):
        return np.digitize(latent, np.linspace(-2, 2, 10))

    firsts = []
    for _ in range(100):
        target, noise, *others = r.normal(size=(22, 100))
        columns = {f"other {i}": rated(other) for i, other in enumerate(others)}
        columns |= {"related": rated(0.4 * target + math.sqrt(0.84) * noise), "target": rated(target)}
        firsts.append(target_report(columns, "target").rows[0].variable)
    assert firsts.count("related") >= 85


@pytest.mark.parametrize("shops", [40, 600, 5000])
def test_shop_numbers_are_codes_in_every_question(r, shops):
    chances = special.expit(2 * r.normal(size=shops))
    shop = r.integers(0, shops, 30 * shops)
    table = Table({"shop": shop + 100, "noise": r.normal(size=len(shop)), "y": r.random(len(shop)) < chances[shop]})
    truth = h(chances.mean(), 1 - chances.mean()) - np.mean([h(p, 1 - p) for p in chances])
    answers = [
        mutual_information("y", "shop", source=table).excess,
        target_report(table, "y").rows[0].excess,
        mutua.information_matrix(table).excess[0, 2],
        mutua.relationship_report(table).rows[0].excess,
        mutua.select(table, "y").rows[0].gain,
    ]
    assert answers == pytest.approx([truth] * 5, abs=3 / math.sqrt(len(shop)))


def test_sparse_real_values_are_numbers(r):
    y = r.integers(0, 2, 2000)
    present = r.random((2000, 4)) < 0.05 + np.outer(y, [0.5, 0.25, 0, 0])
    dense = present * r.random((2000, 4))
    expected = h(0.3, 0.7) - (h(0.05, 0.95) + h(0.55, 0.45)) / 2
    scores = mutual_info_classif(sparse.csr_matrix(dense), y)
    assert scores.tolist() == mutual_info_classif(dense, y).tolist()
    assert scores[0] / math.log(2) == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize("spelling", ["{}", "cluster {}"])
def test_identical_labellings_agree_wholly(r, write, command, command_json, spelling):
    names = r.permutation(50)
    lines = [f"{spelling.format(i)},{spelling.format(names[i])}" for i in r.permutation(200) // 4]
    path = write("clusters.csv", "\n".join(["a,b", *lines]))
    pair = command_json("pair", path, "a", "b")
    assert (pair["adjusted"], pair["excess"]) == pytest.approx((1, math.log2(50)))
    assert "adjusted information is 1" in " ".join(command("pair", path, "a", "b")[1].split())


def peak_bytes(job):
    job()  # compiling takes memory too
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("counts", [np.full(300, 100_000), np.geomspace(1, 1e12, 300).round()])
@pytest.mark.parametrize("sides", [("x", "label"), ("x", "y"), ("x", "y", "z")])
def test_counts_cost_what_their_rows_cost(r, counts, sides):
    x, y, z = r.normal(size=(3, 300))
    table = Table({"x": x, "y": y, "z": z, "label": y > 0}, counts=counts)
    assert peak_bytes(lambda: mutual_information(*sides, source=table)) < 20e6
    assert 0 <= mutual_information(*sides, source=table).excess <= h(*counts) + 1e-9


def test_a_joint_entropy_does_not_depend_on_names(r):
    a, b, c = r.normal(size=(3, 1000))
    columns = [a, np.exp(a + b), c + b**2]
    found = {entropy(list(names), source=dict(zip(names, columns))).value for names in ("abc", "cab", "bca")}
    assert len(found) == 1


@pytest.mark.parametrize("values", [254, 255, 256, 257])
def test_codes_on_either_side_of_a_byte(r, values):
    x = r.integers(0, values, 20_000)
    pair = mutua.decompose(1000 * x, 7 * r.permutation(values)[x])
    assert (pair.excess, pair.adjusted) == pytest.approx((entropy_of_rows(x), 1))


@pytest.mark.parametrize("shops", [60, 2000])
def test_codes_are_found_when_joint_or_given_or_picked(r, shops):
    shop, coin = r.integers(0, shops, 20_000), r.random(20_000) < 0.5
    kind, chances = r.permutation(shops)[shop] % 2 > 0, special.expit(4 * r.normal(size=shops))[shop]
    a, b = r.random((2, 20_000)) < chances
    table = Table({"shop": shop, "coin": coin, "kind": kind, "either": kind ^ coin, "a": a, "b": b})
    for sides, truth in [((["shop", "coin"], "kind"), 1), (("shop", "either", "coin"), 1), (("a", "b", "shop"), 0)]:
        assert mutual_information(*sides, source=table).excess == pytest.approx(truth, abs=0.01)
    assert mutua.select(table, "b", candidates=["shop", "a"]).variables == ("shop",)


def test_numbers_on_both_sides_tell_what_is_left_of_their_entropy(r):
    s, t = r.integers(0, 30, 5000), r.integers(0, 100, 5000)
    table = Table({"s": s, "copy": s, "t": t})
    assert mutual_information("s", "s", "copy", source=table).excess == pytest.approx(0, abs=1e-9)
    assert mutual_information(["s", "t"], ["t", "s"], source=table).excess == pytest.approx(entropy_of_rows(s, t))


@pytest.mark.parametrize("spelling", [int, str])
@pytest.mark.parametrize(("clusters", "rows", "share"), [(30, 300, 0.7), (100, 1000, 0.6), (100, 5000, 0.9)])
def test_labellings_that_mostly_agree(r, clusters, rows, share, spelling):
    scattered = (1 - share) / clusters
    truth, found = math.log2(clusters) - h(share + scattered, *[scattered] * (clusters - 1)), []
    for _ in range(20):
        x, others = r.integers(0, clusters, (2, rows))
        y = np.where(r.random(rows) < share, x, others)
        found.append(mutual_information(x.astype(spelling), y.astype(spelling)))
    assert np.mean([each.excess for each in found]) == pytest.approx(truth, rel=0.05)
    assert np.mean([each.low <= truth <= each.high for each in found]) >= 0.85


def test_uneven_labels_against_a_rare_class_pass_the_test_by_chance_only(r):
    columns = {f"rare {i}": r.random(1000) < 0.03 for i in range(1000)}
    report = target_report(columns | {"labels": r.zipf(1.5, 1000).astype(str)}, "labels")
    assert np.mean([row.low > 0 for row in report.rows]) <= 0.05


def test_equal_weights_are_no_weights_and_others_keep_what_thin_tables_show(r):
    shop, x = r.integers(0, 300, 2000), r.normal(size=2000)
    data = {"id": np.arange(2000).astype(str), "shop": shop.astype(str), "x": x, "y": shop % 8, "z": np.sign(x) + x / 9}
    plain, equal = (mutua.information_matrix(Table(data, weights=weights)).excess for weights in (None, [0.3] * 2000))
    assert equal.tolist() == plain.tolist()
    weighted = Table(data, weights=r.lognormal(size=2000))
    in_report = {row.variable: row.excess for row in target_report(weighted, "y").rows}
    assert [in_report["id"], in_report["shop"]] == pytest.approx([0, 3], abs=0.02)
    assert mutua.information_matrix(weighted).excess[3, :2] == pytest.approx([0, 3], abs=0.02)
