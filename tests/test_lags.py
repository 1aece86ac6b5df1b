"""Lags follow time, and the transfer is what a column adds to the target's own past."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from truths import gaussian, signal_in_noise, wander

import mutua
from mutua import InputError, Table, lag_report
from mutua.formats.tables import parquet

GAIN = 0.8


def driven(r, rows, lag=3, source_memory=0.0, memory=0.6):
    """y[t] = memory * y[t - 1] + GAIN * x[t - lag] + noise."""
    x = wander(r, rows + lag, source_memory)
    return pd.DataFrame({"x": x[lag:], "y": lfilter([1], [1, -memory], GAIN * x[:rows] + r.normal(size=rows))})


def transfer_of(source_memory):
    """y's past tells that of GAIN * x + noise. What it leaves unknown of the next value is, given x, only the noise."""
    apart = np.abs(np.subtract.outer(np.arange(200), np.arange(200)))
    covariance = GAIN**2 * source_memory**apart + np.eye(200)
    return -math.log2(np.linalg.inv(covariance)[0, 0]) / 2


@pytest.mark.parametrize(
    ("source_memory", "memory", "scale"),
    [(0, 0.6, np.positive), (0.8, 0.8, np.positive), (0, 1, np.positive), (0.5, 0.6, np.exp)],
)
def test_the_transfer_has_its_closed_form_and_goes_one_way(r, source_memory, memory, scale):
    frame, truth = scale(driven(r, 20_000, 3, source_memory, memory)), transfer_of(source_memory)
    (forward,), (backward,) = lag_report(frame, "y", 6).rows, lag_report(frame, "x", 6).rows
    assert (forward.transfer_lag, forward.transfer) == (3, pytest.approx(truth, abs=0.03))
    assert forward.transfer_low <= truth <= forward.transfer_high
    assert backward.transfer_low == 0
    assert backward.transfer < 0.005


def test_the_transfer_from_showers_into_a_river(r):
    def showers(days):
        return r.exponential(6, days) * (r.random(days) < 0.4)

    rain, truth = showers(200_000), signal_in_noise(showers(10**6), 2)
    flow = lfilter([1], [1, -0.7], np.roll(rain, 2) + r.normal(0, 2, 200_000))
    assert lag_report({"rain": rain, "flow": flow}, "flow", 3).rows[0].transfer == pytest.approx(truth, abs=0.03)


def test_the_curve_has_its_closed_form(r):
    report = lag_report(driven(r, 20_000), "y", 6, unit="nats")
    first = GAIN * math.sqrt((1 - 0.6**2) / (GAIN**2 + 1))
    expected = [0, 0, 0, *(gaussian(first * 0.6**k) * math.log(2) for k in range(4))]
    assert report.curves["x"] == pytest.approx(expected, abs=0.01)
    assert (report.rows[0].lag, report.rows[0].excess) == (3, max(report.curves["x"]))


def test_labels_that_tell_only_with_the_targets_past(r):
    x = r.integers(0, 2, 5001)
    y = np.cumsum(x[:-1] ^ (r.random(5000) < 0.1)) % 2
    (row,) = lag_report({"x": x[1:], "y": np.array(["off", "on"])[y]}, "y", 3).rows
    assert row.low == 0
    assert (row.transfer_lag, row.transfer) == (
        1,
        pytest.approx(1 + 0.1 * math.log2(0.1) + 0.9 * math.log2(0.9), abs=0.04),
    )


@pytest.mark.parametrize("memory", [0, 0.9])
def test_the_best_of_many_lags_is_seldom_real_by_chance(r, memory):
    rows = lag_report({name: wander(r, 1000, memory) for name in map(str, range(41))}, "0", 24).rows
    assert sum(row.low > 0 for row in rows) <= 4
    assert sum(row.transfer_low > 0 for row in rows) <= 4


