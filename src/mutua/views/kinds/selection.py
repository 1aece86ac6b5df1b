"""A selection."""

from mutua.core.results import Selection
from mutua.views.summary import Columns, Field, Grid, Summary
from mutua.views.wording import amount, conditions, joined, percent, tells

FIGURE = "selection"


def finding(selection: Selection) -> str:
    target, rows = joined(selection.target) + conditions(selection.evidence), selection.rows
    if not rows:
        return f"Nothing tells anything about {target}"
    who = rows[0].variable if len(rows) == 1 else f"{rows[0].variable} and {len(rows) - 1} more"
    return tells(who, rows[-1].total, selection.entropy, target, selection.unit, many=len(rows) > 1)


def tabulate(selection: Selection, summary: Summary, most_rows: int) -> None:
    rows = Columns(selection.rows, most_rows)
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
