"""The feature encoding, which lives in `wl.features`."""

from wl.features import FEATURES, Encoding, default_features, has_edge_features, is_molecules

__all__ = ["FEATURES", "Encoding", "default_features", "has_edge_features", "is_molecules"]