@pytest.mark.parametrize("told", [False, True], ids=["found", "declared"])
@pytest.mark.parametrize("every", ["h", "D", "MS"])
def test_lags_follow_time_and_respect_its_gaps(r, told, every):
    frame = driven(r, 3000, memory=0).assign(when=pd.date_range("1800-01-01", periods=3000, freq=every, unit="s"))
    frame = frame.sample(frac=0.6, random_state=0)
    report = lag_report(Table(frame, time="when" if told else None), "y", 5)
    (row,) = report.rows
    assert row.lag == 3
    assert row.low <= transfer_of(0) <= row.high
    assert max(report.curves["x"][:3]) < 0.02


@pytest.mark.parametrize("options", [{}, {"groups": "city"}, {"groups": "city", "time": "day"}])
def test_lags_never_cross_groups(r, options):
    """Three series that take turns, newest first."""
    days = pd.date_range("2020-01-01", periods=700)
    frame = pd.concat([driven(r, 700, 2, memory=0).assign(city=city, day=days) for city in ("Oslo", "Rome", "Lima")])
    report = lag_report(Table(frame.sort_values("day", ascending=False), **options), "y", 7)
    (row,) = report.rows
    assert (row.lag, row.excess) == (2, pytest.approx(transfer_of(0), abs=0.06))
    assert report.notes[0] == "A lag is 1 day of 'day', within each 'city'."


