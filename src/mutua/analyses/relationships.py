"""The strength of every arc."""

from typing import Any

import numpy as np

from mutua.analyses.shared import optionals, shares
from mutua.core.results import ArcRow, NodeRow, RelationshipReport
from mutua.core.types import Unit
from mutua.core.units import per_nat, tolerance_in_nats
from mutua.formats.sources import as_source


def relationship_report(source: Any, *, unit: Unit = "bits", tolerance: float | None = None) -> RelationshipReport:
    """Every arc of a network, strongest first. For a table, the arcs are its Chow-Liu forest."""
    nats, scale = tolerance_in_nats(tolerance, unit), per_nat(unit)
    known = as_source(source)
    arcs = known.arcs(nats)
    excess, force = np.maximum(arcs.mi - arcs.chance, 0.0), arcs.force * scale
    amounts = (np.array([arcs.mi, arcs.low, arcs.high, arcs.chance]) * scale).tolist()
    relative = optionals(shares(excess, np.array([arcs.child_entropy, arcs.parent_entropy])))
    weights = optionals(shares(force, np.array([[force.max(initial=0.0)], [force.sum()]])))
    forces, pearson = force.tolist(), optionals(arcs.pearson)
    rows = list(map(ArcRow, arcs.parents, arcs.children, *amounts, *relative, forces, *weights, pearson))

    incoming, outgoing = dict.fromkeys(known.variables, 0.0), dict.fromkeys(known.variables, 0.0)
    for parent, child, amount in zip(arcs.parents, arcs.children, forces):
        outgoing[parent] += amount
        incoming[child] += amount
    nodes = [NodeRow(name, into, outgoing[name], into + outgoing[name]) for name, into in incoming.items()]
    return RelationshipReport(
        rows=tuple([rows[i] for i in np.lexsort((-excess, -force)).tolist()]),
        nodes=tuple(sorted(nodes, key=lambda node: -node.total)),
        evidence=dict(known.evidence),
        unit=unit,
        method=arcs.method,
        notes=known.notes_on(known.variables) + arcs.notes,
    ).read_from(known.origin)
