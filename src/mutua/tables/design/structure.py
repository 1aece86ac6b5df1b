"""How a table's rows depend on each other, whether that was declared or found."""

from dataclasses import dataclass

from mutua.core.types import Names


@dataclass(frozen=True)
class Structure:
    """It names columns and not rows, so what is found in a preview of a stream holds for any sample of it."""

    copies: Names = ()
    """Rows that agree in all these columns are one row."""
    groups: Names = ()
    """Rows that agree in these belong to one member."""
    measured: bool = False
    """Whether `groups` is a measurement that each member repeats, and not its name."""
    serial: bool = False
    """Whether a row resembles those just before it in its group."""
    time: str | None = None
    """What puts the rows in order. None is the order that they have."""

    def __bool__(self) -> bool:
        return bool(self.copies or self.groups or self.serial)
