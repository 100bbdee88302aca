"""PyTorch's private names are all in `_torch`, and the loss of any one is a clear error or does no harm."""

import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import torch

import torch_ascend_ops

PACKAGE = Path(torch_ascend_ops.__file__).parent
# Those of Python's own named tuples and ctypes, and of our operators.
NOT_PYTORCHS = {"_replace", "_asdict", "_make", "_fields", "_fields_", "_type_", "_length_"}
VERSION_BRANCH = re.compile(r"torch\.__version__ *[<>=!]|(has|get)attr\(torch(\.library)?, \"")


def private_names(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute) and re.match("_[^_]", node.attr) and node.attr not in NOT_PYTORCHS:
            owner = ast.unparse(node.value)
            if owner not in ("self", "cls", "_ascend", "torch.ops.ascend"):
                yield f"{owner}.{node.attr}"
        elif isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
            for alias in node.names:
                if re.match(r"torch.*\._", path := f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".")):
                    yield path


def test_the_search_finds_private_names():
    source = "import torch._a\nfrom torch.b import _c\ntorch._C.d; op._schema; self._own; x.__name__"
    assert set(private_names(source)) == {"torch._a", "torch.b._c", "torch._C", "op._schema"}


def test_no_other_folder_has_a_private_name_or_a_version_branch():
    for path in set(PACKAGE.rglob("*.py")) - set((PACKAGE / "_torch").glob("*.py")):
        source = path.read_text()
        assert not [*private_names(source)] and not VERSION_BRANCH.search(source), path


def test_each_private_name_may_go():
    script = Path(__file__).with_name("without_each_name.py")
    ran = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=600)
    assert ran.returncode == 0, ran.stderr
    outcomes = dict(map(json.loads, ran.stdout.splitlines()))
    assert outcomes.pop("nothing") == "works" and len(outcomes) > 30
    for path, outcome in outcomes.items():
        is_clear = all(
            part in outcome for part in (torch.__version__, path.rpartition(".")[2], "tested releases")
        )
        assert outcome == "works" or is_clear, (path, outcome)
    assert list(outcomes.values()).count("works") <= 2
