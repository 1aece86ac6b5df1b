"""Hugin's NET language, as Hugin, SamIam, bnlearn and pyAgrum write it."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from lark import Token

from mutua.core.arrays import rounding_allowance
from mutua.core.errors import InputError
from mutua.core.types import Array, Names
from mutua.formats.networks.syntax import (
    INTERVAL,
    STRING,
    check_nesting,
    numbers,
    parse,
    refuse_nodes,
    row_lines,
    without_comments,
    words,
)
from mutua.networks.nodes import Node, place

_GRAMMAR = rf"""
start: "net" _attributes _part* | "class" NAME "{{" (attribute | _part)* "}}"
_part: node | potential | instance
!node: "temporal"? ("discrete" | "continuous")? ("node" | "decision" | "utility" | "function") NAME _attributes
potential: "potential" FAMILY _attributes
instance: "instance" NAME ":" NAME FAMILY _attributes
_attributes: "{{" attribute* "}}"
attribute: NAME VALUE
NAME: /[^\s{{}}()=;:"|]+/
FAMILY: /\([^(){{}}]*+\)/
VALUE: /=(?:[^";{{}}\[]++|{STRING}|{INTERVAL}|\[)*+;/
%ignore /\s+/
"""
_OTHER_KINDS = ("decision", "utility", "function", "continuous", "temporal")


def read_nodes(text: str, label: str) -> list[Node]:
    text = without_comments(text, "%", "//")
    check_nesting(text, label)
    parts: list[Any] = parse(_GRAMMAR, text, label, "Hugin NET").children
    nodes, potentials, refused = [], [], []
    for part in parts:
        if isinstance(part, Token) or part.data == "attribute":
            continue
        tokens = [child for child in part.children if isinstance(child, Token)]
        values = dict(child.children for child in part.children if not isinstance(child, Token))
        if part.data == "potential":
            potentials.append((tokens[0], values.get("data")))
        elif part.data == "instance":
            refused.append((str(tokens[0]), "instance", tokens[0].line))
        elif kind := next((kind for kind in _OTHER_KINDS if kind in tokens[:-1]), None):
            refused.append((str(tokens[-1]), kind, tokens[-1].line))
        else:
            nodes.append(Node(str(tokens[-1]), _states(values), line=tokens[-1].line))
    refuse_nodes(refused, label)
    by_name, described = {node.name: node for node in nodes}, set()
    for family, data in potentials:
        children, _, parents = family.partition("|")
        where, name = place(label, family.line), " ".join(words(children))
        if name not in by_name or name in described:
            fault = "has two potentials" if name in described else "has a potential but is not declared as a node"
            raise InputError(f"{where}: {name!r} {fault}.")
        described.add(name)
        node = by_name[name]
        node.parents, node.line = words(parents), family.line
        if data is not None:
            node.table = partial(_table, node, data[1:-1], place(label, data.line))
            node.line_of_row = row_lines(data[1:-1], data.line, partial(len, node.states))
    return nodes


def _states(values: dict[str, Token]) -> Names:
    """Numbered and interval nodes may leave their labels empty, and go by their values."""
    states, levels = (words(values.get(key, "")[1:-1]) for key in ("states", "state_values"))
    if any(states) and len(set(states)) == len(states):
        return states
    if len(levels) == len(states) + 1:
        return tuple(f"{low} - {high}" for low, high in pairwise(levels))
    if "bool" in values.get("subtype", ""):
        return ("false", "true")
    return levels or (states if any(states) else tuple(map(str, range(len(states)))))


def _table(node: Node, text: str, where: str, _parent_states: Sequence[Names]) -> Array:
    table = numbers(text, where, node.name)
    if table.size % len(node.states):
        return table
    # Hugin accepts counts for a row. Fractions that do not sum to 1 are no counts, and stay a fault.
    rows = table.reshape(-1, len(node.states))
    with np.errstate(all="ignore"):
        sums, counts = np.abs(rows).sum(axis=1, keepdims=True), rows.max(axis=1, keepdims=True) >= 1
        if (counts & (sums > 1 + rounding_allowance(len(node.states)))).any():
            node.note = "some rows are read as counts, and scaled to sum to 1."
        return np.where(counts, rows / sums, rows)
