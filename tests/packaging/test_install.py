"""The four ways to install, each from outside the checkout, with build isolation and without CANN."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.long


def run(*command, cwd):
    variables = {
        name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "ASCEND_HOME_PATH")
    }
    ran = subprocess.run(
        command, cwd=cwd, env=variables, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert ran.returncode == 0, ran.stdout
    return ran.stdout


def built(kind, clone):
    run(sys.executable, "-m", "build", f"--{kind}", cwd=clone)
    return next((clone / "dist").iterdir())


SOURCES = {
    "directory": lambda clone: clone,
    "wheel": lambda clone: built("wheel", clone),
    "sdist": lambda clone: built("sdist", clone),
    "git": lambda clone: f"git+file://{clone}",
}


@pytest.mark.parametrize("source", SOURCES)
def test_the_installed_package_passes_its_self_check(tmp_path, source):
    clone, site = tmp_path / "clone", tmp_path / "site"
    run("git", "clone", Path(__file__).parents[2], clone, cwd=tmp_path)
    log = run(
        sys.executable, "-m", "pip", "install", "-v", "--no-deps", "-t", site, SOURCES[source](clone), cwd="/"
    )
    assert "Collecting torch" not in log
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == {"torch_ascend_ops"}
    checked = run(sys.executable, "-m", "torch_ascend_ops", cwd=site)
    assert "simulator_3510" in checked
    assert "wide" not in checked
    kernel = clone / "examples/doubling.asc"
    assert "modelled" in run(sys.executable, "-m", "torch_ascend_ops.simulator", "-DMENDED", kernel, cwd=site)
