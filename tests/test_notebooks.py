"""Every notebook runs, reads real data where it is at hand, and is saved with clean outputs."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parent.parent / "notebooks").glob("*.ipynb"))
READING_DATA = [path for path in NOTEBOOKS if "datasets.find" in path.read_text(encoding="utf-8")]


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def printed(notebook):
    return "".join(output.get("text", "") for output in outputs(notebook))


def figures(notebook):
    return sum("image/png" in output.get("data", {}) for output in outputs(notebook))


def executed(notebook, folder):
    for cell in notebook.cells:
        # Further seeds run the same code again.
        cell.source = re.sub(r"(?m)^SEEDS = \d+", "SEEDS = 2", cell.source)
    return NotebookClient(notebook, timeout=600).execute(cwd=folder)


@each(NOTEBOOKS)
def test_saved_outputs_are_complete_and_clean(path):
    notebook = nbformat.read(path, as_version=4)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert figures(notebook) and "widgets" not in notebook.metadata
    for output in outputs(notebook):
        assert output.output_type != "error" and output.get("name") != "stderr"
        assert not any("widget" in kind for kind in output.get("data", {}))
        text = output.get("text") or output.data["text/plain"]
        assert not re.search(r"(?<![\w/])/\w+/\w+| at 0x", text)
    for link in re.findall(r"\]\(([^)#]+)", " ".join(cell.source for cell in notebook.cells)):
        assert (path.parent / link).exists()


@pytest.mark.slow
@each(NOTEBOOKS)
def test_it_runs_with_no_data(path, tmp_path):
    notebook = executed(nbformat.read(path, as_version=4), tmp_path)
    assert figures(notebook) == figures(nbformat.read(path, as_version=4))
    assert ("not at hand" in printed(notebook)) == (path in READING_DATA)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@each(READING_DATA)
def test_it_reads_real_data(path, tmp_path, data_dir, monkeypatch):
    """Only the imports and the cell that reads: the others are the same on any data."""
    notebook = nbformat.read(path, as_version=4)
    imports, *rest = (cell for cell in notebook.cells if cell.cell_type == "code")
    notebook.cells = [imports, *(cell for cell in rest if "datasets.find" in cell.source)]
    monkeypatch.setenv("EXPRESSIVITY_DATA", str(data_dir))
    found = "MUTAG: 188 graphs|ESOL: 1,128 graphs|Cora: 2,708 nodes"
    assert re.search(found, printed(executed(notebook, tmp_path)))
