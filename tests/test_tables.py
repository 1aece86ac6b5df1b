"""What a table's answers must be, on inputs that other tools get wrong."""

import datetime
import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from naive import by_variable, h, random_network
from scipy import stats

import mutua
from mutua import InputError, Table, entropy, mutual_information, target_report


def gaussian_bits(rho):
    return -0.5 * math.log2(1 - rho**2)


def holds(found, truth, width):
    return found.low <= truth <= found.high and found.high - found.low < width


def test_a_constant_tells_nothing():
    (row,) = target_report({"x": np.full(50000, 7.0), "y": np.arange(50000) < 10}, "y").rows
    assert (row.mi, row.high, row.flags) == (0, 0, ("constant",))


@pytest.mark.parametrize("rows", [30, 100, 256])
def test_noise_is_not_shown_as_signal(r, rows):
    found = [mutual_information(*r.normal(size=(2, rows))) for _ in range(200)]
    assert all(0 <= each.value < 15 / rows for each in found)
    assert np.mean([each.low == 0 for each in found]) >= 0.92


def test_an_identifier_ranks_last_and_measurements_are_none(r):
    y = np.arange(200) % 2
    report = target_report(
        {"id": [f"r{i}" for i in range(200)], "serial": np.arange(200), "size": r.normal(size=200) + y / 2, "y": y}, "y"
    )
    assert by_variable(report, "flags") == {"size": (), "id": ("identifier",), "serial": ("identifier",)}
    assert report.rows[0].variable == "size"
    assert (by_variable(report)["id"], by_variable(report, "chance")["id"]) == pytest.approx((1, 1), abs=1e-12)
    assert "Chance alone" in str(mutual_information([f"r{i}" for i in range(200)], y))


def test_ties_are_ties():
    x, y = np.repeat([0.0, 0, 1, 1], [40, 10, 10, 40]), np.repeat([0.0, 1, 0, 1], [40, 10, 10, 40])
    assert mutual_information(x, y).value == pytest.approx(0.278071905, abs=1e-9)


def test_never_more_than_the_class_entropy(r):
    y = np.arange(1000) % 2
    found = mutual_information(r.normal(size=1000) + 20 * y, y)
    assert 0.97 < found.value <= found.high <= 1


@pytest.mark.parametrize("rows", [50, 200, 20_000])
def test_a_column_against_itself_is_unbounded(r, rows):
    x = r.normal(size=rows)
    assert mutual_information(x, x).to_dict()["high"] is None
    assert target_report({"x": np.exp(x), "y": x}, "y").rows[0].flags == ("leak",)


@pytest.mark.parametrize("noise", [0.03, 0.01, 0.001])
def test_a_nearly_deterministic_pair(r, noise):
    x = r.normal(size=20_000)
    found = mutual_information(x, x + noise * r.normal(size=20_000))
    assert holds(found, 0.5 * math.log2(1 + noise**-2), 1.5)
    assert found.value == pytest.approx(0.5 * math.log2(1 + noise**-2), rel=0.03)


def test_units_row_order_and_threads_change_nothing(r):
    x, e, z = (r.normal(size=(3, 30_000)) * 2**22).round() / 2**22  # so that adding 1e9 rounds nothing
    y, order = 0.8 * x + 0.6 * e + np.sin(3 * z), r.permutation(30_000)
    assert holds(mutual_information(x[:1000], (0.8 * x + 0.6 * e)[:1000]), 0.737, 0.25)
    for given in None, z:
        expected = mutual_information(x, y, given).value
        for same in 1e4 * x, x + 1e9, np.exp(x):
            assert mutual_information(same, y, given).value == pytest.approx(expected, abs=1e-9)
        assert mutual_information(y, x, given).value == pytest.approx(expected, abs=1e-9)
        assert mutual_information(x[order], y[order], given if given is None else z[order]).value == pytest.approx(
            expected, abs=1e-6
        )
        mutua.set_threads(1)
        assert mutual_information(x, y, given).value == expected
        mutua.set_threads(None)


def test_a_third_columns_gaps_lose_no_row():
    x = [0, 0, 1, 1, 0, 0, 1, 1]
    report = target_report({"x": x, "y": x, "z": [np.nan, 2, np.nan, 4, 5, 6, 7, 8]}, "y")
    assert (by_variable(report)["x"], report.rows_used) == (pytest.approx(1), 8)


