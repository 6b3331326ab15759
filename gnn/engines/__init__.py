"""Three ways to take the same training step: per node, per colour, and compiled."""

from gnn.engines.choice import Engine, make_engine

__all__ = ["Engine", "make_engine"]
