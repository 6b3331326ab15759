"""Prove that a network ties two graphs whatever its weights, by running it in a prime field.

Every weight becomes a random element of the field. Sums, products and quotients are exact there,
and any other function is a random hash of its arguments. Two outputs are then equal either as
expressions, or by a coincidence whose chance is known (Schwartz, 1980; Zippel, 1979). Unequal
outputs show nothing, since a ReLU is no random function.
"""

from expressivity.proving.proof import Proof, Prover

__all__ = ["Proof", "Prover"]
