import networkx as nx
import numpy as np
import pytest
import scipy.sparse
import torch
from torch_geometric.data import Batch, Data, HeteroData, InMemoryDataset
from torch_geometric.loader import DataLoader
from torch_geometric.transforms import AddSelfLoops, ToSparseTensor

import wl
from tests.wl.formats.samples import content, edges, node_labels


def data(arcs, **attributes):
    tensors = {k: torch.tensor(v) if isinstance(v, list) else v for k, v in attributes.items()}
    return Data(edge_index=torch.tensor(arcs, dtype=torch.int64).reshape(-1, 2).T, **tensors)


def test_networkx_graphs_are_taken_as_given():
    graphs = wl.as_graphs([nx.MultiGraph([(0, 1), (0, 1), (1, 1)]), nx.Graph(), nx.empty_graph(2)])
    assert (graphs.sizes.tolist(), graphs.degrees.tolist()) == ([2, 0, 2], [2, 3, 0, 0])
    assert wl.as_graphs(nx.DiGraph([("a", "b")])).edge_index.tolist() == [[0], [1]]


def test_views_and_tuple_names():
    view = nx.grid_2d_graph(3, 3).subgraph([(1, 1), (0, 1), (0, 0)])
    assert edges(wl.as_graphs(view)) == [[((0, 0), (0, 1)), ((0, 1), (1, 1))]]
    assert edges(wl.as_graphs(nx.DiGraph([(0, 1)]).reverse(copy=False))) == [[(1, 0)]]


def test_attributes_count_only_when_named():
    graph = nx.Graph([("a", "b", {"bond": 2})])
    graph.nodes["a"]["atom"] = "C"
    assert wl.as_graphs(graph).node_labels is None
    assert wl.as_graphs(graph, edge_attr="bond").edge_vocabulary == (2,)
    with pytest.raises(wl.InputError, match="'atom' of node 'b' of graph 1: the label is missing"):
        wl.as_graphs([graph.subgraph("a"), graph], node_attr="atom")
    with pytest.raises(wl.InputError, match=r"'order' of edge \('b', 'a'\)"):
        wl.as_graphs(graph, edge_attr="order")


class Listed(InMemoryDataset):
    def __init__(self, items):
        super().__init__()
        self.data, self.slices = self.collate(items)


@pytest.mark.parametrize("gather", [list, iter, Batch.from_data_list, Listed, DataLoader])
def test_pyg_collections_keep_an_edgeless_last_graph(gather):
    items = [data([(0, 1), (1, 0)], x=[[1.0, 0], [0, 1]], y=[5]), data([], x=[[1.0, 0]], y=[-1])]
    graphs = wl.as_graphs(gather(items))
    assert (edges(graphs), graphs.directed) == ([[(0, 1)], []], False)
    assert node_labels(graphs) == [(1, 0), (0, 1), (1, 0)]
    assert graphs.node_attributes.tolist() == [[1, 0], [0, 1], [1, 0]]
    assert graphs.targets.tolist() == [5, -1]


def test_an_edge_index_is_taken_as_given():
    assert wl.as_graphs(data([(0, 1)], num_nodes=3)).directed
    assert wl.as_graphs(data([(0, 1), (1, 0), (0, 1)], num_nodes=2)).directed
    assert wl.as_graphs(data([(0, 1), (1, 0)] * 2, num_nodes=2)).num_edges == 2
    assert wl.as_graphs(Data(num_nodes=2, y=torch.tensor([0, 1]))).targets is None


def test_pyg_labels_by_name():
    item = data([(0, 1), (1, 0)], x=[[0.1], [0.2]], z=[6, 6], edge_attr=[1, 2])
    assert node_labels(wl.as_graphs(item, node_attr="z")) == [6, 6]
    assert not wl.as_graphs(item, edge_attr=False).directed
    assert wl.as_graphs(item).directed


