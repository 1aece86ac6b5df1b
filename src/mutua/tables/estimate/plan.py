"""Decides how a question to a table will be answered. A plan is a value: `describe` prints it, and `run` runs it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields

from mutua.core.types import Names
from mutua.tables.count.keys import Key
from mutua.tables.estimate.screening import has_own_effects, with_clear_codes
from mutua.tables.store.columns import Column
from mutua.tables.store.rows import Rows

# Budgets: the most cells in one dense table, and the fewest that are always worth one.
_MOST_CELLS, _FEW_CELLS = 2**22, 2**16
# Ranks within a stratum are too coarse for two numbers' ladder if there are many strata with fewer rows than this.
_FEW_STRATA, _ROWS_PER_STRATUM = 4, 200
# Counts need this many rows for each joint state of a side, and a regression this many in all.
_ROWS_PER_STATE, _FEWEST_MODELLED = 20, 50
# Budget: the rows that a model of many columns is given.
MOST_MODELLED = 24_000
# Neighbours do as well as a model in up to this many dimensions.
_FEW_COLUMNS = 3
# Neighbours see little past this many columns, or past this many rows where one number is given.
_MOST_SEARCHED, _MOST_SEARCHED_ROWS = 7, 60_000


@dataclass(frozen=True)
class Dense:
    """Count each of some columns against y, in the strata of what is given. All of their codes are bytes.

    A link that turns out too tight for the grid also goes to `Neighbours`. Only the counts can show which.
    """

    xs: Names
    y: Names
    given: Names
    rows: Rows = field(repr=False)
    keys: tuple[Key, Key] = field(repr=False)


@dataclass(frozen=True)
class Sparse:
    """Count only the cells that occur. Every column is categorical."""

    x: Names
    y: Names
    given: Names
    rows: Rows = field(repr=False)
    keys: tuple[Key, Key] = field(repr=False)


@dataclass(frozen=True)
class Neighbours:
    x: Names
    y: Names
    given: Names
    rows: Rows = field(repr=False)


@dataclass(frozen=True)
class Adjusted:
    """Regressions take what is given out of two columns. With `searched`, neighbours also look at what is left."""

    x: str
    y: str
    given: Names
    searched: bool
    rows: Rows = field(repr=False)


@dataclass(frozen=True)
class Higher:
    """Both tend to understate, so the rival stands where it clearly shows more."""

    plan: "Plan"
    rival: "Plan"


@dataclass(frozen=True)
class Itself:
    """Some numbers are on both sides. They tell their entropy, less what is `explained` by what is given."""

    names: Names
    explained: "Plan | None"
    rows: Rows = field(repr=False)


@dataclass(frozen=True)
class Swapped:
    plan: "Plan"


@dataclass(frozen=True)
class Chain:
    """The sum of two terms of the chain rule."""

    first: "Plan"
    second: "Plan"


@dataclass(frozen=True)
class Bounded:
    """The labels y can tell no more than their entropy, less what is `explained` by what is given."""

    plan: "Plan"
    y: Names
    explained: "Plan | None"
    rows: Rows = field(repr=False)


@dataclass(frozen=True)
class AsCodes:
    """Some of a plan's questions are asked again, with a column of whole numbers read as labels."""

    plan: "Plan"
    positions: tuple[int, ...]
    rival: "Plan"


@dataclass(frozen=True)
class Each:
    """Each part answers the questions at its positions."""

    positions: tuple[tuple[int, ...], ...] = field(repr=False)
    parts: tuple["Plan", ...]
    work: float = field(repr=False, default=0.0)


Plan = Dense | Sparse | Neighbours | Adjusted | Higher | Itself | Swapped | Chain | Bounded | AsCodes | Each


def describe(step: Plan) -> str:
    """A line for each step, with those that it rests on indented below."""
    shown, below = [], list[str]()
    for name, value in ((f.name, getattr(step, f.name)) for f in fields(step) if f.repr):
        if name == "parts" or isinstance(value, Plan):
            below += [line for part in (value if name == "parts" else [value]) for line in describe(part).splitlines()]
        elif value:
            shown.append(f"{name}={value}")
    return "\n  ".join([" ".join([type(step).__name__, *shown]), *below])


