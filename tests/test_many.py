"""Many columns at once: taken jointly, given, selected and in pairs."""

import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest
import truths
from naive import random_network
from scipy import special, stats
from truths import Case, gaussian, linked, spread

import mutua
from mutua import InputError, Table, interaction_report, mutual_information, select
from mutua.sklearn import MutualInformationSelector
from mutua.tables.estimate.models import held_out, residuals


def _given_numbers(count, rho):
    def draw(r):
        z = r.normal(size=(1000, count))
        return {
            name: z.mean(axis=1) * 3 + own for name, own in linked(*r.normal(size=(2, 1000)), rho).items()
        } | spread("z", z)

    return draw


def _given_labels(r):
    z = r.integers(0, 4, (2000, 6))
    own = linked(*r.normal(size=(2, 2000)), 0.6)
    return {name: (z == 1).sum(axis=1) + line for name, line in own.items()} | spread("z", z.astype(str))


def _choices(r):
    z = r.normal(size=(3000, 5))
    cause = z.sum(axis=1) / 5**0.5
    x = cause + r.normal(size=3000) > 0
    return {"x": x, "y": r.random(3000) < special.expit(2 * cause + 2 * x)} | spread("z", z)


def _choices_truth():
    cause = stats.norm.ppf(np.linspace(0, 1, 20_001)[1:-1])
    share, chances = stats.norm.cdf(cause), special.expit([2 * cause + 2, 2 * cause])
    shares = np.array([share, 1 - share])
    left = (shares * stats.bernoulli.entropy(chances)).sum(axis=0)
    return np.mean(stats.bernoulli.entropy((shares * chances).sum(axis=0)) - left) / np.log(2)


def _shared_by(effect):
    def draw(r):
        z = r.normal(size=(2000, 2))
        return {name: effect(z, r.normal(size=2000)) for name in "xy"} | spread("z", z)

    return draw


def _mixed_and_given(r):
    x, z = r.normal(size=(2000, 4)), r.normal(size=(2000, 3))
    y = z.sum(axis=1) + linked(x.sum(axis=1) / 2, r.normal(size=2000), 0.7)["y"]
    return spread("x", x + z[:, :1]) | {"x label": r.choice(list("abc"), 2000), "y": y} | spread("z", z)


def _members(r):
    """Five numbers that name each member, and tell nothing about a new one."""
    member = np.arange(60).repeat(20)
    return spread("x", r.normal(size=(60, 5))[member]) | {"y": r.normal(size=60)[member] + r.normal(size=1200) / 3}


def _to_a_number_and_a_label(r):
    x = r.normal(size=(2000, 4))
    return spread("x", x) | {"y": linked(x[:, 0], r.normal(size=2000), 0.8)["y"], "y label": x[:, 1] > 0}


def _given_bits(r):
    bits = r.integers(0, 2, (2000, 10))
    return {"x": bits[:, 0], "y": bits[:, 0] ^ (r.random(2000) < 0.1)} | spread("z", bits[:, 1:])


def _twisted_cause(r):
    z = r.normal(size=(2000, 4))
    cause = np.sin(2 * z[:, 0]) * z[:, 1] + z[:, 2] * z[:, 3]
    return {name: cause + 0.3 * r.normal(size=2000) for name in "xy"} | spread("z", z)


def _many_classes(r):
    x = r.normal(size=(3000, 6))
    return spread("x", x) | {"y": ((x[:, :4] > 0) @ [1, 2, 4, 8]).astype(str)}


