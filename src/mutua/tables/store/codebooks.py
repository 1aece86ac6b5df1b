"""A column's codebook, from the totals of its values. Every store decides a column's kind and codes here."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from mutua.core.types import Array
from mutua.tables.ingest.kinds import IDENTIFIER_SHARE, Level, level_of
from mutua.tables.ingest.raw import Labels, Numbers, tidy_labels
from mutua.tables.store import binning
from mutua.tables.store.columns import Column

# Sorting a million labels would cost more than counting them, and their order changes no result.
_MOST_SORTED = 200_000


def label_totals(raw: Labels, weights: Array) -> dict[str, float]:
    """The weight of each label that occurs, with "" for missing."""
    totals = np.zeros(len(raw.labels) + 1)  # the code -1 indexes the last
    codes = np.ascontiguousarray(raw.codes)
    (binning.total_by_byte if codes.dtype == np.uint8 else binning.total_by_code)(codes, weights, totals)
    summed = defaultdict[str, float](float)
    for label, total in zip([*tidy_labels(raw.labels), ""], totals.tolist()):
        if total:
            summed[label] += total
    return summed


def label_column(name: str, totals: Mapping[str, float]) -> Column:
    texts, missing = list(filter(None, totals)), "" in totals
    if len(texts) <= _MOST_SORTED:
        texts.sort()
    weights = np.array([totals[text] for text in texts + [""] * missing], np.float64)
    return Column(name, "categorical", weights, missing, len(texts), texts=texts)


def number_columns(
    names: Sequence[str], raw: Numbers, ranges: binning.Ranges, rows: float, declared: Mapping[str, Level]
) -> Iterator[Column]:
    """`rows` is how many rows the table stands for, which is more than it has if they come with counts."""
    facts = (ranges.counts, ranges.distinct, ranges.missing, ranges.whole, ranges.entropy)
    for i, (name, count, distinct, missing, whole, entropy) in enumerate(zip(names, *(f.tolist() for f in facts))):
        present = rows * (1 - ranges.weights[i, count] / ranges.weights[i, : count + 1].sum()) if missing else rows
        yield Column(
            name,
            level_of(raw.style, distinct, rows, declared.get(name)),
            ranges.weights[i, : count + missing],
            bool(missing),
            distinct,
            raw.style,
            lows=ranges.lows[i, :count],
            highs=ranges.highs[i, :count],
            whole=bool(whole),
            origin=raw.origin,
            entropy=entropy,
            repeats=distinct < IDENTIFIER_SHARE * present,
        )


def lacks_codes(column: Column) -> bool:
    """Whether numbers that are read as categories are too many for the ranges that they were given."""
    return not column.numeric and column.distinct > len(column.lows)


def with_a_code_each(column: Column, values: Array, weights: Array) -> Column:
    """From the sorted distinct values and their totals, with that of any gaps last."""
    return replace(column, weights=weights, lows=values, highs=values)
