"""How high the degree of a tensor's entries can be, as fractions in the weights and the hashes."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Degree:
    """All entries are written over one denominator, to which each division gave a factor."""

    excess: int = 1  # of the numerators' degree over the denominator's
    factors: Counter[object] = field(default_factory=Counter)  # their degrees
    vanishes: bool = False  # an entry may be zero for a whole region of weights, as a ReLU's is

    @property
    def total(self) -> int:
        return self.excess + self.factors.total()

    def __or__(self, other: "Degree") -> "Degree":
        """Of a sum, or of entries taken from either tensor."""
        vanishes = self.vanishes or other.vanishes
        return Degree(max(self.excess, other.excess), self.factors | other.factors, vanishes)

    def __mul__(self, other: "Degree") -> "Degree":
        vanishes = self.vanishes or other.vanishes
        return Degree(self.excess + other.excess, self.factors + other.factors, vanishes)

    def __pow__(self, times: int) -> "Degree":
        factors = Counter({factor: degree * times for factor, degree in self.factors.items()})
        return Degree(self.excess * times, factors, self.vanishes)

    def inverted(self, entries: int) -> "Degree":
        return Degree(0, Counter({object(): entries * self.total}))
