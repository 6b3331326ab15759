"""What a model loses on a data set."""

import itertools
import re

import networkx as nx
import numpy as np
import pytest
import torch
from torch import nn

import gnn
import wl
from expressivity import audit, inspect
from expressivity.probing.narrowing import NoisyRows
from wl.errors import InputError

TRIANGLES = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
MODELS = """
import torch_geometric.data
from torch import nn

class Averaging(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.first, self.second = nn.Linear(width, 8), nn.Linear(8, 8)

    def forward(self, data):
        x, edge_index, batch = data.x, data.edge_index, data.batch
        h = self.first(x).tanh()
        h = self.second(h.index_add(0, edge_index[1], h[edge_index[0]])).tanh()
        total = h.new_zeros(int(batch.max()) + 1, 8).index_add(0, batch, h)
        return total / batch.bincount()[:, None]

def averaging(in_features):
    return Averaging(in_features)
"""


class Counts(nn.Module):
    """For each graph: offset + weights . (nodes, arcs)."""

    def __init__(self, nodes=1.0, arcs=0.0, offset=0.0):
        super().__init__()
        self.weight = nn.Parameter(torch.tensor([nodes, arcs, offset]))

    def forward(self, x, edge_index, batch, num_graphs):
        counts = [each.bincount(minlength=num_graphs) for each in (batch, batch[edge_index[0]])]
        total = (torch.stack(counts, dim=1).to(x.dtype) * self.weight[:2]).sum(1, keepdim=True)
        return total + self.weight[2]


def paths(*sizes):
    return [nx.path_graph(size) for size in sizes]


@pytest.mark.parametrize(("rounds", "classes"), [(1, 90), (2, 167), (3, 171)])
def test_gin_has_the_classes_of_1_wl_on_mutag(data_dir, rounds, classes):
    report = inspect(data_dir / "paper" / "MUTAG.txt", model="gin-eps", rounds=rounds)
    assert report.model.classes == classes
    (own,) = report.model.bounds
    assert [own.correct] == [
        x.correct
        for x in report.ceilings
        if (x.test, x.readout, x.rounds) == ("1-wl", "sum", rounds)
    ]
    assert sum(each.cost for each in report.model.collisions) == 188 - own.correct
    assert "It takes 4 rounds to split the rest" in report.model_answer


def test_a_model_that_averages_is_not_told_to_add_layers():
    report = inspect(list(nx.nonisomorphic_trees(7)), features="constant", model="gcn", rounds=2)
    assert report.model.classes == 1
    assert ["averaged" in advice for advice in report.model.advice] == [True]
    assert "the same ties after 0 rounds, which may be the cause" in report.model_answer
    assert "its architecture sorts the 11 graphs into 1 group," in report.model_answer


def test_a_model_that_ignores_the_features_is_told_so():
    graphs = paths(2, 2, 2, 3)
    for graph, labels in zip(graphs, ("aa", "aa", "ab", "aaa"), strict=True):
        nx.set_node_attributes(graph, dict(enumerate(labels)), "label")
    report = inspect(graphs, targets=[0, 1, 0, 1], node_attr="label", model=Counts())
    assert "without node features" in report.model_answer
    assert "1 must be wrong, of which 1-WL would save 0%" in str(report)


def test_ties_that_cost_nothing_are_said_to_first():
    graphs = [nx.path_graph(4), nx.star_graph(3), nx.path_graph(2)]
    answer = inspect(graphs, targets=[0, 0, 1], features="constant", model=Counts()).model_answer
    assert answer.startswith("This model's ties cost nothing")
    assert "matters only for other targets" in answer


def test_each_collision_has_its_cause():
    graphs = [
        *paths(2, 2),
        *(nx.cycle_graph(6), TRIANGLES),
        *(nx.path_graph(4), nx.star_graph(3)),  # as many nodes and arcs
        *(nx.path_graph(3), nx.cycle_graph(3)),  # the weight of arcs is 0
    ]
    asked = {"targets": [0, 1] * 4, "features": "constant", "folds": 2}
    model = inspect(graphs, model=Counts(), given_weights=True, **asked).model
    assert {each.graphs: (each.cause, each.avoidable) for each in model.collisions} == {
        (0, 1): ("duplicates", 0),
        (2, 3): ("1-wl", 0),
        (4, 5): ("architecture", 1),
        (6, 7): ("weights", 1),
    }
    assert (model.classes, model.bounds[0].correct, model.reference.bounds[0].correct) == (5, 4, 6)
    assert model.best_test.bounds[0].correct == 7
    untrained = inspect(graphs, model=Counts(), **asked).model
    assert (len(untrained.collisions), untrained.bounds[0].correct) == (3, 5)


