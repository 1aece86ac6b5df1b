"""A result as a finding, some facts and some tables: what the terminal, the notebook and the page all show."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mutua.core.errors import plural
from mutua.core.results import (
    Decomposition,
    Information,
    InformationMatrix,
    MixtureReport,
    RelationshipReport,
    Result,
    Selection,
    StateRow,
    TargetReport,
)
from mutua.views.wording import (
    amount,
    finding,
    interval,
    joined,
    pair_finding,
    percent,
    strongest_pairs,
    telling,
    visible,
)


@dataclass
class Field:
    """One column of a table. `bars` gives each cell a length from 0 to 1, or a word to show in its place."""

    heading: str
    meaning: str
    texts: list[str]
    keys: list[Any] | None = None
    """What a numeric column sorts by."""
    bars: list[float | str] | None = None
    narrow: bool = True
    """Whether it is shown where there are only 80 columns."""


@dataclass
class Grid:
    title: str
    fields: list[Field]
    left_out: int = 0


@dataclass
class Summary:
    finding: str
    method: str
    facts: list[str] = field(default_factory=list)
    grids: list[Grid] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class _Columns:
    """Makes fields from an attribute of each row."""

    def __init__(self, rows: Sequence[Any], most: int) -> None:
        self.rows, self.left_out = rows[:most], max(len(rows) - most, 0)

    def words(self, heading: str, meaning: str, get: Callable[[Any], object], narrow: bool = True) -> Field:
        return Field(heading, meaning, [visible(str(get(row))) for row in self.rows], narrow=narrow)

    def numbers(
        self, heading: str, meaning: str, name: str, show: Callable[[Any], str] = amount, narrow: bool = True
    ) -> Field:
        values = [getattr(row, name) for row in self.rows]
        return Field(heading, meaning, list(map(show, values)), values, narrow=narrow)

    def bars(self, heading: str, meaning: str, name: str) -> Field:
        made = self.numbers(heading, meaning, name)
        flags = [" ".join(getattr(row, "flags", ())) for row in self.rows]
        largest = max(
            (value for value, flag in zip(made.keys or (), flags) if not flag and value < np.inf), default=0.0
        )
        made.bars = [
            flag or (min(value / largest, 1.0) if largest else 0.0) for value, flag in zip(made.keys or (), flags)
        ]
        return made

    def intervals(self, narrow: bool = True) -> list[Field]:
        """Only where they have a width worth showing."""
        if all(row.high - row.low < 1e-6 for row in self.rows):
            return []
        texts = [interval(row.low, row.high) for row in self.rows]
        meaning = "The range that holds the true information, with 95% confidence."
        return [Field("95% interval", meaning, texts, [row.low for row in self.rows], narrow=narrow)]


def summarize(result: Result, most_rows: int) -> Summary:
    summary = Summary(visible(finding(result)), f"Method: {result.method}.", notes=list(result.notes))
    match result:
        case Information():
            _information(result, summary)
        case Decomposition():
            _pair(result, summary)
        case TargetReport():
            _target(result, summary, _Columns(result.rows, most_rows))
        case RelationshipReport():
            _arcs(result, summary, most_rows)
        case InformationMatrix():
            _matrix(result, summary, most_rows)
        case Selection():
            _selection(result, summary, _Columns(result.rows, most_rows))
        case MixtureReport():
            _mixture(result, summary, most_rows)
    summary.facts = list(map(visible, summary.facts))
    summary.notes = list(map(visible, summary.notes))
    summary.grids = [grid for grid in summary.grids if grid.fields[0].texts]
    return summary


def _uncertainty(value: float, low: float, high: float, chance: float, unit: str) -> list[str]:
    facts = []
    if high - low >= 1e-6:
        facts.append(f"95% interval: {interval(low, high, 6)} {unit}.")
    elif high > low:
        facts.append(f"Its error is under {max(high - value, value - low):.0e} {unit}.")
    if chance > 0.1 * value > 0:
        facts.append(
            f"Chance alone would give {amount(chance)} {unit}, which leaves {amount(max(value - chance, 0.0))}."
        )
    return facts


def _information(result: Information, summary: Summary) -> None:
    summary.facts = _uncertainty(result.value, result.low, result.high, result.chance, result.unit)


def _amounts(title: str, heading: str, meaning: str, values: dict[str, float | None], unit: str, decimals: int) -> Grid:
    known = {name: value for name, value in values.items() if value is not None}
    texts = [amount(value, decimals) for value in known.values()]
    return Grid(
        title, [Field(heading, meaning, list(map(visible, known))), Field(unit, "", texts, list(known.values()))]
    )


def _routes(pair: Decomposition) -> Grid:
    meaning = (
        "Each route is a different sum for the same information, computed on its own. H is entropy, or uncertainty."
    )
    title = "The same information by each route" if len(pair.routes) > 1 else "Route"
    return _amounts(title, "route", meaning, dict(pair.routes), pair.unit, 9)


def _pair(pair: Decomposition, summary: Summary) -> None:
    x, y = pair.x, pair.y
    summary.facts = [
        f"I({x}; {y}) = {amount(pair.mi)} {pair.unit}.",
        *_uncertainty(pair.mi, pair.low, pair.high, pair.chance, pair.unit),
    ]
    entropies = {
        f"H({x})": pair.entropy_x,
        f"H({y})": pair.entropy_y,
        f"H({x} | {y})": pair.entropy_x_given_y,
        f"H({y} | {x})": pair.entropy_y_given_x,
        f"H({x}, {y})": pair.joint_entropy,
    }
    meaning = "H(A) is the uncertainty about A, and H(A | B) is what is left of it once B is known."
    summary.grids = [_routes(pair), _amounts("Entropies", "entropy", meaning, entropies, pair.unit, 6)]


def _target(report: TargetReport, summary: Summary, rows: _Columns) -> None:
    target, counted = joined(report.target), any(row.g is not None for row in report.rows)
    if report.entropy is not None:
        summary.facts.append(f"The uncertainty about {target} is {amount(report.entropy)} {report.unit}.")
    if report.rows_used is not None:
        summary.facts.append(f"{plural(report.rows_used, 'row')} used, {report.rows_dropped:,} dropped.")
    meaning = f"How much it tells about {target}" + (
        ", beyond what an unrelated column would seem to." if counted else "."
    )
    fields = [rows.words("variable", "", lambda row: row.variable)]
    if counted:
        fields.append(rows.words("kind", "Read as categories (cat) or as numbers (num).", lambda row: row.kind[:3]))
    fields.append(rows.bars(report.unit, meaning, "excess"))
    if report.entropy:
        fields.append(
            rows.numbers(
                "removes", f"The share of the uncertainty about {target} that it removes.", "relative", percent
            )
        )
    fields += rows.intervals()
    like = "The correlation between two Gaussians that would carry as much."
    fields.append(
        rows.numbers("corr.", like, "correlation", lambda value: amount(value, 2), narrow=report.entropy is None)
    )
    if counted:
        fields.append(
            rows.numbers("chance", "What an unrelated column like it would seem to tell.", "chance", narrow=False)
        )
        odds = "The probability of so strong a link by chance, as a power of ten. Below -2 is hard to put down to luck."
        fields.append(rows.numbers("log10 p", odds, "log10_p", lambda value: amount(value, 1), narrow=False))
    summary.grids = [Grid("", fields, rows.left_out)]


def state_grids(report: TargetReport, most_states: int, most_rows: int) -> list[Grid]:
    """The direction of each effect, for each state of the target. Variables that tell nothing are left out."""
    # A column of many rare states has no direction worth naming.
    shown = {row.variable for row in telling(report) if row.chance < row.excess}
    grids = []
    for state, all_rows in list(report.states.items())[: most_states if shown else 0]:
        rows = _Columns([row for row in all_rows if row.variable in shown], most_rows)
        times = f"How many times as likely {visible(state)} is than usual, when the variable is as named."
        fields = [
            rows.words("variable", "", lambda row: row.variable),
            rows.words("most likely with", "", lambda row: row.highest_state),
            rows.numbers("times usual", times, "highest_factor", lambda value: amount(value, 2)),
            rows.words("least likely with", "", lambda row: row.lowest_state),
            rows.numbers("times usual", "", "lowest_factor", lambda value: amount(value, 2)),
            rows.words(
                "typically",
                "Its commonest state, or its mean, when the target is in this state.",
                _typical,
                narrow=False,
            ),
        ]
        grids.append(Grid(visible(f"{joined(report.target)} = {state}"), fields, rows.left_out))
    return grids


def _typical(row: StateRow) -> str:
    if row.mean is None:
        return f"{row.mode} ({row.mode_probability:.0%})"
    if isinstance(row.mean, str):
        return f"mean {row.mean}"
    return f"mean {row.mean:,.4g}" if abs(row.mean) < 1e4 else f"mean {row.mean:,.0f}"


def _arcs(report: RelationshipReport, summary: Summary, most_rows: int) -> None:
    arcs, nodes = _Columns(report.rows, most_rows), _Columns(report.nodes, most_rows)
    summary.facts.append(
        f"{plural(len(report.rows), 'arc')} (parent to child) among {plural(len(report.nodes), 'variable')}"
        f", ranked by force, in {report.unit}."
    )
    fields = [
        arcs.words("parent", "", lambda row: row.parent),
        arcs.words("child", "", lambda row: row.child),
        arcs.bars("force", "What the parent tells about the child that its other parents do not.", "force"),
        arcs.numbers("mi", "Mutual information: what the two tell about each other.", "mi"),
        arcs.numbers(
            "% child", "The share of the child's uncertainty that the parent removes.", "child_relative", percent
        ),
        arcs.numbers(
            "% parent", "The share of the parent's uncertainty that the child removes.", "parent_relative", percent
        ),
        *arcs.intervals(narrow=False),
        arcs.numbers("share", "The arc's part of the force of all arcs.", "contribution", percent, narrow=False),
        arcs.numbers(
            "pearson",
            "The correlation, with states numbered in order.",
            "pearson",
            lambda v: amount(v, 2),
            narrow=False,
        ),
    ]
    forces = [
        nodes.words("variable", "", lambda row: row.variable),
        nodes.bars("total", "The force of all its arcs.", "total"),
        nodes.numbers("incoming", "The force of the arcs from its parents.", "incoming"),
        nodes.numbers("outgoing", "The force of the arcs to its children.", "outgoing"),
    ]
    summary.grids = [Grid("", fields, arcs.left_out), Grid("Node forces", forces, nodes.left_out)][
        : 2 if report.rows else 0
    ]


def _matrix(matrix: InformationMatrix, summary: Summary, most_rows: int) -> None:
    count, pairs = len(matrix.names), strongest_pairs(matrix, min(most_rows, 300))
    summary.facts.append(f"{plural(count, 'variable')}.")
    excess = [value for _, _, value in pairs]
    largest = max((value for value in excess if value < np.inf), default=0.0) or 1.0
    fields = [
        Field("variable", "", [visible(matrix.names[i]) for i, _, _ in pairs]),
        Field("with", "", [visible(matrix.names[j]) for _, j, _ in pairs]),
        Field(
            matrix.unit,
            "What the two tell about each other, beyond chance.",
            list(map(amount, excess)),
            excess,
            [min(value / largest, 1.0) for value in excess],
        ),
    ]
    summary.grids = [Grid("Pairs, strongest first", fields, count * (count - 1) // 2 - len(pairs))]


def _selection(selection: Selection, summary: Summary, rows: _Columns) -> None:
    target = joined(selection.target)
    fields = [
        Field("step", "", [str(i + 1) for i in range(len(rows.rows))], list(range(len(rows.rows)))),
        rows.words("variable", "", lambda row: row.variable),
        rows.bars("gain", f"What it adds about {target} to the steps before it, in {selection.unit}.", "gain"),
        rows.numbers("total", "The sum of the gains so far.", "total"),
    ]
    if entropy := selection.entropy:
        summary.facts.append(f"The uncertainty about {target} is {amount(entropy)} {selection.unit}.")
        fields.append(
            rows.numbers(
                "removes", "The total as a share of that uncertainty.", "total", lambda total: percent(total / entropy)
            )
        )
    if any(row.cost != 1 for row in selection.rows):
        fields.append(
            rows.numbers("cost", "Each step picks the largest gain per cost.", "cost", lambda cost: f"{cost:g}")
        )
    summary.grids = [Grid("", fields, rows.left_out)]


def _fit(report: MixtureReport, most_rows: int) -> Grid:
    count, dimensions = report.means.shape
    cells = [divmod(i, dimensions) for i in range(min(count * dimensions, most_rows))]
    means, widths = [float(report.means[at]) for at in cells], [report.covariances[k, i, i] ** 0.5 for k, i in cells]
    weights = [float(report.weights[k]) for k, _ in cells]

    def to_its_width(values: list[float]) -> list[str]:
        """With as many digits as the spread gives a meaning to."""
        places = [2 - math.floor(math.log10(width)) for width in widths]
        return [f"{v:,.{max(n, 0)}f}" if abs(n) < 8 and abs(v) < 1e12 else f"{v:.6g}" for v, n in zip(values, places)]

    fields = [
        Field("component", "One cluster, modelled as a bell curve.", [str(k) for k, _ in cells], [k for k, _ in cells]),
        Field("weight", "The share of the data that it accounts for.", list(map(percent, weights)), weights),
        Field("coordinate", "One of the measurements.", [visible(report.coordinates[i]) for _, i in cells]),
        Field("mean", "", to_its_width(means), means),
        Field("spread", "One standard deviation.", to_its_width(widths), widths),
    ]
    return Grid("The fit", fields, count * dimensions - len(cells))


def _mixture(report: MixtureReport, summary: Summary, most_rows: int) -> None:
    error = max(report.high - report.mi, report.mi - report.low)
    summary.facts = [
        f"That is {amount(report.mi)} {report.unit}{f' (computed to ±{error:.1g})' * (error > 5e-7)}: as much as "
        f"telling {report.effective_components:.2f} equally common clusters apart."
    ]
    if report.agreement:
        summary.facts.append(f"Row by row, {pair_finding(report.agreement)}.")
    if report.bic is not None and report.bic_of_one is not None:
        summary.facts.append(
            f"On {report.rows_used:,} rows the fit scores {report.bic:,.1f}, against {report.bic_of_one:,.1f} for one "
            "cluster (BIC: lower is better)."
        )
    rows, pairs = _Columns(report.rows, most_rows), _Columns(report.overlaps, most_rows)
    coordinates = [
        rows.words("coordinate", "", lambda row: row.variable),
        rows.bars(report.unit, "What this coordinate alone tells about the component.", "mi"),
        rows.numbers("removes", "The share of the uncertainty about the component.", "relative", percent),
    ]
    overlaps = [
        pairs.words("components", "", lambda row: f"{row.first} and {row.second}"),
        pairs.numbers(
            "overlap", "The share of the doubt between the two that an observation leaves.", "overlap", percent
        ),
    ]
    summary.grids = [_fit(report, most_rows)]
    if len(report.weights) > 1:
        summary.grids += [
            _routes(report.decomposition),
            Grid("Coordinates", coordinates, rows.left_out),
            Grid("Overlaps", overlaps, pairs.left_out),
        ]
