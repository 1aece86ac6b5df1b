"""How the rows were drawn, which turns what an estimator measured into an estimate, a test and an interval."""

from mutua.tables.design.declared import Declared
from mutua.tables.design.dependent import Dependent
from mutua.tables.design.detection import structure_of
from mutua.tables.design.estimates import Estimates, entropy_reach
from mutua.tables.design.independent import Design, Question, needs_plain_counts
from mutua.tables.design.layout import order_by_content
from mutua.tables.design.likeness import Likeness
from mutua.tables.design.significance import is_real
from mutua.tables.design.structure import Structure
from mutua.tables.design.timeline import LaggedDesigns, Timeline
from mutua.tables.design.times import DAY, has_dates
from mutua.tables.store.rows import Rows

__all__ = [
    "DAY",
    "Declared",
    "Dependent",
    "Design",
    "Estimates",
    "LaggedDesigns",
    "Likeness",
    "Question",
    "Structure",
    "Timeline",
    "design_of",
    "entropy_reach",
    "has_dates",
    "is_real",
    "needs_plain_counts",
    "order_by_content",
]


def design_of(rows: Rows, declared: Declared) -> Design:
    structure = structure_of(rows, declared)
    if not structure:
        return Design(rows, structure)
    design = Dependent.of(rows, structure)
    if declared.time:
        # Groups that were only found excuse no repeats.
        design.arrangements[0 if declared.groups else -1].layout.check_times(
            design.held, declared.time, declared.groups
        )
    return design
