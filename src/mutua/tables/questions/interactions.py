"""Which pairs of a wide table's columns are worth measuring for an interaction."""

from itertools import combinations

import numpy as np

from mutua.core.threads import progress
from mutua.core.types import Array, Names
from mutua.tables.design import Design, Structure
from mutua.tables.questions.information import information
from mutua.tables.store.rows import Rows

# Budgets: the pairs that are measured in full; and for the first look, its rows, and its work in rows visited with a
# fixed price for each table.
_MOST_MEASURED, _MOST_ROWS, _WORK, _TABLE_PRICE = 200, 20_000, 4e9, 5000
_RANGES, _STATES = 4, 12


def promising_pairs(design: Design, names: Names, target: Names) -> tuple[list[tuple[str, str]], int]:
    """As in `Source.pairs_to_try`."""
    pairs = list(combinations(names, 2)) if len(names) * (len(names) - 1) <= 2 * _MOST_MEASURED else []
    tried = len(pairs)
    if not pairs:
        firsts, seconds, rough = _first_look(design.sample(names + target, _MOST_ROWS).rows, names, target)
        order, tried = np.argsort(rough, kind="stable"), len(rough)
        kept = np.union1d(order[: _MOST_MEASURED // 2], order[-_MOST_MEASURED // 2 :])
        pairs = [(names[i], names[j]) for i, j in zip(firsts[kept], seconds[kept])]
    columns = design.rows.columns
    # Labels with few states are the easiest to allow for.
    in_order = (sorted(pair, key=lambda name: (columns[name].numeric, columns[name].size)) for pair in pairs)
    return [(given, added) for given, added in in_order], tried


def _first_look(rows: Rows, names: Names, target: Names) -> tuple[Array, Array, Array]:
    """Positions of pairs, and their interactions in a few ranges. Pairs with the first names come first."""
    columns = [rows.columns[name] for name in names + target]
    changes = {c.name: c.coarse(_RANGES if c.numeric else _STATES) for c in columns if c.numeric or c.size > _STATES}
    coarse = Design(rows.recoded(changes).for_counting(target), Structure())
    xs = [(name,) for name in names]
    alone, work = information(coarse, xs, target).measured.estimate, 0.0
    firsts, seconds, rough = [], [], []
    for i in progress(range(len(names) - 1), len(names) - 1, "Pairs"):
        later = np.arange(i + 1, len(names))
        firsts.append(np.full(len(later), i))
        seconds.append(later)
        rough.append(information(coarse, xs[i + 1 :], target, xs[i]).measured.estimate - alone[later])
        if (work := work + len(later) * (rows.size.stored + _TABLE_PRICE)) > _WORK:
            break
    return np.concatenate(firsts), np.concatenate(seconds), np.concatenate(rough)
