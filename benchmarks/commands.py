"""Whole processes: start-up, the first run, pages, and a table larger than the memory allowed."""

import compileall
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import SHARED, compare, failures, heading, needs_public_data, seconds
from sklearn.feature_selection import mutual_info_regression

import mutua

ASIA = Path(__file__).parents[1] / "examples/asia.bif"
SCRIPT = """
import sys
import pandas as pd
from sklearn.feature_selection import mutual_info_classif
X = pd.read_csv(sys.argv[1])
y = X.pop(sys.argv[2])
discrete = [not pd.api.types.is_numeric_dtype(X[name]) or X[name].nunique() <= 20 for name in X]
for name, is_discrete in zip(X, discrete):
    X[name] = pd.factorize(X[name])[0] if is_discrete else X[name].fillna(X[name].median())
print(pd.Series(mutual_info_classif(X, y, discrete_features=discrete, random_state=0), X.columns).to_json())
"""


def python(*arguments, **options):
    return subprocess.run(
        [sys.executable, *map(str, arguments)], check=True, capture_output=True, text=True, **options
    ).stdout


def unranked_columns(ours, theirs):
    printed = {line.split()[0] for line in ours.splitlines() if line}
    return float(not set(json.loads(theirs)) <= printed)


@needs_public_data
def public_tables():
    for name, target in ("titanic.csv", "Survived"), ("telco_churn.csv", "Churn"):
        path = SHARED / "data/tables" / name
        peers = {"pandas and scikit-learn": partial(python, "-c", SCRIPT, path, target)}
        compare(
            f"mutua target {name}", partial(python, "-m", "mutua", "target", path, target), peers, unranked_columns, 0
        )


def small_calls():
    x, noise = np.random.default_rng(0).normal(size=(2, 300))
    peers = {"scikit-learn": partial(mutual_info_regression, x[:, None], x + noise, random_state=0)}
    compare(
        "one call on 300 rows",
        partial(mutua.mutual_information, x, x + noise, unit="nats"),
        peers,
        lambda a, b: abs(a.value - b[0]),
        0.15,
    )
    print(f"mutua --help: {seconds(partial(python, '-m', 'mutua', '--help'))[0]:.2f} s")


def first_run(*arguments):
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        python("-m", "mutua", *arguments, env=os.environ | {"NUMBA_CACHE_DIR": cache})
        print(f"{arguments[0]} {arguments[1].name}: {time.perf_counter() - start:.1f} s", flush=True)


@needs_public_data
def public_first_runs():
    first_run("target", SHARED / "data/tables/telco_churn.csv", "Churn")
    first_run("mixture", SHARED / "data/tables/old_faithful.csv")


@needs_public_data
def pages():
    print("\nPages (goal: pigs under twice Asia plus the analysis, and under 5 MB)")
    with tempfile.TemporaryDirectory() as folder:
        for name in "asia", "pigs":
            path, page = SHARED / f"data/networks/{name}.bif.gz", Path(folder) / "page.html"
            mutua.relationship_report(path)  # loads the compiled code
            analysis, report = seconds(partial(mutua.relationship_report, path))
            saving = seconds(partial(mutua.save, report, page), 3)[0]
            whole = seconds(partial(python, "-m", "mutua", "relationships", path, "-o", page), 5)[0]
            print(
                f"{name}: command {whole:.2f} s; reading and analysis {analysis:.3f} s, "
                f"save {saving:.3f} s; {page.stat().st_size / 1e6:.2f} MB"
            )


def main():
    compileall.compile_dir(Path(mutua.__file__).parent, quiet=1)
    heading("Whole commands (goal: faster than the peer)")
    public_tables()
    small_calls()
    print("\nThe first run, with nothing compiled (goal: 15 s)")
    first_run("target", ASIA, "lung")
    first_run("relationships", ASIA)
    public_first_runs()
    pages()


def _cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))


MEASURED = """
import sys, mutua
report = mutua.target_report(sys.argv[1], "y", unit="nats")
print(report.rows[0].mi, [line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line][0])
"""


def streaming():
    print("\nStreaming, with the process's data capped at 2 GB; the true value is 0.3466 nats")
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part in range(20):
            values = random.normal(size=(10, 1_900_000))
            frame = pl.DataFrame({"y": values[0] + values[1], **{f"x{i}": values[i] for i in range(1, 10)}})
            for size in ("3 GB", "0.3 GB")[: 2 if part < 2 else 1]:
                (folder / size).mkdir(exist_ok=True)
                frame.write_parquet(folder / size / f"{part}.parquet", compression="uncompressed")
            if part < 8:
                with (folder / "3 GB.csv").open("ab") as file:
                    frame.write_csv(file, include_header=not part)
        for path in folder / "0.3 GB", folder / "3 GB", folder / "3 GB.csv":
            start = time.perf_counter()
            value, peak = map(float, python("-c", MEASURED, path, preexec_fn=_cap_memory).split())
            print(
                f"{path.name}: {time.perf_counter() - start:.1f} s, peak {peak / 1024:.0f} MB, {value:.4f} nats",
                flush=True,
            )
            if abs(value - np.log(2) / 2) > 0.002:
                failures.append(f"{path.name}: {value} nats")