def test_what_rounding_ties_is_put_down_to_the_precision():
    asked = {"targets": [0.5, 1.5, 9.5], "features": "constant", "given_weights": True}
    report = inspect(paths(2, 3, 40), model=Counts(offset=2.0**25), **asked)
    (collision,) = report.model.collisions
    assert (collision.graphs, collision.cause, collision.cost) == ((0, 1), "precision", 0.5)
    assert report.model.precision == {"float32": 2, "bfloat16": 1, "float16": 1}
    assert report.model.by_type[-1].overflows == 3
    closest = report.model.closest[0]
    assert (closest.ids, closest.gap) == (("graph 0", "graph 1"), 1)
    assert closest.noise == {"float32": pytest.approx(4), "bfloat16": 2.0**18, "float16": None}
    assert "Run in float32, rounding leaves 2 of the 3" in report.model_answer
    wide = inspect(paths(2, 3, 40), model=Counts(offset=2.0**25).double(), **asked)
    assert wide.model_answer.startswith("This model loses nothing that 1-WL sees here.")
    initial = inspect(paths(2, 3, 40), features="constant", model=Counts(offset=2.0**25))
    assert "that 1-WL splits. It needs enough precision." in initial.model_answer


def test_a_float64_model_is_judged_with_its_own_casts():
    class Casting(Counts):
        def forward(self, x, edge_index, batch, num_graphs):
            return super().forward(x, edge_index, batch, num_graphs).float()

    model = Casting(offset=2.0**27).double()
    report = inspect(paths(2, 3, 400), targets=[0, 1, 0], model=model, given_weights=True)
    assert [(each.graphs, each.cause) for each in report.model.collisions] == [
        ((0, 1), "precision")
    ]
    assert "in float64 with its casts, it sorts the 3 graphs into 2 groups" in str(report)


def test_a_model_that_overflows_is_not_said_to_lose_nothing():
    model = Counts(nodes=2000.0).half()
    answer = inspect(paths(2, 3, 40), model=model, given_weights=True).model_answer
    assert "loses nothing" not in answer and "not finite for 1 graph" in answer


@pytest.mark.parametrize(("offset", "types"), [(2.0**12, ("float32",)), (2.0**26, ())])
def test_an_audit_names_the_types_that_keep_its_narrowest_split(offset, types):
    report = audit(Counts(arcs=0.5, offset=offset), given_weights=True)
    assert report.coverage.precisions == types


@pytest.mark.parametrize("width", [1, 2, 12])
def test_classes_cover_the_rows_and_do_not_chain(width):
    vectors = np.random.default_rng(width).random((300, width))
    reach = 0.02 * width**1.3
    classes = NoisyRows(vectors, np.full_like(vectors, reach)).classes()
    near = np.abs(vectors[:, None] - vectors).max(axis=2) <= reach
    members = [np.flatnonzero(classes == each) for each in range(classes.max() + 1)]
    assert all(near[np.ix_(each, each)].all(axis=1).any() for each in members)
    alone = [each[0] for each in members if len(each) == 1]
    assert not any(near[a, b] for a, b in itertools.combinations(alone, 2))
    assert 20 < len(members) < 300
    if width == 1:
        assert len(members) <= 1 / reach


def test_examples_on_which_it_raises_are_named_and_the_rest_go_on():
    class Fussy(Counts):
        def forward(self, x, edge_index, batch, num_graphs):
            sizes = batch.bincount()[:, None]
            if (sizes == 5).any():
                raise ValueError("five")
            return super().forward(x, edge_index, batch, num_graphs) / (sizes != 7)

    report = inspect(paths(2, 3, 4, 5, 6, 7), targets=[0, None, 0, 1, 1, 1], model=Fussy())
    assert [each.graph for each in report.model.failures] == [3, 5]
    assert (report.model.examples, report.model.classes) == (3, 3)
    assert report.model.best_test.bounds[0].correct == 3
    text = " ".join(str(report).split())
    assert re.search(r"five \(\w+.py, line \d+, in forward\): graph 3", text)
    assert "NaN or infinity: graph 5" in text


def test_a_model_that_depends_on_node_order_is_refused():
    graphs = [nx.gnp_random_graph(8, 0.5, seed) for seed in range(6)]
    with pytest.raises(InputError, match="reordered, so it has no classes"):
        inspect(graphs, model="lstm", rounds=1)
    with pytest.raises(InputError, match="--given-weights needs --model"):
        inspect(graphs, given_weights=True)


