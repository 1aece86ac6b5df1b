"""Tables against the fastest package or hand-written code. Encoding is inside the time."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from harness import compare, heading, summary
from peers import tables as peer
from truths import wander

import mutua
from mutua.sklearn import mutual_info_classif


def columns(X, y):
    return {**{f"x{j}": x for j, x in enumerate(X.T)}, "y": y}


def ranking(data):
    found = {row.variable: row.mi for row in mutua.target_report(data, "y", unit="nats").rows}
    return [found[f"x{j}"] for j in range(len(found))]


def rank(X, y):
    return ranking(columns(X, y))


def matrix(X, _y):
    return mutua.information_matrix(X, unit="nats").values


def conditional(x, y, z):
    return mutua.mutual_information(x, y, z, unit="nats").value


def selection(X, y):
    return [int(name[1:]) for name in mutua.select(columns(X, y), "y", 20).variables]


def gap(ours, theirs):
    return float(np.abs(np.subtract(ours, theirs)).max())


def pair_gap(ours, theirs):
    return float(np.abs(np.triu(ours - theirs, 1)).max())


def first_pick(ours, theirs):
    """The criteria differ after the first step."""
    return float(ours[0] != theirs[0] or len(ours) != len(theirs))


# The peers' nearest-neighbour estimates are noisy and biased, which sets how closely numeric jobs can agree.
JOBS = {
    "A": ("rank 100 categorical, 1M rows", rank, gap, 1e-6),
    "B2": ("all pairs of 200, 2 states", matrix, pair_gap, 1e-9),
    "B4": ("all pairs of 200, 4 states", matrix, pair_gap, 1e-9),
    "B16": ("all pairs of 200, 16 states", matrix, pair_gap, 1e-5),
    "C1": ("rank 10 numeric, 100k rows", rank, gap, 0.03),
    "C2": ("one numeric pair, 1M rows", rank, gap, 0.03),
    "D": ("10 numeric against 3 classes", rank, gap, 0.01),
    "E": ("conditional, 100k rows", conditional, gap, 0.03),
    "F": ("select 20 of 1,000, 50k rows", selection, first_pick, 0),
}


def run(name, ours, peers, data, difference, allowed):
    return compare(
        name, partial(ours, *data), {job.__name__: partial(job, *data) for job in peers}, difference, allowed
    )


def main():
    heading("Tables")
    ratios = []
    for key, (name, ours, difference, allowed) in JOBS.items():
        make, peers, _ = peer.WORKLOADS[key]
        ratios.append(run(f"{key}: {name}", ours, peers, make(), difference, allowed))
    summary(ratios, "5x, none under 2x")


def lags():
    heading("Lags: ten columns at lags 0 to 48 on 20,000 rows. mutua also tests them, and finds the transfer")

    def curves(X, y):
        report = mutua.lag_report(columns(X, y), "y", 48, unit="nats")
        return np.array([report.curves[f"x{j}"] for j in range(X.shape[1])]).T

    ratios = []
    for memory in 0, 0.9, 0.98:
        random = np.random.default_rng(0)
        *X, noise = (wander(random, 20_000, memory) for _ in range(11))
        X, y = np.array(X).T, np.roll(X[0], 7) + noise
        peers = {"ennemi": partial(peer.ennemi_lags, X, y, np.arange(49))}
        ratios.append(compare(f"memory {memory}", partial(curves, X, y), peers, gap, 0.06))
    summary(ratios, "10x")


def coded_ranking(frame, encode):
    """What the peer needs before it can count: integer codes, made by the frame's own library on two threads."""
    y = encode(frame["y"])
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(lambda name: peer._pair(encode(frame[name]), y), [n for n in frame.columns if n != "y"]))


def pandas_codes(column):
    return pd.factorize(column)[0]


def polars_codes(column):
    return column.cast(pl.Categorical(pl.Categories.random())).to_physical().to_numpy()


def from_file(read, path):
    frame = read(path)
    return peer.a_fast_select(frame.drop("y").to_numpy(), frame["y"].to_numpy())


def text_frame(X, y):
    words = pl.Series(
        ["north", "south", "east", "west", "upper middle", "lower middle", "a somewhat longer label", "x"]
    )
    return pl.DataFrame({name: words.gather(codes) for name, codes in columns(X, y).items()})


def shapes():
    heading("Tables in other shapes and forms")
    wide, long, usual = peer.discrete(30, 5000, 3), peer.discrete(50_000_000, 3, 8), peer.discrete(10**6, 100, 8)
    rows_first = np.ascontiguousarray(usual[0]), usual[1]
    ratios = [
        run("rank, 30 rows by 5,000", rank, [peer.a_fast_select], wide, gap, 1e-6),
        run("all pairs, 30 rows by 5,000", matrix, [peer.b_gemm], wide, pair_gap, 1e-9),
        run("rank, 50M rows by 3", rank, [peer.a_fast_select], long, gap, 1e-6),
        run("A, row-major, as columns", rank, [peer.a_fast_select], rows_first, gap, 1e-6),
        run("A, row-major, mutua.sklearn", mutual_info_classif, [peer.a_fast_select], rows_first, gap, 1e-4),
    ]
    for key, ours, difference, allowed in (
        ("B4", matrix, pair_gap, 1e-9),
        ("D", rank, gap, 0.01),
        ("F", selection, first_pick, 0),
    ):
        make, peers, _ = peer.WORKLOADS[key]
        X, y = make()
        ratios.append(run(f"{key}, row-major", ours, peers[:1], (np.ascontiguousarray(X), y), difference, allowed))
    texts = text_frame(usual[0][:, :20], usual[1])
    for name, frame, encode in ("pandas", texts.to_pandas(), pandas_codes), ("polars", texts, polars_codes):
        peers = {"encode, fast-select": partial(coded_ranking, frame, encode)}
        ratios.append(compare(f"rank 20 text columns, 1M rows, {name}", partial(ranking, frame), peers, gap, 1e-6))
    with tempfile.TemporaryDirectory() as folder:
        frame, path = pl.DataFrame(columns(*usual)), Path(folder) / "a"
        for suffix, write, read in (
            (".parquet", frame.write_parquet, pl.read_parquet),
            (".csv", frame.write_csv, pl.read_csv),
        ):
            write(file := path.with_suffix(suffix))
            peers = {"polars, fast-select": partial(from_file, read, file)}
            ratios.append(compare(f"A from a {suffix} file", partial(ranking, file), peers, gap, 1e-6))
    summary(ratios, "5x, none under 2x")
