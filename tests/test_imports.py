"""Imports point one way."""

import ast
import importlib.util
from pathlib import Path

import pytest

import torch_ascend_ops

PACKAGE = Path(torch_ascend_ops.__file__).parent
MAY_IMPORT = {
    "core": set(),
    "ascend": {"core"},
    "simulator": {"ascend", "core"},
    "ops": {"ascend", "core"},
    "acceleration": {"ops", "core"},
    "distributed": {"ops", "core"},
    "self_check": {"backends", "ops", "simulator", "ascend", "core"},
}


def imported_names(path):
    package = ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", [path.parent.name for path in sorted(PACKAGE.glob("*/__init__.py"))])
def test_a_folder_imports_only_those_below_it(folder):
    allowed = {folder, *MAY_IMPORT[folder]}
    for path in (PACKAGE / folder).rglob("*.py"):
        for name in imported_names(path):
            top, _, rest = name.partition(".")
            assert top != PACKAGE.name or rest.partition(".")[0] in allowed, f"{path} imports {name}"
