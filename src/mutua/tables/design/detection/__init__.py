"""Finds out how a table's rows were drawn, where nobody has said: first copies, then times, members and order."""

from dataclasses import replace

import numpy as np

from mutua.tables.design.declared import Declared
from mutua.tables.design.detection.clocks import find_clock
from mutua.tables.design.detection.copies import copied_columns
from mutua.tables.design.detection.members import find_members
from mutua.tables.design.detection.series import are_stretches, find_series, is_in_runs
from mutua.tables.design.layout import originals
from mutua.tables.design.structure import Structure
from mutua.tables.design.times import has_dates
from mutua.tables.ingest.kinds import is_named_as_member
from mutua.tables.store.rows import MemoryRows, Rows


@np.errstate(invalid="ignore", over="ignore")  # steps between infinite values are undefined, and show nothing
def structure_of(rows: Rows, declared: Declared) -> Structure:
    found = Structure(groups=declared.groups, serial=bool(declared.time), time=declared.time)
    # With counts, a stored row is a cell of a table of frequencies, and no draw.
    if declared.independent or rows.size.counted or (declared.groups and declared.time):
        return found
    preview = rows.preview()
    share = preview.size.stored / rows.size.stored
    if not declared.time:
        found = replace(found, copies=copied_columns(preview, share))
        preview = _without_copies(preview, found)
        clock = find_clock(preview, share, declared.groups)
        # A table of a curve may well count its rows in a column called t. Dates, or a panel, say more.
        if clock and clock.regular and (clock.groups or has_dates(preview.columns[clock.time])):
            found = replace(found, groups=clock.groups, serial=True, time=clock.time)
    if not found.groups and (members := find_members(preview, share, found.time)):
        if not found.time and are_stretches(preview, members):
            return replace(found, serial=True)
        found = replace(found, groups=(members.name,), measured=members.measured)
    return found if found.time else find_series(preview, found)


def as_series(rows: MemoryRows, found: Structure, declared: Declared) -> Structure:
    """A lag needs an order and the ends of each series, even where neighbouring rows are not alike."""
    named = bool(found.groups) and not found.measured and is_named_as_member(found.groups[0])
    series = Structure(found.copies, declared.groups or found.groups * named, serial=True, time=declared.time)
    if declared.time:
        return series
    rows = _without_copies(rows, found)
    for groups in dict.fromkeys([series.groups, declared.groups, declared.groups or found.groups]):
        if clock := find_clock(rows, 1.0, groups):
            return replace(series, groups=clock.groups, time=clock.time)
    if found.groups and not found.measured and is_in_runs(rows, found.groups[0]):
        return replace(series, groups=found.groups)
    return series


def _without_copies(rows: MemoryRows, found: Structure) -> MemoryRows:
    return rows.take((list(rows.columns), originals(rows, found.copies))) if found.copies else rows
