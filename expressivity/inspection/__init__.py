"""What a data set holds, and the best that a network can do on it."""

from expressivity.inspection.bounds import Ceiling, Floor, ceiling
from expressivity.inspection.conflicts import Conflict
from expressivity.inspection.hierarchy import Level
from expressivity.inspection.links import LinkCeiling, LinkConflict, LinkCounts
from expressivity.inspection.model.record import Collision, ModelFindings
from expressivity.inspection.record import Target
from expressivity.inspection.report import Inspection, inspect

__all__ = [
    "Ceiling",
    "Collision",
    "Conflict",
    "Floor",
    "Inspection",
    "Level",
    "LinkCeiling",
    "LinkConflict",
    "LinkCounts",
    "ModelFindings",
    "Target",
    "ceiling",
    "inspect",
]