def test_the_end_of_one_group_is_not_the_past_of_the_next(r):
    x = r.normal(size=2001)
    data = {"x": x[1:], "y": np.where(np.arange(2000) % 2, r.normal(size=2000), x[:-1]), "g": np.arange(2000) // 2}
    assert lag_report(Table(data, independent=True), "y", [1]).curves["x"][0] > 0.5
    assert lag_report(Table(data, groups="g"), "y", [1]).rows[0].low == 0


def test_the_hours_of_a_day_are_one_series(r):
    hours = pd.date_range("2020-01-01", periods=2400, freq="h")
    frame = driven(r, 2400).assign(date=hours.normalize(), hour=hours.hour)
    for rows in frame, frame[::-1]:
        assert lag_report(rows, "y", 5).rows[0].lag == 3


def test_a_row_without_a_target_keeps_its_place(r):
    frame = driven(r, 5000, memory=0)
    frame.loc[r.random(5000) < 0.3, "y"] = np.nan
    (row,) = lag_report(frame, "y", [5, 3, 1]).rows
    assert (row.lag, row.excess, row.transfer) == pytest.approx((3, transfer_of(0), transfer_of(0)), abs=0.05)


def test_threads_and_streams_change_no_answer(r, tmp_path, monkeypatch):
    frame = driven(r, 3000, source_memory=0.98, memory=0.9)
    expected = lag_report(frame, "y", 12)
    monkeypatch.setattr(parquet, "HELD_BYTES", 0)
    monkeypatch.setattr(parquet, "BATCH_BYTES", 20_000)
    frame.to_parquet(tmp_path / "long.parquet")
    streamed = mutua.read(tmp_path / "long.parquet")
    assert streamed.rows.streamed
    assert lag_report(streamed, "y", 12) == expected
    mutua.set_threads(1)
    try:
        assert lag_report(frame, "y", 12) == expected
    finally:
        mutua.set_threads(None)


def saved(frame, folder, form):
    frame.to_csv(folder / "saved.csv", index=False, date_format=form)
    return folder / "saved.csv"


AS_PEOPLE_HAVE_IT = {
    "dates as text": lambda frame, _: frame.astype({"date": str}),
    "a dated index": lambda frame, _: frame.set_index("date"),
    "numbered periods": lambda frame, _: frame.assign(date=frame.index),
    "dates as numbers": lambda frame, folder: saved(frame, folder, "%Y%m%d"),
    "month first": lambda frame, folder: saved(frame, folder, "%m/%d/%Y"),
    "day first": lambda frame, folder: saved(frame, folder, "%d/%m/%Y"),
    "working days": lambda frame, _: frame.assign(date=pd.bdate_range("2020-01-01", periods=400)[::-1]),
    "a row twice": lambda frame, _: pd.concat([frame, frame[:1]]),
    "every row twice": lambda frame, _: pd.concat([frame, frame]),
    "copies with no dates": lambda frame, _: frame.drop(columns="date").loc[np.arange(400).repeat(3)],
    "a second date": lambda frame, _: frame.assign(due=np.random.default_rng(0).permutation(frame["date"])).iloc[
        :, ::-1
    ],
}


@pytest.mark.parametrize("name", AS_PEOPLE_HAVE_IT)
def test_a_table_with_its_newest_rows_first(r, tmp_path, name):
    frame = driven(r, 400, 13, memory=0).assign(z=r.random(400), date=pd.date_range("1990", periods=400, freq="MS"))
    best = lag_report(AS_PEOPLE_HAVE_IT[name](frame[::-1], tmp_path), "y", 14).rows[0]
    assert (best.variable, best.lag) == ("x", 13)
    assert best.low <= transfer_of(0) <= best.high


def test_a_column_that_only_repeats_the_target_adds_nothing(r):
    """The target's last value sets the size of its next, which no regression on it can show."""
    y = r.normal(size=10_000)
    for t in range(1, len(y)):
        y[t] *= math.sqrt(0.2 + 0.6 * y[t - 1] ** 2)
    (row,) = lag_report({"size": np.abs(y), "y": y}, "y", [1, 2]).rows
    assert row.transfer_low == 0
    assert row.transfer < 0.03


def test_the_gas_furnace_peaks_at_lag_five(shared):
    """Box and Jenkins find a dead time of three steps, and the largest cross-correlation at five."""
    (row,) = lag_report(shared / "data/series/gas_furnace.csv", "CO2").rows
    assert (row.lag, row.transfer_lag) == (5, 3)
    assert min(row.low, row.transfer_low) > 0


@pytest.mark.parametrize(
    ("target", "lags", "message"),
    [
        ("z", 3, "no column 'z'"),
        ("y", 48, "A lag of 48 needs more rows: the table spans 30"),
        ("y", -1, "from 0; got -1"),
        ("y", [1, 2.5], "got 2.5"),
        ("y", [], r"got \[\]"),
        ("y", 10**12, "too many lags"),
        ("y", [28], "Too few rows"),
        (["x", "y"], 3, "one target"),
    ],
)
def test_bad_input_names_its_cause(r, target, lags, message):
    with pytest.raises(InputError, match=message):
        lag_report(driven(r, 30), target, lags)


def test_only_rows_in_order_have_lags(r, asia):
    frame = driven(r, 100).assign(odd=np.arange(100) % 2)
    for source, target, message in (
        (asia, "lung", "no order in time"),
        (Table(frame, counts=np.full(100, 2)), "y", "no order in time"),
        (Table(frame).observe({"odd": 1}), "y", "Give time"),
    ):
        with pytest.raises(InputError, match=message):
            lag_report(source, target, 3)


def test_the_command_and_the_figure(r, tmp_path, command):
    driven(r, 2000).rename(columns={"x": "_$x$"}).to_csv(path := tmp_path / "pair.csv", index=False)
    assert "3 steps ahead" in command("lags", path, "y", "--lags", "5", "-o", tmp_path / "lags.html")[1]
    printed = json.loads(command("lags", path, "y", "--json", "--lags", "0", "3")[1])
    assert (printed["lags"], printed["rows"][0]["transfer_lag"]) == ([0, 3], 3)
    report = lag_report(path, "y", 0)
    assert report.to_frame()["transfer"].to_list() == [None]
    report = lag_report(path, "y", 5)
    ax = mutua.plot(report)
    (curve,) = [line for line in ax.lines if line.get_gid() == "curve"]
    assert (tuple(curve.get_xdata()), tuple(curve.get_ydata())) == (report.lags, report.curves["_$x$"])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_$x$: lag 3"]
