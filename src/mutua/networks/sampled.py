"""A network's answers from weighted samples, through the table engine."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from mutua.core.answers import Arcs, Estimate, Method, Scores, Terms
from mutua.core.arrays import effective_size
from mutua.core.errors import InputError
from mutua.core.measures import pearson, state_values
from mutua.core.types import Names
from mutua.networks.graph import Graph
from mutua.networks.sampling import weighted_rows
from mutua.tables import Labels, Table

_ROWS, _FEWEST_ROWS, _MOST_CELLS = 500_000, 20_000, 200_000_000
FEWEST_EFFECTIVE_ROWS = 1_000
# In nats. More chance than this means that the draws have not met all the likely states.
_MOST_DOUBT = 0.25


class Sampled:
    """`states` lists the nodes in the graph's order."""

    def __init__(self, graph: Graph, states: Mapping[str, Names], evidence: Mapping[str, str], label: str) -> None:
        held = {i: states[name].index(evidence[name]) for i, name in enumerate(states) if name in evidence}
        rows = min(max(_MOST_CELLS // len(states), _FEWEST_ROWS), _ROWS)
        draws, weights = weighted_rows(graph, held, rows, seed=0)
        effective = effective_size(weights.sum(), (weights**2).sum())
        if effective < FEWEST_EFFECTIVE_ROWS:
            raise InputError(
                f"{label} is too large for an exact answer in the memory limit, and the evidence too unlikely for "
                f"sampling, if it is possible at all: {rows:,} draws are worth {effective:,.0f}, and "
                f"{FEWEST_EFFECTIVE_ROWS:,} are needed. Raise the memory limit, or observe less."
            )
        columns = {name: Labels(codes, labels) for (name, labels), codes in zip(states.items(), draws)}
        self.table = Table.borrowing(columns, weights if held else None)
        self.states, self.method = states, f"{Method.SAMPLED} (likelihood weighting, {effective:,.0f} effective rows)"

    def _check(self, doubt: float) -> None:
        if doubt > _MOST_DOUBT:
            raise InputError(
                "These nodes have too many joint states: for an exact answer in the memory limit, and for sampling. "
                "Ask about fewer at once."
            )

    def information(self, xs: Sequence[Names], y: Names, given: Names) -> Scores:
        scores = self.table.information(xs, y, given, None)
        self._check(float(scores.chance.max()))
        return replace(scores, methods=[self.method] * len(xs), tests=None)

    def entropy(self, x: Names, given: Names) -> Estimate:
        found = self.table.entropy(x, given, None)
        self._check(found.high - found.low)
        return replace(found, method=self.method)

    def terms(self, x: Names, y: Names) -> Terms:
        terms = self.table.terms(x, y, None)
        self._check(terms.mi.chance)
        return replace(terms, mi=replace(terms.mi, method=self.method))

    def arcs(self, parents: Sequence[str], children: Sequence[str], families: Mapping[str, Names]) -> Arcs:
        found = np.empty((9, len(parents)))
        for i, (parent, child) in enumerate(zip(parents, children)):
            pair = self.information([(parent,)], (child,), ())
            force = self.information([(parent,)], (child,), tuple(name for name in families[child] if name != parent))
            found[:5, i] = pair.value[0], pair.excess[0], pair.low[0], pair.high[0], pair.chance[0]
            found[5:, i] = (force.excess[0], self._pearson(parent, child), pair.entropies[0], pair.target_entropy)
        mi, excess, low, high, chance, forces, correlations, of_parent, of_child = found
        return Arcs(
            parents, children, mi, excess, low, high, chance, forces, correlations, of_parent, of_child, self.method
        )

    def _pearson(self, *pair: str) -> float:
        joint, *labels = self.table.crosstab(*pair)
        values = []
        for name, occurring in zip(pair, labels):
            by_label = dict(zip(self.states[name], state_values(self.states[name])))
            values.append(np.array([by_label.get(label, 0.0) for label in occurring]))
        return pearson(joint.ravel(), values[0], values[1])
