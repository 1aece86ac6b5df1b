"""Lays a directed graph out in layers. This is the one place that knows the layout library."""

import math
from collections.abc import Sequence

import numpy as np
from fast_sugiyama import from_edges

from mutua.core.types import Array


def layered(arcs: Sequence[tuple[int, int]], step: tuple[float, float]) -> tuple[dict[int, Array], list[Array]]:
    """Each node's position, and each arc's way round the layers that it passes. Nodes are numbered from 0.

    Parents are above their children, `step` apart. Unconnected parts are packed in rows.
    """
    nodes = 1 + max(map(max, arcs))
    parts = []
    onward: dict[int, list[int]] = {}
    for places, _, _, edges in from_edges(list(arcs), vertex_spacing=10, dummy_vertices=True, dummy_size=0.3):
        ids, points = [int(node) for node, _ in places], np.array([point for _, point in places], np.float64)
        points[:, 0] *= step[0] / _least_gap(points[np.array(ids) < nodes])
        points[:, 1] = np.unique(points[:, 1], return_inverse=True)[1] * step[1]
        parts.append((ids, points - (points[:, 0].min(), points[:, 1].max())))
        for tail, head in edges or ():
            onward.setdefault(int(tail), []).append(int(head))
    positions = _packed(parts, step)
    ways = {}
    for tail in range(nodes):
        for head in onward.get(tail, ()):
            way = [tail, head]
            while way[-1] >= nodes:
                way.append(onward[way[-1]][0])
            ways[tail, way[-1]] = way
    return {node: positions[node] for node in range(nodes)}, [
        np.array([positions[n] for n in ways.get(arc, arc)]) for arc in arcs
    ]


def _least_gap(points: Array) -> float:
    gaps = [np.diff(np.sort(points[points[:, 1] == level, 0])) for level in np.unique(points[:, 1])]
    return float(np.concatenate(gaps).min(initial=10.0)) or 10.0


def _packed(parts: list[tuple[list[int], Array]], step: tuple[float, float]) -> dict[int, Array]:
    parts.sort(key=lambda part: part[1][:, 1].min())
    sizes = [np.ptp(points, axis=0) + np.array([step[0], 0.6 * step[1]]) for _, points in parts]
    width = max(math.sqrt(1.5 * sum(size.prod() for size in sizes)), *(size[0] for size in sizes))
    positions: dict[int, Array] = {}
    x = y = tallest = 0.0
    for (ids, points), size in zip(parts, sizes):
        if x + size[0] > width + 1e-9:
            x, y, tallest = 0.0, y - tallest, 0.0
        positions.update(zip(ids, points + np.array([x, y])))
        x, tallest = x + size[0], max(tallest, size[1])
    return positions
