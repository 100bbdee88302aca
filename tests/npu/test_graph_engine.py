"""torchair's own Python converts our operators for GE. Its native half needs CANN, and is a mock here."""

import importlib
import os
import re
import sys
from pathlib import Path
from unittest import mock

import pytest
import torch
import torch_npu

from tests.processes import in_own_process
from tests.samples import OPERATORS, sample
from tests.sampling import some
from torch_ascend_ops.core import libraries

pytestmark = [
    pytest.mark.npu,
    pytest.mark.skipif("STAND_IN_SOC" not in os.environ, reason="needs the stand-in"),
]
CAN_CALL_BACK = any(Path(torch_npu.__file__).parent.glob("dynamo/torchair/*/custom_op_pre_scan.py"))
# CANN's own operators, as torchair is told of them: status, inputs, outputs, attributes.
KNOWN_TO_GE = {
    "FloorMod": ("SUCCESS", [("x1", "required"), ("x2", "required")], [("y", "required")], []),
    "Complex": ("SUCCESS", [("real", "required"), ("imag", "required")], [("out", "required")], []),
}


class Converted(BaseException):
    """Ends a call once its graph would go to GE."""


def register(source, *_, **__):
    KNOWN_TO_GE.update(dict.fromkeys(re.findall(r"REG_OP\((\w+)\)", source), ("SUCCESS", [], [], [])))


def mock_cann(calls_back):
    native = mock.MagicMock()
    native.TorchNpuGraphBase = type("Executor", (), {"__init__": lambda *_: None})
    native.get_registered_ir_def = lambda name: KNOWN_TO_GE.get(name, ("ERROR", [], [], []))
    for package in ("torchair", "torch_npu.dynamo.torchair"):
        for name in ("_torchair", "_npu_graph_executor", "_abi_compat_ge_apis", "_npu_utils"):
            sys.modules[f"{package}.core.{name}"] = native
    if calls_back:
        sys.modules.update(dict.fromkeys(["ge", "ge.custom_op", "ge.runtime"], mock.MagicMock()))
    import torchair
    from torchair._ge_concrete_graph.fx2ge_converter import GeConcreteGraph

    def stop(graph, *_, **__):
        raise Converted({op.type for op in graph.graph.op})

    GeConcreteGraph.__call__ = stop
    if CAN_CALL_BACK:
        importlib.import_module("torchair._ge_concrete_graph.custom_op_compiler").compile_and_load = register
    return torchair.get_npu_backend()


def convert_each(directory, calls_back, names):
    libraries.DIRECTORY = Path(directory)
    backend = mock_cann(calls_back)
    for name in names:
        given = sample(name)
        arguments = [argument.npu() for argument in given.arguments]
        with pytest.raises(Converted if calls_back else Exception) as stopped:
            torch.compile(given.operator, backend=backend, fullgraph=True)(*arguments)
        if not calls_back:
            assert f"ascend::{name} cannot run in GE graph mode" in str(stopped.value), stopped.value
            continue
        assert stopped.value.args[0] - {"Data", "Const", "NetOutput"} == {f"ascend_ge__ascend_{name}"}
        # What GE then runs.
        scripts = Path(os.environ["ASCEND_CUSTOM_OPP_PATH"]).glob("*.py")
        assert any(
            f"torch.ops.ascend_ge.ascend_{name}.default(*args)" in path.read_text() for path in scripts
        )
        twin = getattr(torch.ops.ascend_ge, f"ascend_{name}").default
        defaults = [parameter.default_value for parameter in twin._schema.arguments[len(arguments) :]]
        given.check(twin(*arguments, *defaults))


@pytest.mark.skipif(not CAN_CALL_BACK, reason="an older torch_npu")
def test_each_operator_becomes_a_callback(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    in_own_process(convert_each, str(libraries.DIRECTORY), True, some(OPERATORS, 0))


@pytest.mark.long
def test_without_callbacks_there_is_an_error_and_no_substitute():
    in_own_process(convert_each, str(libraries.DIRECTORY), False, OPERATORS)
