"""Score a test or a model on benchmark suites of graph pairs."""

from expressivity.suites.scoring import PartScore, SuiteScore, score_suite

__all__ = ["PartScore", "SuiteScore", "score_suite"]
