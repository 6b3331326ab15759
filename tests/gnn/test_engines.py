"""Both fast engines against autograd on a row for every node, in float64."""

import copy
import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.utils._python_dispatch import TorchDispatchMode

import gnn
import wl
from gnn.engines import make_engine
from gnn.engines.autograd import NodeEngine
from gnn.engines.choice import COMPILED_MODELS
from gnn.engines.colours import share_saved
from gnn.objectives import registry
from wl.inputs import EncodedGraphs, Inputs

FEATURES, CLASSES = 3, 3
TABLES = [None, np.array([[1, 1, 0], [0, 0, 0], [1, 1, 1]], dtype=bool)]
OBJECTIVES = [kind(CLASSES) for kind in registry.OBJECTIVES.values()]
# Only the compiled step has code of its own for a layer of one stage, or without eps.
PER_COLOUR = ("gin-eps", "gine", "mean-mlp", "max-mlp", "gcn", "no-edges", "graphsage", "attention")
COMPILED = [("compiled", name) for name in COMPILED_MODELS]
PATHS = COMPILED + [("torch", name) for name in PER_COLOUR]


@st.composite
def collections(draw):
    """Graphs with loops, parallel arcs or no nodes, and inputs with one 1, several or none."""
    directed = draw(st.booleans())
    graphs = []
    for _ in range(draw(st.integers(1, 5))):
        graph = nx.MultiDiGraph() if directed else nx.MultiGraph()
        graph.add_nodes_from(range(draw(st.integers(0, 7))))
        if len(graph):
            node = st.integers(0, len(graph) - 1)
            graph.add_edges_from(draw(st.lists(st.tuples(node, node), max_size=12)))
        graphs.append(graph)
    graphs = wl.as_graphs(graphs)

    def inputs(size):
        codes = draw(st.lists(st.integers(-1, FEATURES - 1), min_size=size, max_size=size))
        return Inputs(FEATURES, np.array(codes, dtype=np.int32), draw(st.sampled_from(TABLES)))

    arcs = None if draw(st.integers(0, 3)) == 3 else inputs(len(graphs.indices))
    return EncodedGraphs(graphs, inputs(graphs.num_nodes), arcs)


def perturbed_model(name, in_features, norm_eps, seed, **options):
    torch.manual_seed(seed)
    model = gnn.build(name, in_features, CLASSES, **options).double()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    for part in model.modules():
        if isinstance(part, torch.nn.BatchNorm1d):
            part.eps = norm_eps
    return model


def some_targets(objective, graphs, seed):
    rng = np.random.default_rng(seed)
    if objective.loss_name == "cross-entropy":
        return rng.integers(CLASSES, size=(1, graphs))
    targets = rng.normal(size=(1, graphs, CLASSES))
    targets = targets > 0 if objective.loss_name == "logistic" else targets
    return np.where(rng.random(targets.shape) < rng.choice([0, 0.3, 0.3, 0.3, 1]), np.nan, targets)


def assert_same_step(model, encoded, engine, batch, seed, objective=OBJECTIVES[0]):
    """One step at a rate of zero leaves the gradients and the running statistics to compare."""
    reference = copy.deepcopy(model)
    ours = make_engine(model, encoded, engine, objective=objective)
    oracle = make_engine(reference, encoded, "per-node", objective=objective)
    assert (ours.name, oracle.name) == ({"torch": "per-colour"}.get(engine, engine), "per-node")
    targets = some_targets(objective, len(batch), seed)
    losses = [each.train_epoch(batch[None], targets, 0.0, seed) for each in (ours, oracle)]
    close = {"rtol": 1e-9, "atol": 1e-9}
    np.testing.assert_allclose(*losses, **close)
    gradients = [{n: p.grad for n, p in m.named_parameters()} for m in (model, reference)]
    torch.testing.assert_close(*gradients, **close)
    torch.testing.assert_close(model.state_dict(), reference.state_dict(), **close)
    np.testing.assert_allclose(ours.scores(batch), oracle.scores(batch), **close)
    if encoded.graphs.sizes[batch].any():
        for each in (ours, oracle):
            each.measure_statistics(batch)
        torch.testing.assert_close(model.state_dict(), reference.state_dict(), **close)


