"""A question measured on draws of the rows that are nearly independent."""

from dataclasses import dataclass, replace

import numpy as np

from mutua.core.types import Array
from mutua.tables.design.arrangement import Arrangement
from mutua.tables.design.independent import Question, measured
from mutua.tables.design.pooling import beyond_surrogates, pooled, variance_of_mean
from mutua.tables.design.thinning import LEFT_OVER, Thinning, batches, surrogates
from mutua.tables.estimate.measurements import Measurements
from mutua.tables.store.rows import MemoryRows

Chances = dict[object, Array]
"""What the surrogates showed for each question."""


@dataclass
class Draws:
    """`rows` are the arrangement's own, perhaps recoded."""

    arrangement: Arrangement
    thinning: Thinning
    rows: MemoryRows
    question: Question

    def measurements(self, chances: Chances, step: int) -> Measurements:
        """From every `step`-th draw."""
        layout, shared = self.arrangement.layout, self.arrangement.shared(self.question)
        places = self.thinning.draws(layout)[::step]
        rows = self._without_false_codes(len(places[0]))
        draws = [self._drawn(rows, self.question, at, at) for at in places]
        effect = 1 + sum(self.thinning.effects(layout, shared), np.zeros(1))
        found = pooled(draws, effect)
        if len(slow := np.flatnonzero(effect > 1 + 2 * LEFT_OVER)):
            by_chance = self._by_chance(rows, self.question.of(slow), places, chances)
            found.put(slow, beyond_surrogates([draw.take(slow) for draw in draws], effect[slow], by_chance))
        # The mean of the draws rests on the rows of them all.
        return found._replace(rows=np.clip(self.arrangement.worth(shared), found.rows, len(draws) * found.rows))

    def variance_by_batches(self) -> Array:
        """Of each estimate, from its spread in separate batches of a draw. It is 0 if the draw is too small."""
        layout = self.arrangement.layout
        if not (pieces := batches(layout, self.thinning.draws(layout)[0])):
            return np.zeros(len(self.question.xs))
        rows = self._without_false_codes(len(pieces[0]))
        return variance_of_mean([self._drawn(rows, self.question, at, at).estimate for at in pieces])

    def _by_chance(self, rows: MemoryRows, question: Question, places: list[Array], known: Chances) -> Array:
        keys = {x: (self.arrangement.structure, x, question.y, question.given) for x in question.xs}
        if new := [x for x, key in keys.items() if key not in known]:
            pairs = surrogates(places, len(self.arrangement.layout.order))
            found = np.array([self._drawn(rows, question._replace(xs=new), *pair).estimate for pair in pairs])
            known.update({keys[x]: line for x, line in zip(new, found.T)})
        return np.column_stack([known[keys[x]] for x in question.xs])

    def _drawn(self, rows: MemoryRows, question: Question, places: Array, x_places: Array) -> Measurements:
        order, others = self.arrangement.layout.order, question.y + question.given
        xs = [name for x in question.xs for name in x if name not in others]
        return measured(rows.take((others, order[places]), (xs, order[x_places])), question)

    def _without_false_codes(self, drawn: int) -> MemoryRows:
        """Whole numbers are no codes where they only repeat within members, or too seldom in a draw."""
        xs, y, given = self.question
        changes = {
            column.name: replace(column, repeats=False)
            for column in map(self.rows.columns.__getitem__, {*y, *given, *(name for x in xs for name in x)})
            if column.numeric
            and column.may_be_codes
            and (column.distinct >= drawn or self.arrangement.is_constant_in_groups((column.name,)))
        }
        return replace(self.rows, columns=self.rows.columns | changes)
