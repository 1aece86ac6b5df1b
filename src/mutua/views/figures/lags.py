"""Information against lag, a curve for each of the variables that tell most."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from mutua.core.errors import plural
from mutua.core.results import LagReport
from mutua.views.figures.labels import distinct, short
from mutua.views.figures.style import COLOURS, PALE, SIZE, Size, plain_axes

# Curves past the coloured ones are drawn in grey, up to this many.
_MOST = 40


def caption(report: LagReport) -> str:
    text = "Each curve is what a variable tells about the target that many steps later. "
    text += "The dot marks its best lag, and the bar the 95% interval there; a hollow dot may be chance."
    return text + " Variables that tell less are grey." * (len(report.rows) > len(COLOURS))


def draw(report: LagReport, ax: Axes) -> Size:
    named, others = report.rows[: len(COLOURS)], report.rows[len(COLOURS) : _MOST]
    greys = [ax.plot(report.lags, report.curves[row.variable], color=PALE, linewidth=1)[0] for row in others]
    lines, top = [], max([row.excess for row in named] + [min(row.high, 1.5 * named[0].excess) for row in named])
    for row, colour in zip(named, COLOURS):
        lines += ax.plot(report.lags, report.curves[row.variable], color=colour, linewidth=1.6, gid="curve")
        ax.vlines(row.lag, row.low, min(row.high, 2 * top), color=colour, linewidth=1, alpha=0.6)
        face = colour if row.low > 0 else "white"
        ax.plot(row.lag, row.excess, "o", color=colour, markerfacecolor=face, markersize=5, clip_on=False, zorder=3)
    labels = [f"{name}: lag {row.lag}" for name, row in zip(distinct([row.variable for row in named], 24), named)]
    labels += [plural(len(report.rows) - len(named), "other")] * bool(others)
    # Given outright, a label is shown even if it starts with an underscore.
    ax.legend(lines + greys[:1], labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=SIZE)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 6, 10]))
    ax.set_ylim(0, 1.05 * top or 1.0)
    ax.set_xlabel(f"Lag (steps before {short(report.target)})")
    ax.set_ylabel(f"Information ({report.unit})")
    plain_axes(ax, "bottom", "left")
    return 8.0, 3.6
