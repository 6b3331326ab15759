"""Four remarks of the paper that it does not test, each measured on generated data.

Every function trains small networks for several seeds, which decide the data too, and returns an
`Experiment`. It shows itself as a table in Jupyter, and `plot.experiment` draws it.
"""

from expressivity.experiments.links import links_from_node_states
from expressivity.experiments.results import Experiment
from expressivity.experiments.roles import mean_against_sum
from expressivity.experiments.skeletons import max_keeps_a_skeleton
from expressivity.experiments.subtrees import similar_subtrees

__all__ = [
    "Experiment",
    "links_from_node_states",
    "max_keeps_a_skeleton",
    "mean_against_sum",
    "similar_subtrees",
]
