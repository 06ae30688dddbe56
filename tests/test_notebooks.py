"""The notebooks run, and what is committed of them reads well with nothing run."""

import os
import re
import sys
from pathlib import Path

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[1] / "notebooks"
PATHS = sorted(FOLDER.glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)


def read(path):
    return nbformat.read(path, as_version=4)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def outputs(notebook):
    return [output for cell in code_cells(notebook) for output in cell.outputs]


def kinds_of_output(notebook):
    return [
        [sorted(o.get("data", [o.get("name")])) for o in c.outputs] for c in code_cells(notebook)
    ]


def test_the_lessons_are_numbered_from_one_to_six():
    assert [path.name[:2] for path in PATHS] == ["1-", "2-", "3-", "4-", "5-", "6-"]


@each_notebook
def test_it_runs_to_the_committed_kinds_of_output_and_leaves_no_file(path, tmp_path):
    notebook = read(path)
    notebook.cells.append(nbformat.v4.new_code_cell("import sys; print(sys.executable)"))
    # With no folders to search, "python3" is this interpreter and not one that a user registered.
    kernels = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(notebook, km=kernels, timeout=300, coalesce_streams=True)
    client.execute(cwd=str(tmp_path), cleanup_kc=True)

    assert notebook.cells.pop().outputs[0].text.strip() == os.path.abspath(sys.executable)
    assert kinds_of_output(notebook) == kinds_of_output(read(path))
    assert not any(": False" in output.get("text", "") for output in outputs(notebook))
    assert list(tmp_path.iterdir()) == []


@each_notebook
def test_it_is_committed_after_one_clean_run(path):
    notebook = read(path)
    cells = code_cells(notebook)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert not any("execution" in cell.metadata for cell in cells)  # timestamps
    for output in outputs(notebook):
        assert output.output_type != "error"
        assert output.get("name") != "stderr"
        text = output.get("text") or output.data["text/plain"]
        assert not re.search(r"\r|%\||0x[0-9a-f]{6}|(^|\s)/\w+/|\b[A-Z]:\\", text)  # bars and paths


@each_notebook
def test_it_is_small_enough_to_review(path):
    assert path.stat().st_size < 300_000


@each_notebook
def test_it_has_a_picture_working_links_and_something_to_try(path):
    notebook = read(path)
    assert any(kind.startswith("image/") for o in outputs(notebook) for kind in o.get("data", ()))
    assert "## Something to try" in notebook.cells[-1].source
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    links = re.findall(r"\]\(([^):]+)\)", prose)
    assert links
    assert [link for link in links if not (FOLDER / link).exists()] == []
