"""Selection on a table: conditional gains while the rows are enough for them, and then CMIM (Fleuret, 2004)."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mutua.core.answers import Estimate
from mutua.core.search import Gains, Pair, Search, best_pair
from mutua.core.source import Source
from mutua.core.types import Array, Names
from mutua.tables.count.keys import Key
from mutua.tables.design import Design, Estimates, Structure, is_real
from mutua.tables.estimate.measurements import ROWS_PER_CELL
from mutua.tables.estimate.plan import MOST_MODELLED, needs_model
from mutua.tables.estimate.screening import with_clear_codes
from mutua.tables.questions.flags import is_identifier
from mutua.tables.questions.information import information
from mutua.tables.store.columns import RANGES
from mutua.tables.store.rows import Rows

# Budgets: the ranges of a number that is given, and the most numbers that neighbours are asked to allow for.
_FEWEST_RANGES, _MOST_RANGES, _MOST_NUMBERS_GIVEN = 3, 16, 8
# What the search for a pair may cost, in rows visited and with a fixed price per table. A stream's rows cost more.
_PAIR_WORK, _TABLE_PRICE, _STREAM_PRICE = 1e10, 20_000, 50
# In nats, summed over the rows: what a pick must add to a model's total.
_LEAST_RISE = 2
_MOSTLY = 2 / 3


class _Measured(NamedTuple):
    gains: Array
    log_p: Array


class TableSearch(Search):
    """After the first step, numbers are ranked on quantile ranges, and only the winner is measured in full."""

    def __init__(self, source: Source, design: Design, target: Names, candidates: Names, skipped: set[str]) -> None:
        super().__init__(source, target, candidates, None)
        # Pooled into ranges, codes would lose their effects.
        # Where rows depend on each other, a value's own effect may only be that of the member or the day that has it.
        touched = design.is_dependent([(name,) for name in candidates], target)
        rows = with_clear_codes(design.rows, tuple(name for name, out in zip(candidates, touched) if not out), target)
        columns = [rows.columns[name] for name in target + candidates]
        # A table of four numbers then has a row to a cell.
        ranges = int(np.clip(rows.size.effective ** (1 / 4), _FEWEST_RANGES, _MOST_RANGES))
        self.design, self.rows = design, rows
        self.coarse = rows.recoded({c.name: c.coarse(ranges) for c in columns if c.numeric}).for_counting(target)
        self.states = Key.of(self.coarse, target).size
        self.typical = float(np.median([self.coarse.columns[name].size for name in candidates] or 1))
        self.places = {name: i for i, name in enumerate(candidates)}
        self.identifiers = skipped | {column.name for column in columns if is_identifier(column, rows.size.rows)}
        self.cmim_from: int | None = None
        """How many picks there were when their joint table became too thin."""
        self.cmim_terms: dict[Names, _Measured] = {}
        self.known_totals: dict[Names, Estimate] = {}
        self.totals_can_wait = not rows.streamed

    def affordable(self, picked: Names, remaining: Names) -> bool:
        """No step is worth taking once the target is known."""
        return math.isnan(self.entropy) or not picked or self.total(picked).excess < self.entropy - 1e-12

    def worth_keeping(self, picked: Names, kept: int) -> int:
        """Past what counts or neighbours can measure, a pick must raise the total on rows that a model has not seen."""
        modelled = needs_model(self.design.rows, picked, self.target, ()) and kept > 0
        rows = min(self.rows.size.effective, MOST_MODELLED)
        rises = not modelled or self.total(picked).excess > self.total(picked[:kept]).excess + _LEAST_RISE / rows
        return len(picked) if rises else kept

    def total(self, names: Names) -> Estimate:
        if names not in self.known_totals:
            self.known_totals[names] = super().total(names)
        return self.known_totals[names]

    def available(self) -> Estimate | None:
        usable = tuple(name for name in self.candidates if name not in self.identifiers)
        return self.total(usable) if usable else None

    def _information(self, rows: Rows, names: Sequence[str], y: Names, given: Names = ()) -> Estimates:
        return information(self.design, [(name,) for name in names], y, given, rows)

    def _measured(self, names: Names, given: Names) -> _Measured:
        rows = self.coarse if given else self.rows
        found = self._information(rows, names, self.target, given)
        self.methods.update(found.methods)
        gains = found.excess
        if self.design.structure:
            # Where dependent rows explain little of a gain, all the rows rank it with less noise than draws of them.
            plain = information(Design(rows, Structure()), [(name,) for name in names], self.target, given).excess
            gains = np.where(gains > _MOSTLY * plain, plain, gains)
        usable = [name not in self.identifiers for name in names]
        return _Measured(gains * usable, np.where(usable, found.log_p, 0.0))

    def _has_enough_rows(self, picked: Names) -> bool:
        if len(picked) < 2 or (self.cmim_from and len(picked) >= self.cmim_from):
            return len(picked) < 2
        strata = len(Key.of(self.coarse, picked).cells(self.coarse)[0])
        return strata * self.states * self.typical * ROWS_PER_CELL <= self.rows.size.effective

    def gains(self, picked: Names, remaining: Names) -> Gains:
        if self._has_enough_rows(picked):
            found = self._measured(remaining, picked)
            # If the rows run out at the next step, CMIM starts from this one.
            everyone = np.zeros((2, len(self.candidates)))
            everyone[:, [self.places[name] for name in remaining]] = found
            self.cmim_terms = {picked: _Measured(*everyone)} if picked else {}
        else:
            found = self._cmim(picked, remaining)
        return Gains(found.gains, is_real(found.log_p, len(remaining)))

    def _cmim(self, picked: Names, remaining: Names) -> _Measured:
        """The least that each candidate adds: to any one pick, and to the most picks that the rows were enough for."""
        if self.cmim_from is None:
            self.cmim_from = len(picked)
            self.notes.append(
                f"From step {len(picked) + 1} the rows are too few for the joint state of the picks. Columns are then "
                "ranked by the least that they add to any one earlier pick (CMIM)."
            )
        for name in picked:
            if (name,) not in self.cmim_terms:
                self.cmim_terms[name,] = self._measured(self.candidates, (name,))
        terms = np.array(list(self.cmim_terms.values()))[:, :, [self.places[name] for name in remaining]]
        return _Measured(terms[:, 0].min(axis=0), terms[:, 1].max(axis=0))

    def confirm(self, picked: Names, name: str, gain: float) -> float | None:
        numeric = [other for other in picked if self.rows.columns[other].numeric]
        if numeric and self._only_refines(name, numeric, gain):
            return None
        involved = [self.rows.columns[other].numeric for other in (name, *self.target, *picked)]
        # Among numbers alone, the full estimator still works when ranges have run out of rows.
        all_numbers = all(involved) and len(picked) <= _MOST_NUMBERS_GIVEN
        if picked and any(involved) and (self.cmim_from is None or all_numbers):
            found = self._information(self.rows, [name], self.target, picked)
            if found.low[0] > 0 and (found.excess[0] > gain or all_numbers or len(picked) < 2):
                self.methods.update(found.methods)
                return float(found.excess[0])
            if all_numbers and found.high[0] < gain / 2:
                return None
        return gain

    def _only_refines(self, name: str, numeric: list[str], gain: float) -> bool:
        """Whether a near copy of a picked number only seems to help, by telling where in its range that one lies."""
        related = self._information(self.coarse, numeric, (name,)).excess
        closest = numeric[int(related.argmax())]
        if related.max() < gain:  # it tells more about the target than about the pick
            return False
        # Ranges so fine that each holds only what a small table needs.
        ranges = int(np.clip(self.rows.size.effective / ROWS_PER_CELL**2, _MOST_RANGES / 2, RANGES))
        columns = [self.rows.columns[other] for other in (name, *self.target)]
        changes = {c.name: c.coarse(self.coarse.columns[c.name].size) for c in columns if c.numeric}
        finer = self.rows.recoded(changes | {closest: self.rows.columns[closest].coarse(ranges)}).for_counting(
            self.target
        )
        return not is_real(self._information(finer, [name], self.target, (closest,)).log_p, len(self.candidates))[0]

    def second_look(self, picked: Names, remaining: Names) -> tuple[str, float] | None:
        """Coarse ranges can miss a gain, and CMIM passes over a column that any one pick makes useless."""
        usable = tuple(name for name in remaining if name not in self.identifiers)
        if not (picked and usable):
            return None
        from mutua.tables.questions.many import best_for_the_rest  # slow to import

        # The design must agree, since the look takes the rows at their word.
        found = best_for_the_rest(self.design, picked, usable, self.target)
        if found and is_real(self._information(self.rows, [found[0]], self.target, picked).log_p, len(usable))[0]:
            return found
        return None

    def pair(self, picked: Names, remaining: Names, prices: Mapping[str, float]) -> Pair | None:
        """Tests as many pairs as the budget allows, for as long as the rows are enough for the picks' joint table."""
        price = len(remaining) * (self.rows.size.stored + _TABLE_PRICE) * (_STREAM_PRICE if self.rows.streamed else 1)
        most = int(_PAIR_WORK / price)
        if self.cmim_from or most < len(remaining) / 8:  # it could try too few of them
            return None
        alone, found = self._measured(remaining, picked).gains, []
        for i, first in enumerate(remaining[: min(most, len(remaining) - 1)]):
            gains, log_p = self._measured(remaining[i + 1 :], (*picked, first))
            # The first must at least double what the second tells.
            real = is_real(log_p, math.comb(len(remaining), 2)) & (gains > 2 * alone[i + 1 :])
            found += [(first, remaining[i + 1 + j], float(gains[j])) for j in np.flatnonzero(real).tolist()]
        return best_pair(found, prices)
