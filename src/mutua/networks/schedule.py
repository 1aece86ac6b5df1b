"""Turns an elimination order into steps of one form, `out += a * b`, and gives each table its place in memory.

The steps up the junction tree multiply tables two at a time and sum out each node when its last table is
used. The steps down compute, for each table, the product of all the others (its "outside"), with the kept
nodes riding along. A table times its outside is the joint of its nodes and the kept ones. There is no division.
"""

from typing import NamedTuple

import numpy as np

from mutua.core.compiled import any_int, inner, kernel
from mutua.core.types import Array
from mutua.networks.graph import Graph, Sets

# The columns of `Program.tensors`. The last five serve only while scheduling.
WIDTH, CELLS, STORE, OFFSET, _PARENT, _SIBLING, _NEXT, _OUTSIDE, _ASKED = range(9)
# Where a tensor's cells are.
MODEL, ARENA, ANSWERS, ONES = range(4)
_WINDOW = 12


class Program(NamedTuple):
    """Tensor t has the axes axes[t, :width], which are elimination ranks in rising order. Tensor 0 is 1."""

    tensors: Array
    axes: Array
    strides: Array
    sizes: Array
    steps: Array
    counts: Array
    """How many tensors and steps there are."""

    @classmethod
    def empty(cls, leaves: int, queries: int, width: int, ranks: int) -> "Program":
        tensors = 7 * leaves + queries + 4
        return cls(
            np.empty((tensors, 9), np.int64),
            np.empty((tensors, width), np.int64),
            np.empty((tensors, width), np.int64),
            np.empty(ranks, np.int64),
            np.empty((tensors, 3), np.int64),
            np.zeros(2, np.int64),
        )


@inner
def _new_tensor(tensors: Array, counts: Array) -> int:
    new: int = counts[0]
    counts[0] += 1
    for column in range(9):
        tensors[new, column] = 0
    tensors[new, CELLS], tensors[new, STORE] = 1, ONES
    return new


@inner
def _prepend_axes(program: Program, tensor: int, nodes: Array, sizes: Array, ranks: Array) -> None:
    """Give a tensor more axes, slower in memory than those it has. A node met twice walks a diagonal."""
    tensors, axes, strides = program.tensors, program.axes, program.strides
    for i in range(len(nodes) - 1, -1, -1):
        rank, width = ranks[nodes[i]], tensors[tensor, WIDTH]
        if rank < 0:
            continue
        at = 0
        while at < width and axes[tensor, at] < rank:
            at += 1
        if at == width or axes[tensor, at] != rank:
            for later in range(width, at, -1):
                axes[tensor, later], strides[tensor, later] = (axes[tensor, later - 1], strides[tensor, later - 1])
            axes[tensor, at], strides[tensor, at] = rank, 0
            tensors[tensor, WIDTH] += 1
        strides[tensor, at] += tensors[tensor, CELLS]
        tensors[tensor, CELLS] *= sizes[nodes[i]]


@inner
def _union_cells(tensors: Array, axes: Array, sizes: Array, a: int, b: int) -> float:
    cells, i = float(tensors[a, CELLS]), 0
    for j in range(tensors[b, WIDTH]):
        while i < tensors[a, WIDTH] and axes[a, i] < axes[b, j]:
            i += 1
        if i == tensors[a, WIDTH] or axes[a, i] != axes[b, j]:
            cells *= sizes[axes[b, j]]
    return cells


@inner
def _product(program: Program, a: int, b: int, holders: Array, shared: int) -> int:
    """A new tensor for a * b, summed over the ranks that have no holders. A rank in both loses `shared` of them."""
    tensors, axes, strides, sizes, steps, counts = program
    out = _new_tensor(tensors, counts)
    i = j = width = 0
    while i < tensors[a, WIDTH] or j < tensors[b, WIDTH]:
        from_a = axes[a, i] if i < tensors[a, WIDTH] else len(sizes)
        from_b = axes[b, j] if j < tensors[b, WIDTH] else len(sizes)
        rank = min(from_a, from_b)
        i += from_a == rank
        j += from_b == rank
        holders[rank] -= shared * (from_a == from_b)
        if holders[rank] > 0:
            axes[out, width] = rank
            width += 1
    for at in range(width - 1, -1, -1):
        strides[out, at] = tensors[out, CELLS]
        tensors[out, CELLS] *= sizes[axes[out, at]]
    tensors[out, WIDTH], tensors[out, STORE] = width, ARENA
    steps[counts[1], 0], steps[counts[1], 1], steps[counts[1], 2] = out, a, b
    counts[1] += 1
    return out


