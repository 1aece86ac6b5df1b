"""Everything inside is in nats. The unit is applied once, on the way out."""

import math

from mutua.core.errors import InputError

_PER_NAT = {"bits": 1 / math.log(2), "nats": 1.0}


def per_nat(unit: str) -> float:
    """The factor that turns nats into `unit`."""
    if not isinstance(unit, str) or unit not in _PER_NAT:
        raise InputError(f"The unit must be 'bits' or 'nats', not {unit!r}.")
    return _PER_NAT[unit]


def tolerance_in_nats(tolerance: float | None, unit: str) -> float | None:
    scale = per_nat(unit)
    if tolerance is None:
        return None
    if isinstance(tolerance, str) or not tolerance > 0:
        raise InputError(f"The tolerance must be a positive number, not {tolerance!r}.")
    return float(tolerance) / scale
