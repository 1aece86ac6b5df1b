"""How good `select`'s picks are: against mRMR on held-out accuracy, and against IAMB on Markov blankets."""

import numpy as np
from harness import SHARED, failures, needs_public_data
from scipy import stats
from sklearn import datasets
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import mutual_info_score
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import KBinsDiscretizer

import mutua
from mutua.sklearn import MutualInformationSelector

PICKS, NETWORK_ROWS, LEVEL = 6, 5000, 0.01


def mrmr(X, y, k):
    """Relevance less mean redundancy (Peng, Long and Ding, 2005), on five quantile ranges."""
    codes = KBinsDiscretizer(5, encode="ordinal", quantile_method="linear").fit_transform(X).T.astype(int)
    relevance, redundancy, picked = np.array([mutual_info_score(line, y) for line in codes]), 0.0, []
    for step in range(k):
        scores = relevance - redundancy / max(step, 1)
        scores[picked] = -np.inf
        picked.append(int(scores.argmax()))
        redundancy = redundancy + np.array([mutual_info_score(line, codes[picked[-1]]) for line in codes])
    return picked


def ours(X, y, k):
    return MutualInformationSelector(k).fit(X, y).order_


def accuracy(pick, X, y):
    scores = []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        # The folds ignore the order of the rows, so the picks should too. Digits come writer by writer.
        train = np.random.default_rng(0).permutation(train)
        kept = X[:, pick(X[train], y[train], PICKS)]
        scores.append(ExtraTreesClassifier(random_state=0).fit(kept[train], y[train]).score(kept[test], y[test]))
    return np.mean(scores)


def against_mrmr():
    tables = {name: getattr(datasets, f"load_{name}")(return_X_y=True) for name in ("wine", "breast_cancer", "digits")}
    for seed in range(3):
        shape = {"n_informative": 6, "n_redundant": 10, "n_classes": 2 + seed, "random_state": seed}
        tables[f"simulated, {2 + seed} classes"] = datasets.make_classification(3000, 60, **shape)
    print(f"\nHeld-out accuracy with {PICKS} columns\n{'':24}{'mutua':>8}{'mRMR':>8}")
    scores = np.array([[accuracy(pick, *table) for pick in (ours, mrmr)] for table in tables.values()])
    report(tables, scores, "mRMR")


def g_test(data, x, y, given):
    """The information of x and y given some columns, and its p-value. With under five rows to a cell there is none."""
    strata = np.unique([data[name] for name in given] or [data[y] * 0], axis=1, return_inverse=True)[1].ravel()
    counts = np.zeros((strata.max() + 1, data[x].max() + 1, data[y].max() + 1))
    np.add.at(counts, (strata, data[x], data[y]), 1)
    xs, ys = counts.sum(axis=2, keepdims=True), counts.sum(axis=1, keepdims=True)
    expected = xs * ys / counts.sum(axis=(1, 2), keepdims=True)
    g = 2 * np.sum(counts[counts > 0] * np.log(counts[counts > 0] / expected[counts > 0]))
    freedom = (((xs > 0).sum(axis=1) - 1) * ((ys > 0).sum(axis=2) - 1)).sum()
    return g, stats.chi2.sf(g, freedom) if 0 < 5 * freedom <= len(strata) else 1.0


def iamb(data, target):
    """Grow by the strongest association, then shrink (Tsamardinos, Aliferis and Statnikov, 2003)."""
    blanket = []
    while True:
        tests = {name: g_test(data, name, target, blanket) for name in data if name not in (target, *blanket)}
        passing = [name for name, (_, p) in tests.items() if p < LEVEL]
        if not passing:
            break
        blanket.append(max(passing, key=lambda name: tests[name][0]))
    for name in blanket.copy():
        if g_test(data, name, target, [other for other in blanket if other != name])[1] >= LEVEL:
            blanket.remove(name)
    return blanket


def f1(found, truth):
    return 2 * len(set(found) & truth) / (len(found) + len(truth))


@needs_public_data
def against_iamb():
    names, scores = ("alarm", "child", "insurance", "hepar2"), []
    for name in names:
        network = mutua.read(SHARED / f"data/networks/{name}.bif.gz")
        data = {node: np.unique(rows, return_inverse=True)[1] for node, rows in network.sample(NETWORK_ROWS).items()}
        table, each = mutua.Table(data, kinds=dict.fromkeys(data, "categorical")), []
        for target in network.variables[::2]:
            families = [{node, *parents} for node, parents in network.parents.items()]
            truth = set().union(*(family for family in families if target in family)) - {target}
            picked = mutua.select(table, target, candidates=list(data)).variables
            each.append([f1(picked, truth), f1(iamb(data, target), truth)])
        scores.append(np.mean(each, axis=0))
    print(f"\nF1 against the Markov blanket, on {NETWORK_ROWS:,} rows\n{'':24}{'mutua':>8}{'IAMB':>8}")
    report(names, np.array(scores), "IAMB")


def report(names, scores, peer):
    for name, (mine, theirs) in zip([*names, "mean"], [*scores, scores.mean(axis=0)]):
        print(f"{name:24}{mine:8.3f}{theirs:8.3f}", flush=True)
    if scores[:, 0].mean() < scores[:, 1].mean():
        failures.append(f"The picks are worse than {peer}'s")


def main():
    against_mrmr()
    against_iamb()
