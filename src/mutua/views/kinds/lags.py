"""A lag report."""

from mutua.core.errors import plural
from mutua.core.results import LagReport
from mutua.views.summary import Columns, Field, Grid, Summary
from mutua.views.wording import amount, brief, conditions, interval, tells

FIGURE = "lags"


def finding(report: LagReport) -> str:
    target = report.target + conditions(report.evidence)
    best = next((row for row in report.rows if row.low > 0), None)
    if best is None and (adding := [row for row in report.rows if row.transfer_low]):
        best = max(adding, key=lambda row: row.transfer or 0.0)
        added = f"{brief(best.transfer or 0.0)} {report.unit}"
        return f"{best.variable} adds {added} to the past of {target}, {plural(best.transfer_lag or 0, 'step')} ahead"
    if best is None:
        return f"Nothing tells more than chance would about {target}, at any of these lags"
    when = f", {plural(best.lag, 'step')} ahead" if best.lag else ", at the same time"
    return tells(best.variable, best.excess, None, target, report.unit) + when


def tabulate(report: LagReport, summary: Summary, most_rows: int) -> None:
    rows, target = Columns(report.rows, most_rows), report.target
    summary.facts.append(f"{plural(len(report.lags), 'lag')} tried, from {report.lags[0]:,} to {report.lags[-1]:,}.")
    fields = [
        rows.words("variable", "", lambda row: row.variable),
        rows.numbers("lag", f"How many steps before {target} it tells most.", "lag", str),
        rows.numbers(report.unit, f"How much it tells about {target} at that lag.", "excess", _short),
        *rows.intervals(),
    ]
    if report.rows[0].transfer is not None:
        ranges = [interval(row.transfer_low, row.transfer_high) for row in rows.rows]
        fields += [
            rows.numbers("transfer", f"The most that it adds to the past of {target} itself.", "transfer", _short),
            rows.numbers("at lag", "How many steps back it adds that.", "transfer_lag", str),
            Field("its interval", "The 95% interval of the transfer.", ranges, [row.transfer_low for row in rows.rows]),
        ]
    summary.grids = [Grid("", fields, rows.left_out)]


def _short(value: float) -> str:
    return amount(value, 3)
