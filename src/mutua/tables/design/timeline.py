"""A table as one or more series: which row lies a given number of steps before each."""

import re
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from mutua.core.types import Array, Names
from mutua.tables.design.declared import Declared
from mutua.tables.design.dependent import Chances, Dependent
from mutua.tables.design.layout import Layout
from mutua.tables.design.likeness import Likeness
from mutua.tables.design.scores import identities
from mutua.tables.design.structure import Structure
from mutua.tables.ingest.kinds import is_named_as_member
from mutua.tables.store.columns import Column
from mutua.tables.store.rows import MemoryRows

# Budget: how many columns are tried as the name of the series, where dates repeat.
_MOST_TRIED = 8
_PART_OF_DAY = re.compile(r"hour|minute|second|time|period|^(hr?|min|sec)$", re.IGNORECASE)


@dataclass(frozen=True)
class Timeline:
    """A place is a position in `layout.order`."""

    rows: MemoryRows
    structure: Structure
    layout: Layout
    ticks: Array
    """For each place, the steps of time so far. More pass between two groups than any lag can span."""
    step: float
    """In the units of the time column."""

    @classmethod
    def of(cls, rows: MemoryRows, found: Structure, declared: Declared) -> "Timeline":
        structure = _as_series(rows, found, declared)
        layout = Layout.of(rows, structure)
        within = np.diff(layout.groups) == 0
        gaps = np.ones(len(within))
        if structure.time:
            layout.check_times(rows, structure)
            gaps = np.diff(identities(rows, structure.time, layout.order))
        elif _runs_backward(rows, layout):
            layout = Layout(layout.order[::-1], layout.sizes[::-1])
            within = within[::-1]
        # The lower quartile stays one step where most rows are missing, and rounding allows for months and for jitter.
        step = float(np.quantile(gaps[within], 1 / 4, method="lower")) if within.any() else 1.0
        steps = np.where(within, np.clip(np.rint(gaps / step), 1, len(layout.order)), len(layout.order))
        return cls(rows, structure, layout, np.append(0, np.cumsum(steps.astype(np.int64))), step)

    @property
    def longest(self) -> int:
        """The steps that the longest series spans, counting both of its ends."""
        starts = self.layout.starts
        spans = self.ticks[starts + self.layout.sizes - 1] - self.ticks[starts] + 1
        return int(min(spans.max(), len(self.ticks)))

    def earlier(self, lag: int) -> Array:
        """For each place, the one `lag` steps before it; -1 if there is none."""
        places = np.searchsorted(self.ticks, self.ticks - lag)
        return np.where(self.ticks[places] == self.ticks - lag, places, -1)


@dataclass
class LaggedDesigns:
    """Makes the design for each lag of some columns. Their likeness, and what chance gives, are the same at all."""

    timeline: Timeline
    likenesses: dict[str, Likeness] = field(default_factory=dict)
    chances: Chances | None = None

    def of(self, rows: MemoryRows, places: Array) -> Dependent:
        """`rows` has a row for each of the places."""
        sizes = np.bincount(self.timeline.layout.groups[places])
        layout = Layout(np.arange(len(places)), sizes[sizes > 0])
        design = partial(Dependent, rows, Structure(serial=True), rows, layout, draw_step=2)
        if self.chances is None:
            self.chances = {}
            return design(self.likenesses, self.chances)
        # Only the first lag leaves what it finds, so the others can be measured in any order.
        return design(dict(self.likenesses), dict(self.chances))


def _as_series(rows: MemoryRows, found: Structure, declared: Declared) -> Structure:
    """A lag needs an order and the ends of each series, even where neighbouring rows are not alike."""
    groups = declared.groups or (found.groups if not found.measured and _names_series(rows, found.groups) else ())
    series = Structure(groups=groups, serial=True, time=declared.time)
    dates = (name for name, column in rows.columns.items() if column.style == "date" and not column.missing)
    time = declared.time or next((name for name in dates if name not in declared.groups), None)
    if time is None:
        return series
    labels = [name for name, column in rows.columns.items() if _may_name_series(column)]
    # Where dates repeat, the label with the fewest values that leaves no repeats tells the series apart.
    labels = [name for name in labels if rows.columns[name].size * rows.columns[time].distinct >= rows.size.stored]
    labels.sort(key=lambda name: rows.columns[name].size)
    others: list[Names] = [] if declared.groups else [(), found.groups, *zip(labels[:_MOST_TRIED])]
    for names in dict.fromkeys([groups, *others]):
        tried = Structure(copies=found.copies, groups=names, serial=True, time=time)
        layout = Layout.of(rows, tried)
        if time not in names and not len(layout.repeated_times(rows, time)) and (names == groups or _is_panel(layout)):
            return tried
    return series


def _names_series(rows: MemoryRows, groups: Names) -> bool:
    """Groups that were found are series if they are named as members, or if each one's rows are side by side."""
    if not groups or rows.columns[groups[0]].style == "date":
        return False
    runs = 1 + np.count_nonzero(np.diff(rows.block.codes(groups[0])))
    return is_named_as_member(groups[0]) or bool(runs <= rows.columns[groups[0]].size)


def _may_name_series(column: Column) -> bool:
    """The hour of the day also tells a date's rows apart, but they are then one series."""
    if column.style == "text":
        return not all(text[:1].isdigit() for text in column.texts) or is_named_as_member(column.name)
    return column.style == "number" and bool(column.whole) and not _PART_OF_DAY.search(column.name)


def _is_panel(layout: Layout) -> bool:
    return len(layout.sizes) <= len(layout.order) / 2


def _runs_backward(rows: MemoryRows, layout: Layout) -> bool:
    """Whether the newest rows come first, by dates that several rows share."""
    dates = [name for name, column in rows.columns.items() if column.style == "date"]
    steps = np.diff(identities(rows, dates[0], layout.order))[np.diff(layout.groups) == 0] if dates else np.zeros(0)
    return bool((steps < 0).any() and not (steps > 0).any())
