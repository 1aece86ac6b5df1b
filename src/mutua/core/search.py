"""A source's side of a selection: what each candidate would add to those already picked."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

from mutua.core.answers import Estimate, Method
from mutua.core.types import Array, Names

if TYPE_CHECKING:
    from mutua.core.source import Source

# Smaller gains than this, in nats, are rounding.
_NOTHING = 1e-12
_MOST_OPENERS = 12


Pair = tuple[str, str, float]
"""Two candidates, and the gain of the second after the first."""


def best_pair(pairs: Sequence[Pair], prices: Mapping[str, float]) -> Pair | None:
    """By gain per cost; among equals, the first."""
    return max(pairs, key=lambda pair: round(pair[2], 11) / (prices[pair[0]] + prices[pair[1]]), default=None)


@dataclass(slots=True)
class Gains:
    """An entry per remaining candidate. `real` marks the gains that neither chance nor error explains."""

    values: Array
    real: Array


class Search:
    """Gains as conditional information. A source with a cheaper or a safer way overrides the methods."""

    totals_can_wait = False
    """Whether they take long, and can be measured when they are first read."""

    def __init__(self, source: "Source", target: Names, candidates: Names, tolerance: float | None) -> None:
        self.source, self.target, self.candidates, self.tolerance = source, target, candidates, tolerance
        self.looks_further = True
        self.notes: list[str] = []
        self.methods: set[str] = set()

    def affordable(self, picked: Names, remaining: Names) -> bool:
        """Whether an open-ended selection should take another step."""
        return True

    def gains(self, picked: Names, remaining: Names) -> Gains:
        scores = self.source.information([(name,) for name in remaining], self.target, picked, self.tolerance)
        self.methods.update(scores.methods)
        return Gains(scores.excess, scores.low > _NOTHING)

    def confirm(self, picked: Names, name: str, gain: float) -> float | None:
        """The gain to report for the best candidate, or None if a closer look finds that it adds nothing."""
        return gain

    def worth_keeping(self, picked: Names, kept: int) -> int:
        """How many of the first picks an open-ended selection should keep, where it kept `kept` before."""
        return len(picked)

    def total(self, names: Names) -> Estimate:
        """What some candidates tell together."""
        return self.source.information([names], self.target, (), self.tolerance)[0]

    def totals(self, gains: Mapping[str, float]) -> list[Estimate]:
        """After each of the steps that had these gains."""
        if self.methods <= {Method.EXACT}:
            return list(map(Estimate.exact, accumulate(gains.values())))
        return [self.total(tuple(gains)[: step + 1]) for step in range(len(gains))]

    def available(self) -> Estimate | None:
        """What all the candidates tell together, unless that would take too long."""
        return self.total(self.candidates)

    @cached_property
    def entropy(self) -> float:
        """The target's entropy, or NaN if it is continuous."""
        continuous = "numeric" in map(self.source.kind, self.target)
        return math.nan if continuous else self.source.entropy(self.target, (), self.tolerance).value

    def second_look(self, picked: Names, remaining: Names) -> tuple[str, float] | None:
        """Where `gains` are rough and show nothing: a candidate that helps after all, and its gain."""
        return None

    def pair(self, picked: Names, remaining: Names, prices: Mapping[str, float]) -> Pair | None:
        """Where nothing helps alone: two candidates that help together."""
        found = []
        for first in self.openers(picked, remaining) if len(remaining) > 1 else ():
            others = tuple([name for name in remaining if name != first])
            gains = self.gains((*picked, first), others)
            found += [(first, others[i], float(gains.values[i])) for i in gains.real.nonzero()[0]]
        return best_pair(found, prices)

    def openers(self, picked: Names, remaining: Names) -> Names:
        """The candidates worth trying as the first of a pair."""
        return remaining if len(remaining) <= _MOST_OPENERS else ()
