"""The plain description that every reader yields, and the one piece of code that validates it."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import numpy as np

from mutua.core import limits
from mutua.core.arrays import rounding_allowance
from mutua.core.errors import InputError, find, listing
from mutua.core.types import Array, Names


@dataclass
class Node:
    """A node as described, not yet checked.

    `table` makes the probabilities, with the node's own state fastest and then the last parent's. It is
    called with the parents' states, and only once the table is known to be small enough to hold.
    """

    name: str
    states: Names
    parents: Names = ()
    table: Callable[[Sequence[Names]], Array] | None = None
    line: int | None = None
    line_of_row: Callable[[int], int] | None = None
    note: str = ""
    """What the reader had to decide about it. Nodes with the same note are listed together."""
    observable: bool = False
    """The file marks it as something that can be tested."""


def place(label: str, line: int | None) -> str:
    return label if line is None else f"{label}, line {line}"


def row_name(row: int, parent_states: Sequence[Names]) -> str:
    """A row of a table in words, by its parents' states."""
    labels = []
    for states in reversed(parent_states):
        row, position = divmod(row, len(states))
        labels.append(states[position])
    return f"the row ({', '.join(reversed(labels))})" if labels else "the table"


def validate(nodes: Sequence[Node], label: str) -> tuple[list[Node], list[Array]]:
    """The nodes with parents before children, and their tables, with rows that sum to exactly 1."""
    if not nodes:
        raise InputError(f"{label} has no nodes.")
    if len(nodes) > limits.NETWORK_NODES:
        raise InputError(f"{label} has {len(nodes):,} nodes; the limit is {limits.NETWORK_NODES:,}.")
    by_name: dict[str, Node] = {}
    for node in nodes:
        if by_name.setdefault(node.name, node) is not node:
            raise InputError(f"{place(label, node.line)}: {node.name!r} is declared twice.")
    cells = 0
    for node in nodes:
        _check_structure(node, by_name, place(label, node.line))
        cells += math.prod(len(by_name[name].states) for name in (*node.parents, node.name))
        if cells > limits.NETWORK_CELLS:
            raise InputError(
                f"{place(label, node.line)}: the table of {node.name!r}, with {len(node.parents)} parents, is too "
                f"large to hold. The limit is {limits.NETWORK_CELLS:,} cells in all."
            )
    try:
        order = TopologicalSorter({node.name: node.parents for node in nodes}).static_order()
        ordered = [by_name[name] for name in order]
    except CycleError as error:
        cycle = error.args[1]
        raise InputError(
            f"{place(label, by_name[cycle[0]].line)}: the arcs form a cycle: {' → '.join(map(repr, cycle[:20]))}."
        ) from None
    return ordered, [_table(node, [by_name[name].states for name in node.parents], label) for node in ordered]


def _check_structure(node: Node, by_name: Mapping[str, Node], where: str) -> None:
    if not node.states:
        raise InputError(f"{where}: {node.name!r} has no states.")
    for noun, items in ("state", node.states), ("parent", node.parents):
        if len(set(items)) < len(items):
            raise InputError(f"{where}: {node.name!r} has the {noun} {Counter(items).most_common(1)[0][0]!r} twice.")
    for parent in node.parents:
        if parent not in by_name:
            names = list(by_name)
            near = names[find(parent, names, f"{where}: among the parents of {node.name!r}, the network", "node")]
            raise InputError(f"{where}: the parent {parent!r} of {node.name!r} is declared as {near!r}.")


def _table(node: Node, parent_states: list[Names], label: str) -> Array:
    where = place(label, node.line)
    if node.table is None:
        raise InputError(f"{where}: {node.name!r} has no stored table of probabilities.")
    table, size, rows = node.table(parent_states), len(node.states), math.prod(map(len, parent_states))
    if table.size != rows * size:
        given = f" and the parents {listing(node.parents)}" if node.parents else ""
        raise InputError(
            f"{where}: the table of {node.name!r} has {table.size:,} numbers, but {size} states{given} "
            f"need {rows * size:,}."
        )
    table = table.reshape(rows, size)
    with np.errstate(all="ignore"):
        sums = table.sum(axis=1)
    wrong = ~(np.abs(sums - 1) <= rounding_allowance(size))
    if wrong.any() or table.min() < 0:
        row = int(np.argmax(wrong | (table < 0).any(axis=1)))
        fault = f"sums to {sums[row]:.6g}, not 1" if wrong[row] else "has a negative probability"
        where = place(label, node.line_of_row(row)) if node.line_of_row else where
        raise InputError(f"{where}: {row_name(row, parent_states)} of {node.name!r} {fault}.")
    return np.asarray(table / sums[:, None])