def test_pygs_edge_features_count_unless_they_are_left_out():
    single, double, bare = (
        data([(0, 1), (1, 0)], x=[[6], [6]], **edges)
        for edges in ({"edge_attr": [[1, 0]] * 2}, {"edge_attr": [[2, 0]] * 2}, {})
    )
    assert wl.compare(single, double).distinguished
    graphs = wl.as_graphs([single, double])
    assert (graphs.left_out, graphs.edge_labels_are_attributes) == ((), True)
    assert wl.graph_hashes([single, double], edge_attr=False) == [wl.graph_hash(bare)] * 2
    tie = wl.compare(single, double, edge_attr=False)
    assert "ties A and B in every round, leaving out the edge labels" in tie._repr_html_()
    assert wl.as_graphs([single, bare]).left_out == ("edge_attr",)


def test_all_that_pyg_data_has_beside_its_labels_is_named():
    def left_out(**more):
        item = data([(0, 1), (1, 0), (1, 2), (2, 1)], x=[[6]] * 3, edge_attr=[[1]] * 4, **more)
        return wl.as_graphs(item).left_out

    assert left_out(edge_weight=[1, 1, 2, 2], z=[6, 6, 8]) == ("z", "edge_weight")
    assert left_out(edge_type=[3] * 4, z=[6] * 3) == ()


@pytest.mark.parametrize("odd", [0, 1, 199])
def test_one_attribute_that_differs_from_its_label_is_left_out(odd):
    rows = np.zeros((200, 1))
    fields = {"node_labels": np.zeros(200, int), "node_vocabulary": (0,), "node_attributes": rows}
    assert wl.Graphs.from_arcs([200], [], [], **fields).left_out == ()
    rows[odd] = 1
    assert wl.Graphs.from_arcs([200], [], [], **fields).left_out == ("node attributes",)


def test_to_pyg_and_back_keeps_names_labels_and_targets():
    graph = nx.Graph([("NA", ("a", 1), {"bond": "="}), ("NA", 7, {"bond": "-"})])
    nx.set_node_attributes(graph, dict(zip(graph, "COC", strict=True)), "atom")
    graphs = wl.as_graphs([graph, graph], node_attr="atom", edge_attr="bond").with_targets([0, 2])
    items = graphs.to_pyg()
    assert items[0].validate()
    assert items[0].x.tolist() == [[1, 0], [0, 1], [1, 0]]
    back = wl.as_graphs(Batch.from_data_list(items), node_attr="node_type", edge_attr="edge_type")
    for field in ("indices", "node_labels", "edge_labels", "node_names", "targets"):
        assert getattr(back, field).tolist() == getattr(graphs, field).tolist()


@pytest.mark.parametrize(
    "form", [list, np.array, torch.tensor, scipy.sparse.csr_array, scipy.sparse.lil_matrix]
)
def test_matrices(form):
    def convert(rows):
        return wl.as_graphs(form(rows if form is list else np.array(rows)))

    assert content(convert([[1, 1], [1, 0]])) == content(wl.as_graphs(nx.Graph([(0, 0), (0, 1)])))
    assert edges(convert([[0, 0], [1, 0]])) == [[(1, 0)]]


