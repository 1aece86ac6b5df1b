"""Hand-written code that a library could replace, timed on whole jobs. Each is kept only while it is 1.5x faster."""

from functools import partial
from unittest import mock

import numpy as np
import polars as pl
import tables
from harness import compare, heading
from peers import tables as peer
from scipy.spatial import cKDTree

import mutua
from mutua.tables.estimate.neighbours.sweep import Space
from mutua.tables.ingest.raw import Labels


def by_arrow(texts):
    encoded = texts.dictionary_encode(null_encoding="encode").combine_chunks()
    return Labels(encoded.indices.to_numpy(), [label or "" for label in encoded.dictionary.to_pylist()])


def by_polars(texts):
    categories = pl.Categories.random()
    encoded = texts.cast(pl.Categorical(categories))
    return Labels(encoded.to_physical().to_numpy(), categories.to_series().to_list())


def by_numpy(texts):
    labels = np.unique(texts)
    return Labels(np.searchsorted(labels, texts), labels.tolist())


def tree_radii(space, k):
    points = space.points.T
    distances, _ = cKDTree(points, balanced_tree=False).query(points[space.places[:, 0]], [k + 1], p=np.inf, workers=2)
    return distances[:, 0].astype(np.float32)


def tree_within(space, radii, sweep=Space.within):
    if len(space.points) < 2:  # a sorted line needs no tree
        return sweep(space, radii)
    points = space.points.T
    tree, queries = cKDTree(points, 32, balanced_tree=False), points[space.places[:, 0]]
    counts = tree.query_ball_point(queries, radii * (1 - 1e-6), np.inf, return_length=True, workers=2)
    return np.array([counts, counts], float)


def versus(name, job, library, patch):
    def patched():
        with patch:
            return job()

    compare(name, job, {library: patched}, tables.gap, 1e-3)


def main():
    heading("Hand-written code against the library call that would replace it (goal: 1.5x)")
    X, y = peer.discrete(10**6, 100, 8)
    texts = tables.text_frame(X[:, :20], y)
    arrays = {name: texts[name].to_numpy().astype(str) for name in ("x0", "x1", "x2", "y")}
    for source, library, encode in (
        (texts.to_pandas(), "arrow", by_arrow),
        (texts, "polars", by_polars),
        (arrays, "numpy", by_numpy),
    ):
        patch = mock.patch(f"mutua.tables.ingest.series.labels_of_{library}", encode)
        versus(f"texts.py: rank text columns, {library}", partial(tables.ranking, source), library, patch)

    trees = mock.patch.multiple(Space, radii=tree_radii, within=tree_within)
    versus("sweep.py: conditional, 100k rows", partial(tables.conditional, *peer.conditional(10**5)), "cKDTree", trees)
    x, noise = np.random.default_rng(0).normal(size=(2, 5000, 3))
    versus("sweep.py: 3 by 3 numbers, 5k rows", lambda: mutua.mutual_information(x, x + noise).value, "cKDTree", trees)

    apart = mock.patch("mutua.tables.store.tiles._rejoined", list)
    versus("as_strided: rank row-major columns", partial(tables.rank, np.ascontiguousarray(X), y), "numpy", apart)