def test_a_mean_readout_ties_the_cycloalkanes(cli, tmp_path):
    (tmp_path / "models.py").write_text(MODELS)
    table = tmp_path / "rings.csv"
    table.write_text(
        "id,smiles,y\nfive,C1CCCC1,-2.6\neight,C1CCCCCCC1,-4.2\nol,CCO,1.1\nwater,O,2.5\n"
    )
    command = "inspect", table, "--model", f"{tmp_path}/models.py:averaging"
    model = cli(*command, "--json").json["model"]
    (collision,) = model["collisions"]
    assert (collision["ids"], collision["cause"]) == (["five", "eight"], "architecture")
    assert model["precision"]["float32"] == 3 and model["precision"]["bfloat16"]
    assert collision["proved"], collision["proof"]
    assert collision["cost"] == pytest.approx(2 * 0.8**2)
    assert model["bounds"][0]["rmse"] == pytest.approx((2 * 0.8**2 / 4) ** 0.5)
    printed = cli(*command, "--plot", tmp_path / "loss.png").out
    assert printed.startswith("This model ties graphs here that 1-WL splits.")
    assert printed.splitlines()[-1].startswith("In short: This model ties graphs here")
    assert "with a mean readout" in printed and "C1CCCCCCC1" in printed
    assert (tmp_path / "loss.png").stat().st_size


def test_a_run_is_judged_as_it_was_trained(cli, tmp_path):
    table = tmp_path / "chains.csv"
    rows = [
        f"{'C' * n}{end},{n + 0.5 * len(end)},{n}.25" for n in range(2, 6) for end in ("C", "=C")
    ]
    table.write_text("\n".join(["smiles,y,other", *rows]))
    graphs = wl.read(table, target=["y"], atom_features="elements", no_bonds=True)
    options = {"epochs": 1, "steps_per_epoch": 2, "hidden": 4, "rounds": 1, "readout": "sum"}
    gnn.cross_validate(
        graphs, "gin-0", protocol="paper", folds=2, engine="torch", out=tmp_path / "run", **options
    )
    report = cli("inspect", table, "--model", tmp_path / "run", "--json").json
    model = report["model"]
    assert (model["weights"], model["dtype"]) == ("given", "float32")
    assert model["classes"] == 4  # without bonds, the two are one
    assert [(each["target"], each["cause"]) for each in model["collisions"]] == [
        ("y", "duplicates")
    ] * 4
    # Sulphur and nitrogen are both new to the run, and so get one input.
    table.write_text("smiles,y\nCCN,1.5\nCCS,7.5\nCCC,2.5\n")
    report = inspect(table, model=tmp_path / "run")
    assert (report.model.classes, report.model.reference.classes) == (2, 3)
    assert [each.cause for each in report.model.collisions] == ["architecture"]
    assert "only the node features met in training" in report.model_answer
    with pytest.raises(InputError, match="trained on label features, not degree"):
        inspect(table, model=tmp_path / "run", features="degree")


def test_nodes(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\nc,d\nd,e\n")
    (tmp_path / "nodes.csv").write_text("id,kind\na,x\nb,x\nc,y\nd,x\ne,y\n")
    graphs = wl.read(tmp_path / "edges.csv", node_table=tmp_path / "nodes.csv", set_aside=["kind"])
    model = inspect(
        graphs, node_target="kind", features="constant", model="gin-eps", rounds=1
    ).model
    assert (model.classes, model.reference.classes) == (2, 3)
    assert {frozenset(each.ids): (each.cause, each.proved) for each in model.collisions} == {
        frozenset({"node a", "node e"}): ("duplicates", None),
        frozenset({"node b", "node c", "node d"}): ("architecture", True),
    }


def test_links():
    class Product(nn.Module):
        def forward(self, x, edge_index, edge_label_index):
            return edge_index[0].bincount().to(x.dtype)[edge_label_index].prod(dim=0)

    graph = nx.lollipop_graph(4, 3)
    report = inspect(graph, unit="link", features="constant", model="gin-eps")
    stable = next(each for each in report.link_ceilings if each.rounds is None)
    assert report.model.bounds[0].roc_auc == pytest.approx(stable.roc_auc)
    model = inspect(graph, unit="link", model=Product()).model
    products = {graph.degree[u] * graph.degree[v] for u, v in itertools.combinations(graph, 2)}
    assert model.classes == len(products) and model.bounds[0].roc_auc < stable.roc_auc
    listed = iter([(0, 4, 1), (1, 4, 0), (0, 6, 0)])
    (collision,) = inspect(graph, links=listed, model=Product()).model.collisions
    assert (collision.ids, collision.cause) == (("0 - 4", "1 - 4"), "duplicates")
    with pytest.raises(InputError, match="choose the pairs with --links"):
        inspect(nx.path_graph(700), unit="link", rounds=0, model="gin-0")
