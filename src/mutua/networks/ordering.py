"""The order in which to sum out nodes: greedy weighted min-fill, with scores kept up to date edge by edge."""

import math

import numpy as np

from mutua.core.bits import lowest_bit
from mutua.core.compiled import inner, kernel
from mutua.core.types import Array
from mutua.networks.graph import Sets

_ONE = np.uint64(1)
_MANY_NODES = 2000
# Per node: its weight, its neighbours' total weight, the weight of the edges missing among its neighbours,
# the logarithm of its clique's cells, and the logarithm of its own states.
_WEIGHT, _AROUND, _FILL, _CELLS, _STATES = range(5)


@inner
def _link_all(edges: Array, scores: Array, nodes: Array, count: int) -> None:
    """Join the first `count` of `nodes` pairwise."""
    for i in range(count):
        for j in range(i):
            a, b = nodes[i], nodes[j]
            if a == b or edges[a, b >> 6] >> np.uint64(b & 63) & _ONE:
                continue
            shared = 0.0
            for word in range(edges.shape[1]):
                bits = edges[a, word] & edges[b, word]
                while bits:
                    common = word * 64 + lowest_bit(bits)
                    bits &= bits - _ONE
                    scores[_FILL, common] -= scores[_WEIGHT, a] * scores[_WEIGHT, b]
                    shared += scores[_WEIGHT, common]
            for _ in range(2):
                scores[_FILL, a] += scores[_WEIGHT, b] * (scores[_AROUND, a] - shared)
                scores[_AROUND, a] += scores[_WEIGHT, b]
                scores[_CELLS, a] += scores[_STATES, b]
                edges[a, b >> 6] |= _ONE << np.uint64(b & 63)
                a, b = b, a


@kernel
def eliminate(
    sizes: Array, families: Sets, queries: Sets, chosen: Array, nodes: Array, kept: Array, trial: int, ranks: Array
) -> tuple[float, int]:
    """Write each node's turn to `ranks`, with the kept nodes last. Returns the total cells and the widest clique.

    `nodes` is an ancestral set, and `ranks` starts at -1, where it stays for nodes of one state. Trial 0 is
    weighted min-fill. Odd trials count edges without weights, and later trials perturb the scores.
    """
    count = len(nodes)
    edges = np.empty((count, (count + 63) // 64), np.uint64)
    scores = np.empty((6, count))
    work = np.empty((3, count + len(queries.members) + 1), np.int64)
    clique, alive, local, jitter = work[0], work[1], ranks, scores[5]
    for i in range(count):
        local[nodes[i]] = i if sizes[nodes[i]] > 1 else -1
        for word in range(edges.shape[1]):
            edges[i, word] = 0
        scores[_WEIGHT, i] = 1 if trial % 2 else sizes[nodes[i]]
        scores[_AROUND, i] = scores[_FILL, i] = 0.0
        scores[_CELLS, i] = scores[_STATES, i] = math.log(float(sizes[nodes[i]]))
        jitter[i] = 1.0 + (trial > 1) * ((i + 1) * (trial * trial + 0.5) * 0.6180339887 % 1.0) * 0.7
    for i in range(count + len(chosen)):
        sets, which = (families, nodes[i]) if i < count else (queries, chosen[i - count])
        width = 0
        for at in range(sets.starts[which], sets.starts[which + 1]):
            clique[width] = local[sets.members[at]]
            width += clique[width] >= 0
        _link_all(edges, scores, clique, width)
    for node in kept:
        if local[node] >= 0:
            # What is kept is carried through every table anyway, so it adds nothing to a clique's price.
            jitter[local[node]] = 0.0
    left = 0
    for i in range(count):
        alive[left] = i
        left += local[nodes[i]] >= 0 and jitter[i] > 0
        ranks[nodes[i]] = -1

    cells, widest, turn = 0.0, 0, 0
    while left:
        best, lowest = 0, math.inf
        # A node that needs no new edge is always safe to take, and among very many the best is not worth seeking.
        hasty = left > _MANY_NODES
        for step in range(left):
            i = left - 1 - step if hasty else step
            node = np.uint64(alive[i])
            score = scores[_FILL, node] * jitter[node] + scores[_CELLS, node] * 1e-3
            if score < lowest:
                best, lowest = i, score
                if hasty and scores[_FILL, node] < 0.5:
                    break
        node = alive[best]
        left -= 1
        alive[best] = alive[left]
        ranks[nodes[node]] = turn
        turn += 1
        width, log_cells = 0, scores[_STATES, node]
        for word in range(edges.shape[1]):
            bits = edges[node, word]
            while bits:
                clique[width] = word * 64 + lowest_bit(bits)
                bits &= bits - _ONE
                log_cells += scores[_STATES, clique[width]] if jitter[clique[width]] else 0.0
                width += 1
        if log_cells > 35:
            return math.inf, 0
        cells, widest = cells + math.exp(log_cells), max(widest, width + 1)
        _link_all(edges, scores, clique, width)
        for i in range(width):
            other = clique[i]
            beyond = scores[_AROUND, other] - scores[_WEIGHT, node] - scores[_AROUND, node] + scores[_WEIGHT, other]
            scores[_FILL, other] -= scores[_WEIGHT, node] * beyond
            scores[_AROUND, other] -= scores[_WEIGHT, node]
            scores[_CELLS, other] -= scores[_STATES, node]
            edges[other, node >> 6] &= ~(_ONE << np.uint64(node & 63))
    for node in kept:
        if sizes[node] > 1 and ranks[node] < 0:
            ranks[node] = turn
            turn += 1
    return cells, widest
