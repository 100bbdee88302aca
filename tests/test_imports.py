"""Imports point one way."""

import ast
import importlib.util
from pathlib import Path

import pytest

import torch_ascend_ops

PACKAGE = Path(torch_ascend_ops.__file__).parent
LAYERS = ["_torch", "core", "ascend", "simulator", "backends", "ops"]
ON_TOP = ["acceleration", "distributed", "self_check"]
# DTensor takes a second to import, so the operators import `distributed` when they first meet one.
LAZY = PACKAGE / "ops/common/dtensors.py"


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
    allowed = {folder, *(LAYERS if folder in ON_TOP else LAYERS[: LAYERS.index(folder)])}
    for path in set((PACKAGE / folder).rglob("*.py")) - {LAZY}:
        for name in imported_names(path):
            top, _, rest = name.partition(".")
            assert top != PACKAGE.name or rest.partition(".")[0] in allowed, f"{path} imports {name}"
