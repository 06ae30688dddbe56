"""A set-up that fails leaves nothing behind that would spoil the next try."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

MAKEFILE = Path(__file__).parents[1] / "Makefile"
pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")


def set_up(folder, python_source):
    """Make the environment with a stand-in for Python, and give the error that stops it."""
    (folder / "stand_in.py").write_text(python_source)
    python = f'PYTHON="{sys.executable}" stand_in.py'
    command = ["make", "-f", MAKEFILE, ".venv/pyvenv.cfg", python]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode
    return done.stderr


def test_an_old_python_is_refused_before_it_makes_the_environment(tmp_path):
    old = "import sys; sys.version_info = (3, 9); exec(sys.argv[2])"
    assert "needs Python 3.10 or later" in set_up(tmp_path, old)
    assert not (tmp_path / ".venv").exists()


def test_an_environment_left_without_pip_does_not_count_as_made(tmp_path):
    no_ensurepip = """
import sys, venv
if "venv" in sys.argv:
    venv.create(".venv")
    sys.exit("ensurepip is not available")
"""
    assert "ensurepip" in set_up(tmp_path, no_ensurepip)
    assert "ensurepip" in set_up(tmp_path, no_ensurepip)
