"""One way of lining up the rows, and how much it says that the rows of a pair of columns depend on each other."""

from dataclasses import dataclass, field

import numpy as np

from mutua.core.types import Array, Names
from mutua.tables.design.independent import Question
from mutua.tables.design.layout import Layout
from mutua.tables.design.likeness import Likeness
from mutua.tables.design.structure import Structure
from mutua.tables.design.thinning import Thinning
from mutua.tables.store.rows import MemoryRows

# A column with this intraclass correlation measures members, and not their rows.
_CONSTANT = 0.99


@dataclass
class Arrangement:
    rows: MemoryRows
    structure: Structure
    layout: Layout
    likenesses: dict[str, Likeness] = field(default_factory=dict)

    def likeness(self, names: Names) -> Likeness:
        for name in names:
            if name not in self.likenesses:
                self.likenesses[name] = Likeness.of(self.rows, name, self.layout, self.structure.serial)
        return Likeness.joint([self.likenesses[name] for name in names])

    def is_constant_in_groups(self, names: Names) -> bool:
        return all(self.likeness((name,)).between > _CONSTANT for name in names)

    def is_about_members(self, names: Names) -> bool:
        """A question that names the members is about these ones, and not about new ones."""
        groups = self.structure.groups
        return bool(groups) and not self.structure.measured and set(groups) <= set(names)

    def shared(self, question: Question) -> Likeness:
        """The product of each x's likeness and y's."""
        xs, y, given = question
        # Once the given columns are allowed for, all that is left of y may be its slow part.
        other = self.likeness(y + given if self.likeness(y) else y)
        between, serial = Likeness.stacked([self.likeness(x) for x in xs])
        between[[self.is_about_members(x + y + given) for x in xs]] = 0.0
        return Likeness(between * other.between, serial * other.serial)

    def effects(self, shared: Likeness) -> Array:
        """What each pair's dependence adds to a design effect of 1, on the rows of the layout."""
        return np.asarray(sum(Thinning.none(self.layout).effects(self.layout, shared)))

    def worth(self, shared: Likeness) -> Array:
        """How many independent rows each pair has."""
        serial = Thinning.none(self.layout).effects(self.layout, shared)[1]
        sizes, groups = np.unique(self.layout.sizes, return_counts=True)
        each = sizes / (1 + (sizes - 1) * shared.between[:, None] + serial[:, None])
        return np.asarray(each @ groups * self.rows.size.effective / self.rows.size.stored)