def test_missing_numbers_are_a_state_of_their_own(r):
    y = r.integers(0, 2, 40_000)
    x = np.where(r.random(40_000) < 0.5, np.nan, r.normal(size=40_000) + 40 * y)
    assert holds(mutual_information(x, y), 0.5, 0.03)
    assert mutual_information(np.where(y, np.nan, r.normal(size=40_000)), y).value == pytest.approx(1, abs=1e-3)


def test_only_a_missing_target_drops_rows():
    table = Table({"x": ["a", "b", "a", None, "b", "a"], "y": ["u", "v", "u", "v", None, ""]})
    report = target_report(table, "y")
    assert (report.rows_used, report.rows_dropped, report.rows[0].mi) == (4, 2, pytest.approx(1))
    assert "2 rows with a missing target" in report.notes[0]
    assert entropy("y", source=table).value == pytest.approx(math.log2(3))


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_the_scale_of_weights_does_not_matter(scale):
    table = Table({"x": [0, 0, 1, 1], "y": [0, 1, 0, 1]}, weights=np.array([1.5, 0.5, 0.5, 1.5]) * scale)
    assert mutual_information("x", "y", source=table).value == pytest.approx(0.188721876, abs=1e-9)


def test_weights_undo_a_biased_sample(r):
    x, e, z = r.normal(size=(3, 30_000))
    y = 0.6 * x + 0.8 * e
    chance = np.where(x * y > 0, 0.2, 1.0)
    kept = r.random(30_000) < chance
    table = Table({"x": x[kept], "y": y[kept], "z": z[kept], "w": 1 / chance[kept]}, weights="w")
    assert holds(mutual_information("x", "y", source=table), gaussian_bits(0.6), 0.08)
    assert holds(mutual_information("x", "y", "z", source=table), gaussian_bits(0.6), 0.15)
    assert holds(mutual_information("z", "y", source=table), 0, 0.01)


def test_counts_give_what_repeating_the_rows_gives(r):
    x, counts = r.normal(size=600), r.integers(0, 4, 600)
    data = {"x": x, "y": x + r.normal(size=600), "z": r.normal(size=600), "c": r.integers(0, 3, 600)}
    counted, repeated = (
        Table(data, counts=counts),
        Table({name: values.repeat(counts) for name, values in data.items()}, independent=True),
    )
    for sides in ("x", "y"), ("x", "c"), ("x", "y", "c"), ("x", "y", "z"):
        a, b = (mutual_information(*sides, source=table) for table in (counted, repeated))
        assert (a.value, a.low, a.high) == pytest.approx((b.value, b.low, b.high), abs=1e-6)
    assert entropy("x", source=counted).value == pytest.approx(entropy("x", source=repeated).value)


def test_every_class_occurs_once():
    found = mutual_information([0.2, 0.9, 1.7, 2.4, 3.3], list("abcde"))
    assert found.value - found.chance == found.low == 0


def test_thousands_of_states_on_both_sides():
    i = np.arange(1_000_000)
    table = Table({"x": i % 8000, "y": i % 7001}, kinds={"x": "categorical", "y": "categorical"})
    found = mutual_information("x", "y", source=table)
    assert found.value == pytest.approx(math.log2(8000 * 7001 / 1e6), abs=1e-5)
    assert found.value < found.chance


def test_the_g_test_is_scipys_and_does_not_underflow(r):
    x, z = r.integers(0, 3, (2, 900))
    y = np.where(r.random(900) < 0.1, x, r.integers(0, 4, 900))
    row = target_report({"x": x, "y": y}, "y").rows[0]
    test = stats.chi2_contingency(stats.contingency.crosstab(x, y).count, lambda_="log-likelihood")
    assert (row.g, row.df, row.log10_p) == pytest.approx((test.statistic, 6, math.log10(test.pvalue)))
    assert target_report({"x": x, "y": y, "z": z}, "y", given="z").rows[0].df == 18
    coin = np.arange(100_000) % 2
    tail = (math.log(2) + stats.norm.logsf(math.sqrt(2e5 * math.log(2)))) / math.log(10)
    assert target_report({"x": coin, "y": coin}, "y").rows[0].log10_p == pytest.approx(tail)
    assert target_report({"x": np.arange(60) % 20, "y": np.arange(60) % 7}, "y").rows[0].log10_p is None


