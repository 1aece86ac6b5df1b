"""Selection, all pairs and the forest on tables, and the scikit-learn face."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import by_variable, seeds
from scipy import sparse
from sklearn import metrics
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import mutual_info_score
from sklearn.utils.estimator_checks import check_estimator

import mutua
from mutua import select
from mutua.sklearn import MutualInformationSelector, mutual_info_classif, mutual_info_regression


def test_selection_skips_a_copy():
    i = np.arange(480)
    a, b = i % 4, i // 4 % 2
    for k in 2, None:
        picked = select({"a": a, "copy": a, "b": b, "y": 2 * a + b}, "y", k)
        assert picked.variables == ("a", "b")
        assert picked.rows[-1].total == pytest.approx(3, abs=0.06)


def test_selection_finds_a_pair_that_helps_only_together(r):
    data = {f"c{i}": r.integers(0, 2, 2000) for i in range(40)}
    picked = select(data | {"y": data["c7"] ^ data["c31"]}, "y")
    assert set(picked.variables) == {"c7", "c31"}
    assert picked.rows[-1].total == pytest.approx(1, abs=0.01)


def test_selection_stops_on_noise(r):
    tries = [select(r.integers(0, 3, (400, 30)), "x0").rows for _ in range(30)]
    assert sum(map(bool, tries)) <= 5


def test_selection_on_numbers_skips_near_copies_and_measures_in_full(r):
    a, b, noise, *others = r.normal(size=(9, 5000))
    data = {"a": a, "near": a + 0.1 * others[0], "b": b, **dict(zip("pqrst", others[1:])), "y": 2 * a + b + noise}
    picked = select(data, "y")
    assert picked.variables == ("a", "b")
    assert picked.rows[-1].total == pytest.approx(0.5 * np.log2(6), abs=0.06)


def test_a_note_says_where_the_low_order_criterion_starts(r):
    y = r.integers(0, 2, 1500)
    data = {f"c{i}": np.where(r.random(1500) < 0.3, y, r.integers(0, 4, 1500)) for i in range(12)}
    picked = select(data | {"copy": data["c0"], "y": y}, "y", 12)
    assert "copy" not in picked.variables
    assert "From step" in picked.notes[0]
    assert picked.rows[-1].total <= picked.entropy + 1e-12


def test_the_matrix_is_its_pairs(r):
    z = r.normal(size=1500)
    data = {
        "real": z,
        "near": z + r.normal(size=1500) / 500,
        "class": z + r.normal(size=1500) > 0,
        "one": np.ones(1500),
        "gappy": np.where(z > 1, np.nan, r.normal(size=1500)),
        "wide": (z * 90).astype(int).astype(str),
        "dice": r.integers(0, 6, 1500),
    }
    table = mutua.Table(data)
    matrix = mutua.information_matrix(table)
    for (i, j), value in np.ndenumerate(matrix.values):
        pair = mutua.mutual_information(matrix.names[i], matrix.names[j], source=table)
        assert (value, matrix.chance[i, j]) == pytest.approx((pair.value, pair.chance), abs=1e-9)


def test_a_wide_matrix_is_scikit_learns(r):
    data = r.integers(0, 3, (1100, 130))
    values = mutua.information_matrix(data, unit="nats").values
    for i, j in r.integers(0, 130, (60, 2)):
        assert values[i, j] == pytest.approx(mutual_info_score(data[:, i], data[:, j]), abs=1e-12)


def test_the_forest_finds_a_chain_and_leaves_noise_out(r):
    a = r.normal(size=3000)
    b = a + r.normal(size=3000)
    chain = {"a": a, "b": b, "c": b + r.normal(size=3000) > 0}
    false_arcs = []
    for _ in range(100):
        report = mutua.relationship_report(chain | {f"n{i}": r.normal(size=3000) for i in range(5)})
        assert [{row.parent, row.child} for row in report.rows[:2]] == [{"a", "b"}, {"b", "c"}]
        false_arcs.append(len(report.rows) > 2)
    assert np.mean(false_arcs) <= 0.05
    assert report.rows[0].pearson == pytest.approx(np.corrcoef(a, b)[0, 1])
    assert "no causation" in report.notes[-1]


def test_the_drop_ins_give_nats_for_dense_sparse_and_framed_input(r):
    X = r.integers(0, 3, (4000, 4)) * (r.random((4000, 4)) < 0.5)
    y = (X[:, 2] > 0) ^ (r.random(4000) < 0.1)
    expected = [mutual_info_score(column, y) for column in X.T]
    for form in X, X.tolist(), sparse.csr_matrix(X), pd.DataFrame(X).astype(str):
        assert mutual_info_classif(form, y, random_state=0, n_jobs=2) == pytest.approx(expected, abs=3e-4)
    assert SelectKBest(mutual_info_classif, k=1).fit(X, y).get_support().tolist() == [False, False, True, False]
    Z = r.normal(size=(4000, 2))
    assert mutual_info_regression(Z, Z[:, 0] + r.normal(size=4000)) == pytest.approx([np.log(2) / 2, 0], abs=0.03)


@pytest.mark.parametrize("discrete", [[0], [True, False], np.array([-2])])
def test_discrete_features_are_honoured(r, discrete):
    X = np.repeat(r.integers(0, 200, (3000, 1)), 2, axis=1)
    y = r.random(3000) < X[:, 0] / 200  # a trend, which numbers show more precisely than labels
    table = mutua.Table({"x0": X[:, 0], "x1": X[:, 1], "y": y}, kinds={"x0": "categorical"})
    expected = by_variable(mutua.target_report(table, "y", unit="nats"), "excess")
    assert mutual_info_classif(X, y, discrete_features=discrete).tolist() == [expected["x0"], expected["x1"]]
    assert expected["x0"] != expected["x1"]


@given(seeds, st.sampled_from([0, 1, 2, 7, 60, 2000]), st.sampled_from([1, 2, 5, 400]), st.sampled_from([1, 3, 400]))
@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_the_clustering_scores_are_scikit_learns(seed, rows, classes, clusters):
    random = np.random.default_rng(seed)
    truth = random.integers(0, classes, rows)
    found = np.where(random.random(rows) < seed % 3 / 2, truth, random.integers(0, clusters, rows)).astype(str)
    for name in "normalized_mutual_info_score", "adjusted_mutual_info_score":
        for average in "arithmetic", "geometric", "min", "max":
            if average == "min" and rows in (len(set(truth)), len(set(found))):
                continue  # 0 / 0, which scikit-learn leaves to rounding
            expected = getattr(metrics, name)(truth, found, average_method=average)
            assert getattr(mutua.sklearn, name)(truth, found, average_method=average) == pytest.approx(
                expected, abs=1e-7
            )
    if rows:
        expected, counts = (
            mutual_info_score(truth, found),
            metrics.cluster.contingency_matrix(truth, found, sparse=True),
        )
        assert mutua.sklearn.mutual_info_score(truth, found) == pytest.approx(expected, abs=1e-12)
        assert mutua.sklearn.mutual_info_score(None, None, contingency=counts) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 1], "differ in length"),
        ([0, np.nan, 1], "missing"),
        (["a", None, "b"], "missing"),
        ([[0], [1], [2]], "shape"),
    ],
)
def test_bad_labellings(labels, message):
    with pytest.raises(mutua.InputError, match=message):
        mutua.sklearn.adjusted_mutual_info_score([0, 1, 1], labels)


def test_the_selector_is_an_estimator_and_keeps_names(r):
    check_estimator(MutualInformationSelector(k=1))
    check_estimator(MutualInformationSelector())
    frame = pd.DataFrame({"a": r.normal(size=600), "noise": r.normal(size=600), "y": r.choice(["u", "v"], 600)})
    selector = MutualInformationSelector().set_output(transform="pandas")
    assert list(selector.fit_transform(frame, (frame["a"] > 0) & (frame["y"] == "u"))) == ["a", "y"]


def test_a_sum_of_three_numbers_is_measured_in_full(r):
    u, v, w, other, noise = r.normal(size=(5, 2000))
    picked = select({"u": u, "v": v, "w": w, "other": other, "y": u + v + w + noise / 2}, "y")
    assert set(picked.variables) == set("uvw")
    assert picked.rows[-1].total == pytest.approx(0.5 * np.log2(13), abs=0.12)


def test_the_drop_ins_take_mixed_rows_and_refuse_a_continuous_class(r):
    y = r.integers(0, 2, 300)
    assert (mutual_info_classif([[v + r.normal(), "ab"[v]] for v in y], y) > 0.05).all()
    with pytest.raises(mutua.InputError, match="continuous"):
        mutual_info_classif(y[:, None], r.normal(size=300))
    frame = pd.DataFrame({"day": pd.to_datetime(r.integers(0, 999, 300), unit="D"), "v": y + r.normal(size=300) / 2})
    assert MutualInformationSelector(1).fit(frame, pd.Series(y * 1.5, dtype=object)).order_.tolist() == [1]


def test_selection_stops_once_the_target_is_known(r):
    y = r.integers(0, 3, 300)
    data = {f"x{i}": y + r.normal(size=300) for i in range(6)} | {"day": (20 * y + r.integers(0, 20, 300)).astype(str)}
    assert select(data | {"y": y}, "y", candidates=list(data)).variables == ("day",)
    skipping = select(data | {"y": y}, "y")
    assert "day" not in skipping.variables
    assert "all but determine the target: 'day'" in skipping.notes[0]


def test_a_contingency_table_may_hold_shares():
    shares = np.array([[0.3, 0.1], [0, 0.6]])
    expected = mutual_info_score(None, None, contingency=np.array([[3, 1], [0, 6]]))
    assert mutua.sklearn.mutual_info_score(None, None, contingency=shares) == pytest.approx(expected)
