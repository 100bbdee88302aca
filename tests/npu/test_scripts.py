"""Whole scripts, run as `make on-stand-in` runs them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [
    pytest.mark.npu,
    pytest.mark.skipif("STAND_IN_SOC" not in os.environ, reason="needs the stand-in"),
]

ON_THE_SECOND_CARD = """
import ctypes, threading, torch, torch_npu, torch_ascend_ops as ops

def work():
    results.extend([ops.floor_mod(x, 7), torch.view_as_real(ops.rfft(x))])

runtime = ctypes.CDLL("libascendcl.so")
torch.npu.set_device(1)
x, results = torch.full((2,), 9.0).npu(), []
thread = threading.Thread(target=work)
thread.start()
thread.join()
print([result.tolist() for result in results], bin(runtime.stand_in_open_devices()))
"""

ON_AN_OLD_CHIP = """
import sys, torch, torch_npu, torch_ascend_ops as ops

with ops.accelerate() as calls:
    print(sys.argv[1:], (torch.tensor([9]).npu() % 7).tolist())
print(calls)
raise ValueError("the script's own error")
"""

# The stand-in's own runner imports torch_npu first, so this script sets the stand-in up itself.
TORCH_NPU_LAST = """
import importlib, pathlib, sys, torch, torch_ascend_ops as ops
from torch_ascend_ops.acceleration.imports import after_import
from torch_ascend_ops.core import libraries

libraries.DIRECTORY = pathlib.Path("build/stand-in").resolve()
after_import("torch_npu", lambda: importlib.import_module("tests.npu.stand_in.host_operators").install())
ops.enable()
assert "torch_npu" not in sys.modules
import torch_npu

z = torch.tensor([[1j, 2]]).npu()
product, leaf, wide = z @ z.mT, z.clone().requires_grad_(), torch.tensor([0.1j], dtype=torch.complex128).npu()
leaf[0][[1, 1, 0]].sum().real.backward()
z[z.real > 1] = 0
last = torch.fft.rfft(torch.ones(2).npu()).exp().log().abs().round()
print([x.tolist() for x in (product, leaf.grad, z, torch.cat((wide, wide)), last)])
"""


def test_complex_built_ins_need_no_transform_before_them_and_no_order_of_imports():
    ran = subprocess.run(
        [sys.executable, "-c", TORCH_NPU_LAST],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TORCH_DEVICE_BACKEND_AUTOLOAD": "0"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.splitlines()[-1] == str(
        [[[3 + 0j]], [[1 + 0j, 2 + 0j]], [[1j, 0j]], [0.1j, 0.1j], [2.0, 0.0]]
    )


def run(directory, source, *arguments, **variables):
    (script := directory / "script.py").write_text(source)
    return subprocess.run(
        [sys.executable, "-m", "tests.npu.stand_in", script, *arguments],
        cwd=Path(__file__).parents[2],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=300,
    )


def test_a_thread_that_has_set_no_device_opens_only_the_card_of_its_tensors(tmp_path):
    ran = run(tmp_path, ON_THE_SECOND_CARD)
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.splitlines()[-1] == "[[2.0, 2.0], [[18.0, 0.0], [0.0, 0.0]]] 0b10"


@pytest.mark.long
def test_a_script_gets_its_chip_and_arguments_and_its_error_fails_the_run(tmp_path):
    ran = run(tmp_path, ON_AN_OLD_CHIP, "--flag", STAND_IN_SOC="Ascend310P3")
    assert ran.returncode == 1 and "ValueError: the script's own error" in ran.stderr, ran.stderr
    assert "['--flag'] [2]" in ran.stdout and "PyTorch: npu:0 is an Ascend310P3" in ran.stdout