def test_matrix_entries_are_labels_on_request(caplog):
    matrix = np.array([[0, 2.5], [2.5, 0]])
    assert not wl.as_graphs(matrix).use_edge_labels
    assert "each non-zero entry" in caplog.text
    assert wl.as_graphs(matrix, edge_attr="weight").edge_vocabulary == (2.5,)
    assert wl.as_graphs(scipy.sparse.coo_array(([0], ([0], [1])), shape=(2, 2))).num_edges == 0


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("MUTAG", "wl.read"),
        (None, "not NoneType"),
        ([nx.Graph(), 3], "not int"),
        ({"a": nx.Graph()}, "not dict"),
        (np.zeros((2, 3)), "square"),
        ([[0, 1], [1]], "equally long"),
        (np.array([[np.nan]]), "NaN"),
        (HeteroData(), "to_homogeneous"),
        (data([(0, 2)], num_nodes=2), "names node 2"),
        (data([(0, -1)], num_nodes=2), "names node -1"),
        (data([], x=[[0.0], [np.nan]]), "node 1 of graph 0: NaN"),
        (data([], x=[[0.0]], num_nodes=2), "not 2 rows"),
        (Data(edge_index=torch.zeros(3, 2), num_nodes=2), "shape (2, arcs)"),
        (data([(0, 1)], batch=[0, 1], num_nodes=2), "outside it"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_graph_is_refused(source, expected):
    with pytest.raises(wl.InputError) as caught:
        wl.as_graphs(source)
    assert expected in str(caught.value)


@pytest.mark.parametrize("source", [wl.as_graphs(nx.path_graph(2)), np.ones((2, 2))])
def test_a_node_label_that_is_not_there_is_refused(source):
    with pytest.raises(wl.InputError, match="'atom' was asked for"):
        wl.as_graphs(source, node_attr="atom")


def test_several_attributes_are_refused():
    with pytest.raises(wl.InputError, match="each name one attribute"):
        wl.as_graphs(nx.path_graph(2), node_attr=["atom", "charge"])


def test_the_parts_of_a_torch_data_set():
    paths = [data([(i, i + 1) for i in range(n)], num_nodes=n + 1, y=[n]) for n in range(5)]
    some, rest = torch.utils.data.random_split(paths, [2, 3])
    assert wl.as_graphs(some).targets.tolist() == list(some.indices)
    joined = wl.as_graphs(torch.utils.data.ConcatDataset([some, rest]))
    assert joined.sizes.tolist() == [n + 1 for n in (*some.indices, *rest.indices)]


def test_a_faulty_attribute_stops_nothing_until_it_is_asked_for(caplog):
    looped = AddSelfLoops()(data([(0, 1), (1, 0)], num_nodes=2, edge_attr=[[1.0], [1.0]]))
    graphs = wl.as_graphs(looped)
    assert (graphs.num_edges, graphs.edge_attributes) == (3, None)
    assert "not 4 rows, so edge_attr is left out" in caplog.text
    with pytest.raises(wl.InputError, match="not 4 rows"):
        wl.as_graphs(looped, edge_attr="edge_attr")


@pytest.mark.parametrize("values", [[{"a": 1}, {}], [[1], [1, 2]], [np.nan, 1.0]])
@pytest.mark.parametrize("attribute", ["edge_attr", "y"])
def test_what_could_be_no_label_or_target_is_passed_over(attribute, values):
    item = data([(0, 1), (1, 0)], num_nodes=2).update({attribute: values})
    graphs = wl.as_graphs(item)
    assert (graphs.num_edges, graphs.edge_labels, graphs.targets) == (1, None, None)


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("layout", [torch.sparse_csr, torch.sparse_coo])
def test_a_transposed_matrix_in_place_of_edge_index(layout):
    plain = data([(2, 0), (0, 1), (1, 0)], x=[[1.0], [2.0], [3.0], [4.0]], edge_attr=[5, 6, 7])
    sparse = ToSparseTensor(layout=layout)(plain)
    assert sparse.edge_index is None
    for convert in (list, Batch.from_data_list):
        found, expected = (
            wl.as_graphs(convert([one, one]), edge_attr="edge_attr") for one in (sparse, plain)
        )
        assert content(found) == content(expected)


@pytest.mark.parametrize("kind", [list, np.array])
@pytest.mark.parametrize("words", [[["C", "O"], ["N"]], [["C", "O"], ["N", "C"]], [["C"], ["O"]]])
def test_the_words_of_a_batch_label_its_nodes(words, kind):
    batch = Batch.from_data_list([Data(num_nodes=len(own), atom=kind(own)) for own in words])
    assert node_labels(wl.as_graphs(batch, node_attr="atom")) == words[0] + words[1]


@pytest.mark.parametrize(("low", "high"), [(-1, 1), ("safe", "toxic")])
def test_classes_can_count_from_zero(low, high):
    graphs = wl.as_graphs([nx.path_graph(2)] * 3).with_targets([high, low, high])
    y = Batch.from_data_list(graphs.to_pyg(classes=True)).y
    assert (y.tolist(), y.dtype) == ([1, 0, 1], torch.int64)
    assert graphs[0].to_pyg(classes=[low, high])[0].y.tolist() == [1]
    with pytest.raises(wl.InputError, match="is not among the classes"):
        graphs.to_pyg(classes=[low])
