"""Runs a plan: counts what it says, and hands the counts or the rows to an estimator."""

import math

import numpy as np

from mutua.core.answers import Method
from mutua.core.measures import Joints, entropy_of
from mutua.core.threads import parallel, progress
from mutua.core.types import Array, Names
from mutua.tables.count.batches import batches_against, run_batches
from mutua.tables.count.keys import Key, count_cells
from mutua.tables.estimate import plan as steps
from mutua.tables.estimate.measurements import CLEARLY, Measurements
from mutua.tables.estimate.plug_in import Counts
from mutua.tables.estimate.readings import Sides, as_numbers, estimate_tables, smoother_unless_exceeded
from mutua.tables.store.rows import Rows
from mutua.tables.store.samples import scattered

# Budgets for a Gaussian's value: its columns, and their square times its rows.
_MOST_GAUSSIAN, _GAUSSIAN_WORK = 500, 5 * 10**8


def run(step: steps.Plan) -> Measurements:
    match step:
        case steps.Dense():
            return _dense(step)
        case steps.Sparse(x, _, _, rows, (y_key, z_key)):
            x_key = Key.of(rows, x)
            shape = z_key.size, x_key.size, y_key.size
            return Counts.of_cells(count_cells(rows, z_key, x_key, y_key), shape, rows.size).estimate()
        case steps.Neighbours(x, y, given, rows):
            return _neighbours(rows, x, y, given)
        case steps.Adjusted():
            return _adjusted(step)
        case steps.Higher(first, rival):
            return _higher(run(first), run(rival))
        case steps.Itself():
            return _itself(step)
        case steps.Swapped(inner):
            return run(inner).swapped()
        case steps.Chain(first, second):
            return as_numbers(run(first).plus(run(second)), True, True)
        case steps.Bounded():
            return _bounded(step)
        case steps.AsCodes():
            return _as_codes(step)
        case steps.Each():
            return _each(step)


def _each(step: steps.Each) -> Measurements:
    parts = step.parts
    answers = (
        parallel(run, parts, step.work, "Estimating")
        if step.work
        else map(run, progress(parts, len(parts), "Estimating"))
    )
    return Measurements.joined(list(answers)).take(np.argsort(np.concatenate(step.positions)))


def _dense(step: steps.Dense) -> Measurements:
    rows, (y_key, z_key) = step.rows, step.keys
    sides = Sides.of([*map(rows.columns.__getitem__, step.xs), rows.columns[step.y[0]] if len(step.y) == 1 else None])
    ordered = bool(sides.ranges.any())
    spans, batches = zip(*batches_against(rows, step.xs, y_key, z_key, ordered))

    def finish(i: int, joints: Joints, squares: Array) -> Measurements:
        pairs = np.full((len(joints.shapes), 2), -1)
        pairs[:, 0] = range(spans[i].start, spans[i].stop)
        return estimate_tables(joints, squares, sides.paired(pairs) if ordered else None, rows.size)

    found = Measurements.joined(run_batches(rows, [*step.xs, *step.y, *step.given], batches, finish))
    for i in np.flatnonzero(found.unresolved).tolist():
        at = slice(i, i + 1)
        found.put(at, resolved(found.take(at), _neighbours(rows, (step.xs[i],), step.y, step.given)))
    return found


