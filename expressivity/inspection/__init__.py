"""What a data set holds, and the best that a network can do on it."""

from expressivity.inspection.bounds import Ceiling, Floor, ceiling
from expressivity.inspection.conflicts import Conflict
from expressivity.inspection.report import Inspection, inspect

__all__ = ["Ceiling", "Conflict", "Floor", "Inspection", "ceiling", "inspect"]