def test_vectors_and_conditions_of_every_kind(r):
    z, a, b, noise = r.normal(size=(4, 5000))
    c = r.integers(0, 2, 5000)
    x, y, partial = z + a, z + 0.6 * a + 0.8 * b, gaussian_bits(0.6)
    assert holds(mutual_information(x, y, z), partial, 0.12)
    assert holds(mutual_information(a + 2 * c, 0.6 * a + 0.8 * b - 3 * c, c), partial, 0.12)
    assert holds(mutual_information(x + c, y + c, pd.DataFrame({"z": z, "c": c})), partial, 0.15)
    assert holds(mutual_information(np.c_[a, noise], np.c_[0.6 * a + 0.8 * b, z]), partial, 0.12)
    assert holds(mutual_information(z + a > 0, z + b > 0, z), 0, 0.04)
    assert holds(mutual_information(z + a, z + b > 0, z), 0, 0.04)
    assert mutual_information(np.c_[a, b], a * b > 0).value > 0.9


def test_differential_entropy(r):
    x, e = r.normal(size=(2, 20_000))
    normal = 0.5 * math.log2(2 * math.pi * math.e)
    assert holds(entropy(4 * x), normal + 2, 0.05)
    assert holds(entropy(r.random(20_000) / 8), -3, 0.05)
    assert holds(entropy((x * 20).round()), normal + math.log2(20), 0.05)
    assert holds(entropy(x + e / 2, x), normal - 1, 0.1)
    assert holds(entropy(np.c_[x, x + e]), 2 * normal, 0.1)
    pair = mutua.decompose(x, x > 0)
    assert (pair.entropy_x, pair.joint_entropy, len(pair.routes)) == (None, None, 1)
    assert pair.entropy_y == pytest.approx(h((x > 0).sum(), (x <= 0).sum()))


def test_rows_from_networks_and_mixtures_give_back_the_exact_values():
    held = []
    for seed in range(12):
        network = random_network(seed, nodes=12, zeros=0)
        mixture = mutua.Mixture(
            [0.1, 0.3, 0.6], np.random.default_rng(seed).normal(size=(3, 4)), [np.eye(4) * s for s in (0.3, 1, 2)]
        )
        for source, target in (network, mutua.relationship_report(network).rows[0].child), (mixture, "component"):
            truth = by_variable(target_report(source, target))
            held += [
                row.low - 1e-12 <= truth[row.variable] <= row.high
                for row in target_report(source.sample(3000, seed), target).rows
            ]
    assert np.mean(held) >= 0.92


def test_kinds_are_inferred_or_declared():
    i = np.arange(42)
    data = {
        "twenty": i % 20,
        "more": i % 21,
        "text": i.astype(str),
        "flag": i > 3,
        "day": np.datetime64("2024-01-01") + i % 3,
    }
    assert [Table(data).kind(name)[:3] for name in data] == ["cat", "num", "cat", "cat", "num"]
    assert Table({"few rows": [1, 2, 3, 1, 2]}).kind("few rows") == "numeric"
    declared = Table(data, kinds={"MORE": "categorical", "text": "numeric", "twenty": "numeric"})
    assert [declared.kind(name)[:3] for name in data] == ["num", "cat", "num", "cat", "num"]


def test_flags_come_with_notes(r):
    y, size = r.integers(0, 2, 500), r.normal(50, 5, 500)
    plan = np.where(r.random(500) < 0.3 + 0.3 * y, "gold", "basic")
    data = {
        "y": y,
        "plan": plan,
        "copy": plan == "gold",
        "size": size,
        "feet": size / 0.3,
        "after": np.where(y, "gone", "here"),
        "age": np.where(r.random(500) < 0.05, -999, r.integers(18, 90, 500)),
        "town": r.choice(["Rome", "rome", "Oslo"], 500),
        "spend": r.exponential(100, 500) * (r.random(500) < 0.4),
        "skewed": r.pareto(1, 500).round(),
    }
    report = target_report(data, "y")
    flagged = {name: flags for name, flags in by_variable(report, "flags").items() if flags}
    assert flagged == {
        "copy": ("duplicate",),
        "feet": ("duplicate",),
        "after": ("leak",),
        "age": ("missing-code",),
        "town": ("spelling",),
    }
    assert all(repr(name) in " ".join(report.notes) for name in flagged)
    assert by_variable(report, "relative_significance")["plan"] == 1


