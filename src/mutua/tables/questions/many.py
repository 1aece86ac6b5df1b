"""Many columns at once, where the rows are too few for counts or neighbours.

A model turns the columns into a prediction of the other side, for rows that it has not seen. That can only lose
information. On the rows that it has seen the same model shows too much, which gives the top of the interval.
"""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from mutua.core.answers import Method
from mutua.core.types import Array, Names
from mutua.tables.count.keys import Key
from mutua.tables.design import Design, Question
from mutua.tables.estimate.measurements import CLEARLY, METHODS, Z95, Measurements
from mutua.tables.estimate.models.held_out import Predictions, predictions
from mutua.tables.estimate.models.ridge import scales
from mutua.tables.estimate.plan import FEWEST_MODELLED, is_thin
from mutua.tables.estimate.screening import with_clear_codes
from mutua.tables.store.rows import MemoryRows, Rows

# Neighbours do as well as a model in up to this many dimensions.
_FEW_COLUMNS = 3
# Budgets: the rows that are used, the folds of a small table and of a large one, and the targets that are predicted.
MOST_ROWS, _FOLDS, _LARGE_FOLDS, _LARGE, _MOST_TARGETS = 24_000, 5, 2, 12_000, 8


def needs_model(rows: Rows, x: Names, y: Names, given: Names) -> bool:
    if max(len(x), len(y)) < 2 or not (x and y) or set(x) & set(y) or rows.size.stored < FEWEST_MODELLED:
        return False
    columns = [rows.columns[name] for name in x + y + given]
    if not all(column.counted for column in columns):
        return False
    if any(rows.columns[name].numeric for name in max(x, y, key=len)):
        return len(columns) > _FEW_COLUMNS
    labels = [name for name in max(x, y, key=len) + given if not rows.columns[name].numeric]
    return is_thin(rows, Key.of(rows, labels).size)


def with_model(design: Design, x: Names, y: Names, given: Names, direct: Measurements) -> Measurements:
    """`direct` is what counts or neighbours found. It stands unless the model shows more."""
    sample = design.sample(x + y + given, MOST_ROWS)
    each = [_added(sample, *sides, given) for sides in _ways(sample.rows, x, y)]
    modelled = max(each, key=lambda found: found.estimate[0])
    # Thin counts, or neighbours in many dimensions, that show nothing say only that there could be anything.
    vague = direct.method[0] != METHODS.index(Method.NEIGHBOURS) or np.isinf(direct.unseen[0])
    if vague and direct.estimate[0] - direct.noise[0] <= max(modelled.estimate[0], direct.noise[0]):
        direct = direct._replace(estimate=np.full(1, -np.inf), unseen=np.zeros(1))
    return direct.or_higher(modelled)


def _ways(rows: Rows, x: Names, y: Names) -> Iterator[tuple[Names, Names]]:
    """Which columns predict, and which are predicted: the numbers or the labels of the smaller side."""
    for source, target in (x, y), (y, x):
        if len(target) <= len(source):
            numbers = tuple(name for name in target if rows.columns[name].numeric)
            labels = tuple(name for name in target if name not in numbers)
            yield from ((source, part) for part in (numbers, labels) if part)


def _added(design: Design, source: Names, target: Names, given: Names) -> Measurements:
    """What the source adds to what is given, as the difference of two models."""
    folds = design.folds(source + target + given, _FOLDS if design.rows.size.stored < _LARGE else _LARGE_FOLDS)
    whole = _Model(design, source + given, target, folds).measurements()
    if not given:
        return whole
    base = _Model(design, given, target, folds).measurements()
    estimate = whole.estimate - base.estimate
    # What the second model misses would pass for a gain.
    noise = np.sqrt(whole.noise**2 + base.noise**2 + (np.minimum(base.unseen, np.abs(base.estimate)) / Z95) ** 2)
    variance = np.minimum(whole.variance + base.variance, 2 * np.maximum(estimate, 0.0))
    statistic, ones = (np.maximum(estimate, 0.0) / np.maximum(noise, 1 / whole.rows)) ** 2, np.ones(1)
    test = {"statistic": statistic, "statistic_freedom": ones, "comparisons": ones.copy()}
    return whole._replace(estimate=estimate, variance=variance, noise=noise, **test)


