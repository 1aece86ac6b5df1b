"""The entropy of any columns, by the chain rule: categories first, and then each number."""

import math
from typing import NamedTuple

from mutua.core.answers import Estimate, Method, method_of
from mutua.core.types import Names
from mutua.tables.design import Design, Estimates, entropy_reach
from mutua.tables.estimate.entropy import Entropy, of_categories, of_number
from mutua.tables.questions.information import information
from mutua.tables.store.rows import Rows


class _Term(NamedTuple):
    value: float
    below: float
    above: float
    """How far the truth may lie on each side."""
    method: Method

    @classmethod
    def added(cls, entropy: Entropy, effect: float, method: Method) -> "_Term":
        return cls(entropy.value, *entropy_reach(entropy, effect), method)

    @classmethod
    def subtracted(cls, found: Estimates, most: float = math.inf) -> "_Term":
        excess, low, high = float(found.excess[0]), float(found.low[0]), float(found.high[0])
        return cls(-min(excess, most), high - excess, excess - low, found.methods[0])


def entropy(design: Design, x: Names, given: Names) -> Estimate:
    rows, effect = design.rows, design.effect_on_mean(x)
    x = tuple(name for name in x if name not in given)
    if not all(rows.columns[name].counted for name in x + given):
        rows = rows.in_memory(x + given)
    labels = tuple(name for name in x if not rows.columns[name].numeric)
    strata = tuple(name for name in given if not rows.columns[name].numeric)
    terms = [_Term.added(of_categories(rows, labels, strata), effect, Method.PLUG_IN)] if labels or not x else []
    if labels and strata != given:
        numbers = tuple(name for name in given if name not in strata)
        terms.append(_Term.subtracted(information(design, [labels], numbers, strata, rows), most=terms[0].value))

    # Each order has its own small error, so the order follows what the columns hold, and not their names.
    alone, known = {name: of_number(rows, name) for name in x if name not in labels}, given + labels
    for name in sorted(alone, key=lambda name: (alone[name], _first_codes(rows, name))):
        terms.append(_Term.added(alone[name], effect, Method.SPACINGS))
        if known:
            terms.append(_Term.subtracted(information(design, [(name,)], known, (), rows)))
        known += (name,)

    values, below, above, methods = zip(*terms)
    value = math.fsum(values)
    low = value - math.hypot(*below)
    return Estimate.between(value, low if alone else max(low, 0.0), value + math.hypot(*above), method_of(methods))


def _first_codes(rows: Rows, name: str) -> bytes:
    """Tells apart columns that have the same margin."""
    return rows.in_memory((name,)).block.codes(name)[:1000].tobytes()
