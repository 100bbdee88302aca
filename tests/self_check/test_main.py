import pytest
import torch

from tests.conftest import CHIPS
from torch_ascend_ops.__main__ import main
from torch_ascend_ops.ops.elementwise import cpu
from torch_ascend_ops.self_check import arithmetic, results, targets
from torch_ascend_ops.simulator.device import Numerics, use_numerics


def test_it_passes(capsys):
    assert main() == 0
    assert "CPU instruction set" in capsys.readouterr().out


def test_it_catches_a_wrong_kernel(capsys, replace_planner):
    replace_planner(cpu, "in_order_of", lambda out, operands: (out, operands[::-1]))
    assert main() == 1
    assert "complex, float32: differs from the reference" in capsys.readouterr().out


def test_it_catches_a_chip_that_saturates():
    class Saturating(targets.Target):
        def results(self, function, arguments):
            return [torch.nan_to_num(result) for result in super().results(function, arguments)]

    faults = "\n".join(results.faults(Saturating(*targets.on_host()[0])))
    assert "ssbmv, NaN, infinity and overflow in torch.float16" in faults
    assert "rfft of (3, 400), nan through the cube" in faults
    assert "n=400" not in faults


def test_it_catches_a_nan_that_spreads_through_a_second_output():
    class Spreading(targets.Target):
        def results(self, function, arguments):
            first, *rest = super().results(function, arguments)
            return [first, *(result + 0 * result.sum() for result in rest)]

    faults = list(results.faults(Spreading(*targets.on_host()[0])))
    assert "tsqr of (3, 2000, 20), nan through the cube: differs from the reference" in faults


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize(("fused", "ulps"), [(False, 1), (True, 0)])
def test_it_tells_how_a_chip_rounds(chip, fused, ulps):
    with use_numerics(Numerics(fused, "950" in chip, ulps)):
        multiply, divide, _ = arithmetic.observations(targets.simulated(chip), chip)
    assert f"fused: {fused} (" in multiply and f"Sqrt: {ulps} (" in divide
    assert ("as assumed" in multiply) == (fused == ("950" in chip))


@pytest.mark.skipif(bool(targets.npus()), reason="needs a machine without an NPU")
def test_bench_says_that_it_needs_an_npu(capsys):
    with pytest.raises(SystemExit):
        main(["--bench"])
    assert "needs an NPU" in capsys.readouterr().err
