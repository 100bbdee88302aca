"""torch.linalg.lstsq keeps each driver's answers."""

import pytest
import torch

import torch_ascend_ops as ours

from .differential import compare, table, taken

DRIVERS = pytest.mark.parametrize("driver", [None, "gels", "gelsy", "gelsd", "gelss"])
ONE = {"torch.linalg.lstsq": 1}


@DRIVERS
@pytest.mark.parametrize("name", ["native", "simulator"])
@pytest.mark.parametrize(
    "of_a, of_b",
    [
        ((50, 3), (50,)),
        ((2, 50, 3), (2, 50)),
        ((2, 50, 3), (2, 50, 4)),
        ((1, 9, 3), (2, 9, 2)),
        ((5, 3), (5, 60)),
    ],
    ids=str,
)
def test_results_and_gradients(name, driver, of_a, of_b):
    def program():
        a, b = torch.randn(of_a, requires_grad=True), torch.randn(of_b, requires_grad=True)
        results = torch.linalg.lstsq(a, b, driver=driver)
        return results, torch.autograd.grad(results.solution.sin().sum(), (a, b))

    with ours.use_backend(name):
        calls = compare(program, 1e-4)
    if name == "native" and of_b == (5, 60):
        assert "less memory for so many right-hand sides" in str(calls)
    else:
        assert taken(calls) == ONE | {"torch.linalg.svd": 1}  # the gradient uses pinv


@pytest.mark.parametrize("driver", ["gelsd", "gelss"])
@pytest.mark.parametrize("rcond, rank", [(None, 2), (1e-6, 3), (0.5, 1)])
def test_the_rank_follows_the_original_cut_off(driver, rcond, rank):
    a = torch.linalg.qr(torch.randn(5000, 4)).Q * torch.tensor([1, 0.1, 1e-4, 0])
    b = a @ torch.randn(4, 1)
    assert taken(compare(lambda: torch.linalg.lstsq(a, b, rcond, driver=driver), 1e-3)) == ONE
    assert torch.linalg.lstsq(a, b, rcond, driver=driver).rank == rank


@DRIVERS
@pytest.mark.parametrize("make", [torch.zeros_like, lambda t: t.new_empty(0)], ids=["fitting", "empty"])
def test_outputs_that_are_given(driver, make):
    a, b = torch.randn(2, 30, 3), torch.randn(2, 30, 2)
    shaped = torch.linalg.lstsq(a, b, driver=driver)

    def program():
        out = tuple(map(make, shaped))
        return out, [
            x is y for x, y in zip(torch.linalg.lstsq(a, b, driver=driver, out=out), out, strict=True)
        ]

    assert taken(compare(program)) == ONE


def test_half_types_work():
    a, b = torch.randn(30, 3).bfloat16(), torch.randn(30, 2).bfloat16()
    with ours.accelerate():
        x = torch.linalg.lstsq(a, b).solution
    torch.testing.assert_close(x, torch.linalg.lstsq(a.double(), b.double()).solution.bfloat16())


def test_wide_and_complex_input_stay_with_pytorch():
    for a in (torch.randn(3, 5), torch.randn(9, 2, dtype=torch.cfloat)):
        ((_, where),) = table(compare(lambda a=a: torch.linalg.lstsq(a, a[:, :1], driver="gelsd")))
        assert where.startswith("PyTorch: ")


@pytest.mark.parametrize(
    "call",
    [
        lambda a: torch.linalg.lstsq(a, a, driver="best"),
        lambda a: torch.linalg.lstsq(a, a.double()),
        lambda a: torch.linalg.lstsq(a, a[1:]),
        lambda a: torch.linalg.lstsq(a[:, 0], a[:, 0]),
        lambda a: torch.linalg.lstsq(a, a[None]),
        lambda a: torch.linalg.lstsq(a * torch.tensor([1, 0]), a, driver="gels"),
    ],
)
def test_errors(call):
    compare(lambda: call(torch.randn(9, 2)), fails=True)
