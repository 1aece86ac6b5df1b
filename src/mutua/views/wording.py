"""Numbers and names as people read them, and each result's finding in plain words."""

import math
import unicodedata
from collections.abc import Mapping

import numpy as np

from mutua.core.results import (
    Decomposition,
    Information,
    InformationMatrix,
    MixtureReport,
    RelationshipReport,
    Result,
    Selection,
    TargetReport,
    TargetRow,
)
from mutua.core.types import Names

_DIRECTION_MARKS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufffe\uffff")


def visible(text: str) -> str:
    """With control characters spelled out, so that they cannot act on a terminal or break a file."""
    if text.isprintable():
        return text
    acts = (unicodedata.category(c) in ("Cc", "Cs") or c in _DIRECTION_MARKS for c in text)
    return "".join(ascii(c)[1:-1] if hidden else c for c, hidden in zip(text, acts))


def amount(value: float | None, decimals: int = 6) -> str:
    if value is None or math.isnan(value):
        return "-"
    return "inf" if value == math.inf else f"{round(value, decimals) + 0.0:.{decimals}f}"


def brief(value: float) -> str:
    """Three significant digits, without an exponent."""
    if value == 0 or not math.isfinite(value):
        return amount(value, 0)
    return amount(value, min(max(2 - math.floor(math.log10(abs(value))), 0), 6))


def percent(share: float | None, decimals: int = 1) -> str:
    return "-" if share is None else f"{share:.{decimals}%}"


def rough_percent(share: float) -> str:
    """Whole percents, but never 0% or 100% for what is not."""
    if 0 < share < 5e-5:
        return "<0.01%"
    return percent(share, 0 if 0.01 <= share <= 0.99 or share in (0, 1) else 2)


def interval(low: float, high: float, decimals: int = 3) -> str:
    return f"{amount(low, decimals)} to {amount(high, decimals)}"


def joined(names: str | Names) -> str:
    return names if isinstance(names, str) else ", ".join(names)


def conditions(evidence: Mapping[str, str], given: Names = ()) -> str:
    parts = [*given, *(f"{name} = {state}" for name, state in evidence.items())]
    more = f" and {len(parts) - 6} more" if len(parts) > 6 else ""
    return f", given {', '.join(parts[:6])}{more}" if parts else ""


def strongest_pairs(matrix: InformationMatrix, most: int) -> list[tuple[int, int, float]]:
    """The pairs with the most information beyond chance, and that amount."""
    excess = np.maximum(matrix.values - matrix.chance, 0.0)
    excess[np.tri(len(excess), dtype=np.bool_)] = -1
    flat = excess.ravel()
    best = np.sort(np.argpartition(flat, -most)[-most:]) if flat.size > most else np.arange(flat.size)
    ranked = best[np.argsort(-flat[best], kind="stable")].tolist()
    return [(at // len(excess), at % len(excess), float(flat[at])) for at in ranked if flat[at] >= 0]


def finding(result: Result) -> str:
    unit = result.unit
    match result:
        case Information():
            return f"{result.subject} = {amount(result.value)} {unit}"
        case Decomposition():
            return pair_finding(result) + conditions(result.evidence)
        case TargetReport():
            return _target_finding(result)
        case RelationshipReport() if result.rows:
            arc = result.rows[0]
            return f"The strongest link is between {arc.parent} and {arc.child}{conditions(result.evidence)}"
        case RelationshipReport():
            return "No two variables are related"
        case InformationMatrix():
            for i, j, excess in strongest_pairs(result, 1):
                if excess > 0:
                    return (
                        f"{result.names[i]} and {result.names[j]} share the most: {brief(excess)} {unit}"
                        + conditions(result.evidence)
                    )
            return "No two variables share any information"
        case Selection():
            target = joined(result.target) + conditions(result.evidence)
            if not result.rows:
                return f"Nothing tells anything about {target}"
            who = (
                result.rows[0].variable
                if len(result.rows) == 1
                else f"{result.rows[0].variable} and {len(result.rows) - 1} more"
            )
            return _tells(who, result.rows[-1].total, result.entropy, target, unit, many=len(result.rows) > 1)
        case MixtureReport() if result.relative is not None:
            return (
                f"An observation removes {rough_percent(result.relative)} of the uncertainty about which of "
                f"{np.count_nonzero(result.weights)} clusters it came from{conditions(result.evidence)}"
            )
    return "There is a single cluster"


def _tells(who: str, information: float, entropy: float | None, target: str, unit: str, many: bool = False) -> str:
    s = "" if many else "s"
    if not entropy:
        return f"{who} tell{s} {brief(information)} {unit} about {target}"
    return f"{who} remove{s} {rough_percent(min(information / entropy, 1.0))} of the uncertainty about {target}"


def pair_finding(pair: Decomposition) -> str:
    if pair.low == 0 and pair.high > pair.mi:
        return f"{pair.x} and {pair.y} share no more than chance could give"
    excess = max(pair.mi - pair.chance, 0.0)
    if "y" in pair.continuous and "x" not in pair.continuous:
        return _tells(pair.y, excess, pair.entropy_x, pair.x, pair.unit)
    return _tells(pair.x, excess, None if pair.continuous == ("x", "y") else pair.entropy_y, pair.y, pair.unit)


def telling(report: TargetReport) -> list[TargetRow]:
    """The rows that tell something which chance does not explain."""
    return [row for row in report.rows if row.low > 0 and "identifier" not in row.flags]


def _target_finding(report: TargetReport) -> str:
    target = joined(report.target) + conditions(report.evidence, report.given)
    real = telling(report)
    if report.entropy == 0:
        return f"Nothing is left to learn about {target}: it is already certain"
    best = next((row for row in real if "leak" not in row.flags), real[0] if real else None)
    if best is None:
        target += ", identifiers aside" if any(row.low > 0 for row in report.rows) else ""
        return f"Nothing tells {'anything' if report.method == 'exact' else 'more than chance would'} about {target}"
    leaks = f" ({real[0].variable} all but determines it)" if best is not real[0] else ""
    return _tells(best.variable, best.excess, report.entropy, target, report.unit) + leaks