@pytest.mark.parametrize(("engine", "name"), PATHS)
@settings(max_examples=settings.default.max_examples // 2)
@given(
    encoded=collections(),
    hidden=st.sampled_from([3, 16, 33]),
    rounds=st.integers(1, 3),
    readout=st.sampled_from(["sum", "mean"]),
    dropout=st.sampled_from([0.0, 0.5]),
    seed=st.integers(0, 1000),
    objective=st.sampled_from(OBJECTIVES),
    data=st.data(),
)
def test_a_step_equals_per_node_autograd(
    engine, name, encoded, hidden, rounds, readout, dropout, seed, objective, data
):
    batch = data.draw(st.lists(st.integers(0, len(encoded.graphs) - 1), min_size=1, max_size=6))
    # A layer with one colour has no variance, and a tiny eps would amplify its rounding error.
    options = {"hidden": hidden, "rounds": rounds, "readout": readout, "dropout": dropout}
    model = perturbed_model(
        name, FEATURES, 0.1, seed, edge_features=encoded.edge_features, **options
    )
    assert_same_step(model, encoded, engine, np.array(batch), seed, objective)


@pytest.fixture(scope="module", params=["PROTEINS", "IMDB-BINARY"])
def real(request, data_dir):
    graphs = wl.read(data_dir / "paper" / f"{request.param}.txt")
    social = request.param != "PROTEINS"
    columns = np.unique(graphs.degrees if social else graphs.node_labels, return_inverse=True)[1]
    encoded = EncodedGraphs(graphs, Inputs(int(columns.max()) + 1, columns.astype(np.int32)))
    return encoded, "mean" if social else "sum"


@pytest.mark.parametrize(("engine", "name"), [*COMPILED, ("torch", "gin-eps")])
def test_a_step_on_a_real_batch_equals_per_node_autograd(real, engine, name):
    encoded, readout = real
    model = perturbed_model(name, encoded.in_features, 1e-5, 0, readout=readout, dropout=0.5)
    batch = np.random.default_rng(0).choice(len(encoded.graphs), 32, replace=False)
    assert_same_step(model, encoded, engine, batch, 0)


@pytest.fixture
def small():
    graphs = wl.as_graphs([nx.gnp_random_graph(4 + seed, 0.4, seed=seed) for seed in range(12)])
    columns = np.random.default_rng(0).integers(FEATURES, size=graphs.num_nodes)
    return EncodedGraphs(graphs, Inputs(FEATURES, columns.astype(np.int32)))


def some_batches(steps):
    batches = np.random.default_rng(1).integers(12, size=(steps, 5))
    return batches, batches % CLASSES


@pytest.mark.parametrize(
    ("name", "objective"), [*zip(["gine", "gine", "gin-eps", "max-mlp"], OBJECTIVES, strict=True)]
)
def test_a_step_on_molecules_with_several_fields_equals_per_node_autograd(
    molecules, name, objective
):
    widths = {"in_features": molecules.in_features, "edge_features": molecules.edge_features}
    model = perturbed_model(name, norm_eps=1e-5, seed=0, readout="mean", **widths)
    for seed in range(2):
        batch = np.random.default_rng(seed).choice(len(molecules.graphs), 32, replace=False)
        assert_same_step(model, molecules, "compiled", batch, seed, objective)


@pytest.fixture(scope="module")
def molecules(data_dir):
    """An atom's fields are its element and degree, and a bond's its type and whether it is 0."""
    graphs = wl.read(data_dir / "tu" / "MUTAG.zip", edge_attr="label")

    def fields(*columns):
        rows = np.hstack([np.eye(column.max() + 1, dtype=bool)[column] for column in columns])
        table, codes = np.unique(rows, axis=0, return_inverse=True)
        return Inputs(table.shape[1], codes.ravel(), table)

    bonds = graphs.edge_labels
    return EncodedGraphs(
        graphs, fields(graphs.node_labels, graphs.degrees), fields(bonds, np.sign(bonds))
    )


def test_compiled_adam_follows_torch(small):
    # gcn has no BatchNorm, so no parameter's gradient is pure rounding noise.
    model = perturbed_model("gcn", FEATURES, 0.1, 0, dropout=0.5)
    reference, start = copy.deepcopy(model), copy.deepcopy(model.state_dict())
    for module, kind in ((model, "compiled"), (reference, "per-node")):
        engine = make_engine(module, small, kind)
        for epoch, rate in enumerate([0.01, 0.005]):
            engine.train_epoch(*some_batches(10), rate, epoch)
    torch.testing.assert_close(model.state_dict(), reference.state_dict(), rtol=1e-9, atol=1e-9)
    assert not torch.allclose(start["heads.1.weight"], model.heads[1].weight)


@pytest.mark.parametrize("kind", ["compiled", "torch", "per-node"])
def test_an_engine_resumes_exactly(small, kind):
    model, resumed = (gnn.build("gin-eps", FEATURES, CLASSES, dropout=0.5) for _ in range(2))
    first, second = make_engine(model, small, kind), make_engine(resumed, small, kind)
    first.train_epoch(*some_batches(3), 0.01, 0)
    resumed.load_state_dict(model.state_dict())
    second.load_optimiser_state(first.optimiser_state())
    assert first.train_epoch(*some_batches(3), 0.01, 1) == second.train_epoch(
        *some_batches(3), 0.01, 1
    )
    torch.testing.assert_close(model.state_dict(), resumed.state_dict(), rtol=0, atol=0)


def test_the_module_stays_the_model(small):
    model = gnn.build("gin-0", FEATURES, CLASSES)
    engine = make_engine(model, small)
    engine.train_epoch(*some_batches(20), 0.01, 0)
    graphs = small.graphs
    x = torch.eye(FEATURES)[small.nodes.codes.tolist()]
    scores = model.eval()(x, torch.tensor(graphs.edge_index), torch.tensor(graphs.node_graph))
    np.testing.assert_allclose(engine.scores(np.arange(12)), scores.detach(), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", ["gin-0", "gine", "max-mlp", "gcn"])
def test_a_nan_weight_reaches_the_loss(small, name):
    model = gnn.build(name, FEATURES, CLASSES)
    with torch.no_grad():
        model.layers[0].mlp[0].weight[0] = torch.nan
    assert np.isnan(make_engine(model, small, "compiled").train_epoch(*some_batches(1), 0.01, 0))


def test_per_colour_takes_attributes_and_max_readout(small):
    attributes = np.random.default_rng(0).normal(size=(4, 2))[small.nodes.codes]
    encoded = EncodedGraphs(small.graphs, Inputs(2, attributes))
    model = perturbed_model("max-mlp", 2, 0.1, 0, readout="max")
    assert_same_step(model, encoded, "torch", np.arange(12), 0)


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("gin-0", {}, "compiled"),
        ("gin-0", {"readout": "max"}, "per-node"),
        ("gin-0", {"rounds": 0}, "per-colour"),
        ("graphsage", {}, "per-node"),
        ("lstm", {}, "per-node"),
    ],
)
def test_auto_picks_the_fastest_valid_engine(small, name, options, expected):
    model = gnn.build(name, FEATURES, CLASSES, **options)
    engine = make_engine(model, small)
    assert engine.name == expected
    assert np.isfinite(engine.train_epoch(*some_batches(1), 0.01, 0))
    if expected != "compiled":
        with pytest.raises(wl.InputError, match="the compiled engine"):
            make_engine(model, small, "compiled")


