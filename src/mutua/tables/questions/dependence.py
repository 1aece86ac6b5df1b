"""What a reader must know about rows that are not independent: what was found, and how many rows they are worth."""

from typing import NamedTuple

from mutua.core.errors import listing, plural
from mutua.core.types import Names
from mutua.tables.design import Declared, Dependent, Design, has_dates
from mutua.tables.ingest.kinds import is_named_as_member
from mutua.tables.questions.flags import is_identifier

# With fewer independent rows than this, only a very strong link can show.
_FEW_ROWS = 30


class Dependence(NamedTuple):
    independent_rows: int
    notes: tuple[str, ...]


def naming_columns(design: Design, declared: Declared, target: Names) -> Names:
    """Those that only say which member a row is of, or when. They tell nothing about a new member or a later time."""
    found = design.structure
    clock = (declared.time,) if declared.time else ()
    if not isinstance(design, Dependent) or not found.groups or found.measured or declared.groups:
        return declared.groups + clock
    # A column such as a shop or a ticket may be both the groups and a predictor.
    column = design.rows.columns[found.groups[0]]
    fixes_target = column.style == "text" and design.arrangements[0].is_constant_in_groups(target)
    return found.groups * (is_named_as_member(column.name) or fixes_target) + clock


def dependence(design: Design, declared: Declared, names: Names, target: Names) -> Dependence:
    """For some columns against a target; or, without one, against each other."""
    size = design.rows.size
    if not isinstance(design, Dependent):
        return Dependence(round(size.effective), _on_counts(design, names + target))
    measurements = [name for name in names if not only_names_rows(design, name)] or list(names)
    if not target and len(measurements) > 1:
        target = (max(measurements, key=lambda name: design.effect_on_mean((name,))),)
    xs = [(name,) for name in measurements if name not in target]
    if xs and target:
        worth = design.worth(xs, target) if design.is_dependent(xs, target).any() else size.effective
    else:
        worth = max(size.effective / design.effect_on_mean(names + target), 1.0)
    if round(worth) >= round(size.effective):
        return Dependence(round(size.effective), ())
    return Dependence(round(worth), (_note(design, declared, round(worth)),))


def _on_counts(design: Design, names: Names) -> tuple[str, ...]:
    """Counts are taken at their word, even where rows could hardly agree by coincidence."""
    columns = map(design.rows.columns.__getitem__, dict.fromkeys(names) if design.rows.size.counted else ())
    fine = [column.name for column in columns if column.distinct == design.rows.size.stored and not column.lossless]
    if len(fine) < 2:
        return ()
    return (
        f"The counts say that exact values of {listing(fine, 4)} are repeated in independent rows, which is evidence "
        "that they go together. If the rows are copies, or the counts are weights, pass them as weights.",
    )


def only_names_rows(design: Design, name: str) -> bool:
    """Names, dates and serial numbers are as dependent as a column can be, whatever the measurements are."""
    column, found = design.rows.columns[name], design.structure
    naming = (name in found.groups and not found.measured) or name == found.time
    return naming or has_dates(column) or is_identifier(column, design.rows.size.rows)


def _note(design: Dependent, declared: Declared, worth: int) -> str:
    found = ", and ".join(_findings(design, declared))
    sentences = [
        f"{found[0].upper()}{found[1:]}.",
        f"So the {plural(design.rows.size.rows, 'row')} are worth about {plural(worth, 'independent row')}",
        "where that matters most, and the answers allow for it.",
    ]
    if design.share < 1:
        sentences.append(f"Where it matters, they rest on a sample of {plural(design.held.size.rows, 'row')}.")
    if not design.structure.copies and (left_out := design.held.size.stored - len(design.layout.order)):
        sentences.append(f"Where it matters, they leave out {plural(left_out, 'row')} with no group or time.")
    if worth < _FEW_ROWS:
        advice = ": try the changes from one row to the next" * design.structure.serial
        sentences.append(f"That is too few to show much, so intervals are wide{advice}.")
    if not (declared.groups or declared.time):
        sentences.append("To say how they were drawn, give groups, time or independent with the table.")
    return " ".join(sentences)


def _findings(design: Dependent, declared: Declared) -> list[str]:
    found, findings = design.structure, []
    if found.copies:
        findings.append("some rows are repeated: they are exact copies of others")
    if found.groups and found.measured:
        findings.append(f"rows with the same {listing(found.groups)} are alike, like copies or repeated measurements")
    elif found.groups:
        count = plural(len(design.layout.sizes), "group") if design.share == 1 else "groups"
        findings.append(f"the rows come in {count}, by {listing(found.groups)}")
    if declared.time:
        findings.append(f"the rows follow each other in time, by {declared.time!r}")
    elif found.serial:
        order = f"rows that are close in {found.time!r}" if found.time else "neighbouring rows"
        findings.append(f"{order} are alike, as in a time series")
    return findings