@inner
def _collect(program: Program, free: int, others: Array, buckets: Array) -> int:
    """The steps up the tree. `others` counts, for each rank, the tables beyond one that hold it. Returns the root."""
    tensors, axes, _, sizes, _, counts = program
    for leaf in range(1, counts[0]):
        bucket = min(axes[leaf, 0], free) if tensors[leaf, WIDTH] else free
        tensors[leaf, _NEXT], buckets[bucket] = buckets[bucket], leaf
    for bucket in range(free + 1):
        product, used = any_int(0), 0
        while buckets[bucket] or used == 1:
            # Take the table that enlarges the product least. A short window keeps hubs linear.
            best, before_best, lowest = any_int(0), 0, np.inf
            before, candidate = 0, buckets[bucket]
            for _ in range(_WINDOW):
                if candidate:
                    cells = _union_cells(tensors, axes, sizes, product, candidate)
                    if cells < lowest:
                        best, before_best, lowest = candidate, before, cells
                    before, candidate = candidate, tensors[candidate, _NEXT]
            if before_best:
                tensors[before_best, _NEXT] = tensors[best, _NEXT]
            elif best:
                buckets[bucket] = tensors[best, _NEXT]
            if used:
                out = _product(program, product, best, others, any_int(1))
                tensors[product, _PARENT], tensors[product, _SIBLING] = out, best
                if best:
                    tensors[best, _PARENT], tensors[best, _SIBLING] = out, product
                best = out
            product, used = best, used + 1
        if used and bucket < free:
            above = min(axes[product, 0], free) if tensors[product, WIDTH] else free
            tensors[product, _NEXT], buckets[above] = buckets[above], product
    return product


@inner
def _host(tensors: Array, axes: Array, seed: int, answer: int, free: int) -> int:
    """The smallest table, on or beside the way up from `seed`, that holds all of an answer's free axes."""
    best = tensor = seed
    while tensor:
        for side in range(2):
            candidate = tensors[tensor, _SIBLING] if side else tensor
            held, i = True, 0
            for j in range(tensors[answer, WIDTH]):
                while i < tensors[candidate, WIDTH] and axes[candidate, i] < axes[answer, j]:
                    i += 1
                found = i < tensors[candidate, WIDTH] and axes[candidate, i] == axes[answer, j]
                held &= found or axes[answer, j] >= free
            if not held and not side:
                return best
            if held and candidate and tensors[candidate, CELLS] <= tensors[best, CELLS]:
                best = candidate
        tensor = tensors[tensor, _PARENT]
    return best


