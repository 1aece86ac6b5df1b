"""The frozen records that questions return. Amounts are in `unit`, ratios are fractions, None is undefined."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from mutua.core.types import Array, Kind, Names, Unit


def _plain(value: Any) -> Any:
    """What strict JSON can hold."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if is_dataclass(value):
        return {f.name: _plain(getattr(value, f.name)) for f in fields(value) if not f.name.startswith("_")}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if np.isfinite(value).all() else _plain(value.tolist())
    return [_plain(item) for item in value]


class Result:
    """Prints as a table in a terminal and in a notebook."""

    unit: Unit
    method: str
    notes: tuple[str, ...]
    origin: Path | None = None
    _row_type: ClassVar[Any] = None

    def read_from(self, origin: Path | None) -> Self:
        """Remember the input file, so that `save` can refuse to overwrite it."""
        if origin:
            vars(self)["origin"] = origin
        return self

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return dict(_plain(self))

    def columns(self) -> dict[str, list[Any]]:
        """The result as a table: what `to_frame` and a CSV file hold."""
        if self._row_type is None:
            return {key: [value] for key, value in vars(self).items() if not isinstance(value, tuple | dict | Path)}
        rows = vars(self)["rows"]
        table = {f.name: [getattr(row, f.name) for row in rows] for f in fields(self._row_type)}
        return table | ({"flags": [" ".join(flags) for flags in table["flags"]]} if "flags" in table else {})

    def to_frame(self, backend: str = "polars") -> Any:
        """The rows as a data frame of "polars", "pandas" or "pyarrow"."""
        import narwhals

        return narwhals.from_dict(self.columns(), backend=backend).to_native()  # type: ignore[arg-type]

    def __repr__(self) -> str:
        from mutua.views.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from mutua.views.notebook import as_html

        return as_html(self)


@dataclass(frozen=True, repr=False)
class Information(Result):
    """An amount of information, or an entropy, with its interval. `subject` says of what."""

    value: float
    low: float
    high: float
    chance: float
    unit: Unit
    method: str
    subject: str = "I(x; y)"
    notes: tuple[str, ...] = ()

    def __float__(self) -> float:
        return self.value

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else repr(self)

    @property
    def excess(self) -> float:
        return max(self.value - self.chance, 0.0) if self.chance else self.value


@dataclass(frozen=True, repr=False)
class Decomposition(Result):
    """One pair's information by every route, with its entropies. `continuous` names the differential sides."""

    x: str
    y: str
    mi: float
    low: float
    high: float
    chance: float
    entropy_x: float | None
    entropy_y: float | None
    entropy_x_given_y: float | None
    entropy_y_given_x: float | None
    joint_entropy: float | None
    routes: dict[str, float]
    disagreement: float
    continuous: Names
    evidence: dict[str, str]
    unit: Unit
    method: str
    notes: tuple[str, ...] = ()

    def columns(self) -> dict[str, list[Any]]:
        return super().columns() | {route: [value] for route, value in self.routes.items()}


@dataclass(frozen=True, slots=True)
class TargetRow:
    variable: str
    kind: Kind
    mi: float
    low: float
    high: float
    chance: float
    excess: float
    relative: float | None
    normalized: float | None
    symmetric_relative: float | None
    symmetric_normalized: float | None
    relative_significance: float | None
    correlation: float
    g: float | None
    df: int | None
    log10_p: float | None
    flags: Names


@dataclass(frozen=True, slots=True)
class StateRow:
    """One variable against one state of the target. A Bayes factor is P(x | state) / P(x)."""

    variable: str
    mi: float
    relative: float | None
    mode: str
    mode_probability: float
    highest_state: str
    highest_factor: float
    lowest_state: str
    lowest_factor: float
    mean: float | str | None


