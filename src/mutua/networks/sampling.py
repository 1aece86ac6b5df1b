"""Likelihood weighting, for networks whose exact answers would not fit in memory."""

import math

import numpy as np

from mutua.core.compiled import kernel
from mutua.core.threads import parallel, spans
from mutua.core.types import Array
from mutua.networks.graph import Graph

_BATCH = 8192


@kernel
def _draw(graph: Graph, node: int, state: int, uniforms: Array, draws: Array, first: int, logs: Array) -> None:
    """Draw one node for a batch of rows or, if it is observed in `state`, add to their log weights."""
    families, size = graph.families, graph.sizes[node]
    for i in range(len(uniforms)):
        row = 0
        for at in range(families.starts[node], families.starts[node + 1] - 1):
            row = row * graph.sizes[families.members[at]] + draws[families.members[at], first + i]
        start, drawn = graph.table_starts[node] + row * size, state
        if state >= 0:
            logs[first + i] += math.log(graph.tables[start + state])
        else:
            drawn, left = 0, uniforms[i] - graph.tables[start]
            while left >= 0 and drawn < size - 1:
                drawn += 1
                left -= graph.tables[start + drawn]
        draws[node, first + i] = drawn


def weighted_rows(graph: Graph, states: dict[int, int], rows: int, seed: int) -> tuple[Array, Array]:
    """Draws [node, row] from a graph without evidence, with the nodes in `states` held; and the rows' weights."""
    draws = np.empty((len(graph.sizes), rows), np.uint8 if graph.sizes.max() < 256 else np.int32)
    logs = np.zeros(rows)

    def fill(span: slice) -> None:
        random = np.random.default_rng([seed, span.start])
        for node in range(len(graph.sizes)):
            _draw(graph, node, states.get(node, -1), random.random(span.stop - span.start), draws, span.start, logs)

    parallel(fill, spans(rows, _BATCH), 20.0 * draws.size, "Sampling")
    return draws, np.exp(logs - logs.max()) if logs.max() > -math.inf else np.zeros(rows)
