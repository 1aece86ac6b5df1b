"""Selection on a table: exact conditional gains while the rows can bear them, then CMIM (Fleuret, 2004)."""

import math
from collections.abc import Mapping

import numpy as np

from mutua.core.search import Gains, Search, best_pair
from mutua.core.source import Source
from mutua.core.types import Array, Names
from mutua.tables.count.keys import Key
from mutua.tables.estimate import estimates as e
from mutua.tables.estimate.engine import estimate
from mutua.tables.questions.flags import is_identifier
from mutua.tables.store.rows import Rows

_ROWS_PER_CELL, _MOST_NUMBERS_GIVEN = 5, 8
# What the search for a pair may cost, in rows visited and with a fixed price per table.
_PAIR_WORK, _TABLE_PRICE = 1e10, 20_000


class TableSearch(Search):
    """After the first step, numbers are ranked on quantile ranges, and only the winner is measured in full."""

    def __init__(self, source: Source, rows: Rows, target: Names, candidates: Names) -> None:
        super().__init__(source, target, candidates, None)
        columns = [rows.columns[name] for name in target + candidates]
        ranges = int(np.clip(rows.size.effective**0.25, 3, 16))
        self.rows, self.coarse = rows, rows.recoded({c.name: c.coarse(ranges) for c in columns if c.numeric})
        self.states = Key.of(self.coarse, target).size
        self.typical = float(np.median([self.coarse.columns[name].size for name in candidates]))
        self.places = {name: i for i, name in enumerate(candidates)}
        self.given_one: dict[str, Array] = {}
        self.low_order_from: int | None = None
        self.identifiers = {column.name for column in columns if is_identifier(column, rows.size.rows)}

    def _measured(self, names: Names, given: Names) -> Array:
        """Each candidate's gain and the log p of its test, as two rows."""
        found = estimate(self.coarse if given else self.rows, [(name,) for name in names], self.target, given)
        self.methods.update(e.METHODS[int(method)] for method in np.unique(found[:, e.METHOD]))
        found[[name in self.identifiers for name in names]] = 0.0
        return np.array([np.maximum(found[:, e.VALUE] - found[:, e.CHANCE], 0.0), found[:, e.SURPRISE]])

    def _bears(self, picked: Names) -> bool:
        if len(picked) < 2 or (self.low_order_from and len(picked) >= self.low_order_from):
            return len(picked) < 2
        strata = len(Key.of(self.coarse, picked).cells(self.coarse)[0])
        return strata * self.states * self.typical * _ROWS_PER_CELL <= self.rows.size.effective

    def gains(self, picked: Names, remaining: Names) -> Gains:
        if self._bears(picked):
            values, surprise = self._measured(remaining, picked)
            return Gains(values, surprise < math.log(0.05 / len(remaining)))
        if self.low_order_from is None:
            self.low_order_from = len(picked)
            self.notes.append(
                f"From step {len(picked) + 1} the rows are too few for the joint state of the picks. Columns are then "
                "ranked by the least that they add to any one earlier pick (CMIM), and the total is rough."
            )
            # What the last joint state that the rows bore already explains stays explained.
            self.given_one[""] = self._measured(self.candidates, picked[:-1])
        for name in picked:
            if name not in self.given_one:
                self.given_one[name] = self._measured(self.candidates, (name,))
        each = np.array([self.given_one[name] for name in ("", *picked)])[
            :, :, [self.places[name] for name in remaining]
        ]
        return Gains(each[:, 0].min(axis=0), each[:, 1].max(axis=0) < math.log(0.05 / len(remaining)))

    def confirm(self, picked: Names, name: str, gain: float) -> float | None:
        numeric = [other for other in picked if self.rows.columns[other].numeric]
        if numeric and self._only_refines(name, numeric):
            return None
        involved = [self.rows.columns[other].numeric for other in (name, *self.target, *picked)]
        # Among numbers alone, the full estimator still works when ranges have run out of rows.
        all_numbers = all(involved) and len(picked) <= _MOST_NUMBERS_GIVEN
        if picked and any(involved) and (self.low_order_from is None or all_numbers):
            found = estimate(self.rows, [(name,)], self.target, picked)[0]
            measured = float(max(found[e.VALUE] - found[e.CHANCE], 0.0))
            if found[e.LOW] > 0 and (measured > gain or all_numbers or len(picked) < 2):
                self.methods.add(e.METHODS[int(found[e.METHOD])])
                return measured
            if all_numbers and found[e.HIGH] < gain / 2:
                return None
        return gain

    def _only_refines(self, name: str, numeric: list[str]) -> bool:
        """Whether a near copy of a picked number only seems to help, by telling where in its range that one lies."""
        related = estimate(self.coarse, [(other,) for other in numeric], (name,), ())
        closest = int((related[:, e.VALUE] - related[:, e.CHANCE]).argmax())
        if related[closest, e.VALUE] - related[closest, e.CHANCE] < 0.2:
            return False
        ranges = int(np.clip(self.rows.size.effective / 25, 8, 255))
        changes = {
            n: self.rows.columns[n].coarse(self.coarse.columns[n].size)
            for n in (name, *self.target)
            if self.rows.columns[n].numeric
        }
        finer = self.rows.recoded(changes | {numeric[closest]: self.rows.columns[numeric[closest]].coarse(ranges)})
        found = estimate(finer, [(name,)], self.target, (numeric[closest],))[0]
        return bool(found[e.SURPRISE] > math.log(0.05 / len(self.candidates)))

    def pair(self, picked: Names, remaining: Names, prices: Mapping[str, float]) -> tuple[str, str, float] | None:
        """Tests as many pairs as the budget allows, for as long as the rows bear the joint state of the picks."""
        most = int(
            _PAIR_WORK / (len(remaining) * (self.rows.size.stored + _TABLE_PRICE)) / (50 if self.rows.streamed else 1)
        )
        if self.low_order_from or most < len(remaining) / 8:
            return None
        threshold = math.log(0.05 / max(len(remaining) * (len(remaining) - 1) / 2, 1))
        alone, found = self._measured(remaining, picked)[0], []
        for i, first in enumerate(remaining[: min(most, len(remaining) - 1)]):
            values, surprise = self._measured(remaining[i + 1 :], (*picked, first))
            real = np.flatnonzero((surprise < threshold) & (values > 2 * alone[i + 1 :])).tolist()
            found += [(first, remaining[i + 1 + j], float(values[j])) for j in real]
        return best_pair(found, prices)