@dataclass(frozen=True, repr=False)
class TargetReport(Result):
    """Every other variable against the target, best first. `entropy` is the target's, after `given`."""

    target: str | Names
    given: Names
    evidence: dict[str, str]
    entropy: float | None
    rows: tuple[TargetRow, ...]
    rows_used: int | None
    rows_dropped: int | None
    unit: Unit
    method: str
    notes: tuple[str, ...]
    _make_states: Callable[[], dict[str, tuple[StateRow, ...]]] = field(compare=False)
    _row_type = TargetRow

    @cached_property
    def states(self) -> dict[str, tuple[StateRow, ...]]:
        """For each state of the target, a row per variable. Computed when first read."""
        return self._make_states()

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"states": _plain(self.states)}

    def __getstate__(self) -> dict[str, Any]:
        # A pickled report holds its tables, and not the data that they came from.
        return vars(self) | {"states": self.states, "_make_states": None}


@dataclass(frozen=True, slots=True)
class ArcRow:
    parent: str
    child: str
    mi: float
    low: float
    high: float
    chance: float
    child_relative: float | None
    parent_relative: float | None
    force: float
    relative_weight: float | None
    contribution: float | None
    pearson: float | None


@dataclass(frozen=True, slots=True)
class NodeRow:
    """The sums of the forces of a node's arcs."""

    variable: str
    incoming: float
    outgoing: float
    total: float


@dataclass(frozen=True, repr=False)
class RelationshipReport(Result):
    """Every arc, by falling force, and every node likewise."""

    rows: tuple[ArcRow, ...]
    nodes: tuple[NodeRow, ...]
    evidence: dict[str, str]
    unit: Unit
    method: str
    notes: tuple[str, ...]
    _row_type = ArcRow


@dataclass(frozen=True, repr=False, eq=False)
class InformationMatrix(Result):
    """All pairs. On the diagonal, a discrete variable has its entropy."""

    names: Names
    values: Array
    chance: Array
    evidence: dict[str, str]
    unit: Unit
    method: str
    notes: tuple[str, ...]

    def columns(self) -> dict[str, list[Any]]:
        heading = "variable"
        while heading in self.names:
            heading += "_"
        return {heading: list(self.names), **dict(zip(self.names, self.values.tolist()))}


@dataclass(frozen=True, slots=True)
class SelectionRow:
    variable: str
    gain: float
    total: float
    cost: float


@dataclass(frozen=True, repr=False)
class Selection(Result):
    """What to look at next, in order. `entropy` is the target's: the most that the total could reach."""

    target: str | Names
    evidence: dict[str, str]
    entropy: float | None
    rows: tuple[SelectionRow, ...]
    unit: Unit
    method: str
    notes: tuple[str, ...]
    _row_type = SelectionRow

    @property
    def variables(self) -> Names:
        return tuple(row.variable for row in self.rows)


@dataclass(frozen=True, slots=True)
class CoordinateRow:
    """What one coordinate alone tells about the component."""

    variable: str
    mi: float
    low: float
    high: float
    relative: float | None


@dataclass(frozen=True, slots=True)
class OverlapRow:
    """The share of the uncertainty between two components that an observation leaves: 0 is apart, 1 is the same."""

    first: int
    second: int
    overlap: float


@dataclass(frozen=True)
class MixturePicture:
    """What a mixture's figure needs, along the one or two most telling coordinates, `axes`.

    In one dimension, `grid` has the positions at which `densities` (a row per component) and
    `posterior_entropy` are given, and `histogram` is the data's edges and density. In two, `points` are data.
    """

    axes: tuple[int, ...]
    grid: Array
    densities: Array
    posterior_entropy: Array
    histogram: tuple[Array, Array] | None
    points: Array | None


@dataclass(frozen=True, repr=False, eq=False)
class MixtureReport(Result):
    """How well a mixture's components separate. `rows` has each coordinate's information."""

    coordinates: Names
    weights: Array
    means: Array
    covariances: Array
    mi: float
    low: float
    high: float
    routes: dict[str, float]
    relative: float | None
    effective_components: float
    decomposition: Decomposition
    rows: tuple[CoordinateRow, ...]
    overlaps: tuple[OverlapRow, ...]
    rows_used: int | None
    bic: float | None
    bic_of_one: float | None
    agreement: Decomposition | None
    evidence: dict[str, str]
    unit: Unit
    method: str
    notes: tuple[str, ...]
    _picture: MixturePicture
    _row_type = CoordinateRow

    @property
    def picture(self) -> MixturePicture:
        return self._picture
