"""A target report as ranked bars."""

from matplotlib.axes import Axes

from mutua.core.results import TargetReport
from mutua.views.figures.style import BLUE, GREY, INK, PALE, SIZE, Size, plain_axes, short
from mutua.views.wording import brief, joined, rough_percent

CAPTION = (
    "Each bar is how much a variable tells about the target, and a percentage is the share of the target's uncertainty "
    "that it removes. Where the amount is estimated, a line shows its 95% interval. Grey rows are flagged."
)
_MOST, _MOST_FLAGGED = 25, 12


def draw(report: TargetReport, ax: Axes) -> Size:
    flagged = [row for row in report.rows if row.flags]
    apart = flagged[: max(_MOST_FLAGGED, _MOST - len(report.rows) + len(flagged))]
    plain = [row for row in report.rows if not row.flags][: min(_MOST, 30 - len(apart))]
    rows, places = (
        plain + apart,
        [*range(len(plain)), *(len(plain) + 0.6 * bool(plain) + i for i in range(len(apart)))],
    )
    # An interval is drawn around what exceeds chance, so its upper end comes down by as much as the value does.
    highs = [max(row.high - (row.chance if row.high == row.mi else 0), row.excess) for row in rows]
    longest = max(row.excess for row in rows) or 1e-3
    right = max([longest, *(min(high, 1.4 * longest) for high in highs[: len(plain)])])
    for row, place, high in zip(rows, places, highs):
        ax.barh(
            place,
            row.excess,
            0.7,
            color=PALE if row.flags else BLUE,
            edgecolor=GREY if row.flags else "none",
            linewidth=0.5,
            gid="bar",
        )
        end = row.excess
        if row.high - row.low > 0.002 * right and "identifier" not in row.flags:
            end = min(high, right)
            ax.plot([min(row.low, row.excess), end], [place, place], color=INK, linewidth=1, solid_capstyle="butt")
        text = brief(row.excess) if row.relative is None else rough_percent(row.relative)
        ax.annotate(
            "  ".join([text, *row.flags]),
            (end, place),
            (4, 0),
            textcoords="offset points",
            va="center",
            fontsize=SIZE - 1,
            color=INK,
        )
    if plain and apart:
        ax.axhline(len(plain) - 0.2, color=GREY, linewidth=0.6, linestyle=":")
    ax.set_yticks(places, [short(row.variable) for row in rows])
    beyond = " beyond chance" if any(row.chance for row in rows) else ""
    left_out = (
        f"\n{len(report.rows) - len(rows):,} weaker variables are left out" if len(rows) < len(report.rows) else ""
    )
    ax.set(xlim=(0, right * (1.35 if apart else 1.12)), ylim=(places[-1] + 0.6, -0.6))
    ax.set_xlabel(f"Information about {short(joined(report.target))}{beyond} ({report.unit}){left_out}")
    ax.locator_params(axis="x", nbins=6)
    plain_axes(ax, "bottom")
    return 7.5, 0.9 + 0.25 * max(places[-1] + 1, 4)
