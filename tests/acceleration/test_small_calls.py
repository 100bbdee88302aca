"""Which calls are too small to take."""

import pytest
import torch

import torch_ascend_ops as ours
from tests.acceleration.differential import OURS, compare, table, taken

CALLS = {
    "torch.remainder": lambda x: (99 * x).long() % torch.tensor([7]),
    "torch.linalg.qr": lambda x: torch.linalg.qr(x.view(-1, 4)),
    "torch.linalg.lstsq": lambda x: torch.linalg.lstsq(x.view(-1, 4), x.view(-1, 4)[:, :2], driver="gelsd"),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_small_call_stays_with_pytorch_only_on_the_native_back_end(name):
    small, large = torch.randn(64), torch.randn(65536)
    assert table(compare(lambda: CALLS[name](small))) == {
        (name, "PyTorch: it is faster for a call this small"): 1
    }
    assert taken(compare(lambda: CALLS[name](large))) == {name: 1}
    with ours.simulate():
        assert taken(compare(lambda: CALLS[name](small))) == {name: 1}


def test_a_small_call_is_taken_where_the_result_would_differ():
    with ours.accelerate() as calls:
        assert (torch.tensor([3e38]) % 1e-3).item() == torch.tensor(3e38).item() % torch.tensor(1e-3).item()
    assert {where for _, where in table(calls)} == {OURS}


def test_a_repeated_out_call_is_right_whether_or_not_it_overlaps():
    memory = torch.randn(3, 8192)

    def program():
        a, b, out = memory.clone()
        steps = [(a, b, out), (b, a, out), (out, a, out), (a, b, b), (out, b, a)]
        return [torch.remainder(x, y + 9, out=target).clone() for x, y, target in steps]

    assert taken(compare(program)) == {"torch.remainder": 5}
