"""How many rows a table has, and how many they are worth."""

from dataclasses import dataclass

from mutua.core.arrays import effective_size
from mutua.core.types import Array


@dataclass(frozen=True, slots=True)
class Size:
    """How many rows are stored, and the sum of their weights and of their squares."""

    stored: int
    weight: float
    squares: float
    survey: bool

    @classmethod
    def of(cls, stored: int, weights: Array, survey: bool) -> "Size":
        if not len(weights):
            return cls(stored, stored, stored, survey)
        return cls(stored, float(weights.sum()), float((weights**2).sum()), survey)

    def __add__(self, other: "Size") -> "Size":
        return Size(self.stored + other.stored, self.weight + other.weight, self.squares + other.squares, self.survey)

    @property
    def counted(self) -> bool:
        """Whether a stored row may stand for several equal ones."""
        return not self.survey and self.weight != self.stored

    def unweighted(self) -> "Size":
        return Size(self.stored, self.stored, self.stored, False)

    @property
    def rows(self) -> int:
        """How many rows the table stands for."""
        return self.stored if self.survey else round(self.weight)

    @property
    def effective(self) -> float:
        """Kish's effective sample size for survey weights; otherwise the rows."""
        return effective_size(self.weight, self.squares) if self.survey else float(self.weight)

    @property
    def scale(self) -> float:
        """The factor that makes the weights sum to the effective size."""
        return self.effective / self.weight
