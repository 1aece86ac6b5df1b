"""Rows that are copies, in groups or in time. Estimators see only draws of them that are nearly independent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mutua.core.types import Array, Names
from mutua.tables.design.arrangement import Arrangement
from mutua.tables.design.draws import Chances, Draws
from mutua.tables.design.independent import Design, Question, measured
from mutua.tables.design.layout import Layout, row_by_row
from mutua.tables.design.likeness import Likeness
from mutua.tables.design.pooling import with_counts_of
from mutua.tables.design.structure import Structure
from mutua.tables.design.thinning import Thinning
from mutua.tables.estimate.measurements import CLEARLY, Measurements
from mutua.tables.store.rows import MemoryRows, Rows
from mutua.tables.store.samples import scattered

# A pair whose design effect exceeds 1 by less than this is measured as if its rows were independent.
_NEGLIGIBLE = 0.05
_STRETCHES_PER_FOLD = 2


@dataclass
class Dependent(Design):
    arrangements: Sequence[Arrangement]
    """The first follows `structure`. Each pair is measured by the one that leaves it the fewest independent rows."""
    chances: Chances | None = None
    """Given where questions of the same make may share what chance gives."""
    draw_step: int = 1
    """2 takes every other draw, where a question is one of very many."""

    @classmethod
    def of(cls, rows: Rows, structure: Structure) -> "Dependent":
        held, structures = row_by_row(rows), [structure]
        if structure.groups and structure.time:  # members may also share what happens at one time
            structures.append(replace(structure, groups=(), measured=False))
        return cls(rows, structure, [Arrangement(held, each, Layout.of(held, each)) for each in structures])

    @property
    def held(self) -> MemoryRows:
        """The rows one by one, or a stream's sample, which has the same structure as all of them and less of it."""
        return self.arrangements[0].rows

    @property
    def layout(self) -> Layout:
        return self.arrangements[0].layout

    @property
    def share(self) -> float:
        """Of the table's rows that are held."""
        return self.held.size.rows / self.rows.size.rows

    def over(self, rows: MemoryRows) -> Design:
        return Dependent.of(rows, self.structure)

    def sample(self, names: Names, most: int) -> Design:
        structure, placed = replace(self.structure, copies=()), np.sort(self.layout.order)
        needed = (*names, *structure.groups, *filter(None, [structure.time]))
        rows = self.held.take((needed, placed[scattered(len(placed), most)]))
        return Dependent.of(rows, structure) if structure else Design(rows, structure)

    def folds(self, names: Names, count: int) -> Array:
        """Whole groups where there are enough of them, and else stretches of time."""
        first, last = self.arrangements[0], self.arrangements[-1]
        folds = super().folds(names, count)
        if len(first.layout.sizes) >= count and not first.is_about_members(names):
            folds[first.layout.order] = first.layout.groups % count
        elif self.structure.serial:
            places = np.arange(len(last.layout.order))
            folds[last.layout.order] = places * _STRETCHES_PER_FOLD * count // len(places) % count
        return folds

    def is_dependent(self, xs: Sequence[Names], y: Names, given: Names = ()) -> Array:
        # A side that lies within the other tells as much about it however the rows were drawn.
        asked = np.array([not ({*x} <= {*y, *given} or {*y} <= {*x, *given}) for x in xs], np.bool_)
        if asked.any() and not self.structure.copies:
            question = Question(xs, y, given).of(np.flatnonzero(asked))
            effects = np.max([each.effects(each.shared(question)) for each in self.arrangements], axis=0)
            asked[asked] = effects > _NEGLIGIBLE * self.share
        return asked

    def worth(self, xs: Sequence[Names], y: Names) -> float:
        """How many independent rows the table is worth, for the x that has the fewest."""
        held = min(each.worth(each.shared(Question(xs, y, ()))).min() for each in self.arrangements)
        # What dependence adds to a variance is the same in a sample as in all the rows.
        added = 1 / held - 1 / self.held.size.effective
        return float(max(1 / (added + 1 / self.rows.size.effective), 1.0))

    def effect_on_mean(self, names: Names) -> float:
        added = max(each.effects(Likeness.stacked([each.likeness(names)]))[0] for each in self.arrangements)
        return float((1 + added / self.share) * self.held.size.stored / len(self.layout.order))

    def measurements(self, rows: Rows, question: Question) -> Measurements:
        whole = measured(rows, question)
        for some, draws in self._draws(rows, question, np.flatnonzero(self.is_dependent(*question))):
            found = draws.measurements({} if self.chances is None else self.chances, self.draw_step)
            whole.put(some, with_counts_of(whole.take(some), found))
        return whole

    def with_spread(self, question: Question, found: Measurements) -> Measurements:
        """A link can be plain in every row, while its strength differs from member to member or from time to time.

        The likenesses do not show that. The spread of the estimates in separate batches of the rows does.
        """
        first, variance = self.arrangements[0], found.variance.copy()
        involved = [x + question.y + question.given for x in question.xs]
        may_differ = [not first.is_about_members(names) and bool(first.likeness(names)) for names in involved]
        asked = np.flatnonzero(may_differ & (found.estimate > CLEARLY * found.noise))
        for some, draws in self._draws(self.rows, question, asked):
            variance[some] = np.maximum(variance[some], draws.variance_by_batches() * found.rows[some])
        return found._replace(variance=variance)

    def _draws(self, rows: Rows, question: Question, asked: Array) -> Iterator[tuple[Array, Draws]]:
        """For the xs at some positions. Those that need the same draws come together."""
        if not len(asked):
            return
        shared = [each.shared(question.of(asked)) for each in self.arrangements]
        fewest = np.argmin([each.worth(likeness) for each, likeness in zip(self.arrangements, shared)], axis=0)
        thinnings = [Thinning.each(each.layout, likeness) for each, likeness in zip(self.arrangements, shared)]
        alike = defaultdict(list)
        for i, chosen in enumerate(fewest.tolist()):
            alike[chosen, thinnings[chosen][i]].append(i)
        held = self.held if rows is self.rows else row_by_row(rows)
        for (chosen, thinning), some in alike.items():
            yield asked[some], Draws(self.arrangements[chosen], thinning, held, question.of(asked[some]))
