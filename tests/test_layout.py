"""Imports point one way and form no cycle, and the light commands stay light."""

import ast
import importlib.util
import subprocess
import sys
import tomllib
from pathlib import Path

import networkx as nx
import pytest

ROOT = Path(__file__).parent.parent


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [("wl", {"gnn", "expressivity", "torch"}), ("gnn", {"expressivity", "torch_geometric"})],
)
def test_imports_point_one_way(package, forbidden):
    imports = {path: set(imported_packages(path)) for path in (ROOT / package).rglob("*.py")}
    # Graphs.to_pyg is the one function that has to make tensors; it imports torch when called.
    imports.pop(ROOT / "wl" / "graphs" / "exporting.py", None)
    assert "numpy" in set.union(*imports.values())
    assert [path for path, names in imports.items() if names & forbidden] == []


def import_graph(root, packages):
    """Which module names which, wherever it does so. A stub speaks for its package."""
    files = [path for package in packages for path in (root / package).rglob("*.py*")]
    names = {
        path: ".".join(path.relative_to(root).with_suffix("").parts)
        for path in files
        if path.suffix in (".py", ".pyi")
    }
    graph = nx.DiGraph()
    graph.add_nodes_from(name.removesuffix(".__init__") for name in names.values())
    for path, name in names.items():
        module, package = name.removesuffix(".__init__"), name.rpartition(".")[0]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                targets = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                source = importlib.util.resolve_name(
                    "." * node.level + (node.module or ""), package
                )
                inner = [f"{source}.{alias.name}" for alias in node.names]
                targets = [each if each in graph else source for each in inner]
            else:
                continue
            graph.add_edges_from((module, each) for each in targets if each in graph)
    return graph


def cycles(graph):
    """The shortest cycle of each knot."""
    knots = (graph.subgraph(each) for each in nx.strongly_connected_components(graph))
    return [min(nx.chordless_cycles(knot), key=len) for knot in knots if len(knot) > 1]


def test_imports_form_no_cycle():
    graph = import_graph(ROOT, ("wl", "gnn", "expressivity"))
    assert graph.has_edge("expressivity.testing", "wl.errors")
    assert cycles(graph) == []


@pytest.mark.parametrize(
    "back",
    [
        "def f():\n    import p.a",
        "if TYPE_CHECKING:\n    from p.a import A",
        "class B:\n    def f(self):\n        from . import a",
        "from p import A",
    ],
)
def test_a_hidden_cycle_is_found(back, tmp_path):
    (tmp_path / "p").mkdir()
    for name, text in {"__init__.pyi": "from .a import A", "a.py": "from p import b"}.items():
        (tmp_path / "p" / name).write_text(text)
    (tmp_path / "p" / "b.py").write_text("import os")
    assert cycles(import_graph(tmp_path, ["p"])) == []
    (tmp_path / "p" / "b.py").write_text(back)
    (cycle,) = cycles(import_graph(tmp_path, ["p"]))
    assert {"p.a", "p.b"} <= set(cycle)


def test_whatever_brings_pyg_keeps_torch_at_a_version_that_it_imports_under():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    with_pyg = [group for group in groups if "torch-geometric" in " ".join(group)]
    assert with_pyg and all("torch<2.16" in group for group in with_pyg)


def test_light_commands_do_not_import_torch():
    script = (
        "import sys; from expressivity.cli.app import main; "
        "sys.exit(any(main(line.split()) for line in sys.argv[1:]) or 'torch' in sys.modules)"
    )
    lines = ["--help", "compare decalin", "inspect g6:EhEG"]
    run = subprocess.run([sys.executable, "-c", script, *lines], capture_output=True, timeout=600)
    assert run.returncode == 0, run.stderr
    assert b"no classes" in run.stderr


@pytest.mark.parametrize("name", ["wl", "gnn", "expressivity"])
def test_every_export_loads(name):
    package = importlib.import_module(name)
    assert all(getattr(package, export) is not None for export in package.__all__)
