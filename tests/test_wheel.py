"""A built wheel is the whole product: it needs nothing from the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The wheel, unpacked as an installer would."""
    dist, site = tmp_path_factory.mktemp("dist"), tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", dist]
    subprocess.run(build, cwd=ROOT, check=True)
    (wheel,) = dist.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    return site


def python(site, folder, *arguments):
    settings = os.environ | {"PYTHONPATH": str(site), "PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, cwd=folder, env=settings, encoding="cp1252")


def test_the_wheel_holds_two_typed_packages_and_nothing_else(site):
    packages = [path for path in site.iterdir() if path.suffix != ".dist-info"]
    assert sorted(package.name for package in packages) == ["autograd", "nn"]
    assert all((package / "py.typed").exists() for package in packages)


def test_the_stepper_from_the_wheel_has_its_assets(site, tmp_path):
    program = """
import autograd, nn
autograd.steps(autograd.Value(2) * 3).save("steps.html")
print(autograd.__file__, nn.__file__, sep="\\n")
"""
    origins = python(site, tmp_path, "-c", program).splitlines()
    assert [Path(origin).parents[1] for origin in origins] == [site, site]
    page = (tmp_path / "steps.html").read_text("utf-8")
    assert "<script>" in page and "<svg" in page


def test_the_demo_runs_from_the_wheel_into_a_windows_log(site, tmp_path):
    assert "dC/dW5 = dC/dO1" in python(site, tmp_path, "-m", "nn.examples")
    made = sorted(path.name for path in (tmp_path / "gradwalk-demo").iterdir())
    assert made == ["cubic.png", "gradients.svg"]
