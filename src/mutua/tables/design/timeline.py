"""A table as one or more series: which row lies a given number of steps before each."""

from dataclasses import dataclass, field, replace

import numpy as np

from mutua.core.types import Array
from mutua.tables.design.arrangement import Arrangement
from mutua.tables.design.declared import Declared
from mutua.tables.design.dependent import Dependent
from mutua.tables.design.detection import as_series
from mutua.tables.design.draws import Chances
from mutua.tables.design.layout import Layout
from mutua.tables.design.likeness import Likeness
from mutua.tables.design.structure import Structure
from mutua.tables.design.times import DAY, has_dates, times_of
from mutua.tables.store.rows import MemoryRows

# More steps than any lag spans.
_FAR = 2**32
# Daily data that goes this many rows without a Saturday or a Sunday counts working days.
_FEWEST_WORKING_DAYS = 20


@dataclass(frozen=True)
class Timeline:
    """A place is a position in `layout.order`."""

    design: Dependent
    layout: Layout
    ticks: Array
    """For each place, the steps of time so far. One group ends far before the next starts."""
    step: float
    """In the units of the time column."""
    working_days: bool

    @classmethod
    def of(cls, rows: MemoryRows, found: Structure, declared: Declared) -> "Timeline":
        design = Dependent.of(rows, as_series(rows, found, declared))
        layout, time = design.layout, design.structure.time
        if declared.time:
            layout.check_times(rows, declared.time, design.structure.groups)
        elif not time and _runs_backward(rows, layout):
            layout = Layout(layout.order[::-1], layout.sizes[::-1])
        times = times_of(rows, time, layout.order) if time else np.arange(len(layout.order))
        working_days = bool(time and has_dates(rows.columns[time]) and _are_working_days(times))
        if working_days:
            days = _days(times)
            times = np.busday_count(days[0], days)
        gaps, within = np.diff(times), np.diff(layout.groups) == 0
        # The lower quartile stays one step where most rows are missing, and rounding allows for months and for jitter.
        usual = gaps[within & (gaps > 0)]
        step = float(np.quantile(usual, 1 / 4, method="lower")) if len(usual) else 1.0
        steps = np.where(within, np.clip(np.rint(gaps / step), gaps > 0, _FAR), _FAR)
        return cls(design, layout, np.append(0, np.cumsum(steps.astype(np.int64))), step, working_days)

    @property
    def rows(self) -> MemoryRows:
        return self.design.held

    @property
    def structure(self) -> Structure:
        return self.design.structure

    @property
    def longest(self) -> int:
        """The steps that the longest series spans, counting both of its ends."""
        starts = self.layout.starts
        return int(min((self.ticks[starts + self.layout.sizes - 1] - self.ticks[starts]).max() + 1, _FAR))

    def earlier(self, lag: int) -> Array:
        """For each place, the one `lag` steps before it; -1 if there is none."""
        places = np.searchsorted(self.ticks, self.ticks - lag) if lag else np.arange(len(self.ticks))
        return np.where(self.ticks[places] == self.ticks - lag, places, -1)


@dataclass
class LaggedDesigns:
    """Makes the design for each lag of some columns. Their likeness, and what chance gives, are the same at all."""

    timeline: Timeline
    known: dict[str, Likeness] = field(default_factory=dict)
    """Likenesses that need no measuring."""
    first: Dependent | None = None

    def of(self, rows: MemoryRows, places: Array) -> Dependent:
        """`rows` has a row for each of the places."""
        timeline, structure = self.timeline, replace(self.timeline.structure, copies=())
        sizes = np.bincount(timeline.layout.groups[places])
        layouts = {structure: Layout(np.arange(len(places)), sizes[sizes > 0])}
        if structure.groups and structure.time:
            times = times_of(timeline.rows, structure.time, timeline.layout.order[places])
            layouts[replace(structure, groups=())] = Layout(np.argsort(times, kind="stable"), np.array([len(places)]))
        # Each lag starts from what the first one found and leaves it as it is, so they can be measured in any order.
        found = [each.likenesses for each in self.first.arrangements] if self.first else [self.known] * len(layouts)
        chances: Chances = dict(self.first.chances or {}) if self.first else {}
        arrangements = [Arrangement(rows, *pair, dict(known)) for pair, known in zip(layouts.items(), found)]
        design = Dependent(rows, structure, arrangements, chances, draw_step=2)
        self.first = self.first or design
        return design


def _days(times: Array) -> Array:
    return np.asarray((times // DAY).astype(np.int64).astype("M8[D]"))


def _are_working_days(times: Array) -> bool:
    days = np.unique(times)
    daily = len(days) >= _FEWEST_WORKING_DAYS and np.median(np.diff(days)) == DAY and np.diff(days).min() == DAY
    return bool(daily and np.is_busday(_days(days)).all())


def _runs_backward(rows: MemoryRows, layout: Layout) -> bool:
    """Whether the newest rows come first, by dates that several rows share."""
    within = np.diff(layout.groups) == 0
    for name in (name for name, column in rows.columns.items() if has_dates(column)):
        steps = np.diff(times_of(rows, name, layout.order))[within]
        if (steps < 0).any() != (steps > 0).any():
            return bool((steps < 0).any())
    return False
