import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import torch_ascend_ops as ops
from tests.interrupts import interrupts_at_every_line
from torch_ascend_ops.ascend.tables import TableCache
from torch_ascend_ops.backends import selection


def call():
    return ops.complex(torch.ones(4), torch.ones(4))


def python(code, **variables):
    command = [sys.executable, "-c", f"import torch, torch_ascend_ops as ops\n{code}"]
    return subprocess.run(command, env=os.environ | variables, text=True, capture_output=True)


def test_blocks_nest_and_outer_profiles_see_inner_launches():
    with ops.simulate() as outer:
        with ops.use_backend("reference"):
            call()
        assert len(outer.launches) == 0
        with ops.simulate("Ascend950PR_9579") as inner:
            call()
        call()
    call()
    assert (len(outer.launches), len(inner.launches)) == (2, 1)


def test_a_block_ends_with_an_exception_too():
    with pytest.raises(KeyError), ops.simulate() as profile:
        raise KeyError
    call()
    assert len(profile.launches) == 0


def test_blocks_end_in_any_order():
    first, second = ops.simulate(), ops.use_backend("reference")
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert selection.current().backend.name == "reference"
    second.__exit__(None, None, None)
    assert selection.current().backend.name == "native"


def test_a_block_decorates_a_function():
    backend_inside = ops.simulate()(lambda: selection.current().backend.name)
    assert [backend_inside(), backend_inside()] == ["simulator"] * 2
    assert selection.current().backend.name == "native"


@pytest.mark.parametrize("block", [ops.simulate, lambda: ops.use_backend("reference")])
def test_ctrl_c_at_any_line_of_a_block_leaves_the_earlier_back_end(block):
    for interrupt in interrupts_at_every_line(block):
        assert selection.current().backend.name == "native", interrupt


def test_a_block_inside_a_compiled_function_applies_or_says_why_not():
    def launches(x):
        with ops.simulate() as profile:
            ops.complex(x + 1, x)
        return len(profile.launches)

    compiled = torch.compile(launches, backend="eager")
    assert [compiled(torch.ones(4)) for _ in range(2)] == [1, 1]
    torch.compiler.reset()
    with pytest.raises(
        RuntimeError, match="enter it around the call" if torch.__version__ >= "2.7" else "graph_break"
    ):
        torch.compile(launches, backend="eager", fullgraph=True)(torch.ones(4))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("record", [torch.export.export, torch.jit.trace])
def test_a_recorded_program_cannot_hold_a_block(record):
    class Model(torch.nn.Module):
        def forward(self, x):
            with ops.use_backend("reference"):
                return ops.rfft(x)

    with pytest.raises(RuntimeError, match="enter it around the"):
        record(Model(), (torch.ones(4),))


def test_a_block_affects_only_its_thread():
    with ops.simulate() as profile, ThreadPoolExecutor() as pool:
        doubles = pool.submit(ops.rfft, torch.ones(4, dtype=torch.float64)).result()
    assert doubles.dtype == torch.complex128
    assert len(profile.launches) == 0


def test_unknown_names_are_refused_with_the_choices():
    with pytest.raises(ValueError, match="native, reference, simulator; got 'npu'"):
        ops.use_backend("npu")
    with pytest.raises(ValueError, match=r"Ascend910B3.* got 'Ascend310P3'"), ops.simulate("Ascend310P3"):
        pass


def test_the_environment_sets_the_defaults():
    code = "with ops.simulate() as profile: print(profile.soc.name)\nops.rfft(torch.ones(4).double())"
    ran = python(code, TORCH_ASCEND_OPS_BACKEND="simulator", TORCH_ASCEND_OPS_SOC="Ascend910B4")
    assert ran.stdout == "Ascend910B4\n"
    assert "Ascend has no float64" in ran.stderr


def test_a_bad_environment_variable_stops_the_import():
    assert "TORCH_ASCEND_OPS_BACKEND must be one of" in python("", TORCH_ASCEND_OPS_BACKEND="fast").stderr


def test_the_table_cache_drops_the_least_recently_used():
    cache, made = TableCache(capacity_bytes=25_000), []
    for key in "abacab":
        cache.get(key, lambda key=key: made.append(key) or torch.empty(10_000, dtype=torch.uint8))
        assert cache.held_bytes <= 25_000
    assert made == list("abcb")