CASES = truths.MANY | {
    "to a number and a label": Case(_to_a_number_and_a_label, 1 + gaussian(0.8), 0.15),
    "a noisy copy, given nine bits": Case(_given_bits, truths.coin(np.array([0.1, 0.9])), 0.06, 0.3),
    "given a twisted cause": Case(_twisted_cause, 0, 0.3),
    "sixteen classes": Case(_many_classes, 4, 0.7),
    "given ten numbers": Case(_given_numbers(10, 0.5), gaussian(0.5), 0.05, 0.2),
    "unrelated, given ten numbers": Case(_given_numbers(10, 0), 0, 0.01, 0.1),
    "given six labels": Case(_given_labels, gaussian(0.6), 0.06, 0.2),
    "two choices, given five numbers": Case(_choices, _choices_truth(), 0.02, 0.1),
    "zeros that the given explain": Case(_shared_by(lambda z, e: np.maximum(z.sum(axis=1) + e, 0)), 0, 0.01, 0.1),
    "sizes that the given explain": Case(_shared_by(lambda z, e: np.exp(z[:, 0]) * e), 0, 0.01, 0.1),
    "numbers and a label, given three": Case(_mixed_and_given, gaussian(0.7), 0.06, 0.3),
    "members who are not named": Case(_members, 0, 0.1),
}


@pytest.mark.parametrize("name", CASES)
def test_a_case_meets_its_goals(name):
    """On a part of the draws. The accuracy benchmark has them all."""
    assert truths.score({name: CASES[name]}, draws=14) == []


def test_uneven_weights_make_no_information(r):
    found = []
    for _ in range(20):
        table = Table(r.normal(size=(2000, 3)), weights=np.exp(r.normal(size=2000)))
        found.append(mutual_information(["x0", "x1"], "x2", source=table))
    assert np.mean([each.excess for each in found]) < 0.02
    assert sum(each.low > 0 for each in found) <= 3


def test_large_counts_give_what_their_rows_give(r):
    x = r.integers(0, 4, (60_000, 4))
    cells, counts = np.unique(np.c_[x, x.sum(axis=1) + r.integers(0, 3, 60_000)], axis=0, return_counts=True)
    table = Table(cells, counts=counts, kinds={f"x{i}": "numeric" for i in range(5)})
    truth = stats.entropy(np.bincount(cells[:, 4], counts), base=2) - np.log2(3)
    assert mutual_information(table.variables[:4], "x4", source=table).excess == pytest.approx(truth, abs=0.06)


def test_empty_and_gappy_columns_are_neither_fatal_nor_leaks(r):
    x = r.normal(size=(45, 4))
    data = spread("x", x) | {"gappy": np.where(x[:, 0] > 0, np.nan, r.normal(size=45))}
    assert not any("Skipped" in note for note in select(data, ["x1", "x2"]).notes)
    x = r.normal(size=(300, 5))
    assert (
        select(
            spread("x", x) | {"empty": np.full(300, np.nan), "y": x[:, 0] + x[:, 1] + r.normal(size=300)}, "y"
        ).available
        > 0.5
    )


def test_a_table_in_order_of_its_classes_keeps_its_picks():
    from sklearn.datasets import load_wine

    assert len(MutualInformationSelector().fit(*load_wine(return_X_y=True)).order_) >= 2


def test_the_order_and_the_scale_of_many_columns_change_nothing(r):
    x = r.random((1500, 6))
    y, order = x[:, 0] * x[:, 1] + np.sin(6 * x[:, 2]) + r.normal(size=1500) / 5, r.permutation(1500)
    expected = mutual_information(x, y)
    assert expected.method == "held-out predictions"
    for same in (np.exp(x), y), (x[order], y[order]), (y, x):
        assert mutual_information(*same).excess == pytest.approx(expected.excess, abs=1e-6)


@pytest.mark.parametrize(("name", "target"), [("hepar2", "PBC"), ("hepar2", "bilirubin"), ("alarm", "INTUBATION")])
def test_the_total_is_what_the_picks_tell_in_the_network(shared, name, target):
    network = mutua.read(shared / f"data/networks/{name}.bif.gz")
    selection = select(network.sample(10_000, seed=1), target, 10)
    exact = [mutual_information(selection.variables[:k], target, source=network).value for k in range(1, 11)]
    assert [row.total for row in selection.rows] == pytest.approx(exact, abs=0.05)


