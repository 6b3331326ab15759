"""Tasks within a graph: node classification and link prediction, from the same node states."""
