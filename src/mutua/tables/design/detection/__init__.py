"""Finds out how a table's rows were drawn, where nobody has said: first copies, then members, then order."""

from dataclasses import replace

from mutua.tables.design.declared import Declared
from mutua.tables.design.detection.copies import copied_columns
from mutua.tables.design.detection.members import find_members
from mutua.tables.design.detection.series import are_stretches, find_series
from mutua.tables.design.layout import originals
from mutua.tables.design.structure import Structure
from mutua.tables.store.rows import Rows


def structure_of(rows: Rows, declared: Declared) -> Structure:
    found = Structure(groups=declared.groups, serial=bool(declared.time), time=declared.time)
    # With counts, a stored row is a cell of a table of frequencies, and no draw.
    if declared.independent or rows.size.counted or (declared.groups and declared.time):
        return found
    preview = rows.preview()
    share = preview.size.stored / rows.size.stored
    copies = () if declared.time else copied_columns(preview, share)
    if copies:
        found = replace(found, copies=copies)
        preview = preview.take((list(preview.columns), originals(preview, copies)))
    if not declared.groups and (members := find_members(preview, share, declared.time)):
        if not declared.time and are_stretches(preview, members):
            return replace(found, serial=True)
        found = replace(found, groups=(members.name,), measured=members.measured)
    return found if declared.time else find_series(preview, found)