def test_the_direction_of_a_numeric_effect_survives_a_change_to_the_callers_array(r):
    y = r.integers(0, 2, 1000)
    x = r.normal(size=1000) + y
    mean, table, report = x[y == 1].mean(), Table({"x": x, "y": y}), target_report({"x": x, "y": y}, "y")
    x[:] = 0
    for (row,) in report.states["1"], target_report(table, "y").states["1"]:
        assert row.mean == pytest.approx(mean)
        assert float(row.highest_state.split()[0]) > 1 > float(row.lowest_state.split()[-1])


def test_observing_keeps_the_rows_that_match():
    table = Table({"g": [1, 1, 1, 1, 2, 2, None, None], "x": list("ababaaab"), "y": list("uvuvuvuv")})
    assert [mutual_information("x", "y", source=table.observe({"g": g})).value for g in (1, "1.0", 2, None)] == [
        1,
        1,
        0,
        1,
    ]
    with pytest.raises(InputError, match="no row has"):
        table.observe({"g": 2, "x": "b"})


def test_every_kind_of_frame_gives_the_same_report(r):
    y = r.integers(0, 3, 300)
    gaps = r.random(300) < 0.1
    start = datetime.datetime(2024, 3, 30, tzinfo=datetime.UTC)

    def gappy(values):
        return [None if gap else value for gap, value in zip(gaps, values)]

    data = {
        "y": y.tolist(),
        "whole": gappy((y + r.integers(0, 3, 300)).tolist()),
        "real": gappy(y + r.normal(size=300)),
        "text": gappy(np.array(list("abcd"))[y + r.integers(0, 2, 300)].tolist()),
        "flag": gappy((y + r.random(300) > 1.5).tolist()),
        "when": gappy([start + datetime.timedelta(hours=float(v)) for v in 30 * y + 50 * r.random(300)]),
    }
    nullable = pd.DataFrame(data).astype({"whole": "Int64", "real": "Float64", "text": "category", "flag": "boolean"})
    nullable["when"] = nullable["when"].dt.tz_convert("Europe/Paris")
    frames = [
        pd.DataFrame(data),
        nullable,
        pd.DataFrame(data, dtype=object),
        pa.table(data).to_pandas(types_mapper=pd.ArrowDtype),
        pl.DataFrame(data),
        pl.DataFrame(data).cast({"text": pl.Categorical}).lazy(),
        pa.table(data),
    ]
    expected = target_report(data, "y")
    for frame in frames:
        report = target_report(frame, "y")
        assert by_variable(report) == pytest.approx(by_variable(expected), abs=1e-12)
        assert by_variable(report, "kind") == by_variable(expected, "kind")


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int64, np.float32, np.float16, ">i4", object])
@pytest.mark.parametrize("order", "CF")
def test_any_dtype_and_layout(r, dtype, order):
    matrix = r.integers(0, 5, (9000, 9)).cumsum(axis=1)
    expected = by_variable(target_report({f"x{j}": matrix[:, j].tolist() for j in range(9)}, "x0"))
    assert by_variable(target_report(matrix.astype(dtype, order), "x0")) == pytest.approx(expected, abs=1e-12)


