"""Netica's text format, DNET-1."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from lark import Token

from mutua.core.errors import InputError
from mutua.core.types import Array, Names
from mutua.formats.networks.syntax import (
    STRING,
    check_nesting,
    deterministic_table,
    numbers,
    parse,
    refuse_nodes,
    row_count,
    row_lines,
    without_comments,
    words,
)
from mutua.networks.nodes import Node, place

_GRAMMAR = rf"""
start: block+
block: NAME+ _body ";"
_body: "{{" (block | attribute | setting)* "}}"
attribute: NAME VALUE ";"
setting: NAME VALUE _body ";"
NAME: /[^\s{{}}()=;"]+/
VALUE: /=(?:[^";{{}}]++|{STRING})*+/
%ignore /\s+/
"""


def read_nodes(text: str, label: str) -> list[Node]:
    text = without_comments(text, "//", "/*")
    check_nesting(text, label)
    blocks: list[Any] = parse(_GRAMMAR, text, label, "Netica DNE").children
    nets = [block for block in blocks if block.children[0] == "bnet"]
    if len(nets) != 1:
        raise InputError(f"{label} holds {len(nets)} networks; mutua reads files that hold one.")
    nodes, constants, refused = [], set(), []
    for block in _parts(nets[0], "block"):
        head = [child for child in block.children if isinstance(child, Token)]
        values = dict(attribute.children for attribute in _parts(block, "attribute"))
        if "node" in head[1:-1] and head[0] != "define":
            raise InputError(f"{place(label, head[0].line)}: {str(head[0])[:40]!r} is not valid Netica DNE here.")
        if head[0] != "node":
            continue
        name, kind = str(head[-1]), _word(values, "kind").lower()
        if kind == "constant":  # titles, comments and parameters of equations: not random variables
            constants.add(name)
        elif kind not in ("nature", ""):
            refused.append((name, kind, head[0].line))
        elif set(_words(values, "delays")) - {"0"}:
            refused.append((name, "temporal", head[0].line))
        elif _word(values, "discrete") == "FALSE" and "levels" not in values:
            refused.append((name, "continuous", head[0].line))
        else:
            nodes.append(_node(name, values, head[0].line, label))
    refuse_nodes(refused, label)
    for node in nodes:
        node.parents = tuple(parent for parent in node.parents if parent not in constants)
    return nodes


def _parts(block: Any, kind: str) -> list[Any]:
    return [child for child in block.children if not isinstance(child, Token) and child.data == kind]


def _words(values: dict[str, Token], key: str) -> Names:
    return words(values.get(key, "")[1:])


def _word(values: dict[str, Token], key: str) -> str:
    return "".join(_words(values, key))


def _node(name: str, values: dict[str, Token], line: int | None, label: str) -> Node:
    levels, count = _words(values, "levels"), _word(values, "numstates")
    if _word(values, "discrete") == "FALSE":
        levels = tuple(f"{low} to {high}" for low, high in pairwise(levels))
    titles = _words(values, "statetitles")
    numbered = tuple(map(str, range(int(count)))) if count.isdecimal() and len(count) < 7 else ()
    states = _words(values, "states") or (titles if all(titles) else ()) or levels or numbered
    node = Node(name, states, _words(values, "parents"), line=line)
    if "evidence" in values or "likelihood" in values:
        node.note = "the finding saved in the file is not applied. Observe it to apply it."
    if (stored := values.get("probs")) is not None:
        node.table = partial(_probabilities, node, stored[1:], place(label, stored.line))
        last_omitted = partial(_omits_last, node, stored[1:])
        node.line_of_row = row_lines(stored[1:], stored.line or 1, lambda: len(states) - last_omitted())
    elif (stored := values.get("functable")) is not None:
        node.table = partial(_function, node, values, place(label, stored.line))
    return node


def _omits_last(node: Node, text: str) -> bool:
    return len(words(text.partition(")")[0])) == len(node.states) - 1


def _probabilities(node: Node, text: str, where: str, parent_states: Sequence[Names]) -> Array:
    table, rows = numbers(text, where, node.name), row_count(parent_states)
    # Old files leave out each row's last number. They always nest their rows, which tells them from a cut table.
    if table.size == rows * (len(node.states) - 1) and _omits_last(node, text):
        table = table.reshape(rows, len(node.states) - 1)
        with np.errstate(all="ignore"):
            return np.column_stack((table, np.maximum(1 - table.sum(axis=1), 0.0)))
    return table


def _function(node: Node, values: dict[str, Token], where: str, _parent_states: Sequence[Names]) -> Array:
    """A deterministic node gives a state's name, its number after #, or a value on its scale of levels."""
    results = _words(values, "functable")
    known = {f"#{i}": state for i, state in enumerate(node.states)}
    if _word(values, "discrete") == "FALSE":
        edges = numbers(values["levels"][1:], where, node.name)
        amounts = [result for result in set(results) if result not in known and result not in node.states]
        if len(edges) == len(node.states) + 1:
            sign = 1 if edges[-1] > edges[0] else -1
            for text, amount in zip(amounts, sign * numbers(" ".join(amounts), where, node.name)):
                if sign * edges[0] <= amount <= sign * edges[-1]:
                    above = np.searchsorted(sign * edges[1:-1], amount, "right" if sign > 0 else "left")
                    known[text] = node.states[above]
    else:
        known |= {
            level: state for level, state in zip(_words(values, "levels"), node.states) if level not in node.states
        }
    return deterministic_table([known.get(result, result) for result in results], node.states, where, node.name)