def test_a_selection_says_what_share_it_holds(r):
    x = r.normal(size=(3000, 30))
    selection = select(spread("x", x) | {"y": x[:, :10].sum(axis=1) + r.normal(size=3000)}, "y", 6)
    last = selection.rows[-1]
    assert last.low <= np.log2(11 / 5) / 2 <= last.high
    assert selection.available_low <= np.log2(11) / 2 <= selection.available_high
    assert f"These 6 hold {last.total / selection.available:.0%} of what all 30 candidates do" in str(selection)
    assert pickle.loads(pickle.dumps(selection)).to_dict() == selection.to_dict()


def test_an_open_selection_goes_on_while_unseen_rows_gain(r):
    """Each column is a noisy mix of eight factors, so no few of them hold the target."""
    factors, loadings = r.normal(size=(3000, 8)), r.normal(size=(8, 30))
    x, y = factors @ loadings + 2 * r.normal(size=(3000, 30)), factors.sum(axis=1) + r.normal(size=3000)
    selection = select(spread("x", x) | spread("noise", r.normal(size=(3000, 20))) | {"y": y}, "y")
    picked = loadings[:, [int(name[1:]) for name in selection.variables]]
    explained = picked.sum(axis=0) @ np.linalg.solve(
        picked.T @ picked + 4 * np.eye(picked.shape[1]), picked.sum(axis=0)
    )
    assert selection.rows[-1].total == pytest.approx(gaussian(np.sqrt(explained / 9)), abs=0.08)
    whole = loadings.sum(axis=0) @ np.linalg.solve(loadings.T @ loadings + 4 * np.eye(30), loadings.sum(axis=0))
    assert gaussian(np.sqrt(explained / 9)) > 0.85 * gaussian(np.sqrt(whole / 9))


def test_totals_that_nobody_reads_fit_no_model_and_outlive_the_callers_arrays(r, monkeypatch):
    X = r.normal(size=(1000, 8))
    data = spread("x", X) | {"y": X[:, :5].sum(axis=1) + r.normal(size=1000)}
    expected = select(data, "y", 5).rows
    with monkeypatch.context() as patch:
        patch.setattr(held_out, "fitted", None)
        selection = select(data, "y", 5)
        assert sorted(MutualInformationSelector(5).fit(X, data["y"]).order_) == [0, 1, 2, 3, 4]
    X[:] = 0
    assert selection.rows == expected


def test_the_selector_takes_several_targets_and_all(r):
    X = r.normal(size=(1500, 6))
    for y in (
        X[:, [1, 4]] + r.normal(size=(1500, 2)) / 2,
        pd.DataFrame({"a": X[:, 1] > 0, "b": np.where(X[:, 4] > 0, "u", "v")}),
    ):
        assert sorted(MutualInformationSelector().fit(X, y).order_) == [1, 4]
        ranked = MutualInformationSelector("all").fit(X, y).order_
        assert (sorted(ranked[:2]), sorted(ranked)) == ([1, 4], list(range(6)))


@pytest.mark.parametrize("target", ["component", "x0"])
def test_selection_among_many_coordinates_has_the_integrals_values(r, target):
    roots = r.normal(size=(3, 14, 14)) / 4
    mixture = mutua.Mixture([0.2, 0.3, 0.5], r.normal(size=(3, 14)) / 2, np.eye(14) + roots @ roots.transpose(0, 2, 1))
    selection = select(mixture, target, 3)
    integrated = select(mixture, target, 3, tolerance=0.003)
    assert selection.method == "sampled"
    assert [row.total for row in selection.rows] == pytest.approx([row.total for row in integrated.rows], abs=0.015)
    assert selection.available == pytest.approx(integrated.available, abs=0.015)


def test_a_star_of_thousands_of_nodes_is_exact(r):
    names, chances = [f"n{i}" for i in range(2500)], r.uniform(0.3, 0.7, (2500, 2))
    tables = {"hub": [0.5, 0.5]} | {name: np.c_[p, 1 - p] for name, p in zip(names, chances)}
    star = mutua.Network(dict.fromkeys(tables, ("a", "b")), dict.fromkeys(names, ("hub",)), tables)
    (row,) = select(star, "hub", 1).rows
    assert row.total == pytest.approx(max(map(truths.coin, chances)), abs=1e-12)


