"""The paper's nine data sets, against figures from a plain dictionary refinement."""

import numpy as np
import pytest

import wl
from tests.wl.plain_refinement import plain_gram

# Colours in rounds 0 to 4 from the paper's features, and graph classes in round 4.
EXPECTED = {
    "MUTAG": ("label", [7, 33, 174, 572, 1197], 175),
    "PTC": ("label", [19, 160, 1038, 2624, 4000], 337),
    "NCI1": ("label", [37, 292, 4058, 22948, 44508], 4039),
    "PROTEINS": ("label", [3, 297, 20962, 35676, 37940], 1069),
    "IMDB-BINARY": ("degree", [65, 2931, 3595, 3595, 3595], 537),
    "IMDB-MULTI": ("degree", [59, 1869, 2111, 2111, 2111], 387),
    "COLLAB": ("degree", [367, 152413, 159274, 159312, 159313], 4080),
    "REDDIT-BINARY": ("constant", [1, 566, 71893, 244529, 317728], 1998),
    "REDDIT-MULTI-5K": ("constant", [1, 734, 188485, 798817, 1084485], 4999),
}
LARGE = ("COLLAB", "REDDIT-BINARY", "REDDIT-MULTI-5K")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in LARGE)) for name in EXPECTED]
)
def test_colour_counts_and_graph_classes(data_dir, name):
    features, colours, classes = EXPECTED[name]
    graphs = wl.read(name, data_dir=data_dir / "paper")
    if features == "degree":
        graphs = graphs.with_node_labels(graphs.degrees, range(graphs.degrees.max() + 1))
    elif features == "constant":
        graphs = graphs.with_node_labels(None)
    refinement = wl.refine(graphs, rounds=4)
    assert [len(np.unique(refinement.colors(k))) for k in range(5)] == colours
    assert len(np.unique(refinement.classes())) == classes


def test_the_gram_matrix_of_mutag_is_the_plain_one(data_dir):
    graphs = wl.read("MUTAG", data_dir=data_dir / "paper")
    expected = plain_gram(graphs.to_networkx(), 5, node_attr="label")
    assert wl.SubtreeKernel(5).fit_transform(graphs).tolist() == expected
