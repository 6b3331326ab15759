"""The encoded inputs, which live in `wl.inputs`."""

from wl.inputs import EncodedGraphs, Inputs, Ints, by_first_occurrence

__all__ = ["EncodedGraphs", "Inputs", "Ints", "by_first_occurrence"]