def test_integers_too_long_for_a_float_stay_apart():
    y = np.arange(100) % 4
    assert mutual_information(2**62 + y, y).value == pytest.approx(2)
    assert mutual_information([2**70 + int(v) for v in y], y).value == pytest.approx(2)
    assert mutual_information(np.array([-128, 127, 0, 5], np.int8)[y], y).value == pytest.approx(2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Table({"x": [1, 2], "y": [1]}), "'x' has 2 rows and 'y' has 1"),
        (lambda: Table({"x": []}), "no rows"),
        (lambda: Table({}), "no columns"),
        (lambda: Table({"x": [1, 2]}, weights=[1, -1]), "row 2 is -1"),
        (lambda: Table({"x": [1, 2]}, weights=[1, np.nan]), "row 2 is missing"),
        (lambda: Table({"x": [1, 2]}, weights=[0, 0]), "weight above 0"),
        (lambda: Table({"x": [1, 2]}, weights=[1]), "1 weights for 2 rows"),
        (lambda: Table({"x": [1, 2]}, counts=[1, 0.5]), "whole numbers"),
        (lambda: Table({"x": ["a"]}, kinds={"x": "numeric"}), "holds 'a'"),
        (lambda: Table({"x": [1]}, kinds={"x": "ordinal"}), "'categorical' or 'numeric'"),
        (lambda: Table({"x": [1j]}), "complex"),
        (lambda: Table({"x": [{1}, {2}]}), "containers"),
        (lambda: target_report({"x": [1, 2], "y": [3, 3]}, "y"), "constant"),
        (lambda: target_report({"x": [1, 2], "y": [None, None]}, "y"), "missing in every row"),
        (lambda: target_report({"ab": [1, 2], "AB": [1, 2]}, "Ab"), "'ab' or 'AB'"),
        (lambda: mutua.information_matrix(np.zeros((2, 20_000))), "6.4 GB"),
    ],
)
def test_bad_tables(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("effect", [lambda z, w: z**2, lambda z, w: np.sin(3 * z), lambda z, w: z * w])
def test_a_confounder_of_any_shape_is_taken_out(r, effect):
    z, w, a, b = r.normal(size=(4, 3000))
    found = mutual_information(effect(z, w) + 0.3 * a, effect(z, w) + 0.3 * b, np.c_[z, w])
    assert holds(found, 0, 0.25)


@pytest.mark.parametrize("groups", [20, 100, 300])
def test_small_strata_and_classes_keep_honest_intervals(r, groups):
    (x, e), labels = r.normal(size=(2, 2000)), r.integers(0, groups, 2000)
    assert holds(mutual_information(x, 0.8 * x + 0.6 * e, labels.astype(str)), gaussian_bits(0.8), 0.35)
    assert holds(mutual_information(labels % 4 + r.random(2000), labels.astype(str)), 2, 1)
    with_labels = mutual_information(pd.DataFrame({"x": x, "g": labels.astype(str)}), 0.8 * x + 0.6 * e)
    assert with_labels.value >= mutual_information(x, 0.8 * x + 0.6 * e).value


def test_counts_of_exact_measurements_are_noted(r):
    table = Table(r.normal(size=(500, 2)), counts=np.full(500, 3))
    assert "repeated" in mutual_information("x0", "x1", source=table).notes[0]


def test_years_are_no_identifier_and_identifiers_are_not_selected(r):
    data = {"year": np.arange(1960, 2020), "row": np.arange(60)[::-1], "y": np.arange(60) / 20 + r.normal(size=60) / 4}
    assert by_variable(target_report(data, "y"), "flags") == {"year": (), "row": ("identifier",)}
    assert not mutua.select(data, "y", candidates=["row"]).rows


def test_times_of_every_type_are_numeric_and_values_can_be_observed():
    hours = np.arange(48) % 24
    data = pd.DataFrame(
        {
            "period": pd.period_range("2020-01", periods=48, freq="M"),
            "time": [datetime.time(hour) for hour in hours],
            "wait": pd.Series([datetime.timedelta(hours=int(hour)) for hour in hours], dtype=object),
            "day": pd.to_datetime("2020-01-01") + pd.to_timedelta(hours // 12, "D"),
            "dose": np.float32(hours % 2 / 10),
        }
    )
    for frame in data, pl.from_pandas(data.drop(columns="period")), pa.record_batch(data.drop(columns="period")):
        table = Table(frame)
        assert {table.kind(name) for name in table.others("dose")} == {"numeric"}
        assert len(table.observe({"day": pd.Timestamp("2020-01-02"), "dose": 0.1})) == 12
    assert len(Table({"spend": np.r_[np.zeros(500), np.arange(500) + 1]}).observe({"spend": 0})) == 500


@pytest.mark.parametrize("rows", [1000, 5000])
@pytest.mark.parametrize(("values", "others"), [(30, 3), (64, 2), (120, 3), (240, 2), (25, 25)])
def test_tied_numbers_with_no_trend_are_not_overstated(rows, values, others):
    """Such as dates or shop numbers, where each value has an effect of its own."""
    random = np.random.default_rng(values)
    joint = random.dirichlet([0.5 if others < 5 else 0.1] * others, values) / values
    truth, found = mutua.mutual_information("x", "y", source=mutua.Joint(joint)).value, []
    for _ in range(40):
        x, y = np.divmod(random.choice(joint.size, rows, p=joint.ravel()), others)
        found.append(mutua.mutual_information(x, y))
    error = np.mean([info.value for info in found]) - truth
    assert error < 0.04
    assert error > -0.04 or rows < 5 * joint.size  # the manual's limit: with fewer rows to a cell, it reads low
    assert np.mean([info.low <= truth <= info.high for info in found]) >= 0.85