@pytest.mark.parametrize(("copies", "saved", "name"), [(1, 0, "per-node"), (4, 0.75, "per-colour")])
def test_auto_goes_by_the_share_of_rows_that_colours_save(copies, saved, name):
    graphs = wl.as_graphs([nx.path_graph(3)] * copies)
    encoded = EncodedGraphs(graphs, Inputs(3, np.tile(np.arange(3), copies)))
    model = gnn.build("graphsage", 3, 2)
    assert (share_saved(encoded, model), make_engine(model, encoded).name) == (saved, name)
    assert make_engine(model, encoded, "torch").name == "per-colour"


def test_numbers_out_of_range_never_reach_the_kernels(small):
    engine = make_engine(gnn.build("gin-0", FEATURES, CLASSES), small)
    with pytest.raises(wl.InputError, match="graph numbers below 12"):
        engine.scores(np.array([12]))
    with pytest.raises(wl.InputError, match="a class below 3"):
        engine.train_epoch(np.array([[0]]), np.array([[3]]), 0.01, 0)
    engine = make_engine(gnn.build("gine", FEATURES, CLASSES), small, objective=OBJECTIVES[1])
    with pytest.raises(wl.InputError, match="a row of 3 targets"):
        engine.train_epoch(np.array([[0]]), np.zeros((1, 1, 40)), 0.01, 0)
    with pytest.raises(wl.InputError, match="inputs of other widths"):
        make_engine(gnn.build("gine", FEATURES, CLASSES, edge_features=2), small)


