"""The version is right in a source tree and in an installed package."""

import importlib.metadata
import re
from pathlib import Path

import pytest

import torch_ascend_ops
from torch_ascend_ops.core.version import find_version
from torch_ascend_ops.self_check import targets


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Return a folder on Python's path in which version 7.8.9 is installed."""
    metadata = tmp_path / "torch_ascend_ops-7.8.9.dist-info" / "METADATA"
    metadata.parent.mkdir()
    metadata.write_text("Metadata-Version: 2.1\nName: torch_ascend_ops\nVersion: 7.8.9\n")
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


def test_a_source_tree_has_its_own_version_whatever_is_installed(site):
    root = Path(__file__).parents[2]
    (written,) = re.findall(r'^version = "(.+)"', (root / "pyproject.toml").read_text("utf-8"), re.MULTILINE)
    assert find_version(root) == torch_ascend_ops.__version__ == written


def test_an_installed_package_has_the_version_of_its_metadata(site):
    assert find_version(site) == "7.8.9"


def test_the_file_of_another_project_is_ignored(site):
    (site / "pyproject.toml").write_text('[project]\nname = "other"\nversion = "1.0"\n')
    assert find_version(site) == "7.8.9"


def test_a_copy_without_metadata_has_an_unknown_version(tmp_path, monkeypatch):
    def missing(name):
        raise importlib.metadata.PackageNotFoundError(name)

    monkeypatch.setattr(importlib.metadata, "version", missing)
    assert find_version(tmp_path) == "unknown"


def test_the_self_check_reports_the_version():
    assert targets.findings()["torch_ascend_ops"] == torch_ascend_ops.__version__
