"""Which part of the project may know which."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import autograd

ROOT = Path(autograd.__file__).parents[1]
CORE = ["op", "ops", "value", "containers", "copying", "functional"]


def imports(path):
    """Every dotted name that a file imports, at the top or inside a function."""
    package = ".".join(path.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    ("files", "forbidden"),
    [
        ("autograd/**/*.py", ("nn.",)),
        ("autograd/compiler/*.py", ("autograd.show.",)),
        *[(f"autograd/{name}.py", ("autograd.show.", "autograd.compiler.")) for name in CORE],
    ],
)
def test_imports_run_one_way(files, forbidden):
    paths = list(ROOT.glob(files))
    assert paths
    for path in paths:
        assert not [name for name in imports(path) if f"{name}.".startswith(forbidden)], path


def test_importing_and_eager_work_load_no_third_party_package():
    program = """
import sys
before = set(sys.modules)
import autograd, nn
model = nn.MLP(2, [3, 1])
nn.mse(model([1, 2]), 0).backward()
nn.Adam(model.parameters()).step()
autograd.grad(autograd.sum)([1, 2])
print(*sorted({name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names))
"""
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True)
    assert loaded.split() == ["autograd", "nn"]
