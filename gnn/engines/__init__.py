"""Three ways to take the same training step: per node, per colour, and compiled."""

from gnn.engines.choice import ENGINES, make_engine
from gnn.engines.protocol import EncodedGraphs, Engine

__all__ = ["ENGINES", "EncodedGraphs", "Engine", "make_engine"]
