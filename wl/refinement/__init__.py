"""Exact colour refinement, under 1-WL and the five weaker rules."""

from wl.refinement.rounds import Refinement, refine
from wl.refinement.rules import READOUTS, RULES, Rule

__all__ = ["READOUTS", "RULES", "Refinement", "Rule", "refine"]