def plan(rows: Rows, xs: Sequence[Names], y: Names, given: Names) -> Plan:
    """How to find I(x; y | given) for each x."""
    if given:
        xs = [tuple([name for name in x if name not in given]) for x in xs]
        y = tuple(name for name in y if name not in given)
    # A side of one column can be read both ways. Elsewhere, the reading is settled first.
    rows = with_clear_codes(rows, given, y)
    for x in xs:
        if len(x) > 1:
            rows = with_clear_codes(rows, x, y + given)
    if len(y) > 1:
        for x in xs:
            rows = with_clear_codes(rows, y, x + given)
    found = _with_codes_in_x(rows, xs, y, given)
    others = [x + given for x in xs] if given else xs
    if positions := tuple(i for i, own in enumerate(has_own_effects(rows, y, others)) if own):
        rival = _with_codes_in_x(rows.as_categories(y[0]), [xs[i] for i in positions], y, given)
        found = AsCodes(found, positions, rival)
    return found


def _with_codes_in_x(rows: Rows, xs: Sequence[Names], y: Names, given: Names) -> Plan:
    found = _as_read(rows, xs, y, given)
    numbers = (i for i, x in enumerate(xs) if x and rows.columns[x[0]].numeric)
    positions = tuple(i for i in numbers if any(has_own_effects(rows, xs[i], [y + given])))
    rivals = [_as_read(rows.as_categories(xs[i][0]), [xs[i]], y, given) for i in positions]
    return AsCodes(found, positions, _one_by_one(rivals)) if positions else found


def _one_by_one(parts: Sequence[Plan], work: float = 0.0) -> Plan:
    return parts[0] if len(parts) == 1 else Each(tuple((i,) for i in range(len(parts))), tuple(parts), work)


def _numbers(rows: Rows, names: Names) -> Names:
    return tuple([name for name in names if rows.columns[name].numeric])


def _is_countable(rows: Rows, names: Names) -> bool:
    """One column, or several categorical ones."""
    return all(rows.columns[name].counted for name in names) and (len(names) == 1 or not _numbers(rows, names))


def _as_read(rows: Rows, xs: Sequence[Names], y: Names, given: Names) -> Plan:
    """Counts where they can answer, and else the rows themselves."""
    if not (_is_countable(rows, y) and _is_countable(rows, given)) or _numbers(rows, given):
        return _from_rows(rows, xs, y, given)
    keys = Key.of(rows, y), Key.of(rows, given)
    found = _counted(rows, xs, y, given, keys)
    # Where most strata hold a few rows, counts show little of what a column adds.
    pairs = len(y) == 1 and not rows.columns[y[0]].only_counted and all(len(x) == 1 and x != y for x in xs)
    if len(given) > 1 and pairs and _is_thin(rows, keys[1].size):
        return Higher(found, _one_by_one([Adjusted(x[0], y[0], given, False, rows) for x in xs]))
    return found


def needs_model(rows: Rows, x: Names, y: Names, given: Names) -> bool:
    """Whether a side has too many columns for counts or neighbours alone."""
    if max(len(x), len(y)) < 2 or not (x and y) or set(x) & set(y) or rows.size.stored < _FEWEST_MODELLED:
        return False
    columns = [rows.columns[name] for name in x + y + given]
    if not all(column.counted for column in columns):
        return False
    if any(rows.columns[name].numeric for name in max(x, y, key=len)):
        return len(columns) > _FEW_COLUMNS
    labels = [name for name in max(x, y, key=len) + given if not rows.columns[name].numeric]
    return _is_thin(rows, Key.of(rows, labels).size)


def _is_thin(rows: Rows, states: float) -> bool:
    """Whether the rows are too few to count another column against so many states."""
    return rows.size.effective < _ROWS_PER_STATE * states and rows.size.stored >= _FEWEST_MODELLED


def _counted(rows: Rows, xs: Sequence[Names], y: Names, given: Names, keys: tuple[Key, Key]) -> Plan:
    fits = _fit_dense_tables(rows, xs, y, keys)
    dense = tuple([i for i, fit in enumerate(fits) if fit])
    together = Dense(tuple([xs[i][0] for i in dense]), y, given, rows, keys)
    if len(dense) == len(xs):
        return together
    rest = tuple([i for i, fit in enumerate(fits) if not fit])
    work = 0.0 if rows.streamed else 20.0 * len(rest) * rows.size.stored
    apart = _one_by_one([_not_dense(rows, xs[i], y, given, keys) for i in rest], work)
    return Each((dense, rest), (together, apart)) if dense else apart


