"""Rows that are copies, in groups or in time. Estimators see only draws of them that are nearly independent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mutua.core.types import Array, Names
from mutua.tables.design.independent import Design, Question
from mutua.tables.design.layout import Layout, row_by_row
from mutua.tables.design.likeness import Likeness
from mutua.tables.design.pooling import beyond_surrogates, pooled, variance_of_mean, with_counts_of
from mutua.tables.design.structure import Structure
from mutua.tables.design.thinning import LEFT_OVER, Thinning, batches, surrogates
from mutua.tables.estimate.measurements import CLEARLY, Measurements
from mutua.tables.store.rows import MemoryRows, Rows

# A pair whose design effect is under this is measured as if its rows were independent.
_NEGLIGIBLE = 1.05
# A column with this intraclass correlation measures members, and not their rows.
_CONSTANT = 0.99

Chances = dict[tuple[Names, Names, Names], Array]


@dataclass
class Dependent(Design):
    held: MemoryRows
    """The rows one by one, or a stream's sample. Random rows have the same structure as all of them, and less of it."""
    layout: Layout
    likenesses: dict[str, Likeness] = field(default_factory=dict)
    chances: Chances | None = None
    """What the surrogates showed for each question, where questions of the same make may share that."""
    draw_step: int = 1
    """2 takes every other draw, where a question is one of very many."""

    @classmethod
    def of(cls, rows: Rows, structure: Structure) -> "Dependent":
        held = row_by_row(rows)
        return cls(rows, structure, held, Layout.of(held, structure))

    @property
    def share(self) -> float:
        """Of the table's rows that are held."""
        return self.held.size.rows / self.rows.size.rows

    def likeness(self, names: Names) -> Likeness:
        for name in names:
            if name not in self.likenesses:
                self.likenesses[name] = Likeness.of(self.held, name, self.layout, self.structure.serial)
        return Likeness.joint([self.likenesses[name] for name in names])

    def is_constant_in_groups(self, names: Names) -> bool:
        return all(self.likeness((name,)).between > _CONSTANT for name in names)

    def _shared(self, xs: Sequence[Names], y: Names, given: Names = ()) -> Likeness:
        """The product of each x's likeness and y's."""
        # What is given can leave the slow part of y, however small a part of it that is.
        other = self.likeness(y + given if self.likeness(y) else y)
        between, serial = map(np.array, zip(*map(self.likeness, xs)))
        # A question about the members themselves, or within each of them, is about these members and not new ones.
        naming = set(() if self.structure.measured else self.structure.groups)
        about_members = [bool(naming) and naming <= {*x, *y, *given} for x in xs]
        return Likeness(np.where(about_members, 0.0, between * other.between), serial * other.serial)

    def _effects(self, shared: Likeness) -> Array:
        """The design effect of each pair, on the rows without their copies."""
        return np.asarray(1 + sum(Thinning.none(self.layout).effects(self.layout, shared)) / self.share)

    def touches(self, xs: Sequence[Names], y: Names, given: Names = ()) -> Array:
        # A column tells as much about itself however the rows were drawn.
        apart = np.array(
            [bool({*x} - {*given}) and bool({*y} - {*given}) and not {*x} & {*y} - {*given} for x in xs], np.bool_
        )
        if not apart.any() or self.structure.copies:
            return apart
        effects = self._effects(self._shared([x for x, asked in zip(xs, apart) if asked], y, given))
        apart[apart] = effects > _NEGLIGIBLE
        return apart

    def worth(self, xs: Sequence[Names], y: Names) -> float:
        """How many independent rows the table is worth, for the x that has the fewest."""
        # What dependence adds to a variance is the same in a sample as in all the rows.
        added = 1 / self._worth(self._shared(xs, y)).min() - 1 / self.held.size.effective
        return float(max(1 / (added + 1 / self.rows.size.effective), 1.0))

    def _worth(self, shared: Likeness) -> Array:
        between, serial = shared.between[:, None], Thinning.none(self.layout).effects(self.layout, shared)[1]
        sizes, groups = np.unique(self.layout.sizes, return_counts=True)
        each = sizes / (1 + (sizes - 1) * between + serial[:, None])
        return np.asarray(each @ groups * self.held.size.effective / self.held.size.stored)

    def effect_on_mean(self, names: Names) -> float:
        own = self.likeness(names)
        effect = self._effects(Likeness(own.between[None], own.serial[None]))[0]
        return float(effect * self.held.size.stored / len(self.layout.order))

    def measurements(self, rows: Rows, question: Question) -> Measurements:
        whole = super().measurements(rows, question)
        for thinning, some, shared in self._by_thinning(question, np.flatnonzero(self.touches(*question))):
            held = self.held if rows is self.rows else row_by_row(rows)
            whole.put(some, with_counts_of(whole.take(some), self._thinned(held, question.of(some), thinning, shared)))
        return whole

    def with_spread(self, question: Question, found: Measurements) -> Measurements:
        """A link can be plain in every row, while its strength differs from member to member or from time to time.

        The likenesses do not show that. The spread of the estimates in separate batches of the rows does.
        """
        own = [i for i, x in enumerate(question.xs) if self.likeness(x + question.y + question.given)]
        asked = np.array([i for i in own if found.estimate[i] > CLEARLY * found.noise[i]], np.int64)
        variance = found.variance.copy()
        for thinning, some, _ in self._by_thinning(question, asked):
            if pieces := batches(self.layout, thinning.draws(self.layout)[0]):
                part = question.of(some)
                rows = self._without_false_codes(self.held, part, len(pieces[0]))
                estimates = [self._drawn(rows, part, at, at).estimate for at in pieces]
                variance[some] = np.maximum(variance[some], variance_of_mean(estimates) * found.rows[some])
        return found._replace(variance=variance)

    def _by_thinning(self, question: Question, asked: Array) -> Iterator[tuple[Thinning, Array, Likeness]]:
        """Each thinning that some of the xs need, their positions, and their likeness with y."""
        if not len(asked):
            return
        shared, alike = self._shared(*question.of(asked)), defaultdict(list)
        for i, thinning in enumerate(Thinning.each(self.layout, shared)):
            alike[thinning].append(i)
        for thinning, some in alike.items():
            yield thinning, asked[some], Likeness(shared.between[some], shared.serial[some])

    def _thinned(self, rows: MemoryRows, question: Question, thinning: Thinning, shared: Likeness) -> Measurements:
        places = thinning.draws(self.layout)[:: self.draw_step]
        rows = self._without_false_codes(rows, question, len(places[0]))
        draws = [self._drawn(rows, question, at, at) for at in places]
        between, serial = thinning.effects(self.layout, shared)
        effect = 1 + between + serial
        found = pooled(draws, effect)
        if len(slow := np.flatnonzero(serial > 2 * LEFT_OVER)):
            chances = self._chances(rows, question.of(slow), places)
            found.put(slow, beyond_surrogates([draw.take(slow) for draw in draws], effect[slow], chances))
        # The mean of the draws rests on the rows of them all.
        return found._replace(rows=np.clip(self._worth(shared), found.rows, len(draws) * found.rows))

    def _chances(self, rows: MemoryRows, question: Question, places: list[Array]) -> Array:
        known = {} if self.chances is None else self.chances
        if new := [x for x in question.xs if (x, question.y, question.given) not in known]:
            pairs = surrogates(places, len(self.layout.order))
            found = np.array([self._drawn(rows, question._replace(xs=new), *pair).estimate for pair in pairs])
            known.update({(x, question.y, question.given): line for x, line in zip(new, found.T)})
        return np.column_stack([known[x, question.y, question.given] for x in question.xs])

    def _drawn(self, rows: MemoryRows, question: Question, places: Array, x_places: Array) -> Measurements:
        xs, order = [name for x in question.xs for name in x if name not in question.given], self.layout.order
        drawn = rows.take((question.y + question.given, order[places]), (xs, order[x_places]))
        return super().measurements(drawn, question)

    def _without_false_codes(self, rows: MemoryRows, question: Question, drawn: int) -> MemoryRows:
        """Whole numbers are no codes where they only repeat within members, or too seldom in a draw."""
        names = {*question.y, *question.given, *(name for x in question.xs for name in x)}
        changes = {
            column.name: replace(column, repeats=False)
            for column in map(rows.columns.__getitem__, names)
            if column.numeric
            and column.may_be_codes
            and (column.distinct >= drawn or self.is_constant_in_groups((column.name,)))
        }
        return replace(rows, columns=rows.columns | changes)
