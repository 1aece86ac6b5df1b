"""Every question, on every kind of source, through every door, at three sizes. Times are in milliseconds."""

import contextlib
import io
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from harness import SHARED, seconds

import mutua
from mutua.cli import main as command
from mutua.sklearn import MutualInformationSelector, mutual_info_classif

QUESTIONS = {
    "pair": lambda source, x, y, z: mutua.mutual_information(x, y, source=source),
    "given": lambda source, x, y, z: mutua.mutual_information(x, y, z, source=source),
    "entropy": lambda source, x, y, z: mutua.entropy(x, source=source),
    "decompose": lambda source, x, y, z: mutua.decompose(x, y, source=source),
    "target": lambda source, x, y, z: mutua.target_report(source, y),
    "+ states": lambda source, x, y, z: mutua.target_report(source, y).states,
    "arcs": lambda source, x, y, z: mutua.relationship_report(source),
    "matrix": lambda source, x, y, z: mutua.information_matrix(source),
    "select": lambda source, x, y, z: mutua.select(source, y, 3),
}


def show(name, jobs):
    cells = []
    for question in QUESTIONS:
        if question in jobs:
            jobs[question]()
        cells.append(f"{seconds(jobs[question], 0.1)[0] * 1e3:10.1f}" if question in jobs else f"{'-':>10}")
    print(f"{name:34}{''.join(cells)}", flush=True)


def asked(source, names, skipped=()):
    return {question: partial(ask, source, *names) for question, ask in QUESTIONS.items() if question not in skipped}


def commanded(path, x, y, z):
    """In this process; benchmarks/commands.py adds the time to start one."""

    def run(*arguments):
        with contextlib.redirect_stdout(io.StringIO()):
            assert command([arguments[0], str(path), *arguments[1:]]) == 0

    return {
        "given": partial(run, "pair", x, y, "--given", z),
        "decompose": partial(run, "pair", x, y),
        "target": partial(run, "target", y),
        "+ states": partial(run, "target", y, "--json"),
        "arcs": partial(run, "relationships"),
        "matrix": partial(run, "matrix"),
        "select": partial(run, "select", y, "-k", "3"),
    }


def mixed_columns(rows):
    """Eight numeric columns, one with gaps; four of small integers; four of text; and a target."""
    random = np.random.default_rng(1)
    hidden = random.normal(size=rows)
    numbers = [share * hidden + random.standard_t(5, rows) for share in np.linspace(1, 0, 16)]
    numbers[7][random.random(rows) < 0.1] = np.nan
    codes = [np.clip(values, -3, 3).astype(int) + 3 for values in numbers[8:]]
    texts = [np.array([f"level {i}" for i in range(7)])[values] for values in codes[4:]]
    return {
        **{f"x{i}": values for i, values in enumerate(numbers[:8] + codes[:4] + texts)},
        "y": (hidden > 0.5).astype(int),
    }


def tables(folder):
    for rows in 300, 30_000, 300_000:
        data, names = mixed_columns(rows), ("x0", "y", "x1")
        frame = pl.DataFrame(data, nan_to_null=True)
        frame.write_csv(folder / "t.csv")
        frame.write_parquet(folder / "t.parquet")
        doors = {"Table": mutua.Table(data), "arrays": data, "pandas": pd.DataFrame(data), "polars": frame}
        for door, source in (doors | {"Parquet": folder / "t.parquet", "CSV": folder / "t.csv"}).items():
            show(f"{rows:,} rows by 17: {door}", asked(source, names))
        X, y = doors["pandas"].drop(columns="y"), data["y"]
        scikit = {
            "target": partial(mutual_info_classif, X, y),
            "select": partial(MutualInformationSelector(3).fit, X, y),
        }
        show(f"{rows:,} rows by 17: sklearn", scikit)
        show(f"{rows:,} rows by 17: command", commanded(folder / "t.csv", *names))


def networks():
    for name in "cancer", "insurance", "munin3":
        path = SHARED / f"data/networks/{name}.bif.gz"
        if path.exists():
            network = mutua.read(path)
            names, title = (
                network.variables[:: len(network.variables) // 3][:3],
                f"{name}, {len(network.variables)} nodes",
            )
            show(f"{title}: Network", asked(network, names))
            if len(network.variables) < 100:
                show(f"{title}: file", asked(path, names))
                show(f"{title}: command", commanded(path, *names))


def others():
    random = np.random.default_rng(2)
    for axes in 3, 7, 10:
        joint = mutua.Joint(random.random((3,) * axes), [f"x{i}" for i in range(axes)])
        show(f"Joint of {3**axes:,} cells", asked(joint, ("x0", "x1", "x2"), ["arcs"]))
    for dimensions, count in (2, 2), (4, 4), (12, 8):
        roots = np.eye(dimensions) + random.normal(size=(count, dimensions, dimensions)) / dimensions
        mixture = mutua.Mixture(
            np.full(count, 1 / count), random.normal(size=(count, dimensions)), roots @ roots.transpose(0, 2, 1)
        )
        show(f"Mixture of {count} in {dimensions} dimensions", asked(mixture, ("x0", "component", "x1"), ["arcs"]))


def main():
    print(f"\n{'ms':34}" + "".join(f"{question:>10}" for question in QUESTIONS))
    with tempfile.TemporaryDirectory() as folder:
        tables(Path(folder))
    networks()
    others()