class _Model(NamedTuple):
    design: Design
    source: Names
    target: Names
    folds: Array

    @property
    def rows(self) -> MemoryRows:
        assert isinstance(self.design.rows, MemoryRows)
        return self.design.rows

    def measurements(self) -> Measurements:
        unseen, seen = (self._of_numbers if self.rows.columns[self.target[0]].numeric else self._of_labels)()
        flattery = np.maximum(seen.estimate - unseen.estimate, 0.0)
        return unseen._replace(method=np.full(1, METHODS.index(Method.HELD_OUT)), unseen=unseen.unseen + flattery)

    def _predicted(self, targets: Array, boosted: bool = True) -> Predictions:
        """A prediction that does no better than the mean on unseen rows is dropped, since it could still tell."""
        rows = with_clear_codes(self.rows, self.source, self.target).in_memory(self.source)
        order = np.lexsort((*targets, self.design.folds(self.source + self.target, self.rows.size.stored)))
        found = predictions(rows.take((self.source, order)), self.source, targets[:, order], self.folds[order], boosted)
        unseen, seen = (each[:, np.argsort(order)] for each in found)
        weights = self.rows.weights / self.rows.weights.sum()
        means = (targets @ weights)[:, None]
        useful = (targets - unseen) ** 2 @ weights < (targets - means) ** 2 @ weights
        return Predictions(np.where(useful[:, None], unseen, means), seen)

    def _measured(self, lines: Array, target: Names, given: Names = (), **labels: Array) -> Measurements:
        """What some predictions tell."""
        numbers = {self.rows.unused_name(f"prediction {i}"): line for i, line in enumerate(lines)}
        varying = tuple(name for name, line in numbers.items() if np.ptp(line))
        design = self.design.over(self.rows.with_columns(numbers, labels))
        question = Question([varying], target, given) if varying else Question([tuple(numbers)[:1]], target[:1], given)
        return design.with_spread(question, design.measurements(design.rows, question))

    def _of_numbers(self) -> tuple[Measurements, Measurements]:
        targets = np.nan_to_num([scales(self.rows.values_or_codes(name))[-1] for name in self.target])
        if len(targets) > _MOST_TARGETS:
            axes = np.linalg.eigh(targets @ targets.T)[1]
            targets = axes[:, -_MOST_TARGETS:].T @ targets
        means = self._predicted(targets, len(self.target) <= _MOST_TARGETS)
        unseen, seen = (self._measured(lines, self.target) for lines in means)
        if len(targets) == 1:  # the columns may also tell how far off the mean will be
            sizes = np.abs(targets - means.unseen)
            spread = self._predicted(sizes, boosted=False).unseen
            if spread.var() * len(self.folds) > CLEARLY**2 * sizes.var():
                unseen = unseen.or_higher(self._measured(np.vstack((means.unseen, spread)), self.target))
        return unseen, seen

    def _of_labels(self) -> tuple[Measurements, Measurements]:
        """By the chain rule: whether it is the commonest state; if not, whether it is the next; and so on."""
        codes = Key.of(self.rows, self.target).codes(self.rows.block)
        ranks = np.argsort(np.argsort(-np.bincount(codes, self.rows.weights), kind="stable"))[codes]
        steps = np.arange(np.clip(ranks.max(), 1, _MOST_TARGETS))
        chances = self._predicted(1.0 * (ranks == steps[:, None]))
        this, earlier = self.rows.unused_name("state"), self.rows.unused_name("earlier state")
        found = []
        for lines in chances:
            left = np.maximum(1 - np.cumsum(lines, axis=0) + lines, 1 / len(ranks) ** 0.5)
            terms = [
                self._measured(line[None], (this,), (earlier,), **{this: ranks == k, earlier: ranks < k})
                for k, line in enumerate(np.where(np.ptp(lines, axis=1, keepdims=True), lines / left, 0.0))
            ]
            found.append(reduce(Measurements.plus, terms))
        unseen, seen = found
        # What the rarest states hold is not looked for.
        rest = np.bincount(ranks, self.rows.weights)[len(steps) :] / self.rows.weights.sum()
        return unseen._replace(unseen=unseen.unseen - rest @ np.log(rest / rest.sum())), seen
