"""Rows that are never all in memory. One pass agrees on the codebooks; each later pass encodes, counts and merges."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from mutua.core.errors import InputError, find
from mutua.core.threads import parallel
from mutua.core.types import Array
from mutua.tables.ingest.kinds import Level, as_declared, checked_kinds
from mutua.tables.ingest.raw import Labels, Numbers, Parts, Raw
from mutua.tables.ingest.weights import NO_WEIGHTS, split_weights
from mutua.tables.store.blocks import Block
from mutua.tables.store.columns import Column
from mutua.tables.store.encoding import write_codes
from mutua.tables.store.partitions import DaskPartitions, Partitions, Place
from mutua.tables.store.rows import Condition, MemoryRows, Rows, meets
from mutua.tables.store.samples import STRETCH, stretches
from mutua.tables.store.size import Size
from mutua.tables.store.sketches import MOST_LABELS, Sketch, only_missing, sketch_of, with_missing

T = TypeVar("T")
_SAMPLE_ROWS, _SAMPLE_CELLS = 200_000, 20_000_000
# What the first piece gives to a preview. The n-th gives an n-th of it, so that the whole stays small.
_PREVIEW_ROWS, _PREVIEW_CELLS = 2**15, 2**20
Piece = tuple[dict[str, Raw], Array]
"""The raw columns of one partition, and its weights."""


@dataclass(frozen=True)
class _Recipe:
    """How a partition becomes a piece. It travels to the workers, so it holds no partitions."""

    label: str
    weights: str | None
    survey: bool
    kinds: Mapping[str, Level]
    conditions: tuple[Condition, ...] = ()
    unweighted: bool = False
    """The weights then only say which rows to leave out."""

    def needs(self, names: Sequence[str]) -> list[str]:
        extra = [self.weights] if self.weights else []
        return list(dict.fromkeys([*names, *(column.name for column, _, _ in self.conditions), *extra]))

    def piece(self, parts: Parts, place: Place) -> Piece:
        label = self.label if place.first_row is not None else f"{self.label}, partition {place.number}"
        parts, weights = split_weights(parts, self.weights, self.survey, label, place.first_row or 0)
        weights = NO_WEIGHTS if self.unweighted else weights
        raws = {name: _exact(as_declared(raw, name, self.kinds.get(name))) for (name,), raw in parts}
        if not self.conditions:
            return raws, weights
        kept = meets(_encoded([column for column, _, _ in self.conditions], (raws, weights), label), self.conditions)
        return {name: raw.take(kept) for name, raw in raws.items()}, weights[kept] if len(weights) else weights


@dataclass
class _FirstPass:
    """What the first pass has learned so far."""

    size: Size
    sketches: dict[str, Sketch]
    place: Place
    label: str
    previewed: list[Piece]

    @classmethod
    def of(cls, recipe: _Recipe, parts: Parts, place: Place) -> "_FirstPass":
        raws, weights = recipe.piece(parts, place)
        rows, most = len(next(iter(raws.values()))), max(2**12, min(2**16, 2**22 // len(raws)))

        def sketch(name: str) -> Sketch:
            return sketch_of(raws[name], weights, MOST_LABELS if recipe.kinds.get(name) == "categorical" else most)

        sketches = dict(zip(raws, parallel(sketch, list(raws), 10.0 * rows * len(raws))))
        size = Size.of(rows, weights, recipe.survey and not recipe.unweighted)
        share = min(_PREVIEW_ROWS, _PREVIEW_CELLS // len(raws)) // (place.number + 1)
        previewed = _taken((raws, weights), stretches(rows, max(share, STRETCH), place.number))
        return cls(size, sketches, place, recipe.label, [previewed])

    def merged(self, other: "_FirstPass") -> "_FirstPass":
        def merge(name: str) -> Sketch:
            ours, theirs = self.sketches[name], other.sketches[name]
            if type(ours) is type(theirs):
                return ours.merged(theirs)  # type: ignore[arg-type]
            for empty, typed in (ours, theirs), (theirs, ours):
                if (weight := only_missing(empty)) is not None:
                    return with_missing(typed, weight)
            raise InputError(
                f"{self.label}: {name!r} changes between numbers and text at or after {other.place.row()}."
            )

        names = list(self.sketches)
        merged = parallel(merge, names, 5.0 * other.size.stored * len(names))
        sketches, previewed = dict(zip(names, merged)), self.previewed + other.previewed
        return replace(self, size=self.size + other.size, sketches=sketches, previewed=previewed)


def _exact(raw: Raw) -> Raw:
    """Pieces share no origin, so integers that floats would merge become labels."""
    if isinstance(raw, Labels) or not raw.origin:
        return raw
    distinct, codes = np.unique(raw.values[0], return_inverse=True)
    if len(np.unique(distinct + float(raw.origin))) == len(distinct):
        return raw
    return Labels(codes, [str(raw.origin + int(value)) if value == value else "" for value in distinct.tolist()])


def _as_labels(raw: Raw) -> Labels:
    """The first pass saw to it that a piece of the other type holds only gaps."""
    return raw if isinstance(raw, Labels) else Labels(np.full(len(raw), -1), [])


def _as_numbers(raw: Raw) -> Array:
    if isinstance(raw, Labels):
        return np.full(len(raw), np.nan)
    return np.asarray(raw.values[0] + float(raw.origin) if raw.origin else raw.values[0])


def _encoded(columns: Sequence[Column], piece: Piece, label: str) -> Block:
    raws, weights = piece
    block = Block.empty([column.name for column in columns], len(next(iter(raws.values()))), weights)

    def encode(column: Column) -> None:
        raw = raws[column.name]
        if column.counted and len(raw):
            write_codes(column, _as_labels(raw) if column.style == "text" else Numbers(_as_numbers(raw)[None]), block)
            if block.codes(column.name).max() >= column.size:
                raise InputError(f"{label} changed while it was being read: {column.name!r} has a new value.")

    parallel(encode, columns, 5.0 * block.matrix.size)
    return block


def _count(
    recipe: _Recipe,
    columns: list[Column],
    maps: Mapping[str, Array],
    count: Callable[[Block], T],
    parts: Parts,
    place: Place,
) -> list[T]:
    block = _encoded(columns, recipe.piece(parts, place), recipe.label)
    return [count(block.recoded(maps))] if len(block) else []


def _merge_found(merge: Callable[[T, T], T], first: list[T], second: list[T]) -> list[T]:
    return [merge(first[0], second[0])] if first and second else first or second


def _thinned(recipe: _Recipe, share: float, parts: Parts, place: Place) -> list[Piece]:
    raws, weights = recipe.piece(parts, place)
    kept = np.flatnonzero(np.random.default_rng(place.number).random(len(next(iter(raws.values())))) < share)
    return [_taken((raws, weights), kept)]


def _taken(piece: Piece, kept: Array) -> Piece:
    raws, weights = piece

    def taken(raw: Raw) -> Raw:
        if isinstance(raw, Numbers):
            return raw.take(kept)
        used, codes = np.unique(raw.codes[kept], return_inverse=True)
        return Labels(codes, [raw.labels[code] if code >= 0 else "" for code in used.tolist()])

    return {name: taken(raw) for name, raw in raws.items()}, weights[kept] if len(weights) else weights


def _joined(column: Column, raws: list[Raw]) -> Raw:
    if column.style != "text":
        return Numbers(np.concatenate(list(map(_as_numbers, raws)))[None], column.style)
    codes, labels = [], list[str]()
    for piece in map(_as_labels, raws):
        codes.append(np.where(piece.codes < 0, -1, piece.codes.astype(np.int64) + len(labels)))
        labels += piece.labels
    return Labels(np.concatenate(codes), labels)


@dataclass
class StreamedRows(Rows):
    columns: dict[str, Column]
    size: Size
    partitions: Partitions
    recipe: _Recipe
    codebooks: dict[str, Column]
    """The columns as the first pass found them; `columns` has them after `maps`."""
    previewed: list[Piece]
    maps: dict[str, Array] = field(default_factory=dict)
    samples: list[MemoryRows] = field(default_factory=list)
    streamed = True

    @classmethod
    def of(cls, data: Any, weights: Any, survey: bool, kinds: Mapping[str, str] | None, label: str) -> "StreamedRows":
        partitions = data if isinstance(data, Partitions) else DaskPartitions(data)
        if weights is not None and not isinstance(weights, str):
            raise InputError(f"{label} is read in pieces, so its weights or counts must be a column, given by name.")
        column = weights and partitions.names[find(weights, partitions.names, label, "column")]
        if not set(partitions.names) - {column}:
            raise InputError(f"{label} has no columns.")
        rows = cls._after_first_pass(
            partitions, _Recipe(label, column, survey, checked_kinds(kinds, partitions.names, label))
        )
        if rows is None:
            raise InputError(f"{label} has no rows.")
        return rows

    @classmethod
    def _after_first_pass(
        cls, partitions: Partitions, recipe: _Recipe, kinds: Mapping[str, Level] | None = None
    ) -> "StreamedRows | None":
        found = partitions.fold(partitions.names, partial(_FirstPass.of, recipe), _FirstPass.merged)
        if not found.size.stored:
            return None
        kinds = kinds or recipe.kinds
        columns = {name: sketch.column(name, found.size.rows, kinds) for name, sketch in found.sketches.items()}
        return cls(columns, found.size, partitions, recipe, columns, found.previewed)

    def fold(self, names: Sequence[str], count: Callable[[Block], T], merge: Callable[[T, T], T] = operator.add) -> T:
        names = list(dict.fromkeys(names)) or [next(iter(self.columns))]
        function = partial(_count, self.recipe, [self.codebooks[name] for name in names], self.maps, count)
        found: list[T] = self.partitions.fold(self.recipe.needs(names), function, partial(_merge_found, merge))
        return found[0]

    def where(self, conditions: Sequence[Condition]) -> "StreamedRows | None":
        recipe = replace(self.recipe, conditions=(*self.recipe.conditions, *conditions))
        return self._after_first_pass(self.partitions, recipe, self.levels())

    def recoded(self, changes: Mapping[str, tuple[Column, Array]]) -> "StreamedRows":
        maps = {name: codes[self.maps[name]] if name in self.maps else codes for name, (_, codes) in changes.items()}
        columns = self.columns | {name: column for name, (column, _) in changes.items()}
        return replace(self, columns=columns, maps=self.maps | maps, samples=[])

    def as_categories(self, name: str) -> "StreamedRows":
        column = replace(self.columns[name], level="categorical")
        if not self.columns[name].lossless:  # the first pass kept only its ranges
            recipe = replace(self.recipe, kinds={**self.recipe.kinds, name: "categorical"})
            found = self.partitions.fold(recipe.needs([name]), partial(_FirstPass.of, recipe), _FirstPass.merged)
            column = found.sketches[name].column(name, found.size.rows, recipe.kinds)
        changed = {name: column}
        return replace(self, columns=self.columns | changed, codebooks=self.codebooks | changed, samples=[])

    def unweighted(self) -> "StreamedRows":
        recipe = replace(self.recipe, unweighted=True)
        return replace(self, size=self.size.unweighted(), recipe=recipe, samples=[])

    def in_memory(self, names: Sequence[str]) -> MemoryRows:
        for sample in self.samples:
            if set(names) <= set(sample.columns):
                return sample
        # One pass serves every later question, unless the table is too wide for that.
        everything = len(self.columns) * min(self.size.stored, _SAMPLE_ROWS) <= _SAMPLE_CELLS
        names = list(self.columns if everything else dict.fromkeys(names))
        share = min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(names)) / self.size.stored
        pieces = self.partitions.fold(self.recipe.needs(names), partial(_thinned, self.recipe, share), operator.add)
        sample = self._held(pieces, names)
        merged = [name for name in names if name in self.maps and sample.columns[name].numeric]
        self.samples[:] = [
            sample.recoded({name: sample.columns[name].coarse(self.columns[name].size) for name in merged})
        ]
        return self.samples[0]

    def whole(self) -> MemoryRows:
        names = list(self.columns)
        pieces = self.partitions.fold(self.recipe.needs(names), partial(_thinned, self.recipe, 1.0), operator.add)
        return self._held(pieces, names)

    def preview(self) -> MemoryRows:
        names = list(self.columns)
        small = self.size.stored <= min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(names))
        return self.in_memory(names) if small else self._held(self.previewed, names)

    def _held(self, pieces: Sequence[Piece], names: Sequence[str]) -> MemoryRows:
        parts: Parts = [((name,), _joined(self.codebooks[name], [raws[name] for raws, _ in pieces])) for name in names]
        weighted = self.recipe.weights and not self.recipe.unweighted
        weights = np.concatenate([weights for _, weights in pieces]) if weighted else NO_WEIGHTS
        return MemoryRows.of(parts, weights, self.size.survey, {name: self.codebooks[name].level for name in names})
