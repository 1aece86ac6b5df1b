"""What sources hand to analyses: plain numbers in nats, with NaN for what is undefined."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from mutua.core.types import Array, Names


@dataclass(slots=True)
class Estimate:
    value: float
    low: float
    high: float
    method: str
    chance: float = 0.0

    @classmethod
    def exact(cls, value: float) -> Self:
        return cls(value, value, value, "exact")


@dataclass(slots=True)
class Scores:
    """The information of several variables with one target, an entry each.

    Entropies are conditional on what was given. They, and the numbers of states, are NaN for a continuous side.
    """

    value: Array
    low: Array
    high: Array
    chance: Array
    methods: Sequence[str]
    entropies: Array
    states: Array
    target_entropy: float
    target_states: float
    tests: "Tests | None" = None

    def __getitem__(self, i: int) -> Estimate:
        return Estimate(
            float(self.value[i]), float(self.low[i]), float(self.high[i]), self.methods[i], float(self.chance[i])
        )

    @property
    def excess(self) -> Array:
        return np.asarray(np.maximum(self.value - self.chance, 0.0))


@dataclass(slots=True)
class Tests:
    """Tests of independence, for sources that are samples."""

    g: Array
    df: Array
    log10_p: Array


@dataclass(slots=True)
class Terms:
    """One pair's information, its routes and its entropies."""

    mi: Estimate
    routes: dict[str, float]
    entropy_x: float = math.nan
    entropy_y: float = math.nan
    entropy_x_given_y: float = math.nan
    entropy_y_given_x: float = math.nan
    joint_entropy: float = math.nan


@dataclass(slots=True)
class Arcs:
    """An entry per arc. `force` is net of chance; `low` and `high` bound `mi`."""

    parents: Sequence[str]
    children: Sequence[str]
    mi: Array
    low: Array
    high: Array
    chance: Array
    force: Array
    pearson: Array
    parent_entropy: Array
    child_entropy: Array
    method: str
    notes: tuple[str, ...] = ()


@dataclass(slots=True)
class Profile:
    """One variable against the target, indexed [state of what is given, state, target state]."""

    joint: Array
    states: Sequence[str]
    means: Sequence[float | str] | None = None


@dataclass(slots=True)
class Review:
    """What a source has to say about the rows of a target report."""

    flags: Mapping[str, Names] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    rows_used: int | None = None
    rows_dropped: int | None = None