@pytest.mark.parametrize("others", [3, 60])
def test_a_product_tops_the_synergies_and_a_near_copy_the_overlaps(r, others):
    a, b, c, noise = r.normal(size=(4, 3000))
    data = spread("n", r.normal(size=(3000, others))) | {"a": a, "b": b, "c": c, "near": c + r.normal(size=3000) / 10}
    report = interaction_report(data | {"y": 2 * a * b + c + noise / 2, "id": np.arange(3000)}, "y")
    best, worst = report.rows[0], report.rows[-1]
    assert ({best.first, best.second}, {worst.first, worst.second}) == ({"a", "b"}, {"c", "near"})
    assert best.low > 0 > worst.high
    assert report.pairs_tried == (others + 4) * (others + 3) // 2
    assert ("2,016 pairs were tried" in report.notes[-1]) == (others == 60)


def test_interactions_in_a_network_equal_enumeration():
    network = random_network(3)
    names = network.variables
    families = ([names.index(each) for each in (*network.parents[name], name)] for name in names)
    joint = np.einsum(*itertools.chain(*zip(map(network.table, names), families)), range(len(names)))

    def tells(*axes):
        margin = joint.sum(axis=tuple(set(range(1, joint.ndim)) - set(axes))).reshape(len(joint), -1)
        entropies = [stats.entropy(each.ravel(), base=2) for each in (margin.sum(axis=0), margin.sum(axis=1), margin)]
        return entropies[0] + entropies[1] - entropies[2]

    rows = {frozenset((row.first, row.second)): row for row in interaction_report(network, names[0]).rows}
    assert len(rows) == (len(names) - 1) * (len(names) - 2) // 2 > 2
    for i, j in itertools.combinations(range(1, len(names)), 2):
        row, interaction = rows[frozenset((names[i], names[j]))], tells(i, j) - tells(i) - tells(j)
        assert (row.together, row.interaction, row.low, row.high) == pytest.approx(
            (tells(i, j), *[interaction] * 3), abs=1e-12
        )


def test_interactions_in_a_gaussian_have_their_closed_form():
    mixture = mutua.Mixture([1], [[0, 0, 0]], [[[1, 0, 1], [0, 1, 1], [1, 1, 3]]])
    rows = interaction_report(mixture, "x2").rows
    assert rows[0].interaction == pytest.approx(np.log2(3) / 2 - np.log2(3 / 2), abs=1e-9)


def test_the_add_ons_repeat_the_internet_service(shared):
    rows = interaction_report(shared / "data/tables/telco_churn.csv", "Churn").rows
    repeating = {
        name
        for row in rows
        if row.high < -0.02 and "InternetService" in (pair := (row.first, row.second))
        for name in pair
    }
    assert repeating > {
        "OnlineSecurity",
        "OnlineBackup",
        "DeviceProtection",
        "TechSupport",
        "StreamingTV",
        "StreamingMovies",
    }


def test_the_command_and_the_figure(command, asia_path, asia, tmp_path):
    assert "either and xray tell the same" in command("interactions", asia_path, "lung", "-o", tmp_path / "a.html")[1]
    assert json.loads(command("interactions", asia_path, "lung", "--json")[1])["pairs_tried"] == 21
    report = interaction_report(asia, "lung")
    widths = [bar.get_width() for bar in mutua.plot(report).patches]
    assert (widths[0], min(widths)) == (report.rows[0].interaction, report.rows[-1].interaction)
    with pytest.raises(InputError, match="no two other columns"):
        interaction_report(Table({"x": [0, 1] * 9, "one": [1] * 18, "y": [0, 1] * 9}), "y")


def test_the_search_for_a_pair_fits_no_regressions(r, monkeypatch):
    monkeypatch.setattr(residuals, "fitted", None)
    data = spread("x", r.integers(0, 8, (600, 12)).astype(str))
    assert select(data | {"y": r.integers(0, 2, 600)}, "y").variables == ()
