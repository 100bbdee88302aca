"""Which calls are too small to take, or would need too much memory."""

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


def svd_into_outputs(a):
    return torch.linalg.svd(a, False, out=[a.new_empty(0) for _ in range(3)])


@pytest.mark.parametrize(
    "function, left, kept",
    [
        (torch.linalg.qr, (200, 200), [(100, 100), (1000, 200), (200, 1000)]),
        (lambda a: torch.linalg.qr(a, "r"), (200, 500), [(1000, 200)]),
        (torch.linalg.svdvals, (300, 200), [(1000, 200)]),
        (lambda a: torch.linalg.svd(a, False), (2, 300, 140), [(128, 512)]),
        (svd_into_outputs, (100, 400), [(1000, 50)]),
        (lambda a: torch.fft.rfft(a, dim=0), (8192, 8), [(8192, 2), (8192, 24), (1024, 8)]),
    ],
)
def test_a_call_with_large_scratch_stays_with_pytorch(function, left, kept):
    def places(shape):
        calls = compare(lambda: function(torch.randn(shape, dtype=torch.float64)), 1e-9)
        return [where for _, where in table(calls)]

    assert places(left) == ["PyTorch: it needs less memory for this shape"]
    assert all(places(shape) == [OURS] for shape in kept)


def test_the_values_of_one_small_matrix_stay_with_pytorch():
    for function in (torch.linalg.svdvals, torch.linalg.eigvalsh):
        a = torch.randn(4, 24, 24)
        assert "LAPACK is as fast" in str(compare(lambda f=function, a=a: f(a[0])))
        assert taken(compare(lambda f=function, a=a: f(a)))


def test_complex_of_a_large_operand_with_gaps_stays_with_pytorch():
    x = torch.randn(300, 600)
    assert "with gaps" in str(compare(lambda: torch.complex(x[:, :300], x[:, ::2])))
    rows = torch.randn(50_000, 9)
    assert "with gaps" in str(compare(lambda: torch.complex(rows[:, :2], rows[:, 2:4])))
    for real, imag in ((x[:, :300], x[:, 300:]), (x[:, :300], x[0, ::2]), (rows[:, :4], rows[:, 4:8])):
        assert taken(compare(lambda parts=(real, imag): torch.complex(*parts)))


def test_complex_stays_with_pytorch_only_if_one_operand_is_transposed_against_the_other():
    x = torch.randn(5, 5, 5)
    for other in (x.mT, x.permute(2, 1, 0), x[0].mT):
        assert "transposed" in str(compare(lambda imag=other: torch.complex(x, imag)))
    for parts in ((x.mT, x.mT), (x, x.transpose(0, 1)), (x[0, :1], x[0, :1].mT), (x.mT, x[0, 0, 0])):
        assert taken(compare(lambda parts=parts: torch.complex(*parts)))


def test_of_crossed_remainders_only_those_of_bytes_stay_with_pytorch():
    x = torch.randint(1, 100, (70, 70))
    assert "transposed" in str(compare(lambda: x.byte() % x.byte().mT))
    assert taken(compare(lambda: x.short() % x.short().mT))


def test_complex_of_bfloat16_is_taken_at_any_size_because_pytorch_refuses_it():
    parts = torch.randn(150_000, 2).bfloat16()
    with ours.accelerate():
        z = torch.complex(*parts.unbind(1))
    assert torch.equal(torch.view_as_real(z), parts.float())


def test_a_thin_svd_is_taken_only_where_lapack_must_transpose_it():
    a = torch.randn(10000, 4, dtype=torch.float64)
    assert taken(compare(lambda: torch.linalg.svd(a, False)))
    assert "this small" in str(compare(lambda: torch.linalg.svd(a.mT.contiguous().mT, False)))
    assert "LAPACK is as fast" in str(compare(lambda: svd_into_outputs(a)))


@pytest.mark.parametrize("function", [torch.linalg.svdvals, torch.linalg.eigvalsh])
@pytest.mark.parametrize(
    "count, n, is_taken", [(2, 8, True), (2, 28, False), (3, 16, False), (3, 28, True), (4, 16, True)]
)
def test_the_values_of_a_few_matrices_stay_with_lapack(function, count, n, is_taken):
    a = torch.randn(count, n, n)
    assert [where == OURS for _, where in table(compare(lambda: function(a), 1e-4))] == [is_taken]
