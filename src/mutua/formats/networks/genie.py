"""GeNIe's XDSL: nodes with full tables, deterministic nodes and noisy-MAX nodes."""

import re
from collections.abc import Sequence
from functools import partial
from xml.etree.ElementTree import Element

import numpy as np

from mutua.core.arrays import rounding_allowance
from mutua.core.errors import InputError
from mutua.core.types import Array, Names
from mutua.formats.networks.markup import line_of, parse_xml, texts
from mutua.formats.networks.syntax import deterministic_table, numbers, refuse_nodes
from mutua.networks.nodes import Node, place

_STORED_IN = {"cpt": "probabilities", "deterministic": "resultingstates", "noisymax": "parameters"}


def read_nodes(text: str, label: str) -> list[Node]:
    root = parse_xml(text, label)
    if root.tag != "smile":
        raise InputError(f"{label} is not a GeNIe file: its root element is {root.tag!r}, not 'smile'.")
    elements = root.findall("nodes/*")
    other = [
        (e.get("id", ""), "utility" if e.tag == "mau" else e.tag, line_of(e))
        for e in elements
        if e.tag not in _STORED_IN
    ]
    temporal = [(e.get("id", ""), "temporal", line_of(e)) for e in elements if "dynamic" in e.attrib]
    refuse_nodes(other + temporal, label)
    # Up to 3.3.1, aGrUM lists a node's parents in the opposite order to its table's axes.
    writer = re.match(r"aGrUM (\d+)\.(\d+)\.(\d+)", "".join(e.get("app", "") for e in root.findall("extensions/genie")))
    backwards, nodes = writer and tuple(map(int, writer.groups())) <= (3, 3, 1), []
    for element in elements:
        states = tuple(state.get("id", "") for state in element.findall("state"))
        node = Node(element.get("id", ""), states, tuple(_text(element, "parents").split()), line=line_of(element))
        node.observable = element.get("diagtype") == "observation"
        if backwards and len(node.parents) > 1:
            node.parents, node.note = node.parents[::-1], "read with the parents reversed, as aGrUM writes them."
        if _text(element, _STORED_IN[element.tag]):
            node.table = partial(_table, node, element, place(label, node.line))
        nodes.append(node)
    return nodes


def _text(element: Element, tag: str) -> str:
    return " ".join(texts(element, tag))


def _table(node: Node, element: Element, where: str, parent_states: Sequence[Names]) -> Array:
    stored = _text(element, _STORED_IN[element.tag])
    if element.tag == "deterministic":
        return deterministic_table(stored.split(), node.states, where, node.name)
    values = numbers(stored, where, node.name)
    if element.tag == "cpt":
        return values
    return _noisy_max(node, values, numbers(_text(element, "strengths"), where, node.name), parent_states, where)


def _noisy_max(node: Node, parameters: Array, strengths: Array, parent_states: Sequence[Names], where: str) -> Array:
    """Each cause, and the leak, draws a state; the node takes the earliest, so "this state or later" multiplies."""
    size, causes = len(node.states), sum(map(len, parent_states))
    if len(strengths) != causes or parameters.size != (causes + 1) * size:
        raise InputError(f"{where}: {node.name!r} needs {causes} strengths and {(causes + 1) * size} parameters.")
    rows = parameters.reshape(-1, size)
    if not (((rows >= 0) & (rows <= 1)).all() and (abs(rows.sum(axis=1) - 1) <= rounding_allowance(size)).all()):
        raise InputError(f"{where}: a row of the parameters of {node.name!r} is not probabilities that sum to 1.")
    tails = (rows / rows.sum(axis=1, keepdims=True))[:, ::-1].cumsum(axis=1)[:, ::-1]
    combined, start = tails[-1:], 0
    for parent, states in zip(node.parents, parent_states):
        order = strengths[start : start + len(states)]
        if sorted(order) != list(range(len(states))):
            raise InputError(f"{where}: the strengths of {node.name!r} do not list each state of {parent!r} once.")
        combined = (combined[:, None] * tails[start + np.argsort(order)]).reshape(-1, size)
        start += len(states)
    return np.asarray(np.maximum(-np.diff(combined, append=0.0), 0.0))
