"""Slow, obvious twins of the engines, and random inputs for them. Everything is in bits."""

import itertools
import math
from collections import Counter

import numpy as np
from hypothesis import strategies as st

import mutua

seeds = st.integers(0, 2**32 - 1)


def h(*weights):
    total = sum(weights)
    return -sum(w / total * math.log2(w / total) for w in weights if w)


def entropy_of_rows(*columns):
    return h(*Counter(zip(*columns)).values()) if columns else 0.0


def information_of_rows(x, y, *given):
    return (
        entropy_of_rows(x, *given)
        + entropy_of_rows(y, *given)
        - entropy_of_rows(x, y, *given)
        - entropy_of_rows(*given)
    )


def by_variable(report, field="mi"):
    return {row.variable: getattr(row, field) for row in report.rows}


def random_network(seed, nodes=7, most_states=3, most_parents=3, zeros=0.2, **options):
    random = np.random.default_rng(seed)
    names = [f"n{i}" for i in random.permutation(nodes)]
    states = {
        name: [f"s{k}" for k in range(random.integers(1, most_states) + (random.random() > 0.1))] for name in names
    }
    parents, tables = {}, {}
    for i, name in enumerate(names):
        parents[name] = [names[j] for j in random.permutation(i)[: random.integers(0, most_parents + 1)]]
        shape = [len(states[other]) for other in (*parents[name], name)]
        table = random.random(shape) ** 3 * (random.random(shape) > zeros)
        table[..., 0] += table.sum(axis=-1) == 0
        tables[name] = table / table.sum(axis=-1, keepdims=True)
    return mutua.Network(dict(sorted(states.items())), parents, tables, **options)


class Enumerated:
    """A network's whole joint, state by state."""

    def __init__(self, network, evidence=None):
        names, self.rows = network.variables, []
        tables = {name: network.table(name) for name in names}
        for positions in itertools.product(*(range(len(network.states[name])) for name in names)):
            at = dict(zip(names, positions))
            p = math.prod(tables[name][tuple(at[other] for other in (*network.parents[name], name))] for name in names)
            if p and all(network.states[name][at[name]] == state for name, state in (evidence or {}).items()):
                self.rows.append((at, p))

    def entropy(self, *names):
        margin = Counter()
        for at, p in self.rows:
            margin[tuple(at[name] for name in names)] += p
        return h(*margin.values())

    def information(self, x, y, given=()):
        return self.entropy(*x, *given) + self.entropy(*y, *given) - self.entropy(*x, *y, *given) - self.entropy(*given)