@inner
def _allocate(program: Program, spare: Array) -> int:
    """Place each intermediate table, reusing blocks that are no longer read. Returns the arena's cells."""
    tensors, _, _, _, steps, counts = program
    for step in range(counts[1]):
        tensors[steps[step, 1], _ASKED] = tensors[steps[step, 2], _ASKED] = step
    top = 0
    for step in range(counts[1]):
        for role in range(3):
            tensor = steps[step, role]
            if tensors[tensor, STORE] != ARENA or (role and tensors[tensor, _ASKED] != step):
                continue
            # Blocks come in sizes of 2, 3, 4, 6, 8, 12, ... cells, with a list of spare ones for each.
            kind = 0
            while (2 + kind % 2) << (kind // 2) < tensors[tensor, CELLS]:
                kind += 1
            if role:
                tensors[tensor, _NEXT], spare[kind] = spare[kind], tensor
            elif spare[kind]:
                tensors[tensor, OFFSET], spare[kind] = (tensors[spare[kind], OFFSET], tensors[spare[kind], _NEXT])
            else:
                tensors[tensor, OFFSET] = top
                top += (2 + kind % 2) << (kind // 2)
    return top


@inner
def _add_seeds(
    program: Program, graph: Graph, ranks: Array, queries: Sets, chosen: Array, leaves: Array, anyone: int
) -> Array:
    """For each chosen query, a table that holds all of its nodes."""
    families, seeds = graph.families, np.empty(len(chosen), np.int64)
    for i in range(len(chosen)):
        members = queries.members[queries.starts[chosen[i]] : queries.starts[chosen[i] + 1]]
        last = members[-1] if len(members) else anyone
        inside = len(members) <= 1 or len(members) == families.starts[last + 1] - families.starts[last]
        for at in range(len(members) - 1 if inside else 0):
            inside &= members[at] == families.members[families.starts[last] + at]
        seeds[i] = leaves[last]
        if not inside:  # no family holds these nodes together, so a table of ones does
            seeds[i] = _new_tensor(program.tensors, program.counts)
            _prepend_axes(program, seeds[i], members, graph.sizes, ranks)
            for at in range(program.tensors[seeds[i], WIDTH]):
                program.strides[seeds[i], at] = 0
    return seeds


@inner
def _add_leaves(program: Program, graph: Graph, nodes: Array, ranks: Array) -> Array:
    """Each node's own table."""
    tensors, families, leaves = program.tensors, graph.families, np.empty(len(ranks), np.int64)
    for node in nodes:
        leaf = leaves[node] = _new_tensor(tensors, program.counts)
        tensors[leaf, STORE], tensors[leaf, OFFSET] = MODEL, graph.table_starts[node]
        family = families.members[families.starts[node] : families.starts[node + 1]]
        _prepend_axes(program, leaf, family, graph.sizes, ranks)
    return leaves


@inner
def _ask(tensors: Array, host: int, answer: int) -> None:
    """Take an answer from a table, which needs the outsides of all the tables above it."""
    tensors[answer, _NEXT], tensors[host, _ASKED] = tensors[host, _ASKED], answer
    while host and not tensors[host, _OUTSIDE]:
        tensors[host, _OUTSIDE] = -1  # needed, and not yet made
        host = tensors[host, _PARENT]


@inner
def _distribute(program: Program, root: int, others: Array) -> None:
    """The steps down: each outside that is needed, and each answer."""
    tensors, axes, _, _, steps, counts = program
    tensors[root, _OUTSIDE] = 0
    steps_up = counts[1]
    for step in range(steps_up, -1, -1):
        # One turn for the root, then one for both inputs of each step up, from the last to the first.
        for role in range(1, 3):
            tensor = steps[step, role] if step < steps_up else root * (role == 1)
            if tensor and tensors[tensor, _OUTSIDE] < 0:
                for at in range(tensors[tensor, WIDTH]):
                    others[axes[tensor, at]] += 1
                above = tensors[tensors[tensor, _PARENT], _OUTSIDE]
                tensors[tensor, _OUTSIDE] = _product(program, above, tensors[tensor, _SIBLING], others, any_int(0))
                for at in range(tensors[tensor, WIDTH]):
                    others[axes[tensor, at]] -= 1
            answer = tensors[tensor, _ASKED]
            while answer:
                new = steps[counts[1]]
                new[0], new[1], new[2] = answer, tensor, tensors[tensor, _OUTSIDE]
                counts[1] += 1
                answer = tensors[answer, _NEXT]


@kernel
def schedule(
    graph: Graph,
    nodes: Array,
    ranks: Array,
    queries: Sets,
    chosen: Array,
    given: Array,
    y: Array,
    answer_starts: Array,
    program: Program,
    scratch: Array,
) -> tuple[int, float]:
    """Fill `program` so that it writes each chosen query's table [given, query, y].

    `scratch` is 3 rows of zeros, longer than the ranks and than 128. Returns the arena's cells and the work.
    """
    tensors, axes, _, sizes, steps, counts = program
    others = scratch[0]
    _new_tensor(tensors, counts)
    free = 0
    for node in nodes:
        if ranks[node] >= 0:
            sizes[ranks[node]] = graph.sizes[node]
            free += 1
    for kept in (given, y):
        for node in kept:
            if ranks[node] >= 0:
                free = min(free, ranks[node])

    seeds = _add_seeds(program, graph, ranks, queries, chosen, _add_leaves(program, graph, nodes, ranks), nodes[0])
    for rank in range(len(sizes)):
        others[rank] = -1 if rank < free else len(tensors)
    for leaf in range(1, counts[0]):
        for at in range(tensors[leaf, WIDTH]):
            others[axes[leaf, at]] += 1
    root = _collect(program, free, others, scratch[1])

    for i in range(len(chosen)):
        answer = _new_tensor(tensors, counts)
        tensors[answer, STORE], tensors[answer, OFFSET] = ANSWERS, answer_starts[chosen[i]]
        members = queries.members[queries.starts[chosen[i]] : queries.starts[chosen[i] + 1]]
        for side in (y, members, given):
            _prepend_axes(program, answer, side, graph.sizes, ranks)
        _ask(tensors, _host(tensors, axes, seeds[i], answer, free), answer)
    for rank in range(free):
        others[rank] = 0
    _distribute(program, root, others)

    work = 0.0
    for step in range(counts[1]):
        work += _union_cells(tensors, axes, sizes, steps[step, 1], steps[step, 2])
    return _allocate(program, scratch[2]), work
