"""All pairs."""

from typing import Any

from mutua.analyses.shared import method_of, required_names
from mutua.core.limits import check_matrix_size
from mutua.core.results import InformationMatrix
from mutua.core.types import NameOrNames, Unit
from mutua.core.units import per_nat, tolerance_in_nats
from mutua.formats.sources import as_source


def information_matrix(
    source: Any, variables: NameOrNames | None = None, *, unit: Unit = "bits", tolerance: float | None = None
) -> InformationMatrix:
    """The information between every two of `variables`, by default all that are not observed."""
    nats, scale = tolerance_in_nats(tolerance, unit), per_nat(unit)
    known = as_source(source)
    names = required_names(known, known.others() if variables is None else variables, "the variables")
    check_matrix_size(len(names))
    values, chance, methods = known.pairs(names, nats)
    for matrix in values, chance:
        matrix *= scale
        matrix.setflags(write=False)
    return InformationMatrix(
        names, values, chance, dict(known.evidence), unit, method_of(methods), known.notes_on(names)
    ).read_from(known.origin)
