"""The paper's models."""

from gnn.models.network import GraphNetwork
from gnn.models.registry import MODELS, build

__all__ = ["MODELS", "GraphNetwork", "build"]
