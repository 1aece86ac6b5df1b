"""What one pass learns about a streamed column. Sketches merge to the same result in any order."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mutua.core.bits import hashed
from mutua.core.types import Array, Kind
from mutua.tables.store import binning
from mutua.tables.store.columns import Column, Labels, Numbers, Raw
from mutua.tables.store.encoding import column_of, is_numeric, tidy_labels

MOST_LABELS, _WITNESSES = 300_000, 4096


def _witnesses(distinct: Array) -> Array:
    if len(distinct) <= _WITNESSES:
        return distinct
    keys = hashed([distinct.view(np.uint64)])
    return np.asarray(distinct[keys <= np.partition(keys, _WITNESSES - 1)[_WITNESSES - 1]])


@dataclass(slots=True)
class NumberSketch:
    """The sorted distinct values with their weights. Past `most`, values that share leading bits are pooled."""

    values: Array
    weights: Array
    absent: float
    dropped_bits: int
    whole: bool
    most: int
    sample: Numbers
    """No rows: only the style."""
    witnesses: Array
    """The distinct values with the least hashes. They show the inside of a pool that a tight cluster has filled."""
    untied: bool
    """No value is repeated within any one piece."""

    @classmethod
    def of(cls, raw: Numbers, weights: Array, most: int) -> Self:
        values = raw.values[0].astype(np.float64) + (0.0 + raw.origin)
        if len(weights):
            order = values.argsort()
            values, weights = values[order], weights[order]
        else:
            values, weights = np.sort(values), np.ones(len(values))
        present = int(np.searchsorted(values, np.nan))
        whole = bool((np.rint(values[:present]) == values[:present]).all())
        values, absent, weights = values[:present], float(weights[present:].sum()), weights[:present]
        distinct = values[np.diff(values.view(np.int64), prepend=values[:1].view(np.int64) + 1) != 0]
        sample = Numbers(np.empty((1, 0)), raw.style)
        return cls(
            values, weights, absent, 0, whole, most, sample, _witnesses(distinct), len(distinct) == present
        )._pooled()

    def _pooled(self) -> Self:
        if not len(self.values):
            return self
        # Sorted floats of one sign have sorted bits, so neighbours share a pool if their bits differ only at the end.
        bits = self.values.view(np.uint64)
        differences, dropped = bits[1:] ^ bits[:-1], self.dropped_bits
        if np.count_nonzero(differences >> np.uint64(dropped)) >= self.most:
            dropped = int(np.partition(differences, -self.most)[-self.most]).bit_length()
        starts = np.concatenate(([0], np.flatnonzero(differences >> np.uint64(dropped)) + 1))
        return replace(
            self, values=self.values[starts], weights=np.add.reduceat(self.weights, starts), dropped_bits=dropped
        )

    def merged(self, other: Self) -> Self:
        values = np.concatenate((self.values, other.values))
        order = np.argsort(values, kind="stable")
        return replace(
            self if len(self.values) else other,
            values=values[order],
            weights=np.concatenate((self.weights, other.weights))[order],
            absent=self.absent + other.absent,
            dropped_bits=max(self.dropped_bits, other.dropped_bits),
            whole=self.whole and other.whole,
            witnesses=_witnesses(np.union1d(self.witnesses, other.witnesses)),
            untied=self.untied and other.untied,
        )._pooled()

    def _unpooled(self) -> tuple[Array, Array]:
        """With each crowded pool's weight shared evenly between its first value and its witnesses."""
        pools = np.searchsorted(self.values, self.witnesses, "right") - 1
        inside = self.witnesses > self.values[pools]
        inside &= np.bincount(pools, minlength=len(self.values))[pools] > 8
        values = np.sort(np.concatenate((self.values, self.witnesses[inside])))
        pools = np.searchsorted(self.values, values, "right") - 1
        return values, self.weights[pools] / np.bincount(pools)[pools]

    def column(self, name: str, rows: int, declared: Kind | None) -> Column:
        values, weights = self._unpooled()
        values, weights = np.append(values, np.nan), np.append(weights, self.absent)
        books, facts = np.empty((3, 256)), np.zeros(4, np.int64)
        binning.find_ranges(values, weights, books, facts)
        size, distinct, missing, _ = facts.tolist()
        distinct = round(self.weights.sum()) if self.dropped_bits and self.untied else distinct
        numeric = is_numeric(self.sample, distinct, rows, declared)
        column = column_of(name, self.sample, books, (size, distinct, missing, self.whole), numeric)
        if numeric or distinct == size - missing:
            return column
        if self.dropped_bits:
            return replace(column, counted=False)
        return replace(column, weights=weights[: distinct + missing], lows=self.values, highs=self.values)


@dataclass(slots=True)
class LabelSketch:
    """The weight of each label, with "" for missing; emptied once there are too many to hold."""

    weights: dict[str, float]
    overflowed: bool = False

    @classmethod
    def of(cls, raw: Labels, weights: Array) -> Self:
        totals, summed = np.zeros(len(raw.labels) + 1), defaultdict[str, float](float)
        binning.total_by_code(raw.codes, weights, totals)
        if np.count_nonzero(totals) > MOST_LABELS:
            return cls({}, True)
        for label, total in zip([*tidy_labels(raw.labels), ""], totals.tolist()):
            if total:
                summed[label] += total
        return cls(summed)

    def merged(self, other: Self) -> Self:
        summed = self.weights | {label: self.weights.get(label, 0.0) + w for label, w in other.weights.items()}
        overflowed = self.overflowed or other.overflowed or len(summed) > MOST_LABELS
        return type(self)({} if overflowed else summed, overflowed)

    def column(self, name: str, rows: int, declared: Kind | None) -> Column:
        if self.overflowed:
            return Column(name, False, np.array([float(rows)]), False, MOST_LABELS, texts=["(many)"], counted=False)
        texts, missing = sorted(filter(None, self.weights)), "" in self.weights
        weights = np.array([self.weights[text] for text in texts + [""] * missing], np.float64)
        return Column(name, False, weights, missing, len(texts), texts=texts)


Sketch = NumberSketch | LabelSketch


def sketch_of(raw: Raw, weights: Array, most: int) -> Sketch:
    return LabelSketch.of(raw, weights) if isinstance(raw, Labels) else NumberSketch.of(raw, weights, most)


def only_missing(sketch: Sketch) -> float | None:
    """The weight of a piece that has no value, and so no type; None for any other."""
    if isinstance(sketch, NumberSketch):
        return None if len(sketch.values) else sketch.absent
    return None if sketch.overflowed or set(sketch.weights) - {""} else sketch.weights.get("", 0.0)


def with_missing(sketch: Sketch, weight: float) -> Sketch:
    if isinstance(sketch, NumberSketch):
        return replace(sketch, absent=sketch.absent + weight)
    return sketch.merged(LabelSketch({"": weight} if weight else {}))