@pytest.mark.parametrize("device", ["nonsense", "cuda:99", "meta"])
def test_an_unusable_device_is_named(small, device):
    with pytest.raises(wl.InputError, match=f"cannot use device '{device}'"):
        make_engine(gnn.build("gin-0", FEATURES, CLASSES), small, device=device)


def test_a_float64_model_is_refused_on_mps(small):
    model = gnn.build("gin-0", FEATURES, CLASSES).double()
    with pytest.raises(wl.InputError, match="'mps' has no float64"):
        NodeEngine(model, small, OBJECTIVES[0], torch.device("mps"))


@pytest.mark.parametrize("kind", ["torch", "per-node"])
def test_a_float32_step_computes_nothing_in_float64(small, kind):
    """Apple's GPUs have none. Only the losses are averaged in it, after they reach the CPU."""
    wide = []

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
            result = operation(*arguments, **(keywords or {}))
            if getattr(result, "dtype", None) == torch.float64:
                wide.append((operation.overloadpacket.__name__, tuple(result.shape)))
            return result

    engine = make_engine(gnn.build("gine", FEATURES, CLASSES, dropout=0.5), small, kind)
    with Watch():
        engine.train_epoch(*some_batches(2), 0.01, 0)
    computed = [each for each in wide if each[0] != "lift_fresh"]  # which wraps a NumPy array
    assert computed == [("_to_copy", (2,)), ("mean", ())]


@pytest.mark.slow
def test_the_kernels_stay_in_bounds_and_hold_without_wide_registers(tmp_path):
    plain = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": tmp_path}
    selection = ["-k", "test_a_step_equals_per_node_autograd and compiled"]
    command = [sys.executable, "-m", "pytest", __file__, "-q", *selection]
    run = subprocess.run(
        command, env=os.environ | plain, capture_output=True, text=True, timeout=900
    )
    assert f"{len(COMPILED_MODELS)} passed" in run.stdout, run.stdout


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("name", ["gin-eps", "gine", "max-mlp", "attention", "lstm"])
def test_a_gpu_step_equals_the_cpu_step(small, name):
    model = perturbed_model(name, FEATURES, 0.1, 0, dropout=0.5)
    engines = [make_engine(copy.deepcopy(model), small, device=place) for place in ("cuda", "cpu")]
    losses = [engine.train_epoch(*some_batches(1), 0.0, 0) for engine in engines]
    np.testing.assert_allclose(*losses, rtol=1e-9)
    np.testing.assert_allclose(*(engine.scores(np.arange(12)) for engine in engines), atol=1e-9)
