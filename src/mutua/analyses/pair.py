"""Questions about one variable or one pair."""

from typing import Any

from mutua.analyses.shared import optional, required_names
from mutua.core.answers import Estimate, Terms
from mutua.core.results import Decomposition, Information
from mutua.core.source import Source
from mutua.core.types import Names, Unit
from mutua.core.units import per_nat, tolerance_in_nats
from mutua.formats.sources import as_source, source_of_samples


def _resolve(source: Any, **sides: Any) -> tuple[Source, list[Names]]:
    """The source, and the names on each side. Without a source, the sides are the data."""
    if source is None:
        return source_of_samples(sides)
    known = as_source(source, needed=sides.values())
    return known, [
        known.names(typed) if role == "given" else required_names(known, typed, role) for role, typed in sides.items()
    ]


def _information(estimate: Estimate, symbol: str, sides: list[Names], source: Source, unit: Unit) -> Information:
    *asked, given = sides
    conditions = ", ".join([*given, *(f"{name}={state}" for name, state in source.evidence.items())])
    subject = f"{symbol}({'; '.join(map(', '.join, asked))}{' | ' if conditions else ''}{conditions})"
    scale = per_nat(unit)
    return Information(
        estimate.value * scale,
        estimate.low * scale,
        estimate.high * scale,
        estimate.chance * scale,
        unit,
        estimate.method,
        subject,
        source.notes_on(sum(sides, ())),
    ).read_from(source.origin)


def mutual_information(
    x: Any, y: Any, given: Any = None, *, source: Any = None, unit: Unit = "bits", tolerance: float | None = None
) -> Information:
    """How much x tells about y, on average over the values of `given`.

    With a source, each is a name or a sequence of names, taken jointly. Without one, each is the data:
    a vector, or a 2-D array with a row per sample. `tolerance` is the half-width asked of an integration.
    """
    nats = tolerance_in_nats(tolerance, unit)
    known, sides = _resolve(source, x=x, y=y, given=given)
    return _information(known.information([sides[0]], sides[1], sides[2], nats)[0], "I", sides, known, unit)


def entropy(
    x: Any, given: Any = None, *, source: Any = None, unit: Unit = "bits", tolerance: float | None = None
) -> Information:
    """The uncertainty in x that is left once `given` is known. It is differential for a continuous x."""
    nats = tolerance_in_nats(tolerance, unit)
    known, sides = _resolve(source, x=x, given=given)
    return _information(known.entropy(sides[0], sides[1], nats), "H", sides, known, unit)


def decompose(
    x: Any, y: Any, *, source: Any = None, unit: Unit = "bits", tolerance: float | None = None
) -> Decomposition:
    """The information between x and y by every route, each computed on its own, with the entropies."""
    nats = tolerance_in_nats(tolerance, unit)
    known, (xs, ys) = _resolve(source, x=x, y=y)
    return decomposition(known, xs, ys, known.terms(xs, ys, nats), unit)


def decomposition(source: Source, x: Names, y: Names, terms: Terms, unit: Unit) -> Decomposition:
    scale = per_nat(unit)
    routes = {name: value * scale for name, value in terms.routes.items()}
    return Decomposition(
        x=", ".join(x),
        y=", ".join(y),
        mi=terms.mi.value * scale,
        low=terms.mi.low * scale,
        high=terms.mi.high * scale,
        chance=terms.mi.chance * scale,
        entropy_x=optional(terms.entropy_x * scale),
        entropy_y=optional(terms.entropy_y * scale),
        entropy_x_given_y=optional(terms.entropy_x_given_y * scale),
        entropy_y_given_x=optional(terms.entropy_y_given_x * scale),
        joint_entropy=optional(terms.joint_entropy * scale),
        routes=routes,
        disagreement=max(routes.values()) - min(routes.values()) if len(routes) > 1 else 0.0,
        continuous=tuple(side for side, names in (("x", x), ("y", y)) if "numeric" in map(source.kind, names)),
        evidence=dict(source.evidence),
        unit=unit,
        method=terms.mi.method,
        notes=source.notes_on(x + y),
    ).read_from(source.origin)