def _fit_dense_tables(rows: Rows, xs: Sequence[Names], y: Names, keys: tuple[Key, Key]) -> list[bool]:
    y_key, strata = keys
    others, y_numeric = y_key.size * strata.size, bool(_numbers(rows, y))
    small_strata = y_numeric and strata.size > max(_FEW_STRATA, rows.size.effective / _ROWS_PER_STRATUM)
    # Unless the ladder needs it, a table with more cells than rows is counted faster by the cells that occur.
    worth_holding = max(_FEW_CELLS, min(rows.size.stored, _MOST_CELLS))

    def fits(column: Column) -> bool:
        itself = (column.name,) == y
        if column.numeric and (small_strata or (itself and not (column.lossless and column.may_be_codes))):
            return False
        return column.fits_byte and column.size * others <= (
            _MOST_CELLS if y_numeric or column.numeric else worth_holding
        )

    return [len(x) == 1 and fits(rows.columns[x[0]]) for x in xs]


def _not_dense(rows: Rows, x: Names, y: Names, given: Names, keys: tuple[Key, Key]) -> Plan:
    if not _is_countable(rows, x) or _numbers(rows, x):
        return _from_rows(rows, [x], y, given)
    if not _numbers(rows, y):
        return Sparse(x, y, given, rows, keys)
    x_key, (y_key, strata) = Key.of(rows, x), keys
    if x_key.size * y_key.size * strata.size > _MOST_CELLS:
        return _from_rows(rows, [x], y, given)
    return Swapped(Dense(y, x, given, rows, (x_key, strata)))  # it is the numeric side whose codes are bytes


def _from_rows(rows: Rows, xs: Sequence[Names], y: Names, given: Names) -> Plan:
    """For what needs the rows themselves, or a sample of them, and not only their counts."""

    def one(x: Names) -> Plan:
        shared = tuple(name for name in x if name in y)
        if _numbers(rows, shared):
            return _itself(rows, shared, given)
        held = rows.in_memory(x + y + given)
        if not all(rows.columns[name].counted for name in x + y + given):
            return _as_read(held, [x], y, given)
        return Swapped(_bounded(held, Swapped(_by_neighbours(held, x, y, given)), x, given))

    return _bounded(rows, _one_by_one(list(map(one, xs))), y, given)


def _itself(rows: Rows, names: Names, given: Names) -> Plan:
    if len(names) == 1 and not given:
        return Itself(names, None, rows)
    held = rows.in_memory(names + given)
    for name in _numbers(held, names):
        held = held.as_categories(name)
    return Itself(names, _as_read(held, [names], given, ()) if given else None, held)


def _by_neighbours(rows: Rows, x: Names, y: Names, given: Names) -> Plan:
    many = len(x + y + given) > _MOST_SEARCHED
    if len(x) == len(y) == 1 and _numbers(rows, given) and x != y and rows.size.stored >= _FEWEST_MODELLED:
        smooth = [rows.columns[name].smooth for name in x + y]
        long = all(smooth) and len(given) == 1 and rows.size.stored > _MOST_SEARCHED_ROWS
        if any(smooth) or len(given) > 1:
            return Adjusted(x[0], y[0], given, not (many or long), rows)
    for side, other in (x, y), (y, x):
        numbers = _numbers(rows, side)
        if 0 < len(numbers) < len(side) and not many:
            # Numbers come first and categories after, each with the estimator that suits it.
            labels = tuple(name for name in side if name not in numbers)
            return Chain(_as_read(rows, [numbers], other, given), _as_read(rows, [labels], other, given + numbers))
    return Neighbours(x, y, given, rows)


def _bounded(rows: Rows, found: Plan, names: Names, given: Names) -> Plan:
    if _numbers(rows, names):
        return found
    held = rows.in_memory(names + given)
    return Bounded(found, names, _as_read(held, [names], given, ()) if names and given else None, held)