def _neighbours(rows: Rows, x: Names, y: Names, given: Names) -> Measurements:
    from mutua.tables.estimate.neighbours import MOST_DIMENSIONS, estimate_by_neighbours  # slow to import

    if not (x and y):
        return Measurements.of(1, Method.PLUG_IN, rows=rows.size.effective, ceiling=0.0)
    held, names = rows.in_memory(x + y + given), x + y + given
    if len(names) > MOST_DIMENSIONS:  # only a Gaussian's value is then left, if there is one
        if len(names) > _MOST_GAUSSIAN or not all(held.columns[name].smooth for name in x + y):
            return Measurements.of(1, Method.NEIGHBOURS, rows=rows.size.effective, unseen=math.inf)
        held = held.take((names, scattered(held.size.stored, _GAUSSIAN_WORK // len(names) ** 2)))
    found = estimate_by_neighbours(
        held.block, [[held.columns[name] for name in side] for side in (x, y, given)], held.size
    )
    most = min(sum(held.columns[name].entropy for name in side) for side in (x, y))
    return found._replace(estimate=np.minimum(found.estimate, most))


def _higher(thin: Measurements, rival: Measurements) -> Measurements:
    """Thin counts keep their high top, unless the rival has found what they missed."""
    found = rival.estimate - CLEARLY * rival.noise > thin.estimate
    return thin._replace(unseen=np.where(found, 0.0, thin.unseen)).or_higher(rival)


def _adjusted(step: steps.Adjusted) -> Measurements:
    from mutua.tables.estimate.models.residuals import Residuals  # slow to import

    held = step.rows.in_memory((step.x, step.y, *step.given))
    left = Residuals.of(held, step.x, step.y, step.given)
    both = run(steps.plan(left.rows, [(left.y,), (left.neighbours_y,)], (left.x,), left.strata))
    own, spurious = as_numbers(both.take(slice(1)), True, True), both.take(slice(1, 2))
    found = left.corrected(own, spurious)
    if step.searched:
        searched = _neighbours(left.rows, (left.x,), (left.y,), step.given)
        if spurious.estimate[0] <= CLEARLY * spurious.noise[0]:
            found = searched.or_higher(found)
        elif searched.estimate[0] <= searched.noise[0]:  # neighbours have allowed for what the regressions missed
            found = searched
        else:  # both read high
            found = found._replace(estimate=np.minimum(found.estimate, searched.estimate))
    most = min(held.columns[name].entropy for name in (step.x, step.y))
    return found._replace(estimate=np.minimum(found.estimate, most))


def resolved(ladder: Measurements, neighbours: Measurements) -> Measurements:
    """Where the grid is too coarse, neighbours may see further. Both tend to understate, so the higher stands."""
    higher = ladder.where(neighbours.estimate > ladder.estimate, neighbours)
    return ladder._replace(
        method=higher.method,
        estimate=np.fmin(higher.estimate, np.fmin(ladder.entropy_x, ladder.entropy_y)),
        noise=higher.noise,
        unseen=np.where(np.isinf(neighbours.unseen), math.inf, higher.unseen),
        unresolved=np.zeros(len(higher.noise)),
    )


def _itself(step: steps.Itself) -> Measurements:
    """A number tells everything about itself: as much as the rows can show, and in truth without bound."""
    rows, first = step.rows.size.effective, step.rows.columns[step.names[0]]
    # A number that is alone knows its entropy. Otherwise the plan has turned every column into labels.
    entropy = (
        first.entropy if first.numeric else _entropy_left(step.rows, Key.of(step.rows, step.names), step.explained)
    )
    return Measurements.of(
        1,
        Method.PLUG_IN,
        rows=rows,
        estimate=entropy,
        noise=entropy * bool(step.explained),  # what is given may leave nothing of it
        unseen=math.inf,
        statistic=2 * rows * entropy,
        statistic_freedom=1.0,
    )


def _entropy_left(rows: Rows, labels: Key, explained: steps.Plan | None) -> float:
    whole = entropy_of(labels.cells(rows)[1])
    return whole - float(np.clip(run(explained).estimate[0], 0.0, whole)) if explained else whole


def _bounded(step: steps.Bounded) -> Measurements:
    found, key = run(step.plan), Key.of(step.rows, step.y)
    left = _entropy_left(step.rows, key, step.explained)
    return found._replace(
        estimate=np.minimum(found.estimate, left),
        ceiling=np.minimum(found.ceiling, math.log(key.size)),
        entropy_y=np.full(len(found.estimate), left),
    )


def _as_codes(step: steps.AsCodes) -> Measurements:
    found, at = run(step.plan), np.array(step.positions)
    smooth = found.take(at)
    chosen = smoother_unless_exceeded(smooth, run(step.rival))
    found.put(at, as_numbers(chosen, np.isnan(smooth.entropy_x), np.isnan(smooth.entropy_y)))
    return found
